/* Encodes and decodes nct-array, the file that records a container's map. */
#include "base/checksum.h"
#include "store/array/map.h"

enum { NUMBER = 8, RECORD_VERSION = 2 };
enum head { FORMAT, SERIAL, IS_FINAL, IS_DESCRIBED, COUNT, HEAD };

/* Version 1 has its format, and then one array that ends these before TYPE, and has no name. */
enum field {
    DIMENSIONS,
    ITEM,
    OFFSET,
    STEPS,
    BY_POINT,
    ORDER,
    TYPE,
    REPEATS,
    IS_GUESS,
    IS_PACKED,
    STRIP,
    AWAY,
    RECORD,
    LEAD,
    DEPTH,
    BIRTH,
    FIELDS
};

enum { LARGEST_ARRAY = NUMBER * (FIELDS + 3 * NCT_MOST_DIMENSIONS) + NCT_ARRAY_NAME_SIZE };

static char *put_numbers(char *at, const int64_t *numbers, int count)
{
    for (int i = 0; i < count; i++, at += NUMBER)
        nct_put_number(at, NUMBER, (uint64_t)numbers[i]);
    return at;
}

static char *put_array(char *at, const struct nct_array_spec *spec)
{
    const int64_t numbers[FIELDS] = {
        spec->sizes.count, spec->item,      spec->offset, spec->steps,
        spec->by_point,    spec->order,     spec->type,   spec->repeats,
        spec->is_guess,    spec->is_packed, spec->strip,  spec->away,
        spec->record,      spec->lead,      spec->depth,  spec->birth};

    at = put_numbers(at, numbers, FIELDS);
    for (int i = 0; i < spec->sizes.count; i++)
        at = put_numbers(
            at, (int64_t[]){spec->sizes.at[i], spec->shape.at[i], spec->coefficients[i]}, 3);
    return mempcpy(at, spec->name, NCT_ARRAY_NAME_SIZE);
}

int64_t nct_map_encode(const struct nct_map *map, char **bytes)
{
    const int64_t head[HEAD] = {RECORD_VERSION, map->serial, map->is_final, map->is_described,
                                map->count};

    *bytes = nct_os.realloc(NULL, (HEAD + 1) * NUMBER + (size_t)map->count * LARGEST_ARRAY);
    if (!*bytes)
        return nct_fail(-ENOMEM, "no memory for the arrays of a file");
    char *at = put_numbers(*bytes, head, HEAD);
    for (int i = 0; i < map->count; i++)
        at = put_array(at, &map->arrays[i].spec);
    nct_put_number(at, NUMBER, XXH64(*bytes, (size_t)(at - *bytes), 0));
    return at + NUMBER - *bytes;
}

struct reader {
    const char *at, *end;
};

static bool get_numbers(struct reader *reader, int64_t *numbers, int count)
{
    if (reader->end - reader->at < count * NUMBER)
        return false;
    for (int i = 0; i < count; i++, reader->at += NUMBER) {
        uint64_t number = nct_get_number(reader->at, NUMBER);
        if (number > (uint64_t)NCT_MAX_OFFSET)
            return false;
        numbers[i] = (int64_t)number;
    }
    return true;
}

static bool get_array(struct reader *reader, int64_t version, struct nct_array_spec *spec)
{
    int64_t n[FIELDS] = {0};

    if (!get_numbers(reader, n, version == 1 ? TYPE : FIELDS) ||
        n[DIMENSIONS] > NCT_MOST_DIMENSIONS || (n[BY_POINT] | n[IS_GUESS] | n[IS_PACKED]) > 1 ||
        n[ORDER] >= NCT_CHUNK_ORDERS || n[TYPE] >= NCT_ITEM_TYPES)
        return false;
    *spec = (struct nct_array_spec){.sizes.count = (int)n[DIMENSIONS],
                                    .shape.count = (int)n[DIMENSIONS],
                                    .item = n[ITEM],
                                    .offset = n[OFFSET],
                                    .steps = n[STEPS],
                                    .by_point = n[BY_POINT],
                                    .order = (enum nct_chunk_order)n[ORDER],
                                    .type = (enum nct_item_type)n[TYPE],
                                    .repeats = n[REPEATS],
                                    .is_guess = n[IS_GUESS],
                                    .is_packed = n[IS_PACKED],
                                    .strip = n[STRIP],
                                    .away = n[AWAY],
                                    .record = n[RECORD],
                                    .lead = n[LEAD],
                                    .depth = n[DEPTH],
                                    .birth = n[BIRTH]};
    for (int i = 0; i < spec->sizes.count; i++) {
        if (!get_numbers(reader, n, 3))
            return false;
        spec->sizes.at[i] = n[0];
        spec->shape.at[i] = n[1];
        spec->coefficients[i] = n[2];
    }
    if (version == 1)
        return true;
    if (spec->sizes.count == 0 || reader->end - reader->at < NCT_ARRAY_NAME_SIZE)
        return false;
    memcpy(spec->name, reader->at, NCT_ARRAY_NAME_SIZE - 1);
    reader->at += NCT_ARRAY_NAME_SIZE;
    return true;
}

static int damaged(const char *how)
{
    return nct_fail(-EIO, "the container's array record is damaged: %s", how);
}

int nct_map_decode(struct nct_map *map, const char *bytes, size_t size)
{
    int64_t head[HEAD] = {[COUNT] = 1};

    *map = (struct nct_map){0};
    if (size < 2 * NUMBER ||
        nct_get_number(bytes + size - NUMBER, NUMBER) != XXH64(bytes, size - NUMBER, 0))
        return damaged("its checksum is wrong");
    uint64_t version = nct_get_number(bytes, NUMBER);
    if (version > RECORD_VERSION)
        return nct_fail(-ENOTSUP, "the container's array record needs a newer NCT");

    struct reader reader = {bytes, bytes + size - NUMBER};
    bool is_sound = version > 0 && get_numbers(&reader, head, version == 1 ? 1 : HEAD) &&
                    head[COUNT] <= NCT_MOST_ARRAYS && head[IS_FINAL] <= (head[COUNT] == 1);
    int err = is_sound ? nct_map_reserve(map, (int)head[COUNT]) : 0;
    if (err != 0)
        return err;
    while (is_sound && map->count < head[COUNT])
        is_sound = get_array(&reader, head[FORMAT], &map->arrays[map->count++].spec);
    if (!is_sound || reader.at != reader.end)
        return damaged("its fields do not fit together");

    if (version == 1)
        head[IS_FINAL] = map->count = map->arrays->spec.sizes.count > 0;
    map->serial = head[SERIAL];
    map->is_final = head[IS_FINAL];
    map->is_described = head[IS_DESCRIBED];
    return 0;
}

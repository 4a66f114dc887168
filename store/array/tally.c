/* Tallies the values that one process writes to each chunk. Nothing here does I/O. */
#include "base/checksum.h"
#include "store/array/summary.h"

enum { MOST_PAGES = 2048 };

static uint64_t hash(const struct nct_array *array, int64_t offset)
{
    char bytes[sizeof offset];

    nct_put_number(bytes, sizeof bytes, (uint64_t)offset);
    return XXH3_64bits_withSeed(bytes, sizeof bytes, (uint64_t)array->spec.birth);
}

static uint64_t print_levels(const struct nct_array *array, const struct nct_piece *piece,
                             int depth, int64_t offset)
{
    uint64_t print = 0;

    if (depth == 0)
        return hash(array, offset + piece->size) - hash(array, offset);
    for (int64_t i = 0; i < piece->levels[depth - 1].count; i++)
        print +=
            print_levels(array, piece, depth - 1, offset + i * piece->levels[depth - 1].in_file);
    return print;
}

/* The same piece, in as few blocks as it has in the file. */
static struct nct_piece joined(struct nct_piece piece)
{
    nct_piece_move_to(&piece, NULL);
    return piece;
}

static void add_print(void *sum, const struct nct_array *array, const int64_t *chunk,
                      struct nct_piece *piece)
{
    const struct nct_piece blocks = joined(*piece);

    (void)chunk;
    *(uint64_t *)sum += print_levels(array, &blocks, blocks.depth, blocks.offset);
}

static int ignore(void *context, const struct nct_piece *piece)
{
    (void)context, (void)piece;
    return 0;
}

uint64_t nct_box_print(const struct nct_array *array, const struct nct_box *box)
{
    uint64_t print = 0;

    (void)nct_array_cut_box(array, box,
                            &(struct nct_chunk_sink){{ignore, NULL}, add_print, &print});
    return print;
}

void nct_page_clear(struct nct_page *page, int64_t from)
{
    for (int64_t i = from; i < NCT_PAGE_CHUNKS; i++) {
        page->bounds[i][0] = page->bounds[i][1] = INFINITY;
        page->sums[i] = 0;
        page->prints[i] = 0;
    }
}

void nct_page_add(struct nct_page *page, int64_t index, struct nct_values values, uint64_t print)
{
    page->bounds[index][0] = nct_smaller(page->bounds[index][0], values.least);
    page->bounds[index][1] = nct_smaller(page->bounds[index][1], -values.most);
    page->sums[index] += values.sum;
    page->prints[index] += print;
}

/* Returns NULL if there is no room for it. */
static struct nct_page *page_for(struct nct_array_tally *tally, int64_t number)
{
    int64_t first = number - number % NCT_PAGE_CHUNKS, low = 0, high = tally->count;

    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        struct nct_page *page = nct_tally_pages(tally)[middle];

        if (page->first == first)
            return page;
        *(page->first < first ? &low : &high) = middle + (page->first < first);
    }
    if (tally->count == MOST_PAGES ||
        nct_buffer_grow(&tally->pages, tally->count + 1, sizeof(struct nct_page *)) != 0)
        return NULL;
    struct nct_page *page = nct_os.realloc(NULL, sizeof *page), **at = nct_tally_pages(tally) + low;
    if (!page)
        return NULL;
    page->first = first;
    nct_page_clear(page, 0);
    memmove((void *)(at + 1), (void *)at,
            (size_t)(tally->count++ - low) * sizeof(struct nct_page *));
    return *at = page;
}

static bool has_whole_items(const struct nct_piece *blocks, int64_t item)
{
    return (blocks->offset - blocks->chunk) % item == 0 && blocks->size % item == 0 &&
           (blocks->depth == 0 || blocks->levels[0].in_file % item == 0);
}

void nct_tally_number(void *context, const struct nct_array *array, const int64_t *chunk,
                      struct nct_piece *piece)
{
    const struct nct_array_tally *tally = context;

    if (array->numbers_per_slab > 0 && !tally->is_off)
        piece->number = nct_chunk_number(array, chunk) + 1;
}

/* Returns NULL if there is no room to pack them. */
static const char *items_of(struct nct_array_tally *tally, const struct nct_piece *piece)
{
    if (nct_piece_is_packed(piece))
        return (const char *)piece->address;
    if (nct_buffer_reserve(&tally->items, nct_piece_bytes(piece)) != 0)
        return NULL;
    nct_piece_copy_packed(piece, NCT_WRITE, tally->items.bytes);
    return tally->items.bytes;
}

void nct_tally_add(struct nct_array_tally *tally, const struct nct_map *map,
                   const struct nct_piece *piece)
{
    const int64_t number = piece->number - 1;
    int64_t chunk[NCT_MOST_AXES];

    if (number < 0 || tally->has_lost_track)
        return;
    const struct nct_array *array = nct_map_find_chunk(map, number, chunk);
    struct nct_page *page = array ? page_for(tally, number) : NULL;
    tally->has_lost_track = !page;
    if (!page)
        return;

    const struct nct_piece blocks = joined(*piece);
    const char *items = has_whole_items(&blocks, array->spec.item) ? items_of(tally, piece) : NULL;
    struct nct_values values = NCT_NO_VALUES;
    uint64_t print = 1; /* which spoils the sum */
    if (items) {
        nct_values_add(&values, array->spec.type, items, nct_piece_bytes(piece) / array->spec.item);
        print = print_levels(array, &blocks, blocks.depth, blocks.offset);
    }
    nct_page_add(page, number - page->first, values, print);
}

void nct_tally_forget_from(struct nct_array_tally *tally, int64_t number)
{
    for (int64_t i = 0; i < tally->count; i++) {
        struct nct_page *page = nct_tally_pages(tally)[i];

        nct_page_clear(page, nct_max(number - page->first, 0));
    }
}

void nct_tally_free(struct nct_array_tally *tally)
{
    while (tally->count > 0)
        free(nct_tally_pages(tally)[--tally->count]);
    nct_buffer_free(&tally->pages);
    nct_buffer_free(&tally->items);
}

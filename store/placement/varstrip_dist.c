/* varstrip_dist: a list of strips, each with its own size and data file, that repeats. */
#include "store/placement/strip_list.h"

enum {
    MOST_STRIPS = NCT_PARAMETER_SIZE / 4, /* "0:1;" is the shortest */
    HIGHEST_DATA_FILE = 65535,
};

struct list {
    int count;
    nct_strip strips[MOST_STRIPS];
};

static int parse_strip(nct_strip *strip, int number, char *text)
{
    char shown[48], *size = text;
    int64_t data_file;

    nct_trim(shown, sizeof shown, text);
    if (!nct_parse_count(strsep(&size, ":"), &data_file) || !size)
        return nct_fail(-EINVAL, "strip %d, \"%s\", is not DATAFILE:SIZE, such as 0:100M", number,
                        shown);
    if (data_file > HIGHEST_DATA_FILE)
        return nct_fail(-EINVAL, "strip %d, \"%s\", names a data file past %d", number, shown,
                        HIGHEST_DATA_FILE);
    if (!nct_parse_size(size, &strip->size) || strip->size < 1 || strip->size > NCT_LARGEST_STRIP)
        return nct_fail(-EINVAL, "strip %d, \"%s\", needs a size from 1 byte to 1024 TiB", number,
                        shown);
    strip->dataFile = (int)data_file;
    return 0;
}

static int parse(struct list *list, const char *text)
{
    char copy[NCT_PARAMETER_SIZE], *rest = copy;
    snprintf(copy, sizeof copy, "%s", text);
    list->count = 0;
    do {
        nct_strip strip = {0};
        int err = parse_strip(&strip, list->count + 1, strsep(&rest, ";"));

        if (err != 0)
            return err;
        list->strips[list->count++] = strip;
    } while (rest && rest[0]);
    return 0;
}

/* In the report's syntax, which OrangeFS reads too. */
static int check_strips(char value[NCT_PARAMETER_SIZE])
{
    static const char *const units[] = {"", "K", "M", "G"};
    struct list list;
    int used = 0, err = parse(&list, value);

    for (int i = 0; err == 0 && i < list.count; i++) {
        int64_t size = list.strips[i].size;
        int unit = 0;
        for (; unit < 3 && size % 1024 == 0; unit++)
            size /= 1024;
        used += snprintf(value + used, (size_t)(NCT_PARAMETER_SIZE - used), "%s%d:%" PRId64 "%s",
                         i ? ";" : "", list.strips[i].dataFile, size, units[unit]);
        if (used >= NCT_PARAMETER_SIZE)
            err = nct_fail(-EINVAL, "written in bytes, the list is longer than %d characters",
                           NCT_PARAMETER_SIZE - 1);
    }
    return err;
}

static nct_strip strip_at(const void *list, uint64_t index)
{
    return ((const struct list *)list)->strips[index];
}

static int set_up(struct nct_distribution **distribution)
{
    const char *text = (*distribution)->choice.values[0];
    const int available = (*distribution)->data_files;
    struct list list;
    int highest = 0;

    if (!text[0])
        return nct_fail(-EINVAL, "varstrip_dist needs varstrip_dist:string:strips");
    int err = parse(&list, text);
    if (err != 0)
        return err;
    for (int i = 0; i < list.count; i++) {
        highest = (int)nct_max(highest, list.strips[i].dataFile);
        if (highest >= available)
            return nct_fail(-EINVAL, "strip %d of varstrip_dist names data file %d, of 0 to %d",
                            i + 1, highest, available - 1);
    }
    (*distribution)->data_files = highest + 1;
    return nct_strip_list_fill(distribution, 0, list.count, strip_at, &list);
}

const struct nct_distribution_kind nct_varstrip_dist = {
    .name = "varstrip_dist",
    .parameters = {{"strips", NCT_PARAMETER_STRING, check_strips}},
    .set_up = set_up,
    .locate = nct_strip_list_locate,
    .to_logical = nct_strip_list_to_logical,
    .bytes_before = nct_strip_list_bytes_before,
};

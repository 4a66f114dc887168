/* varstrip_dist: a list of strips, each with its own size and data file, that repeats. */
#include "store/placement/distribution.h"

enum {
    MOST_STRIPS = NCT_PARAMETER_SIZE / 4, /* "0:1;" is the shortest */
    HIGHEST_DATA_FILE = 65535,
};

struct strip {
    int data_file;
    int64_t size;
    int64_t start, physical_start; /* in the first period */
    int64_t physical_period;       /* all the bytes that its data file gets in a period */
};

struct list {
    int count;
    struct strip strips[MOST_STRIPS];
};

static int parse_strip(struct strip *strip, int number, char *text)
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
    strip->data_file = (int)data_file;
    return 0;
}

static int parse(struct list *list, const char *text)
{
    char copy[NCT_PARAMETER_SIZE], *rest = copy;
    snprintf(copy, sizeof copy, "%s", text);
    list->count = 0;
    do {
        struct strip strip = {0};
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
                         i ? ";" : "", list.strips[i].data_file, size, units[unit]);
        if (used >= NCT_PARAMETER_SIZE)
            err = nct_fail(-EINVAL, "written in bytes, the list is longer than %d characters",
                           NCT_PARAMETER_SIZE - 1);
    }
    return err;
}

static void add_up(struct list *list, struct strip *strip)
{
    for (const struct strip *other = list->strips; other < list->strips + list->count; other++) {
        if (other->data_file != strip->data_file)
            continue;
        strip->physical_start += other < strip ? other->size : 0;
        strip->physical_period += other->size;
    }
}

static int set_up(struct nct_distribution *distribution)
{
    struct list *list = (struct list *)distribution->state;
    int highest = 0;

    if (!distribution->choice.values[0][0])
        return nct_fail(-EINVAL, "varstrip_dist needs varstrip_dist:string:strips");
    int err = parse(list, distribution->choice.values[0]);
    if (err != 0)
        return err;
    for (struct strip *strip = list->strips; strip < list->strips + list->count; strip++) {
        if (strip->data_file >= distribution->data_files)
            return nct_fail(-EINVAL, "strip %d of varstrip_dist names data file %d, of 0 to %d",
                            (int)(strip - list->strips) + 1, strip->data_file,
                            distribution->data_files - 1);
        highest = (int)nct_max(highest, strip->data_file);
        strip->start = distribution->period;
        distribution->period += strip->size;
        add_up(list, strip);
    }
    distribution->data_files = highest + 1;
    return 0;
}

static struct nct_place locate(const struct nct_distribution *distribution, int64_t offset)
{
    const struct list *list = (const struct list *)distribution->state;
    const struct strip *strip = list->strips;
    int64_t inside = offset % distribution->period;

    for (int count = list->count; count > 1; count -= count / 2)
        strip += strip[count / 2].start <= inside ? count / 2 : 0;
    inside -= strip->start;
    return (struct nct_place){strip->data_file,
                              offset / distribution->period * strip->physical_period +
                                  strip->physical_start + inside,
                              strip->size - inside};
}

static int64_t to_logical(const struct nct_distribution *distribution, int data_file,
                          int64_t offset)
{
    const struct list *list = (const struct list *)distribution->state;

    for (const struct strip *strip = list->strips; strip < list->strips + list->count; strip++) {
        int64_t inside = offset % strip->physical_period - strip->physical_start, logical;
        if (strip->data_file == data_file && inside >= 0 && inside < strip->size &&
            nct_multiply(offset / strip->physical_period, distribution->period, &logical) &&
            nct_add(logical, strip->start + inside, &logical) && logical <= NCT_MAX_OFFSET)
            return logical;
    }
    return -1;
}

static int64_t bytes_before(const struct nct_distribution *distribution, int data_file,
                            int64_t offset)
{
    const struct list *list = (const struct list *)distribution->state;
    int64_t periods = offset / distribution->period, inside = offset % distribution->period;
    int64_t bytes = 0;

    for (const struct strip *strip = list->strips; strip < list->strips + list->count; strip++) {
        if (strip->data_file == data_file)
            bytes +=
                periods * strip->size + nct_min(nct_max(inside - strip->start, 0), strip->size);
    }
    return bytes;
}

const struct nct_distribution_kind nct_varstrip_dist = {
    .name = "varstrip_dist",
    .parameters = {{"strips", NCT_STRING, check_strips}},
    .state_size = sizeof(struct list),
    .set_up = set_up,
    .locate = locate,
    .to_logical = to_logical,
    .bytes_before = bytes_before,
};

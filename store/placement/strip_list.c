/*
 * Each mapping takes whole periods off an offset, and then searches the list.
 *
 * Invariants:
 *  - The strips follow each other from offset 0, and one more entry marks the end of the last.
 *  - `by_file` numbers the strips of data file 0, then those of data file 1, and so on. Within a
 *    data file, both their logical and their physical starts ascend.
 */
#include "store/placement/strip_list.h"

#include "base/checksum.h"

struct strip {
    int64_t start, physical_start;
    int data_file;
};

/* What one data file has. */
struct share {
    int64_t lead, period; /* bytes of the leading strips, and of the repeated ones */
    int first, count;     /* in `by_file` */
};

/* The three arrays follow it. */
struct list {
    int count;
    int64_t lead;
    struct strip *strips;
    struct share *shares;
    int *by_file;
};

static const struct list *list_of(const struct nct_distribution *distribution)
{
    return (const struct list *)distribution->state;
}

static struct list *make_room(struct nct_distribution **distribution, int count)
{
    const size_t files = (size_t)(*distribution)->data_files;
    const size_t size = sizeof(struct list) + ((size_t)count + 1) * sizeof(struct strip) +
                        files * sizeof(struct share) + (size_t)count * sizeof(int);
    struct nct_distribution *grown = nct_os.realloc(*distribution, sizeof *grown + size);

    if (!grown)
        return NULL;
    *distribution = grown;
    struct list *list = memset(grown->state, 0, size);
    list->count = count;
    list->strips = (struct strip *)(list + 1);
    list->shares = (struct share *)(list->strips + count + 1);
    list->by_file = (int *)(list->shares + files);
    return list;
}

static int check_strip(const struct nct_distribution *distribution, int index, nct_strip strip)
{
    const char *name = distribution->choice.kind->name;

    if (strip.dataFile < 0 || strip.dataFile >= distribution->data_files)
        return nct_fail(-EINVAL, "%s puts its strip with index %d in data file %d, of 0 to %d",
                        name, index, strip.dataFile, distribution->data_files - 1);
    if (strip.size < 1 || strip.size > NCT_LARGEST_STRIP)
        return nct_fail(-EINVAL,
                        "%s gives its strip with index %d a size of %" PRId64
                        ", and not 1 byte to 1024 TiB",
                        name, index, strip.size);
    if (list_of(distribution)->strips[index].start + strip.size > NCT_MAX_OFFSET)
        return nct_fail(-EINVAL, "the strips of %s add up to more than 2^62 bytes", name);
    return 0;
}

static uint64_t add_to_checksum(uint64_t checksum, nct_strip strip)
{
    char bytes[16];

    nct_put_number(bytes, 8, (uint64_t)strip.dataFile);
    nct_put_number(bytes + 8, 8, (uint64_t)strip.size);
    return XXH64(bytes, sizeof bytes, checksum);
}

static void append(struct list *list, int index, nct_strip strip, bool leads)
{
    struct share *share = &list->shares[strip.dataFile];

    list->strips[index].data_file = strip.dataFile;
    list->strips[index].physical_start = share->lead + share->period;
    list->strips[index + 1].start = list->strips[index].start + strip.size;
    *(leads ? &share->lead : &share->period) += strip.size;
    share->count++;
}

static void sort_by_file(struct list *list, int data_files)
{
    for (int i = 0, end = 0; i < data_files; i++)
        list->shares[i].first = end += list->shares[i].count;
    for (int i = list->count - 1; i >= 0; i--)
        list->by_file[--list->shares[list->strips[i].data_file].first] = i;
}

int nct_strip_list_fill(struct nct_distribution **distribution, int leading, int repeated,
                        nct_strip_fn *strip_at, const void *context)
{
    struct list *list = make_room(distribution, leading + repeated);
    struct nct_distribution *made = *distribution;

    nct_assert(leading >= 0 && repeated > 0);
    if (!list)
        return nct_fail(-ENOMEM, "no memory for the strips of a distribution");
    made->checksum = (uint64_t)leading;
    for (int i = 0; i < list->count; i++) {
        const nct_strip strip = strip_at(context, (uint64_t)i);
        int err = check_strip(made, i, strip);

        if (err != 0)
            return err;
        append(list, i, strip, i < leading);
        made->checksum = add_to_checksum(made->checksum, strip);
    }
    sort_by_file(list, made->data_files);
    list->lead = list->strips[leading].start;
    made->period = list->strips[list->count].start - list->lead;
    return 0;
}

/* Moves an offset back into the list, and returns by how many periods. */
static int64_t take_periods(int64_t *offset, int64_t lead, int64_t period)
{
    const int64_t periods = *offset < lead ? 0 : (*offset - lead) / period;

    *offset -= periods * period;
    return periods;
}

/* A data file's last strip that starts at or before the offset, or else its first. */
static const struct strip *search_share(const struct list *list, const struct share *share,
                                        int64_t offset, bool is_physical)
{
    const int *number = list->by_file + share->first;

    for (int count = share->count; count > 1; count -= count / 2) {
        const struct strip *middle = &list->strips[number[count / 2]];

        if ((is_physical ? middle->physical_start : middle->start) <= offset)
            number += count / 2;
    }
    return &list->strips[*number];
}

struct nct_place nct_strip_list_locate(const struct nct_distribution *distribution, int64_t offset)
{
    const struct list *list = list_of(distribution);
    const struct strip *strip = list->strips;
    const int64_t periods = take_periods(&offset, list->lead, distribution->period);

    for (int count = list->count; count > 1; count -= count / 2)
        strip += strip[count / 2].start <= offset ? count / 2 : 0;
    return (struct nct_place){strip->data_file,
                              periods * list->shares[strip->data_file].period +
                                  strip->physical_start + (offset - strip->start),
                              strip[1].start - offset};
}

int64_t nct_strip_list_to_logical(const struct nct_distribution *distribution, int data_file,
                                  int64_t offset)
{
    const struct list *list = list_of(distribution);
    const struct share *share = &list->shares[data_file];
    int64_t logical;

    if (share->period == 0 && offset >= share->lead)
        return -1;
    const int64_t periods = take_periods(&offset, share->lead, share->period);
    const struct strip *strip = search_share(list, share, offset, true);
    if (!nct_multiply(periods, distribution->period, &logical) ||
        !nct_add(logical, strip->start + (offset - strip->physical_start), &logical))
        return -1;
    return logical <= NCT_MAX_OFFSET ? logical : -1;
}

int64_t nct_strip_list_bytes_before(const struct nct_distribution *distribution, int data_file,
                                    int64_t offset)
{
    const struct list *list = list_of(distribution);
    const struct share *share = &list->shares[data_file];

    if (share->count == 0)
        return 0;
    const int64_t periods = take_periods(&offset, list->lead, distribution->period);
    const struct strip *strip = search_share(list, share, offset, false);
    return periods * share->period + strip->physical_start +
           nct_max(nct_min(offset, strip[1].start) - strip->start, 0);
}

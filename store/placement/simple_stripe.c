/* simple_stripe: strips of one size go to the data files in turn. */
#include "store/placement/distribution.h"

static int64_t strip_size(const struct nct_distribution *distribution)
{
    return distribution->period / distribution->data_files;
}

static int check_size(char value[NCT_PARAMETER_SIZE])
{
    int64_t size = strtoll(value, NULL, 10);

    if (size < 1 || size > NCT_LARGEST_STRIP)
        return nct_fail(-EINVAL, "a strip has 1 byte to 1024 TiB, not %s", value);
    return 0;
}

static int set_up(struct nct_distribution **made)
{
    struct nct_distribution *distribution = *made;
    char *size = distribution->choice.values[0];

    if (!size[0])
        snprintf(size, NCT_PARAMETER_SIZE, "%d", NCT_DEFAULT_STRIP_SIZE);
    if (!nct_multiply(strtoll(size, NULL, 10), distribution->data_files, &distribution->period))
        return nct_fail(-EINVAL, "%d strips of %s bytes are too much", distribution->data_files,
                        size);
    return 0;
}

static struct nct_place locate(const struct nct_distribution *distribution, int64_t offset)
{
    int64_t size = strip_size(distribution), strip = offset / size, inside = offset % size;

    return (struct nct_place){(int)(strip % distribution->data_files),
                              strip / distribution->data_files * size + inside, size - inside};
}

static int64_t to_logical(const struct nct_distribution *distribution, int data_file,
                          int64_t offset)
{
    int64_t size = strip_size(distribution), logical;

    return nct_multiply(offset / size, distribution->period, &logical) &&
                   nct_add(logical, data_file * size + offset % size, &logical) &&
                   logical <= NCT_MAX_OFFSET
               ? logical
               : -1;
}

static int64_t bytes_before(const struct nct_distribution *distribution, int data_file,
                            int64_t offset)
{
    int64_t size = strip_size(distribution);
    int64_t into_strip = offset % distribution->period - data_file * size;

    return offset / distribution->period * size + nct_min(nct_max(into_strip, 0), size);
}

const struct nct_distribution_kind nct_simple_stripe = {
    .name = "simple_stripe",
    .parameters = {{"strip_size", NCT_PARAMETER_INT64, check_size}},
    .set_up = set_up,
    .locate = locate,
    .to_logical = to_logical,
    .bytes_before = bytes_before,
};

/* basic_dist: all bytes lie in one data file. */
#include "store/placement/distribution.h"

static int set_up(struct nct_distribution **distribution)
{
    (*distribution)->data_files = 1;
    (*distribution)->period = NCT_DEFAULT_STRIP_SIZE; /* any would do */
    return 0;
}

static int64_t unchanged(const struct nct_distribution *distribution, int data_file, int64_t offset)
{
    (void)distribution, (void)data_file;
    return offset;
}

const struct nct_distribution_kind nct_basic_dist = {
    .name = "basic_dist",
    .set_up = set_up,
    .to_logical = unchanged,
    .bytes_before = unchanged,
};

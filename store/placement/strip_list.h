/*
 * The mappings of a distribution that is a list of strips: some that come once, and then some that
 * repeat for ever. The list lies in the distribution's state.
 */
#ifndef NCT_STORE_PLACEMENT_STRIP_LIST_H
#define NCT_STORE_PLACEMENT_STRIP_LIST_H

#include "store/placement/distribution.h"

typedef nct_strip nct_strip_fn(const void *context, uint64_t index);

/*
 * For a kind's set_up. Asks once for each strip, checks it, and sets the period and the checksum.
 * Returns 0, -EINVAL or -ENOMEM.
 */
int nct_strip_list_fill(struct nct_distribution **distribution, int leading, int repeated,
                        nct_strip_fn *strip_at, const void *context);

struct nct_place nct_strip_list_locate(const struct nct_distribution *distribution, int64_t offset);
int64_t nct_strip_list_to_logical(const struct nct_distribution *distribution, int data_file,
                                  int64_t offset);
int64_t nct_strip_list_bytes_before(const struct nct_distribution *distribution, int data_file,
                                    int64_t offset);

#endif

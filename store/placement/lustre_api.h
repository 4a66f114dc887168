/*
 * The part of liblustreapi that NCT uses. It is loaded at run time, so one build suits all sites.
 */
#ifndef NCT_STORE_PLACEMENT_LUSTRE_API_H
#define NCT_STORE_PLACEMENT_LUSTRE_API_H

#include "base/base.h"

#define NCT_LUSTRE_DEFAULT UINT64_C(0x1000000000000002)
#define NCT_LUSTRE_WIDE UINT64_C(0x1000000000000003)
#define NCT_LUSTRE_EOF UINT64_MAX
#define NCT_LUSTRE_UNIT ((int64_t)64 << 10)
#define NCT_LUSTRE_LARGEST_STRIPE (((int64_t)4 << 30) - NCT_LUSTRE_UNIT)

enum {
    NCT_LUSTRE_MOST_STRIPES = 2000,
    NCT_LUSTRE_OVERSTRIPING = 4,
    NCT_LUSTRE_FIRST = 1,
    NCT_LUSTRE_NEXT = 3,
};

struct llapi_layout;

/* X(result, name without llapi_layout_, parameters). An int is 0, or -1 with errno set. */
#define NCT_LUSTRE_CALLS(X)                                                        \
    X(struct llapi_layout *, alloc, (void))                                        \
    X(void, free, (struct llapi_layout *))                                         \
    X(struct llapi_layout *, get_by_fd, (int, uint32_t))                           \
    X(int, stripe_size_get, (const struct llapi_layout *, uint64_t *))             \
    X(int, stripe_size_set, (struct llapi_layout *, uint64_t))                     \
    X(int, stripe_count_get, (const struct llapi_layout *, uint64_t *))            \
    X(int, stripe_count_set, (struct llapi_layout *, uint64_t))                    \
    X(int, pattern_set, (struct llapi_layout *, uint64_t))                         \
    X(int, ost_index_get, (const struct llapi_layout *, uint64_t, uint64_t *))     \
    X(int, ost_index_set, (struct llapi_layout *, int, uint64_t))                  \
    X(int, comp_use, (struct llapi_layout *, int))                                 \
    X(int, comp_add, (struct llapi_layout *))                                      \
    X(int, comp_extent_get, (const struct llapi_layout *, uint64_t *, uint64_t *)) \
    X(int, comp_extent_set, (struct llapi_layout *, uint64_t, uint64_t))           \
    X(int, file_create, (const char *, int, int, const struct llapi_layout *))

struct nct_lustre_api {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it makes a declaration */
#define NCT_MEMBER(result, name, parameters) result(*name) parameters;
    NCT_LUSTRE_CALLS(NCT_MEMBER)
#undef NCT_MEMBER
};

/* Returns NULL, with the cause in nct_error_message(), if the library cannot be loaded. */
const struct nct_lustre_api *nct_lustre_api(void);

#endif

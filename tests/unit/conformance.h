/* The tests that every store must pass. They use store/store.h alone. */
#ifndef NCT_TESTS_CONFORMANCE_H
#define NCT_TESTS_CONFORMANCE_H

#include "tests/unit/log_support.h"

/* Each test runs in a scratch directory, and leaves nothing there. */
struct store_kind {
    const char *name;
    void (*create)(const struct store_kind *kind);
    struct nct_store *(*open)(bool writable);
    void (*remove)(void);
    struct nct_placement placement;
    int64_t hold_size;
};

/* Returns how many have failed. */
int run_conformance_tests(const struct store_kind *kind);

#endif

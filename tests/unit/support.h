/* What the unit tests share: seeded random numbers, scratch files, and a plain model of a view. */
#ifndef NCT_TESTS_SUPPORT_H
#define NCT_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/os.h"
#include "include/nct.h"
#include "store/store.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

extern const char *const method_names[6];

/* NCT_FUZZ_ROUNDS, if that is set. */
long fuzz_rounds(long usual);
void seed_random(uint64_t seed);
int64_t random_below(int64_t bound);
void fill_random(char *bytes, size_t size);

/* An unlinked file, open for reading and writing, with these contents. */
int scratch_file(const char *contents, size_t size);
/* Another open file description of the same file. */
int reopen(int fd, int flags);
void assert_file_is(int fd, const char *contents, size_t size);
void assert_unlocked(int fd);
void assert_error_says(const char *words);

/* The file offset of each of `count` visible bytes, found by stepping through the tuples. */
int64_t *visible_offsets(int64_t origin, const nct_tuple *tuples, size_t tuple_count, int64_t skip,
                         int64_t count);

/* A view of one tuple. */
nct_view simple_view(uint64_t origin, uint64_t data, uint64_t hole, size_t buffer_size,
                     const nct_info *info);

/* For nct_os: every file lies on a parallel file system, and io_uring is forbidden. */
int remote_fstatfs(int fd, struct statfs *status);
int refused_ring(unsigned entries, struct io_uring *ring, unsigned flags);

/* After count_steps, each allocation, read and write is a step. The one that reaches 0 fails. */
extern atomic_int steps_left;
void count_steps(void);
bool step_fails(void);

/* A teardown that undoes a test's changes to nct_os. */
int restore_os(void **state);

static inline int set_size(struct nct_store *store, int64_t size)
{
    return nct_store_resize(
        store, &(struct nct_resize){.group = &nct_alone, .size = size, .may_shrink = true});
}

#endif

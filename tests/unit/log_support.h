/* What the tests of the compressed log share: containers in a scratch directory, and a model. */
#ifndef NCT_TESTS_LOG_SUPPORT_H
#define NCT_TESTS_LOG_SUPPORT_H

#include <stdlib.h>
#include <string.h>

#include "store/codec/codec.h"
#include "store/log/state.h"
#include "store/stack/stack.h"
#include "tests/unit/support.h"

enum { CAPACITY = 1 << 17, SMALL_MEMORY = 64 << 10 };

struct flat_file {
    int64_t size;
    char bytes[CAPACITY];
};

/* Blocks, and their packed bytes. With a count of 0, the file gets the size `offset`. */
struct change {
    int64_t offset, size, stride, count;
    char bytes[CAPACITY];
};

/* The scratch directory has "a" and "b" in it. Leaving fails if anything else is left. */
int enter_scratch(void **state);
int leave_scratch(void **state);
#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

/* The container is called "file". */
void create_log(int codec, int64_t chunk_size, const char *directories);
void remove_log(void);
void configure(struct nct_store *store, struct nct_compression compression, int depth);
void hold_writes(struct nct_store *store, int64_t size);

/* Like one of another process, a stranger sees only what is published. */
struct nct_store *open_log(bool writable);
struct nct_store *open_stranger(bool writable);

/* A stranger that is a job of one rank, and so takes a seat. */
struct nct_store *open_job(void);

/* As if it had overwritten enough: as a writer at work does, or as a job at its close. */
void clean_now(struct nct_store *store, bool is_thorough);

/* The files whose names match, and their bytes. */
int64_t count_files(const char *pattern, int64_t *bytes);
#define SUBFILES "file/nct-*.0.*"

struct nct_log *log_of(struct nct_store *store);

/* Returns 0 if every chunk is sound, or -errno. */
int verify_log(struct nct_store *store);

void fill_compressible(char *bytes, int64_t size);
void draw_blocks(struct change *change, int64_t capacity);
void apply_change(struct flat_file *file, const struct change *change);

/* Returns the bytes, or for a new size 0, or -errno. */
int64_t move_blocks(struct nct_store *store, nct_direction direction, struct change *change);

/* These return 0 or -errno. */
int read_flat(struct nct_store *store, struct flat_file *file);
int ignore_progress(int64_t done, int64_t total);

bool are_equal(const struct flat_file *a, const struct flat_file *b);
void assert_holds(struct nct_store *store, const struct flat_file *expected);

#endif

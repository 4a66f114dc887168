/*
 * The data file, as seen through POSIX: its ownership, its contents and its pages in the cache.
 * All but datafile_inspect() are collective, and end the job if the system refuses them.
 */
#ifndef BENCH_DATAFILE_H
#define BENCH_DATAFILE_H

#include "benchmarks/common/job.h"

/*
 * Creates the file, or takes over one that an earlier run left. Any other file is refused unless
 * `overwrite` is set. Unless `keep` is set, the file is removed at exit and on a signal to stop.
 */
void datafile_claim(const char *path, int64_t largest_size, bool overwrite, bool keep);
void datafile_release(void);
const char *datafile_path(void);

/* Replaces the claimed file with one that MPI creates, since striping is set at creation. */
void datafile_recreate(MPI_Info hints);

/* Of a file of `size` bytes, the ranges that `includes` accepts, or all if it is NULL. */
struct part {
    int64_t size;
    bool (*includes)(const void *context, int64_t begin, int64_t end);
    const void *context;
};

/*
 * Makes the file `size` bytes of content with SALT_PREFILL, flushed to storage. Returns false if
 * it was that already.
 */
bool datafile_prefill(int64_t size);

/* From now on, prefilling leaves pages of 4 KiB in the cache, where it would leave large folios. */
void datafile_use_small_pages(void);

/* Brings back the prefilled content, unflushed, if nothing but this part has changed. */
void datafile_restore(const struct part *changed);

/* Tells that the file no longer holds what datafile_prefill() wrote. */
void datafile_mark_changed(void);

/* Page cache of every node: write back dirty pages; drop all pages; bring all pages in. */
void datafile_flush(void);
void datafile_evict(void);
void datafile_load(void);

/* Makes every cached page of a prefilled file dirty. */
void datafile_dirty(void);

struct chunk {
    int64_t offset, length;
    const unsigned char *bytes;
    unsigned char *scratch; /* as long as `bytes`, for the check's own use */
};

typedef void chunk_check(const void *context, const struct chunk *chunk, struct problem *problem);

/* Checks the size of the file, and each chunk of the part, from several threads at once. */
void datafile_inspect(const struct part *part, chunk_check *check, struct problem *problem);

#endif

/*
 * The data file, as seen through POSIX: its ownership, its contents and its pages in the cache.
 * All functions but the reader's are collective, and end the job if the system refuses them.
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

/* Makes the file `size` bytes of content with SALT_PREFILL, flushed to storage. */
void datafile_prefill(int64_t size);

/* Tells that the file no longer holds what datafile_prefill() wrote. */
void datafile_mark_changed(void);

/* Page cache of every node: write back dirty pages; drop all pages; bring all pages in. */
void datafile_flush(void);
void datafile_evict(void);
void datafile_load(void);

/* Walks through the file from its start and compares it with what it should hold. */
struct reader {
    int fd;
    int64_t size;
    int64_t position;
    unsigned char *chunk;
    int64_t chunk_start, chunk_end;
    struct problem *problem;
};

struct reader reader_open(struct problem *problem);

/* The next `length` bytes must be content with this salt. `what` names them in a complaint. */
void reader_expect(struct reader *reader, int64_t length, int salt, const char *what);

/* The file must be `size` bytes long. */
void reader_close(struct reader *reader, int64_t size);

#endif

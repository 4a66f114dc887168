/*
 * The compressed log of a container, which stands for one flat file. Each writer appends chunks to
 * subfiles of its own, and publishes their records in a journal, which a sync turns into an index.
 * Where records overlap, the one with the later stamp counts. docs/compression.md has the design.
 *
 * Functions return 0 or -errno, unless they say otherwise. One thread calls at a time.
 */
#ifndef NCT_STORE_LOG_LOG_H
#define NCT_STORE_LOG_LOG_H

#include "nct/move/file.h"

#define NCT_LOG_LOCK_NAME "nct-lock-log"
#define NCT_DEFAULT_CODEC_MEMORY ((int64_t)32 << 20)

struct nct_container;
struct nct_log;

int nct_log_create(int directory);

/* It reads nothing yet. */
int nct_log_open(struct nct_container *container);

/* Syncs, and frees the log even after an error. The one that has claimed it merges the indexes. */
int nct_log_close(struct nct_log *log);

/* Follows the container's settings. A codec that the build lacks fails the next write. */
void nct_log_configure(struct nct_log *log);
void nct_log_in_force(const struct nct_log *log, struct nct_compression *compression);

/* Tells the writer's place in its group, which decides where its subfiles go. */
void nct_log_seat(struct nct_log *log, int rank, int ranks);

/* For one member of a group that writes. Until the close, it keeps a compaction away. */
int nct_log_claim(struct nct_log *log, bool may_lock);

/* As nct_file_transfer, for a request that has been checked. */
int64_t nct_log_transfer(struct nct_log *log, const struct nct_request *request);

/* Returns the size or -errno. */
int64_t nct_log_size(struct nct_log *log);

/* Publishes what nct_hold_size has held back. A sync also makes all its writes durable. */
int nct_log_share(struct nct_log *log);
int nct_log_sync(struct nct_log *log);

/* Tries a sync on each log that the process has open. Any thread may call it. */
void nct_log_sync_all(void);

/* Syncs before and after. Without `may_shrink`, a larger file stays as it is. */
int nct_log_resize(struct nct_log *log, int64_t size, bool may_shrink);

/* What the ranks compare at a collective call. Their next writes then follow the latest stamp. */
struct nct_log_news {
    uint64_t stamp;
    bool holds_writes;
};
struct nct_log_news nct_log_news(struct nct_log *log);
void nct_log_agree(struct nct_log *log, uint64_t stamp);

void nct_log_count_work(struct nct_log *log, nct_direction direction, struct nct_stats *sum);

/* ---- upkeep.c: for a log that no other thread or open of this process uses ---- */

/* Returns 0 to go on, or -errno. */
typedef int nct_progress_fn(int64_t done, int64_t total);

struct nct_census {
    int64_t live;       /* bytes that have been written, and still count */
    double live_stored; /* their share of their chunks */
    int64_t stored, subfiles, records, indexes;
    int64_t unsynced; /* records in journals */
};
int nct_log_census(struct nct_log *log, struct nct_census *census, nct_progress_fn *progress);

/* Loads every chunk that an index names, and reports each fault. Returns their count, or -errno. */
int64_t nct_log_verify(struct nct_log *log, void (*report)(void), nct_progress_fn *progress);

/*
 * Rewrites all that counts, and removes the rest. At no moment does the file's content differ. It
 * fails with -EBUSY while a job writes, and with -ENOLCK if it cannot tell, unless it is `forced`.
 */
int nct_log_compact(struct nct_log *log, bool forced, nct_progress_fn *progress);

#endif

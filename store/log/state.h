/* An open log, as its parts see it. Functions return 0 or -errno, and need the log's mutex. */
#ifndef NCT_STORE_LOG_STATE_H
#define NCT_STORE_LOG_STATE_H

#include "store/log/catalog.h"
#include "store/log/churn.h"
#include "store/log/log.h"
#include "store/log/manifest.h"
#include "store/log/pipeline.h"

enum { NCT_MOST_OWN_SUBFILES = 16, NCT_MOST_READ_SUBFILES = 64, NCT_MOST_CACHED_CHUNKS = 512 };

/* What a log may use. The settings decide it. */
struct nct_budget {
    int codec, level;
    int64_t chunk_size, memory;
    int threads; /* besides the caller */
};

/* The chunk that is being filled. */
struct nct_open_chunk {
    struct nct_buffer tuples;
    int64_t data, tuple_count, first_record;
    int64_t size, most_tuples;
};

struct nct_writer {
    uint64_t id;    /* of its next subfile */
    bool may_adopt; /* that may instead be one that an earlier writer in its seat has left */
    int rank, ranks;
    struct nct_subfile subfiles[NCT_MOST_OWN_SUBFILES];
    int subfile_count;
    int64_t turns;
    struct nct_pipeline pipeline;
    struct nct_log_batch *batch; /* that is being filled, or NULL */
    struct nct_log_batch *spares;
    int64_t batches_out; /* at the pipeline */
    struct nct_open_chunk chunk;
    struct nct_range buffered; /* holds all that has no record in the catalog yet */
    int64_t last_end;          /* of the latest bytes */
    bool may_share_record;     /* no other open's write is known to have come after those */
    int64_t held;              /* bytes that have been written, and not published */
    int lost; /* a sync has failed with this, after which the system may have dropped any page */
};

/* The writers whose subfiles are this open's alone, to append to and to clean; see seat.c. */
struct nct_seat {
    struct nct_descriptor lock; /* closed unless it has a seat */
    uint64_t first;
};

struct nct_cached_chunk {
    struct nct_task task; /* first, so that the chunk can be found from it */
    struct nct_chunk chunk;
    const struct nct_descriptor *descriptor;
    struct nct_buffer raw, tuples;
    bool prefetched, is_loaded;
    int64_t last_use;
    struct nct_stats stats;
};

struct nct_cache {
    struct nct_cached_chunk *chunks[NCT_MOST_CACHED_CHUNKS];
    int count, prefetched;
    int64_t bytes, uses;
    struct nct_subfile subfiles[NCT_MOST_READ_SUBFILES];
    int subfile_count;
    int64_t catalog_versions; /* when those were opened */
};

struct nct_log {
    struct nct_store store;
    pthread_mutex_t mutex; /* another open in this process may call too */
    struct nct_container *container;
    struct nct_budget budget;
    struct nct_stats stats[2];
    struct nct_catalog catalog;
    struct nct_clock clock;
    uint64_t last_stamp; /* that this open has given out */
    uint64_t seen_clock; /* as it was when the catalog last followed it */
    bool clock_is_ahead; /* of all stamps that the log had at the open */
    struct nct_writer writer;
    struct nct_seat seat;
    struct nct_churn churn;
    struct nct_cache cache;
    struct nct_buffer tuples, filled, candidates, staging; /* reader.c keeps them between calls */
    struct nct_manifest manifest;
    bool leads;           /* a group that writes */
    bool has_left;        /* all members of that have synced for the last time */
    struct nct_log *next; /* in this process */
    atomic_bool has_other_opens;
};

/* ---- log.c ---- */

/* Gives a stamp later than all that this open has written or read, or that is published. */
int nct_log_stamp(struct nct_log *log, uint64_t *stamp);

/* Makes what this open holds visible to all. */
int nct_log_publish(struct nct_log *log);

/* Makes all its writes durable, and then a record that has no data. */
int nct_log_commit_mark(struct nct_log *log, enum nct_record_kind kind, int64_t size,
                        uint64_t stamp);

/* Its next write comes after this stamp. */
void nct_log_follow(struct nct_log *log, uint64_t stamp);

int64_t nct_log_known_size(struct nct_log *log);

/* Repeats a step while it gives -ESTALE and the catalog changes. The step must refresh that. */
typedef int64_t nct_log_step_fn(struct nct_log *log, void *context);
int64_t nct_log_retry(struct nct_log *log, nct_log_step_fn *step, void *context);

/* It takes the mutex itself. */
int nct_log_sync(struct nct_store *store);

/* ---- seat.c ---- */

/* The subfiles of a lineage share the high half of their writer. */
static inline uint64_t nct_lineage_of(uint64_t writer)
{
    return writer >> 32;
}

/* A new open starts with a lineage of its own, and may then take a seat before its first write. */
int nct_seat_start(struct nct_log *log);
void nct_seat_take(struct nct_log *log, uint64_t now);

bool nct_lineage_is_seat(uint64_t lineage);
bool nct_seat_owns(const struct nct_log *log, uint64_t writer);

/* Holds a seat, if it is free, until `lock` is closed. That starts closed, and may hold several. */
bool nct_seat_claim(const struct nct_log *log, struct nct_descriptor *lock, uint64_t seat);

/* The same for the right to remove any subfile. It keeps new writers from adopting one. */
bool nct_seats_bar_adoption(const struct nct_log *log, struct nct_descriptor *lock);

/* Creates or adopts the writer's subfile beside the data file that `subfile` names. */
int nct_seat_open_subfile(struct nct_log *log, struct nct_subfile *subfile);

/* ---- clean.c: a failure only leaves the space where it is ---- */

/* For a writer that has just written or synced. */
void nct_log_clean_own(struct nct_log *log, bool has_synced);

/* Collective, once all members have synced. Rank 0 says if it is time. It takes the mutex itself.
 */
void nct_log_clean_together(struct nct_log *log, const struct nct_group *group, bool is_time);

/* ---- maintenance.c: for a log that no other thread or open of this process uses ---- */

struct nct_usage {
    int64_t live;       /* bytes that have been written, and still count */
    double live_stored; /* their share of their chunks */
    int64_t stored, subfiles, records, indexes;
    int64_t unsynced; /* records in journals */
};

int nct_log_usage(struct nct_log *log, struct nct_usage *usage, nct_progress_fn *progress);

/* The store's operations of these names. */
int nct_log_show(struct nct_store *store, enum nct_topic topic, const struct nct_output *output);
int nct_log_verify(struct nct_store *store, const struct nct_output *output);
int nct_log_compact(struct nct_store *store, bool forced, nct_progress_fn *progress);

/* ---- reclaim.c: for a leader, once no member of its group will append to its subfiles again ----
 */

/* All do nothing while another job writes. The first frees the subfiles that no record names. */
void nct_log_reclaim(struct nct_log *log);

/* Frees them all, for a cut to nothing that finds no room for its index. Returns whether it has. */
bool nct_log_make_room(struct nct_log *log);

/* After a cleaning, drops drafts, void records and tombstones. No member may commit again. */
void nct_log_drop_tombstones(struct nct_log *log);

/* ---- open_logs.c ---- */

void nct_open_logs_add(struct nct_log *log);
void nct_open_logs_remove(struct nct_log *log);

/* Locks the log, whatever it returns, and has it follow the other opens in this process. */
int nct_log_lock(struct nct_log *log);

/* ---- writer.c ---- */

/* Unless they share a record, its bytes get the stamps after the last. */
int nct_writer_write(struct nct_log *log, const struct nct_request *request);

/* Copies a record's live bytes, of which there are that many, in ascending ranges. */
void nct_writer_start_copy(struct nct_writer *writer, int64_t bytes);
int nct_writer_copy(struct nct_log *log, uint64_t stamp, struct nct_range range, const char *bytes);

/* Stores all that is written, and gives the catalog its records. */
int nct_writer_flush(struct nct_log *log);

/* Both move those records on with their chunks: to the journal, or durably to an index. */
int nct_writer_publish(struct nct_log *log);
int nct_writer_commit(struct nct_log *log);

/* After a commit: its later writes go to new subfiles. */
int nct_writer_retire(struct nct_writer *writer);

/* Drops all that has no record yet. */
void nct_writer_abandon(struct nct_writer *writer);
int nct_writer_destroy(struct nct_writer *writer);

/* ---- cache.c ---- */

/* For a record that may be torn, and is. It counts for nothing. */
#define NCT_ETORN EBADMSG

/* Both last until the next call on the cache. */
struct nct_record_contents {
    const char *data;
    struct nct_block_list tuples;
};
int nct_cache_get(struct nct_log *log, const struct nct_record *record,
                  struct nct_record_contents *contents);

/* Has another thread load the chunk. Returns false if enough are under way. */
bool nct_cache_prefetch(struct nct_log *log, const struct nct_chunk *chunk);

/* Waits for the prefetches that are under way. */
void nct_cache_drain(struct nct_log *log);
void nct_cache_close_subfiles(struct nct_log *log);
void nct_cache_destroy(struct nct_log *log);

/* ---- reader.c ---- */

/* These need a current catalog. The first returns the bytes before `size`, or -errno. */
int64_t nct_reader_read(struct nct_log *log, const struct nct_request *request, int64_t size);
int nct_reader_count_live(struct nct_log *log, struct nct_range range, void *usage);

/* Marks those of a record's bytes that are superseded for good, and counts the others. */
int64_t nct_reader_mark_dead(struct nct_log *log, const struct nct_record *record);

/* The next of its packed bytes that is dead, or live; else `end`. Marks last until the next read.
 */
int64_t nct_reader_find_mark(const struct nct_log *log, bool is_dead, int64_t from, int64_t end);

#endif

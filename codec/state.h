/* An open log, as its parts see it. Functions return 0 or -errno, and need the log's mutex. */
#ifndef NCT_LOG_STATE_H
#define NCT_LOG_STATE_H

#include "codec/catalog.h"
#include "codec/log.h"
#include "codec/service.h"

enum { NCT_MOST_OWN_SUBFILES = 16, NCT_MOST_READ_SUBFILES = 64, NCT_MOST_CACHED_CHUNKS = 512 };

/* What a log may use. The settings decide it. */
struct nct_budget {
    int codec, level;
    int64_t chunk_size, memory;
    int threads; /* besides the caller */
};

struct nct_clock {
    uint64_t last;
    bool knows_epoch; /* since the latest sync */
    bool agreed;      /* the next stamp follows `last`, whatever the time */
};

/* The chunk that is being filled. */
struct nct_open_chunk {
    struct nct_buffer tuples;
    int64_t data, tuple_count, first_record;
    int64_t size, most_tuples;
};

struct nct_writer {
    uint64_t id;
    int rank, ranks;
    struct nct_subfile subfiles[NCT_MOST_OWN_SUBFILES];
    int subfile_count;
    int64_t turns;
    struct nct_service service;
    struct nct_batch *batch; /* that is being filled, or NULL */
    int64_t batches_out;     /* at the service */
    struct nct_open_chunk chunk;
    struct nct_range unsettled; /* holds all that has no record in the catalog yet */
    int64_t end;                /* of all that is not published */
    int64_t streak, last_end, last_time;
    int lost; /* a sync has failed with this, after which the system may have dropped any page */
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

struct nct_reader {
    struct nct_buffer tuples, filled, candidates, staging;
};

struct nct_log {
    pthread_mutex_t mutex; /* another open in this process may call too */
    struct nct_container *container;
    struct nct_budget budget;
    struct nct_stats stats[2];
    struct nct_catalog catalog;
    struct nct_clock clock;
    struct nct_writer writer;
    struct nct_cache cache;
    struct nct_reader reader;
    struct nct_descriptor presence; /* locked by the leader of a team that writes */
    bool leads, has_news;
    struct nct_log *next; /* in this process */
    atomic_bool has_twins;
    int64_t publications_seen;
};

/* ---- log.c ---- */

/* Later than all that this open has written, and than all that was published before its sync. */
int nct_log_stamp(struct nct_log *log, uint64_t *stamp);

/* Makes all of this writer's records durable and visible. */
int nct_log_publish(struct nct_log *log);

/* The same with a record that has no data. */
int nct_log_publish_mark(struct nct_log *log, enum nct_record_kind kind, int64_t size,
                         uint64_t stamp);

int64_t nct_log_known_size(struct nct_log *log);

/* ---- twins.c ---- */

void nct_twins_enter(struct nct_log *log);
void nct_twins_leave(struct nct_log *log);
void nct_twins_note_publication(void);

/* Locks the log, whatever it returns, and has it follow the other opens in this process. */
int nct_twins_lock(struct nct_log *log, nct_direction direction);

/* ---- writer.c ---- */

int nct_writer_write(struct nct_log *log, const struct nct_request *request);

/* Stores all that is written, and gives the catalog its records. */
int nct_writer_settle(struct nct_log *log);

/* Publishes the records that the catalog has got. */
int nct_writer_commit(struct nct_log *log);
int nct_writer_destroy(struct nct_writer *writer);

/* ---- cache.c ---- */

/* Both last until the next call on the cache. */
struct nct_record_contents {
    const char *data;
    struct nct_block_list tuples;
};
int nct_cache_get(struct nct_log *log, const struct nct_record *record,
                  struct nct_record_contents *contents);

/* Has another thread load the chunk. Returns false if enough are under way. */
bool nct_cache_prefetch(struct nct_log *log, const struct nct_chunk *chunk);

/* Ends the work of other threads. */
void nct_cache_rest(struct nct_log *log);
void nct_cache_destroy(struct nct_log *log);

/* ---- reader.c ---- */

/* These need a current catalog. The first returns the bytes before `size`, or -errno. */
int64_t nct_reader_read(struct nct_log *log, const struct nct_request *request, int64_t size);
int nct_reader_count_live(struct nct_log *log, struct nct_range range, struct nct_census *census);
void nct_reader_destroy(struct nct_reader *reader);

#endif

/*
 * The pipeline: threads that compress batches of chunks and append them to subfiles, while the
 * caller packs more. A caller that would wait for them works with them. A batch that fails stays,
 * and the caller's next look tries it again, so an error is the caller's own. Functions return 0 or
 * -errno.
 */
#ifndef NCT_STORE_LOG_PIPELINE_H
#define NCT_STORE_LOG_PIPELINE_H

#include "base/buffer.h"
#include "base/thread/pool.h"
#include "store/container/container.h"
#include "store/log/record.h"

enum { NCT_MOST_COMPRESSORS = 8 };

/* Raw chunks in a row, which one request stores. That completes their records. */
struct nct_log_batch {
    struct nct_log_batch *next;
    struct nct_subfile *subfile;
    int codec, level;
    struct nct_buffer bytes, records;
    int64_t used, record_count;
};

struct nct_compressor {
    struct nct_task task; /* first, so that the compressor can be found from it */
    struct nct_pipeline *pipeline;
    bool offered, at_work;
    struct nct_buffer output;
};

struct nct_pipeline {
    pthread_mutex_t mutex; /* guards what follows, and each subfile's end */
    pthread_cond_t finished;
    struct nct_log_batch *waiting, *failed, *stored;
    int running; /* batches */
    struct nct_stats stats;
    struct nct_compressor compressors[1 + NCT_MOST_COMPRESSORS]; /* the first is the caller */
};

void nct_pipeline_init(struct nct_pipeline *pipeline);

/* Both wait for the threads, and free all batches that it still has. */
void nct_pipeline_abandon(struct nct_pipeline *pipeline);
void nct_pipeline_destroy(struct nct_pipeline *pipeline);
void nct_log_batch_free(struct nct_log_batch *batch);

void nct_pipeline_submit(struct nct_pipeline *pipeline, struct nct_log_batch *batch, int helpers);

/* Fails if a batch has failed, and fails again. */
int nct_pipeline_check(struct nct_pipeline *pipeline);

/* Gives a batch that is stored, or NULL if there is none, or with `waits` if none will be. */
int nct_pipeline_collect(struct nct_pipeline *pipeline, bool waits, struct nct_log_batch **batch);

/* Takes back a batch that the caller could not use. */
void nct_pipeline_return(struct nct_pipeline *pipeline, struct nct_log_batch *batch);

#endif

/*
 * Compresses and appends batches, in the pool's threads and in the caller's.
 *
 * Invariants:
 *  - A submitted batch is in exactly one place: waiting, running in one thread, failed or stored.
 *  - The mutex guards the lists and each subfile's end, and is never held during compression or
 *    I/O. A batch reserves its range of the subfile first, so appends never overlap.
 *  - While a batch has failed, only the caller starts another.
 */
#include "store/log/pipeline.h"

#include "base/checksum.h"

static void push(struct nct_log_batch **list, struct nct_log_batch *batch)
{
    while (*list)
        list = &(*list)->next;
    batch->next = NULL;
    *list = batch;
}

static struct nct_log_batch *pop(struct nct_log_batch **list)
{
    struct nct_log_batch *batch = *list;

    *list = batch ? batch->next : NULL;
    return batch;
}

/* Returns the size of the output, from whose start the records then count. */
static int64_t compress_batch(struct nct_log_batch *batch, char *output)
{
    struct nct_record *first = batch->records.bytes, *end = first + batch->record_count;
    const char *raw = batch->bytes.bytes;
    int64_t used = 0;

    for (struct nct_record *record = first; record < end; record++) {
        struct nct_chunk *chunk = &record->chunk;
        if (record->first_tuple > 0) {
            *chunk = record[-1].chunk;
            continue;
        }
        int64_t size = nct_chunk_raw_size(chunk);
        int64_t shrunk = nct_compress(batch->codec, batch->level, output + used, raw, size);
        if (!shrunk)
            memcpy(output + used, raw, (size_t)size);
        chunk->codec = shrunk ? batch->codec : NCT_RAW;
        chunk->stored = (int32_t)(shrunk ? shrunk : size);
        chunk->checksum = XXH64(output + used, (size_t)chunk->stored, 0);
        chunk->offset = used;
        raw += size;
        used += chunk->stored;
    }
    return used;
}

static int append(struct nct_pipeline *pipeline, struct nct_log_batch *batch, char *output,
                  int64_t size)
{
    struct nct_subfile *subfile = batch->subfile;
    struct nct_record *records = batch->records.bytes;

    pthread_mutex_lock(&pipeline->mutex);
    struct nct_stats stats = {.timed = pipeline->stats.timed};
    int64_t offset = subfile->end;
    subfile->end += size;
    pthread_mutex_unlock(&pipeline->mutex);

    int err = nct_descriptor_write(&subfile->descriptor, output, size, offset, &stats);
    for (int64_t i = 0; i < batch->record_count; i++)
        records[i].chunk.offset += offset;

    pthread_mutex_lock(&pipeline->mutex);
    subfile->unsynced = true;
    if (err != 0 && subfile->end == offset + size)
        subfile->end = offset;
    nct_stats_add(&pipeline->stats, &stats);
    pthread_mutex_unlock(&pipeline->mutex);
    return err;
}

/* The mutex is held before and after. */
static int store(struct nct_compressor *compressor, struct nct_log_batch *batch)
{
    struct nct_pipeline *pipeline = compressor->pipeline;

    pipeline->running++;
    pthread_mutex_unlock(&pipeline->mutex);
    int err = nct_buffer_reserve(&compressor->output, batch->used);
    if (err == 0)
        err = append(pipeline, batch, compressor->output.bytes,
                     compress_batch(batch, compressor->output.bytes));
    pthread_mutex_lock(&pipeline->mutex);
    pipeline->running--;
    nct_assert(pipeline->running >= 0);
    push(err ? &pipeline->failed : &pipeline->stored, batch);
    pthread_cond_signal(&pipeline->finished);
    return err;
}

static void serve(struct nct_task *task)
{
    struct nct_compressor *compressor = (struct nct_compressor *)task;
    struct nct_pipeline *pipeline = compressor->pipeline;

    pthread_mutex_lock(&pipeline->mutex);
    while (pipeline->waiting && !pipeline->failed)
        (void)store(compressor, pop(&pipeline->waiting));
    compressor->at_work = false;
    pthread_mutex_unlock(&pipeline->mutex);
}

void nct_pipeline_init(struct nct_pipeline *pipeline)
{
    *pipeline = (struct nct_pipeline){.mutex = PTHREAD_MUTEX_INITIALIZER,
                                      .finished = PTHREAD_COND_INITIALIZER};
    for (int i = 0; i <= NCT_MOST_COMPRESSORS; i++) {
        pipeline->compressors[i].task.run = serve;
        pipeline->compressors[i].pipeline = pipeline;
    }
}

void nct_log_batch_free(struct nct_log_batch *batch)
{
    if (!batch)
        return;
    nct_buffer_free(&batch->bytes);
    nct_buffer_free(&batch->records);
    free(batch);
}

void nct_pipeline_abandon(struct nct_pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->mutex);
    while (pipeline->waiting)
        nct_log_batch_free(pop(&pipeline->waiting));
    while (pipeline->running > 0)
        pthread_cond_wait(&pipeline->finished, &pipeline->mutex);
    while (pipeline->failed || pipeline->stored)
        nct_log_batch_free(pop(pipeline->failed ? &pipeline->failed : &pipeline->stored));
    pthread_mutex_unlock(&pipeline->mutex);
}

void nct_pipeline_destroy(struct nct_pipeline *pipeline)
{
    nct_pipeline_abandon(pipeline);
    for (int i = 0; i <= NCT_MOST_COMPRESSORS; i++) {
        if (pipeline->compressors[i].offered)
            nct_pool_finish(&pipeline->compressors[i].task);
        nct_buffer_free(&pipeline->compressors[i].output);
    }
}

void nct_pipeline_submit(struct nct_pipeline *pipeline, struct nct_log_batch *batch, int helpers)
{
    struct nct_compressor *idle = NULL;

    pthread_mutex_lock(&pipeline->mutex);
    push(&pipeline->waiting, batch);
    for (int i = helpers; i > 0; i--)
        idle = pipeline->compressors[i].at_work ? idle : &pipeline->compressors[i];
    if (idle)
        idle->at_work = true;
    pthread_mutex_unlock(&pipeline->mutex);
    if (!idle)
        return;
    if (idle->offered)
        nct_pool_finish(&idle->task); /* it is on its way out */
    idle->offered = true;
    nct_pool_offer(&idle->task);
}

static int retry(struct nct_pipeline *pipeline)
{
    int err = 0;

    while (err == 0 && pipeline->failed)
        err = store(pipeline->compressors, pop(&pipeline->failed));
    return err;
}

int nct_pipeline_check(struct nct_pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->mutex);
    int err = retry(pipeline);
    pthread_mutex_unlock(&pipeline->mutex);
    return err;
}

int nct_pipeline_collect(struct nct_pipeline *pipeline, bool waits, struct nct_log_batch **batch)
{
    int err = 0;

    pthread_mutex_lock(&pipeline->mutex);
    while (waits && err == 0 && !pipeline->stored) {
        if (pipeline->failed)
            err = retry(pipeline);
        else if (pipeline->waiting)
            err = store(pipeline->compressors, pop(&pipeline->waiting));
        else if (pipeline->running > 0)
            pthread_cond_wait(&pipeline->finished, &pipeline->mutex);
        else
            break;
    }
    *batch = err ? NULL : pop(&pipeline->stored);
    pthread_mutex_unlock(&pipeline->mutex);
    return err;
}

void nct_pipeline_return(struct nct_pipeline *pipeline, struct nct_log_batch *batch)
{
    pthread_mutex_lock(&pipeline->mutex);
    push(&pipeline->stored, batch);
    pthread_mutex_unlock(&pipeline->mutex);
}

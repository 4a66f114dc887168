#include "store/log/service.h"

#include "base/checksum.h"
#include "store/codec/codec.h"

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

static int append(struct nct_service *service, struct nct_log_batch *batch, char *output,
                  int64_t size)
{
    struct nct_subfile *subfile = batch->subfile;
    struct nct_record *records = batch->records.bytes;

    pthread_mutex_lock(&service->mutex);
    struct nct_stats stats = {.timed = service->stats.timed};
    int64_t offset = subfile->end;
    subfile->end += size;
    pthread_mutex_unlock(&service->mutex);

    int64_t result = nct_descriptor_move(&subfile->descriptor, NCT_WRITE,
                                         &(struct iovec){output, (size_t)size}, 1, offset, &stats);
    for (int64_t i = 0; i < batch->record_count; i++)
        records[i].chunk.offset += offset;

    pthread_mutex_lock(&service->mutex);
    subfile->unsynced = true;
    if (result < 0 && subfile->end == offset + size)
        subfile->end = offset;
    nct_stats_add(&service->stats, &stats);
    pthread_mutex_unlock(&service->mutex);
    return nct_error_of(result);
}

/* The mutex is held before and after. */
static int store(struct nct_compressor *worker, struct nct_log_batch *batch)
{
    struct nct_service *service = worker->service;

    service->running++;
    pthread_mutex_unlock(&service->mutex);
    int err = nct_buffer_reserve(&worker->output, batch->used);
    if (err == 0)
        err = append(service, batch, worker->output.bytes,
                     compress_batch(batch, worker->output.bytes));
    pthread_mutex_lock(&service->mutex);
    service->running--;
    push(err ? &service->failed : &service->stored, batch);
    pthread_cond_signal(&service->finished);
    return err;
}

static void serve(struct nct_task *task)
{
    struct nct_compressor *worker = (struct nct_compressor *)task;
    struct nct_service *service = worker->service;

    pthread_mutex_lock(&service->mutex);
    while (service->waiting && !service->failed)
        (void)store(worker, pop(&service->waiting));
    worker->at_work = false;
    pthread_mutex_unlock(&service->mutex);
}

void nct_service_init(struct nct_service *service)
{
    *service = (struct nct_service){.mutex = PTHREAD_MUTEX_INITIALIZER,
                                    .finished = PTHREAD_COND_INITIALIZER};
    for (int i = 0; i <= NCT_MOST_COMPRESSORS; i++) {
        service->workers[i].task.run = serve;
        service->workers[i].service = service;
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

void nct_service_abandon(struct nct_service *service)
{
    pthread_mutex_lock(&service->mutex);
    while (service->waiting)
        nct_log_batch_free(pop(&service->waiting));
    while (service->running > 0)
        pthread_cond_wait(&service->finished, &service->mutex);
    for (struct nct_log_batch *batch;
         (batch = pop(&service->failed)) || (batch = pop(&service->stored));)
        nct_log_batch_free(batch);
    pthread_mutex_unlock(&service->mutex);
}

void nct_service_destroy(struct nct_service *service)
{
    nct_service_abandon(service);
    for (int i = 0; i <= NCT_MOST_COMPRESSORS; i++) {
        if (service->workers[i].offered)
            nct_pool_finish(&service->workers[i].task);
        nct_buffer_free(&service->workers[i].output);
    }
}

void nct_service_submit(struct nct_service *service, struct nct_log_batch *batch, int helpers)
{
    struct nct_compressor *idle = NULL;

    pthread_mutex_lock(&service->mutex);
    push(&service->waiting, batch);
    for (int i = helpers; i > 0; i--)
        idle = service->workers[i].at_work ? idle : &service->workers[i];
    if (idle)
        idle->at_work = true;
    pthread_mutex_unlock(&service->mutex);
    if (!idle)
        return;
    if (idle->offered)
        nct_pool_finish(&idle->task); /* it is on its way out */
    idle->offered = true;
    nct_pool_offer(&idle->task);
}

static int retry(struct nct_service *service)
{
    int err = 0;

    while (err == 0 && service->failed)
        err = store(service->workers, pop(&service->failed));
    return err;
}

int nct_service_check(struct nct_service *service)
{
    pthread_mutex_lock(&service->mutex);
    int err = retry(service);
    pthread_mutex_unlock(&service->mutex);
    return err;
}

int nct_service_collect(struct nct_service *service, bool waits, struct nct_log_batch **batch)
{
    int err = 0;

    pthread_mutex_lock(&service->mutex);
    while (waits && err == 0 && !service->stored) {
        if (service->failed)
            err = retry(service);
        else if (service->waiting)
            err = store(service->workers, pop(&service->waiting));
        else if (service->running > 0)
            pthread_cond_wait(&service->finished, &service->mutex);
        else
            break;
    }
    *batch = err ? NULL : pop(&service->stored);
    pthread_mutex_unlock(&service->mutex);
    return err;
}

void nct_service_return(struct nct_service *service, struct nct_log_batch *batch)
{
    pthread_mutex_lock(&service->mutex);
    push(&service->stored, batch);
    pthread_mutex_unlock(&service->mutex);
}

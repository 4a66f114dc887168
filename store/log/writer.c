/*
 * Packs writes into chunks, hands those to the pipeline in batches, and commits their records.
 *
 * Invariants:
 *  - The catalog gets a record only once its chunk is stored, and an index only once that is
 *    synced.
 *  - Its records with one stamp never overlap.
 *  - `buffered` covers every written byte whose record the catalog lacks.
 *  - The open chunk has data only while there is a batch, at whose end it lies.
 *  - Once a sync has failed, the writer refuses all further writes and commits.
 */
#include "nct/move/pack.h"
#include "store/log/state.h"

enum {
    BATCH_SIZE = 1 << 20,    /* small chunks share a request */
    MOST_UNSYNCED = 1 << 12, /* records, since a reader searches a journal from end to end */
    NEAR = 64 << 10,         /* held calls that follow each other so closely share a record */
};

static int64_t batch_size(const struct nct_budget *budget)
{
    return nct_max(budget->chunk_size, nct_min(BATCH_SIZE, budget->memory / 8));
}

/* With its tuples and records, a batch may take half as much again. So may each thread's output. */
static int64_t batches_in_memory(const struct nct_budget *budget)
{
    return budget->memory / (batch_size(budget) * 3 / 2);
}

/* Writers and directories pair off in order, as those of a local disk on each node should. */
static int count_places(const struct nct_log *log, int *first)
{
    const struct nct_writer *writer = &log->writer;
    int64_t all = nct_container_count(log->container);

    *first = (int)(writer->rank * all / writer->ranks);
    return (int)nct_max((writer->rank + 1) * all / writer->ranks - *first, 1);
}

static int count_helpers(const struct nct_log *log)
{
    int first, places = count_places(log, &first);

    return (int)nct_min(nct_min(log->budget.threads, 1 + places),
                        batches_in_memory(&log->budget) / 2 - 1);
}

static int get_subfile(struct nct_log *log, int data_file, struct nct_subfile **subfile)
{
    struct nct_writer *writer = &log->writer;

    for (*subfile = writer->subfiles; *subfile < writer->subfiles + writer->subfile_count;
         ++*subfile) {
        if ((*subfile)->data_file == data_file)
            return 0;
    }
    if (writer->subfile_count == NCT_MOST_OWN_SUBFILES) {
        *subfile = &writer->subfiles[writer->turns % NCT_MOST_OWN_SUBFILES];
        return 0;
    }
    **subfile = (struct nct_subfile){.data_file = data_file};
    int err = nct_seat_open_subfile(log, *subfile);
    writer->subfile_count += err == 0;
    return err;
}

/* Takes this writer's places in turn, or the next one that it can reach. */
static int choose_subfile(struct nct_log *log, struct nct_subfile **subfile)
{
    struct nct_writer *writer = &log->writer;
    int first, places = count_places(log, &first), all = nct_container_count(log->container);
    int place = first + (int)((writer->id % (uint64_t)places + (uint64_t)writer->turns++) %
                              (uint64_t)places);
    int err = -NCT_EUNREACHABLE;

    for (int i = 0; err == -NCT_EUNREACHABLE && i < all; i++)
        err = get_subfile(log, (place + i) % all, subfile);
    return err;
}

/* Gives the catalog the records of a stored batch, if any. After success, that can be reused. */
static int collect(struct nct_log *log, bool waits, struct nct_log_batch **batch)
{
    struct nct_writer *writer = &log->writer;
    int err = nct_pipeline_collect(&writer->pipeline, waits, batch);

    if (!*batch)
        return err;
    err = nct_catalog_add(&log->catalog, (*batch)->records.bytes, (*batch)->record_count);
    if (err != 0) {
        nct_pipeline_return(&writer->pipeline, *batch);
        return err;
    }
    writer->batches_out--;
    nct_churn_note_stored(&log->churn, (*batch)->records.bytes, (*batch)->record_count);
    err = log->catalog.own.count >= MOST_UNSYNCED ? nct_writer_commit(log) : 0;
    if (err != 0)
        nct_log_batch_free(*batch);
    return err;
}

static int open_batch(struct nct_log *log)
{
    struct nct_writer *writer = &log->writer;
    int64_t most = batches_in_memory(&log->budget) - count_helpers(log) - 1;
    struct nct_log_batch *batch = NULL;
    int err = nct_codec_check(log->budget.codec);

    if (err == 0)
        err = collect(log, writer->batches_out >= most || count_helpers(log) == 0, &batch);
    if (err != 0)
        return err;
    if (!batch && writer->spares) {
        batch = writer->spares;
        writer->spares = batch->next;
    } else if (!batch) {
        batch = nct_os.realloc(NULL, sizeof *batch);
        if (!batch)
            return nct_fail(-ENOMEM, "no memory for compression");
        *batch = (struct nct_log_batch){0};
    }
    batch->codec = log->budget.codec;
    batch->level = log->budget.level;
    batch->used = batch->record_count = 0;
    err = choose_subfile(log, &batch->subfile);
    if (err == 0)
        writer->batch = batch;
    else
        nct_log_batch_free(batch);
    return err;
}

static struct nct_record *last_record(const struct nct_writer *writer)
{
    return (struct nct_record *)writer->batch->records.bytes + writer->batch->record_count - 1;
}

static void end_chunk(struct nct_writer *writer)
{
    struct nct_open_chunk *chunk = &writer->chunk;
    struct nct_log_batch *batch = writer->batch;
    const struct nct_blocks *tuples = chunk->tuples.bytes;

    if (chunk->data == 0)
        return;
    for (struct nct_record *record =
             (struct nct_record *)batch->records.bytes + chunk->first_record;
         record <= last_record(writer); record++) {
        nct_record_describe(record,
                            (struct nct_block_list){tuples + record->first_tuple, record->tuples});
        record->chunk = (struct nct_chunk){.writer = batch->subfile->writer,
                                           .data = (int32_t)chunk->data,
                                           .tuples = (int32_t)chunk->tuple_count,
                                           .data_file = batch->subfile->data_file};
    }
    nct_blocks_encode((char *)batch->bytes.bytes + batch->used + chunk->data,
                      (struct nct_block_list){tuples, chunk->tuple_count});
    batch->used += chunk->data + chunk->tuple_count * NCT_TUPLE_SIZE;
    nct_assert(batch->used <= batch->bytes.size);
    chunk->data = chunk->tuple_count = 0;
}

static void submit(struct nct_log *log, int helpers)
{
    struct nct_writer *writer = &log->writer;

    end_chunk(writer);
    if (writer->batch && writer->batch->used > 0) {
        nct_pipeline_submit(&writer->pipeline, writer->batch, helpers);
        writer->batches_out++;
    } else {
        nct_log_batch_free(writer->batch);
    }
    writer->batch = NULL;
}

static bool is_batch_full(const struct nct_log *log)
{
    const struct nct_log_batch *batch = log->writer.batch;
    int64_t size = batch_size(&log->budget);

    return batch->used + log->writer.chunk.size > size + size / 32 ||
           batch->record_count >= size / 1024;
}

static int start_chunk(struct nct_log *log, int64_t size)
{
    enum { FEWEST_TUPLES = 16, DATA_PER_TUPLE = 256 };
    struct nct_writer *writer = &log->writer;
    struct nct_open_chunk *chunk = &writer->chunk;

    chunk->size = size;
    chunk->most_tuples = nct_max(size / DATA_PER_TUPLE, FEWEST_TUPLES);
    if (writer->batch && writer->batch->used > 0 && is_batch_full(log))
        submit(log, count_helpers(log));
    int err = writer->batch ? 0 : open_batch(log);
    if (err != 0)
        return err;
    int64_t whole = batch_size(&log->budget);
    chunk->first_record = writer->batch->record_count;
    return nct_buffer_reserve(&writer->batch->bytes,
                              whole + whole / 32 + chunk->most_tuples * NCT_TUPLE_SIZE);
}

/* One call's way through the chunks. */
struct packing {
    struct nct_cursor in_file, in_memory;
    uintptr_t address;
    int64_t end; /* bytes from here on may have the latest stamp too */
};

static void add_tuple(struct nct_writer *writer, const struct nct_blocks *tuple, uint64_t stamp,
                      bool starts_record)
{
    struct nct_open_chunk *chunk = &writer->chunk;
    struct nct_blocks *tuples = chunk->tuples.bytes;

    if (starts_record || chunk->data == 0) {
        writer->batch->record_count++;
        *last_record(writer) =
            (struct nct_record){.stamp = stamp, .first_tuple = (int32_t)chunk->tuple_count};
    }
    if (last_record(writer)->tuples == 0 ||
        !nct_blocks_absorb(&tuples[chunk->tuple_count - 1], tuple)) {
        tuples[chunk->tuple_count++] = *tuple;
        last_record(writer)->tuples++;
    }
}

static void note_range(struct nct_writer *writer, struct nct_range range)
{
    struct nct_range *buffered = &writer->buffered;

    buffered->start = buffered->end ? nct_min(buffered->start, range.start) : range.start;
    buffered->end = nct_max(buffered->end, range.end);
    writer->last_end = range.end;
}

/* Under an array: where the prefix or the chunk ends that holds this offset. */
static int64_t slot_end(const struct nct_container *container, int64_t offset)
{
    if (offset < container->first_slot)
        return container->first_slot;
    return offset + container->slot_size - (offset - container->first_slot) % container->slot_size;
}

/*
 * Readies the open chunk for a tuple at this offset. That must end by `limit`. The
 * chunks of an array become chunks of the log, but for pieces too small to compress.
 */
static int make_room(struct nct_log *log, int64_t offset, int64_t *limit)
{
    enum { SMALL_PIECE = 4096 };
    struct nct_writer *writer = &log->writer;
    struct nct_open_chunk *chunk = &writer->chunk;
    int64_t size = log->budget.chunk_size;

    *limit = INT64_MAX;
    if (log->container->slot_size > 0) {
        *limit = slot_end(log->container, offset);
        size = nct_min(nct_max(log->container->slot_size, 2 * (int64_t)SMALL_PIECE),
                       batch_size(&log->budget));
        if (chunk->data >= SMALL_PIECE && slot_end(log->container, writer->last_end - 1) != *limit)
            end_chunk(writer);
    }
    int err = chunk->data == 0 ? start_chunk(log, size) : 0;
    if (err == 0)
        err = nct_buffer_grow(&chunk->tuples, chunk->tuple_count + 1, sizeof(struct nct_blocks));
    if (err == 0)
        err = nct_buffer_grow(&writer->batch->records, writer->batch->record_count + 1,
                              sizeof(struct nct_record));
    return err;
}

static char *next_byte(const struct nct_writer *writer)
{
    return (char *)writer->batch->bytes.bytes + writer->batch->used + writer->chunk.data;
}

/* Once its bytes are in the chunk. */
static void finish_tuple(struct nct_log *log, const struct nct_blocks *tuple)
{
    struct nct_writer *writer = &log->writer;
    struct nct_open_chunk *chunk = &writer->chunk;

    chunk->data += tuple->size * tuple->count;
    note_range(writer, (struct nct_range){tuple->offset, nct_blocks_end(tuple)});
    if (chunk->data == chunk->size || chunk->tuple_count == chunk->most_tuples ||
        writer->batch->record_count >= batch_size(&log->budget) / 1024) {
        end_chunk(writer);
        if (is_batch_full(log))
            submit(log, count_helpers(log));
    }
}

static int pack_blocks(struct nct_log *log, struct packing *packing)
{
    struct nct_writer *writer = &log->writer;
    int64_t limit;
    int err = make_room(log, packing->in_file.run.offset, &limit);

    if (err != 0)
        return err;
    const struct nct_blocks tuple =
        nct_blocks_take(&packing->in_file, writer->chunk.size - writer->chunk.data, limit);
    bool may_overlap = tuple.offset < packing->end;
    log->last_stamp += may_overlap;
    add_tuple(writer, &tuple, log->last_stamp, may_overlap);
    packing->end = nct_blocks_end(&tuple);
    nct_copy_packed(&packing->in_memory, packing->address, NCT_WRITE, next_byte(writer),
                    tuple.size * tuple.count);
    nct_churn_note_write(&log->churn, &tuple);
    finish_tuple(log, &tuple);
    return 0;
}

void nct_writer_start_copy(struct nct_writer *writer, int64_t bytes)
{
    if (writer->chunk.data + bytes > writer->chunk.size)
        end_chunk(writer);
    writer->may_share_record = false;
}

int nct_writer_copy(struct nct_log *log, uint64_t stamp, struct nct_range range, const char *bytes)
{
    struct nct_writer *writer = &log->writer;

    for (int64_t at = range.start, size, limit; at < range.end; at += size) {
        int err = make_room(log, at, &limit);
        if (err != 0)
            return err;
        size = nct_min(nct_min(range.end, limit) - at, writer->chunk.size - writer->chunk.data);
        const struct nct_blocks tuple = {at, size, size, 1, 0};

        add_tuple(writer, &tuple, stamp, !writer->may_share_record);
        writer->may_share_record = true;
        memcpy(next_byte(writer), bytes + (at - range.start), (size_t)size);
        finish_tuple(log, &tuple);
    }
    return 0;
}

static int refuse_after_loss(const struct nct_writer *writer)
{
    return nct_fail_errno("a sync has failed, and all writes since the one before may be lost",
                          -writer->lost);
}

int nct_writer_write(struct nct_log *log, const struct nct_request *request)
{
    struct nct_writer *writer = &log->writer;
    struct packing packing; /* not zeroed: the cursors would show in a small call */
    int err = writer->lost ? refuse_after_loss(writer) : 0;

    nct_cursor_start(&packing.in_file, request->file, request->position, request->length);
    nct_cursor_start(&packing.in_memory, request->memory, 0, request->length);
    packing.address = request->address;
    packing.end = writer->may_share_record && packing.in_file.run.offset - writer->last_end <= NEAR
                      ? writer->last_end
                      : INT64_MAX;
    while (err == 0 && packing.in_file.run.count > 0)
        err = pack_blocks(log, &packing);
    writer->may_share_record = err == 0;
    return err;
}

/* Batches are kept, since fresh memory for each call would cost as much as packing it. */
int nct_writer_flush(struct nct_log *log)
{
    struct nct_writer *writer = &log->writer;
    submit(log, 0);
    while (writer->batches_out > 0) {
        struct nct_log_batch *batch;
        int err = collect(log, true, &batch);

        if (err != 0)
            return err;
        if (batch) {
            batch->next = writer->spares;
            writer->spares = batch;
        }
    }
    writer->buffered = (struct nct_range){0};
    return 0;
}

void nct_writer_abandon(struct nct_writer *writer)
{
    nct_pipeline_abandon(&writer->pipeline);
    nct_log_batch_free(writer->batch);
    writer->batch = NULL;
    writer->batches_out = writer->chunk.data = writer->chunk.tuple_count = 0;
    writer->buffered = (struct nct_range){0};
    writer->may_share_record = false;
}

int nct_writer_publish(struct nct_log *log)
{
    struct nct_writer *writer = &log->writer;

    for (struct nct_subfile *s = writer->subfiles; s < writer->subfiles + writer->subfile_count;
         s++) {
        int err = s->flushed_end == s->end ? 0 : nct_descriptor_flush(&s->descriptor);
        /* As with a sync, the client may have dropped what it could not send. */
        if (err != 0)
            return writer->lost = err;
        s->flushed_end = s->end;
    }
    return nct_journal_store(&log->catalog.own, log->catalog.directory, &log->stats[NCT_WRITE]);
}

int nct_writer_commit(struct nct_log *log)
{
    struct nct_writer *writer = &log->writer;

    if (log->catalog.own.count == 0)
        return 0;
    if (writer->lost)
        return refuse_after_loss(writer);
    for (int i = 0; writer->lost == 0 && i < writer->subfile_count; i++) {
        struct nct_subfile *subfile = &writer->subfiles[i];

        pthread_mutex_lock(&writer->pipeline.mutex);
        bool unsynced = subfile->unsynced;
        subfile->unsynced = false;
        pthread_mutex_unlock(&writer->pipeline.mutex);
        writer->lost = unsynced ? nct_descriptor_sync(&subfile->descriptor) : 0;
    }
    int err = writer->lost ? writer->lost : nct_catalog_commit(&log->catalog);
    if (err == 0)
        nct_manifest_note(&log->manifest, &log->catalog);
    return err;
}

static int close_subfiles(struct nct_writer *writer)
{
    int err = 0;

    while (writer->subfile_count > 0)
        err = nct_first_error(
            err, nct_descriptor_close(&writer->subfiles[--writer->subfile_count].descriptor));
    return err;
}

int nct_writer_retire(struct nct_writer *writer)
{
    writer->id += writer->subfile_count > 0;
    writer->may_adopt = writer->may_share_record = false;
    return close_subfiles(writer);
}

int nct_writer_destroy(struct nct_writer *writer)
{
    nct_pipeline_destroy(&writer->pipeline);
    nct_log_batch_free(writer->batch);
    for (struct nct_log_batch *spare = writer->spares; spare; spare = writer->spares) {
        writer->spares = spare->next;
        nct_log_batch_free(spare);
    }
    nct_buffer_free(&writer->chunk.tuples);
    return close_subfiles(writer);
}

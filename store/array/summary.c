/* Keeps the summaries of chunks: from the tallies of a group that closes, or by reading chunks. */
#include "store/array/array.h"

int nct_chunks_read(struct nct_array_store *self, struct nct_array_chunk *chunks, int count,
                    struct nct_buffer *buffer)
{
    struct nct_piece_queue queue = {.mover = {nct_pieces_move, self}, .direction = NCT_READ};
    const struct nct_chunk_sink sink = {.pieces = {nct_piece_queue_add, &queue}};
    int64_t bytes = 0;
    int err = 0;

    for (int i = 0; i < count; i++)
        bytes += nct_chunk_bytes(&chunks[i]);
    if (nct_buffer_reserve(buffer, bytes) != 0)
        return nct_fail(-ENOMEM, "no memory for a chunk");
    bytes = 0;
    for (int i = 0; err == 0 && i < count; bytes += nct_chunk_bytes(&chunks[i++])) {
        chunks[i].box.address = (uintptr_t)buffer->bytes + (uintptr_t)bytes;
        err = nct_array_cut_box(chunks[i].array, &chunks[i].box, &sink);
    }
    return (int)nct_piece_queue_end(&queue, err);
}

static int read_values(struct nct_array_store *self, struct nct_array_chunk *chunk,
                       struct nct_values *values)
{
    struct nct_buffer *buffer = &self->tally.items;
    int err = nct_chunks_read(self, chunk, 1, buffer);

    *values = NCT_NO_VALUES;
    if (err == 0)
        nct_values_add(values, chunk->array->spec.type, buffer->bytes, chunk->items);
    return err;
}

static struct nct_entry_key key_of(const struct nct_array_chunk *chunk)
{
    return (struct nct_entry_key){chunk->array, chunk->number, chunk->items};
}

static bool has_summaries(const struct nct_array_store *self)
{
    return self->container->writable &&
           (!self->map.is_final || self->map.arrays->numbers_per_slab > 0);
}

int nct_summaries_join(struct nct_store *store, const struct nct_group *group, bool may_lock)
{
    struct nct_array_store *self = (struct nct_array_store *)store;

    if (self->table.group_size > 0)
        return 0;
    self->table.group_size = group->size;
    self->table.is_admitted = true;
    self->tally.is_off = !may_lock && !self->container->is_draft;
    if (group->rank != 0 || !has_summaries(self))
        return 0;
    return nct_table_enter(&self->table, !self->tally.is_off);
}

/* ---- At the close ---- */

struct closing {
    struct nct_array_store *self;
    const struct nct_group *group;
    enum nct_company company;
    int64_t size;
    int64_t budget; /* the bytes that may yet be read back */
    struct nct_page *page, *read_back;
    int err; /* of the table */
};

static void combine(const struct nct_group *group, struct nct_page *page)
{
    group->combine(group, NCT_LEAST_REAL, page->bounds, 2 * NCT_PAGE_CHUNKS);
    group->combine(group, NCT_SUM_OF_REALS, page->sums, NCT_PAGE_CHUNKS);
    group->combine(group, NCT_SUM_OF_WORDS, page->prints, NCT_PAGE_CHUNKS);
}

static bool find_chunk(const struct closing *closing, int64_t index, struct nct_array_chunk *chunk)
{
    int64_t at[NCT_MOST_AXES];

    chunk->number = closing->page->first + index;
    chunk->array = nct_map_find_chunk(&closing->self->map, chunk->number, at);
    chunk->box.address = 0;
    chunk->items =
        chunk->array
            ? nct_array_chunk_box(chunk->array, at,
                                  nct_array_steps_below(chunk->array, closing->size), &chunk->box)
            : 0;
    return chunk->items > 0;
}

/*
 * Collective. A chunk that was not written just once, and whole, is read back by some member. In
 * `read_back`, its print is then 1. Gives the page that has each chunk's values, or NULL.
 */
static void settle_page(struct closing *closing, const struct nct_page *sources[NCT_PAGE_CHUNKS])
{
    enum { NEIGHBOURS = 16 };
    const struct nct_page *page = closing->page;
    const struct nct_group *group = closing->group;
    int64_t count = 0;
    struct nct_array_chunk chunk;

    nct_page_clear(closing->read_back, 0);
    for (int64_t i = 0; i < NCT_PAGE_CHUNKS; i++) {
        sources[i] = NULL;
        if (!page->prints[i] || closing->company == NCT_OTHERS_WRITE ||
            !find_chunk(closing, i, &chunk))
            continue;
        int64_t bytes = chunk.items * chunk.array->spec.item;
        if (closing->company == NCT_NOBODY_WROTE &&
            page->prints[i] == nct_box_print(chunk.array, &chunk.box)) {
            sources[i] = page;
        } else if (bytes <= closing->budget) {
            closing->budget -= bytes;
            sources[i] = closing->read_back;
            if (count++ / NEIGHBOURS % group->size == group->rank &&
                read_values(closing->self, &chunk, &chunk.values) == 0)
                nct_page_add(closing->read_back, i, chunk.values, 1);
        }
    }
    int reads_nothing = count == 0;
    group->least(group, &reads_nothing, 1);
    if (!reads_nothing)
        combine(group, closing->read_back);
}

static void publish_page(struct closing *closing)
{
    const struct nct_page *sources[NCT_PAGE_CHUNKS];
    struct nct_array_chunk chunk;

    combine(closing->group, closing->page);
    settle_page(closing, sources);
    for (int64_t i = 0; closing->group->rank == 0 && !closing->err && i < NCT_PAGE_CHUNKS; i++) {
        const struct nct_page *source = sources[i];

        if (!closing->page->prints[i])
            continue;
        bool is_known = find_chunk(closing, i, &chunk) && source &&
                        (source == closing->page || source->prints[i] == 1);
        if (is_known)
            chunk.values =
                (struct nct_values){source->bounds[i][0], -source->bounds[i][1], source->sums[i]};
        closing->err =
            nct_table_set(&closing->self->table, key_of(&chunk), is_known ? &chunk.values : NULL);
    }
}

static void publish_pages(struct closing *closing)
{
    const struct nct_array_tally *tally = &closing->self->tally;

    for (int64_t next = 0;;) {
        struct nct_page *own = next < tally->count ? nct_tally_pages(tally)[next] : NULL;
        double first = own ? (double)own->first : INFINITY; /* exact, as a multiple of a page */

        closing->group->combine(closing->group, NCT_LEAST_REAL, &first, 1);
        if (first == INFINITY)
            return;
        closing->page->first = (int64_t)first;
        if (own && own->first == closing->page->first)
            *closing->page = *nct_tally_pages(tally)[next++];
        else
            nct_page_clear(closing->page, 0);
        publish_page(closing);
    }
}

/* Collective. Returns whether the members know which chunks they have written. */
static bool prepare(struct closing *closing)
{
    enum { CUT, MOVED, FAILURES, LOSSES, COUNTS, FREE_READING = 16 << 20 };
    struct nct_array_store *self = closing->self;
    const struct nct_array_tally *tally = &self->tally;
    int err = nct_store_flush(self->store.lower);
    uint64_t counts[COUNTS] = {(uint64_t)tally->bytes_cut, (uint64_t)tally->bytes_moved,
                               tally->has_failed || err != 0,
                               tally->has_lost_track || !closing->page};

    closing->group->combine(closing->group, NCT_SUM_OF_WORDS, counts, COUNTS);
    closing->budget = (int64_t)counts[CUT] + FREE_READING;
    int company = closing->group->rank == 0 ? nct_table_begin(&self->table) : 0;
    closing->err = nct_error_of(company);
    self->table.is_changed |= counts[CUT] > 0;
    nct_group_broadcast(closing->group, 0, &company, sizeof company);

    /* Now all have flushed, and no other open can change the map. */
    err = nct_first_error(nct_store_flush(self->store.lower), nct_error_of(nct_map_look(self)));
    self->length.known = -1;
    closing->size = nct_length_get(&self->store, INT64_MAX);
    bool is_sure =
        nct_group_agree(closing->group, nct_first_error(err, nct_error_of(closing->size))) == 0 &&
        company >= 0 && counts[CUT] == counts[MOVED] && counts[FAILURES] == 0;
    closing->company = is_sure ? (enum nct_company)company : NCT_OTHERS_WRITE;
    return counts[LOSSES] == 0;
}

void nct_summaries_publish(struct nct_array_store *self, const struct nct_group *group)
{
    struct closing closing = {.self = self, .group = group};
    int is_idle = !self->table.is_entered;

    if (!self->container->writable)
        return;
    group->least(group, &is_idle, 1);
    if (!is_idle) {
        closing.page = nct_os.realloc(NULL, 2 * sizeof *closing.page);
        closing.read_back = closing.page ? closing.page + 1 : NULL;
        if (prepare(&closing) && closing.page)
            publish_pages(&closing);
        else if (group->rank == 0 && closing.err == 0)
            closing.err = nct_table_forget_from(&self->table, 0);
        if (group->rank == 0)
            nct_table_end(&self->table, closing.err);
        free(closing.page);
    }
    self->table.group_size = 0;
    self->table.is_admitted = false;
    nct_tally_free(&self->tally);
}

/* ---- For nct-file ---- */

static int visit_chunks(struct nct_array_store *self, const struct nct_array *array, int64_t size,
                        bool trusts_table, nct_array_chunk_fn *visit, void *context)
{
    int64_t steps = nct_array_steps_below(array, size), at[NCT_MOST_AXES];
    int64_t count = nct_divide_up(steps, array->spec.steps) * array->chunks_per_slab;
    struct nct_array_chunk chunk = {.array = array};
    int result = 0;

    for (int64_t rank = 0; result >= 0 && rank < count; rank++) {
        nct_array_chunk_at(array, rank, at);
        chunk.items = nct_array_chunk_box(array, at, steps, &chunk.box);
        chunk.number = array->numbers_per_slab ? nct_chunk_number(array, at) : -1;
        result = trusts_table && chunk.number >= 0
                     ? nct_table_get(&self->table, key_of(&chunk), &chunk.values)
                     : 0;
        chunk.is_known = result > 0;
        if (result >= 0)
            result = visit(self, &chunk, context);
    }
    return nct_error_of(result);
}

int nct_chunks_visit(struct nct_array_store *self, const struct nct_array *array, int64_t size,
                     nct_array_chunk_fn *visit, void *context)
{
    int trusts_table = nct_table_consult(&self->table);

    return trusts_table < 0 ? trusts_table
                            : visit_chunks(self, array, size, trusts_table, visit, context);
}

static int report_progress(nct_progress_fn *progress, const struct nct_array_chunk *chunk)
{
    const struct nct_array *array = chunk->array;

    return progress(array->spec.offset + chunk->box.spans[0].start * array->pitch[0] +
                        chunk->box.spans[1].start * array->pitch[1],
                    -1);
}

static int complete_chunk(struct nct_array_store *self, struct nct_array_chunk *chunk,
                          void *progress)
{
    int err = report_progress(*(nct_progress_fn **)progress, chunk);

    if (err == 0 && !chunk->is_known && (err = read_values(self, chunk, &chunk->values)) == 0)
        err = nct_table_set(&self->table, key_of(chunk), &chunk->values);
    return err;
}

int nct_summaries_complete(struct nct_store *store, bool forced, nct_progress_fn *progress)
{
    struct nct_array_store *self = (struct nct_array_store *)store;
    struct nct_table *table = &self->table;

    if (self->map.count == 0 || !has_summaries(self))
        return nct_fail(-EINVAL, NCT_NO_TYPED_ARRAY);
    if (!table->is_entered && !forced)
        return nct_fail(-ENOLCK, "it keeps no summaries, so they cannot show a job that writes it; "
                                 "--force vouches that none does");
    int err = table->is_entered ? 0 : nct_table_restore(table);
    if (err != 0)
        return err;
    int company = nct_table_begin(table);
    err = company == NCT_OTHERS_WRITE ? nct_fail(-EBUSY, "a job has the container open for writing")
                                      : nct_error_of(company);
    int64_t size = err ? err : nct_store_flush(store);
    if (size == 0 && (size = nct_map_look(self)) >= 0)
        size = nct_length_get(store, INT64_MAX);
    err = nct_error_of(size);
    for (int i = 0; err == 0 && i < self->map.count; i++) {
        if (self->map.arrays[i].numbers_per_slab > 0)
            err = visit_chunks(self, &self->map.arrays[i], size, true, complete_chunk, &progress);
    }
    nct_table_end(table, nct_error_of(company));
    return err;
}

static int verify_chunk(struct nct_array_store *self, struct nct_array_chunk *chunk, void *progress)
{
    struct nct_values found;
    int err = report_progress(*(nct_progress_fn **)progress, chunk);

    if (err != 0 || !chunk->is_known || (err = read_values(self, chunk, &found)) != 0)
        return err;
    if (found.least == chunk->values.least && found.most == chunk->values.most)
        return 0;
    return nct_fail(-EIO,
                    "a chunk of the array at byte %" PRId64 " has other values than were written",
                    chunk->array->spec.offset);
}

int nct_summaries_verify(struct nct_store *store, const struct nct_output *output)
{
    struct nct_array_store *self = (struct nct_array_store *)store;
    nct_progress_fn *progress = output->progress;
    int err = 0;

    for (int i = 0; err == 0 && i < self->map.count; i++) {
        if (self->map.arrays[i].numbers_per_slab > 0)
            err =
                nct_chunks_visit(self, &self->map.arrays[i], output->size, verify_chunk, &progress);
    }
    return err;
}

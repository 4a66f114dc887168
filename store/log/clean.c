/*
 * Frees dead space while jobs run: it copies what is live in a subfile, publishes that with a
 * tombstone, and removes the subfile. The file's content is the same at each step.
 *
 * Invariants:
 *  - It cleans only subfiles that nobody else can append to or clean; see seat.c.
 *  - A copy keeps its stamp, so no write that others hold or make meanwhile loses to it. It goes to
 *    a higher writer of the same lineage, so it keeps its place among equal stamps too.
 *  - A tombstone is published only once the copies and all that supersedes the rest are durable,
 *    and a subfile goes only once its tombstone is.
 *  - The writer has committed before the first copy, so a failure drops nothing but copies.
 */
#include "store/log/survey.h"

struct cleaning {
    struct nct_log *log;
    const struct nct_group *group; /* NULL for a writer that is at work */
    bool takes_strays;             /* the subfiles of writers that had no seat */
    struct nct_descriptor claims;
    struct nct_inventory inventory;

    bool has_copies;
    uint64_t lineage; /* that those go to */
    int64_t commits;  /* of the catalog, when their subfiles were begun */
    uint64_t own_id;  /* the writer's, while it is lent out */
};

static bool is_stray(const struct nct_log *log, uint64_t writer)
{
    return !nct_lineage_is_seat(nct_lineage_of(writer)) && !nct_seat_owns(log, writer);
}

/* The members of a group share out the seats that nobody has. */
static bool takes(void *context, uint64_t writer)
{
    struct cleaning *cleaning = context;
    const struct nct_log *log = cleaning->log;
    const struct nct_group *group = cleaning->group;
    const uint64_t lineage = nct_lineage_of(writer);

    if (nct_seat_owns(log, writer))
        return true;
    if (is_stray(log, writer))
        return cleaning->takes_strays;
    return group && log->seat.lock.fd >= 0 && (int)lineage % group->size == group->rank &&
           nct_seat_claim(log, &cleaning->claims, lineage);
}

/* A stray is finished if it was there at a moment when no other job wrote. */
static int take_inventory(struct cleaning *cleaning)
{
    struct nct_inventory *inventory = &cleaning->inventory;
    const struct nct_log *log = cleaning->log;
    int64_t kept = 0;

    *inventory = (struct nct_inventory){.takes = takes, .context = cleaning};
    int err = nct_inventory_add_all(inventory, log->container);
    if (err != 0 || !cleaning->takes_strays || nct_writers_are_ours(log->container))
        return err;
    for (int64_t i = 0; i < inventory->count; i++) {
        if (!is_stray(log, inventory->at[i].writer))
            inventory->at[kept++] = inventory->at[i];
    }
    inventory->count = kept;
    return 0;
}

static double dead_in(const struct nct_stock *stock)
{
    return nct_larger((double)stock->size - stock->live, 0);
}

/* Of this open's own subfiles. */
static struct nct_findings sum_up(const struct cleaning *cleaning)
{
    const struct nct_inventory *inventory = &cleaning->inventory;
    struct nct_findings sum = {.records = nct_catalog_indexed(&cleaning->log->catalog)};

    for (int64_t i = 0; i < inventory->count; i++) {
        const struct nct_stock *stock = &inventory->at[i];
        if (!nct_seat_owns(cleaning->log, stock->writer))
            continue;
        sum.live += stock->live;
        sum.live_data += stock->live_data;
        sum.dead += dead_in(stock);
    }
    return sum;
}

static bool seems_dead(const struct nct_stock *stock)
{
    return stock->live == 0;
}

/* So at most three bytes are copied for each one that is freed. */
static bool is_worth_copying(const struct nct_stock *stock)
{
    return stock->live > 0 && dead_in(stock) >= (double)stock->size / 4;
}

static bool is_small(const struct nct_stock *stock, double freed)
{
    return stock->live > 0 && (double)stock->size <= freed / 8;
}

/* Each cleaning may leave a small subfile in a lineage. Once there are several, they are joined. */
static void add_small_ones(struct nct_stock *first, const struct nct_stock *end)
{
    enum { SEVERAL = 4 };
    double freed = 0;
    int count = 0;

    for (const struct nct_stock *stock = first; stock < end; stock++)
        freed += stock->is_chosen ? dead_in(stock) : 0;
    for (const struct nct_stock *stock = first; stock < end; stock++)
        count += is_small(stock, freed);
    for (struct nct_stock *stock = first; count >= SEVERAL && stock < end; stock++)
        stock->is_chosen |= is_small(stock, freed);
}

/* Returns whether it has chosen any. */
static bool choose(struct nct_inventory *inventory, bool (*is_due)(const struct nct_stock *))
{
    bool has_chosen = false;

    for (int64_t i = 0, first = 0; i < inventory->count; i++) {
        struct nct_stock *stock = &inventory->at[i];

        stock->is_chosen = is_due(stock);
        has_chosen |= stock->is_chosen;
        if (i + 1 == inventory->count ||
            nct_lineage_of(stock[1].writer) != nct_lineage_of(stock->writer)) {
            add_small_ones(&inventory->at[first], stock + 1);
            first = i + 1;
        }
    }
    return has_chosen;
}

static int commit(struct nct_log *log)
{
    int err = nct_writer_flush(log);

    return err ? err : nct_writer_commit(log);
}

/* Gives the writer back its own lineage, and new subfiles. */
static int end_copies(struct cleaning *cleaning)
{
    struct nct_writer *writer = &cleaning->log->writer;
    int err = nct_writer_retire(writer);

    if (cleaning->has_copies && cleaning->lineage != nct_lineage_of(cleaning->own_id))
        writer->id = cleaning->own_id;
    cleaning->has_copies = false;
    return err;
}

/* One past all that the lineage has or has had, so that no tombstone voids the copies. */
static uint64_t next_writer(const struct cleaning *cleaning, uint64_t lineage)
{
    const struct nct_inventory *inventory = &cleaning->inventory;
    const struct nct_log *log = cleaning->log;
    const uint64_t first = lineage << 32;
    uint64_t last = nct_tombstones_last_writer(&log->catalog.tombstones, first, first | UINT32_MAX);

    for (int64_t i = 0; i < inventory->count; i++) {
        if (nct_lineage_of(inventory->at[i].writer) == lineage)
            last = nct_later_stamp(last, inventory->at[i].writer);
    }
    if (lineage == nct_lineage_of(log->writer.id))
        return nct_later_stamp(last + 1, log->writer.id);
    return last + 1;
}

static int turn_to_lineage(void *context, const struct nct_record *record)
{
    struct cleaning *cleaning = context;
    struct nct_log *log = cleaning->log;
    const uint64_t lineage = nct_lineage_of(record->chunk.writer);

    if (cleaning->has_copies && lineage == cleaning->lineage)
        return 0;
    int err = commit(log);
    if (err == 0)
        err = end_copies(cleaning);
    if (err == 0)
        err = nct_catalog_collect_tombstones(&log->catalog);
    if (err != 0)
        return err;
    log->catalog.speaks_for_others |= !nct_seat_owns(log, record->chunk.writer);
    cleaning->own_id = log->writer.id;
    cleaning->lineage = lineage;
    cleaning->commits = log->catalog.commits;
    cleaning->has_copies = true;
    log->writer.id = next_writer(cleaning, lineage);
    return 0;
}

/* Their room is given back unless an index may name them. */
static void drop_copies(struct cleaning *cleaning)
{
    struct nct_log *log = cleaning->log;
    struct nct_writer *writer = &log->writer;

    nct_writer_abandon(writer);
    nct_journal_discard(&log->catalog.own, log->catalog.directory);
    log->catalog.size = -1;
    writer->lost = 0;
    for (int i = 0; cleaning->commits == log->catalog.commits && i < writer->subfile_count; i++)
        (void)nct_subfile_remove(log->container, writer->subfiles[i].data_file,
                                 writer->subfiles[i].writer);
}

static int add_tombstones(struct nct_log *log, const struct nct_inventory *inventory)
{
    uint64_t stamp;
    int err = nct_log_stamp(log, &stamp);

    for (int64_t i = 0; err == 0 && i < inventory->count; i++) {
        const struct nct_stock *stock = &inventory->at[i];
        if (!stock->is_chosen)
            continue;
        const struct nct_record tombstone = {
            .stamp = ++log->last_stamp,
            .kind = NCT_TOMBSTONE,
            .chunk = {.writer = stock->writer, .data_file = stock->data_file}};
        err = nct_catalog_add(&log->catalog, &tombstone, 1);
    }
    return err;
}

/*
 * Another writer's index may not have a durable name yet. The clock moves first for the next writer
 * in the seat, who may adopt a subfile that this one dies too soon to remove, and then for readers.
 */
static int publish_tombstones(struct nct_log *log, const struct nct_inventory *inventory)
{
    int err = nct_writer_flush(log);

    if (err == 0)
        err = nct_sync_names(log->catalog.directory, ".");
    if (err == 0)
        err = add_tombstones(log, inventory);
    if (err == 0)
        err = nct_clock_pass(&log->clock, log->last_stamp);
    if (err == 0)
        err = nct_writer_commit(log);
    return err ? err : nct_clock_pass(&log->clock, log->last_stamp);
}

static bool is_all_void(const struct nct_journal *journal, const struct nct_tombstones *tombstones)
{
    const struct nct_record *records = journal->records.bytes;

    for (int64_t i = 0; i < journal->count; i++) {
        if (!nct_record_is_void(&records[i], tombstones))
            return false;
    }
    return journal->count > 0;
}

static void remove_chosen(struct nct_log *log, struct nct_inventory *inventory)
{
    struct nct_catalog *catalog = &log->catalog;

    for (int64_t i = 0; i < inventory->count; i++) {
        struct nct_stock *stock = &inventory->at[i];
        if (!stock->is_chosen)
            continue;
        (void)nct_subfile_remove(log->container, stock->data_file, stock->writer);
        stock->size = (int64_t)stock->live;
    }
    nct_cache_close_subfiles(log);
    if (nct_catalog_collect_tombstones(catalog) != 0)
        return;
    for (int i = 0; i < catalog->journal_count; i++) {
        if (is_all_void(&catalog->journals[i], &catalog->tombstones))
            nct_journal_remove(&catalog->journals[i], catalog->directory);
    }
}

static int clean_some(struct cleaning *cleaning, bool (*is_due)(const struct nct_stock *))
{
    struct nct_log *log = cleaning->log;

    if (!choose(&cleaning->inventory, is_due))
        return 0;
    int err = commit(log);
    if (err == 0)
        err = nct_writer_retire(&log->writer);
    if (err != 0)
        return err;
    err = nct_survey_copy(log, &cleaning->inventory, turn_to_lineage, cleaning);
    if (err == 0)
        err = publish_tombstones(log, &cleaning->inventory);
    if (err == 0)
        remove_chosen(log, &cleaning->inventory);
    else
        drop_copies(cleaning);
    return nct_first_error(err, end_copies(cleaning));
}

static int survey(struct cleaning *cleaning)
{
    struct nct_inventory *inventory = &cleaning->inventory;
    int err = take_inventory(cleaning);

    cleaning->log->catalog.is_current = false;
    if (err == 0 && inventory->count > 0)
        err = nct_survey_estimate(cleaning->log, inventory);
    for (int64_t i = 0; err != 0 && i < inventory->count; i++)
        inventory->at[i].live = inventory->at[i].live_data = (double)inventory->at[i].size;
    return err;
}

/*
 * A writer at work waits until half is dead: it may well be on its way to replace the rest. The
 * subfiles that need no copy go first, which makes room for the copies.
 */
static struct nct_findings clean(struct cleaning *cleaning)
{
    struct nct_log *log = cleaning->log;
    const struct nct_tally tally = log->churn.all;
    int err = survey(cleaning);
    struct nct_findings findings = sum_up(cleaning);

    if (err == 0 && clean_some(cleaning, seems_dead) == 0) {
        findings = sum_up(cleaning);
        if (cleaning->group || findings.dead >= 0.9 * findings.live)
            (void)clean_some(cleaning, is_worth_copying);
        findings = sum_up(cleaning);
    }
    log->churn.all = tally; /* the copies do not count */
    log->catalog.is_current = false;
    nct_buffer_free(&cleaning->inventory.memory);
    (void)nct_descriptor_close(&cleaning->claims);
    return findings;
}

void nct_log_clean_own(struct nct_log *log, bool has_synced)
{
    if (!nct_churn_is_due(&log->churn, has_synced) || nct_log_publish(log) != 0)
        return;
    const struct nct_findings findings = clean(&(struct cleaning){.log = log, .claims.fd = -1});
    nct_churn_note_survey(&log->churn, &findings);
}

/* A file with wide holes has far less data than its size. */
static int64_t most_data(struct nct_log *log, void *context)
{
    int64_t size = nct_log_known_size(log), records = nct_catalog_indexed(&log->catalog);

    (void)context;
    return size / log->budget.chunk_size < records || size < 0 ? size
                                                               : records * log->budget.chunk_size;
}

/* Negative if they are not to clean. */
static int64_t agree_on_data(struct nct_log *log, const struct nct_group *group, bool is_time)
{
    int64_t data = -1;

    pthread_mutex_lock(&log->mutex);
    if (group->rank == 0 && is_time)
        data = nct_log_retry(log, most_data, NULL);
    pthread_mutex_unlock(&log->mutex);
    nct_group_broadcast(group, 0, &data, sizeof data);
    return data;
}

/* The leader cannot tell a stray from a subfile of a member that has no seat. */
void nct_log_clean_together(struct nct_log *log, const struct nct_group *group, bool is_time)
{
    enum { IS_CONTENT, HAS_SEAT, VOTES };
    const int64_t data = agree_on_data(log, group, is_time);

    if (data < 0)
        return;
    pthread_mutex_lock(&log->mutex);
    const uint64_t seed = log->last_stamp * (uint64_t)group->size + (uint64_t)group->rank;
    int votes[VOTES] = {!nct_churn_wants_cleaning(&log->churn, data, group->size, seed),
                        group->rank == 0 || log->seat.lock.fd >= 0};
    pthread_mutex_unlock(&log->mutex);
    group->least(group, votes, VOTES);
    if (votes[IS_CONTENT])
        return;

    pthread_mutex_lock(&log->mutex);
    if (nct_log_publish(log) == 0) {
        const struct nct_findings findings = clean(&(struct cleaning){
            log, group, .takes_strays = group->rank == 0 && votes[HAS_SEAT], .claims.fd = -1});
        nct_churn_restart(&log->churn, &findings);
    }
    pthread_mutex_unlock(&log->mutex);
    (void)nct_group_agree(group, 0);
}

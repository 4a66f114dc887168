/*
 * What only a job that writes alone may do: to free the subfiles after a cut to nothing, with no
 * tombstones, and to drop the tombstones of earlier cleanings.
 *
 * Invariants:
 *  - A subfile goes only if it was there at a moment when no other job wrote, this job's writers
 * are done with it, and no later job can adopt it. So no record can come to name it.
 *  - It goes only after the records that named it are gone for good. A reader that still has those
 *    finds it missing, and reads the indexes again.
 */
#include "store/log/inventory.h"
#include "store/log/state.h"

/* Returns false unless nobody else can write to them until `bar` is closed. */
static bool list_finished(const struct nct_log *log, struct nct_inventory *subfiles,
                          struct nct_descriptor *bar)
{
    return nct_writers_are_ours(log->container) && nct_seats_bar_adoption(log, bar) &&
           nct_inventory_add_all(subfiles, log->container) == 0 && subfiles->count > 0 &&
           nct_writers_are_ours(log->container);
}

static int keep_subfile(void *subfiles, const struct nct_record *record)
{
    struct nct_stock *found = nct_inventory_find(subfiles, record);

    if (found)
        found->is_chosen = true;
    return 0;
}

static void remove_others(struct nct_log *log, const struct nct_inventory *subfiles)
{
    for (int64_t i = 0; i < subfiles->count; i++) {
        const struct nct_stock *stock = &subfiles->at[i];
        if (!stock->is_chosen)
            (void)nct_subfile_remove(log->container, stock->data_file, stock->writer);
    }
    nct_cache_close_subfiles(log);
}

/* Those of writers that have died before the file was cut to nothing. */
static void remove_dead_journals(struct nct_catalog *catalog)
{
    uint64_t emptied = 0;

    for (int i = 0; i < catalog->count; i++) {
        const struct nct_cut cut = catalog->indexes[i]->header.cut;
        emptied = nct_later_stamp(emptied, cut.size == 0 ? cut.stamp : 0);
    }
    for (int i = 0; i < catalog->journal_count; i++) {
        const struct nct_journal *journal = &catalog->journals[i];

        if (journal->count > 0 && journal->newest < emptied) {
            nct_journal_remove(journal, catalog->directory);
            catalog->is_current = false;
        }
    }
}

static int take_census(struct nct_catalog *catalog, struct nct_inventory *subfiles)
{
    int err = nct_catalog_refresh_surely(catalog);

    if (err != 0)
        return err;
    remove_dead_journals(catalog);
    err = catalog->is_current ? 0 : nct_catalog_refresh_surely(catalog);
    if (err == 0)
        err = nct_catalog_search(catalog,
                                 &(struct nct_search){nct_any_range, keep_subfile, subfiles, NULL});
    return err ? err : nct_sync_names(catalog->directory, ".");
}

static bool free_subfiles(struct nct_log *log, bool keeps_named)
{
    struct nct_inventory subfiles = {0};
    struct nct_descriptor bar = {.fd = -1};
    bool may = list_finished(log, &subfiles, &bar) &&
               (!keeps_named || take_census(&log->catalog, &subfiles) == 0);

    if (may)
        remove_others(log, &subfiles);
    (void)nct_descriptor_close(&bar);
    nct_buffer_free(&subfiles.memory);
    return may;
}

void nct_log_reclaim(struct nct_log *log)
{
    (void)free_subfiles(log, true);
}

bool nct_log_make_room(struct nct_log *log)
{
    return free_subfiles(log, false);
}

/* It was there before that moment, so its writer has died. */
static int remove_draft(void *container, int directory, const char *name)
{
    if (nct_writers_are_ours(container))
        nct_os.unlink(directory, name);
    return 0;
}

/* Whether there are tombstones, and no journal needs them. */
static bool has_idle_tombstones(struct nct_catalog *catalog)
{
    if (nct_catalog_refresh(catalog) != 0 || nct_catalog_collect_tombstones(catalog) != 0 ||
        catalog->tombstones.count == 0)
        return false;
    for (int j = 0; j < catalog->journal_count; j++) {
        const struct nct_record *records = catalog->journals[j].records.bytes;

        for (int64_t i = 0; i < catalog->journals[j].count; i++) {
            if (nct_record_is_void(&records[i], &catalog->tombstones))
                return false;
        }
    }
    return true;
}

/*
 * No index has a record that its own tombstones void. If one is the only index after a moment when
 * no other job wrote, no merge that is under way can bring such a record back either.
 */
void nct_log_drop_tombstones(struct nct_log *log)
{
    struct nct_catalog *catalog = &log->catalog;

    if (!has_idle_tombstones(catalog) || !nct_writers_are_ours(log->container))
        return;
    (void)nct_list_directory(catalog->directory, ".", NCT_DRAFT_PREFIX, remove_draft,
                             log->container);
    if (nct_catalog_merge(catalog, true) != 0 || catalog->count != 1)
        return;
    const struct nct_index_name merged = catalog->indexes[0]->header.name;
    if (nct_writers_are_ours(log->container) && nct_catalog_refresh_surely(catalog) == 0 &&
        catalog->count == 1 && nct_name_order(&merged, &catalog->indexes[0]->header.name) == 0 &&
        has_idle_tombstones(catalog))
        (void)nct_catalog_drop_tombstones(catalog);
}

/*
 * Removes the subfiles that no record names any more.
 *
 * Invariants:
 *  - A subfile goes only if it was there at a moment when no other job wrote, and this job's
 *    writers are done with it. So no record can come to name it.
 *  - It goes only after the records that named it are gone for good. A reader that still has those
 *    finds it missing, and reads the indexes again.
 */
#include "store/log/state.h"

/* Each as the name of an index: its data file stands for the stamp, and its writer for the id. */
struct subfiles {
    struct nct_names names;
    int data_file;
};

static int note_subfile(void *context, int directory, const char *name)
{
    struct subfiles *subfiles = context;
    uint64_t writer = strtoull(strrchr(name, '.') + 1, NULL, 16);

    (void)directory;
    return nct_names_add(&subfiles->names,
                         (struct nct_index_name){(uint64_t)subfiles->data_file, writer});
}

/* Returns false unless nobody else can be writing to them. */
static bool list_finished(const struct nct_log *log, struct subfiles *subfiles)
{
    for (; subfiles->data_file < nct_container_count(log->container); subfiles->data_file++) {
        int err = nct_subfiles_list(log->container, subfiles->data_file, note_subfile, subfiles);

        if (err != 0 && err != -NCT_EUNREACHABLE)
            return false;
    }
    nct_names_sort(&subfiles->names);
    return subfiles->names.count > 0 && nct_writers_are_ours(log->container);
}

struct census {
    const struct nct_names *subfiles;
    bool *is_used;
};

static int note_use(void *context, const struct nct_record *record)
{
    const struct census *census = context;
    const struct nct_names *all = census->subfiles;
    const struct nct_index_name name = {(uint64_t)record->chunk.data_file, record->chunk.writer};
    const struct nct_index_name *found =
        bsearch(&name, all->at, all->count, sizeof name, nct_name_order);

    if (found && nct_record_has_data(record))
        census->is_used[found - all->at] = true;
    return 0;
}

static void remove_subfiles(struct nct_log *log, const struct nct_names *all, const bool *is_used)
{
    for (size_t i = 0; i < all->count; i++) {
        if (!is_used || !is_used[i])
            (void)nct_subfile_remove(log->container, (int)all->at[i].newest, all->at[i].id);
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

static int take_census(struct nct_catalog *catalog, struct census *census)
{
    catalog->is_current = false;
    int err = nct_catalog_refresh(catalog);

    if (err != 0)
        return err;
    remove_dead_journals(catalog);
    err = nct_catalog_refresh(catalog);
    if (err == 0)
        err = nct_catalog_search(catalog, &(struct nct_search){nct_any_range, note_use, census});
    return err ? err : nct_sync_names(catalog->directory, ".");
}

void nct_log_reclaim(struct nct_log *log)
{
    struct subfiles subfiles = {0};
    struct census census = {&subfiles.names, NULL};

    if (list_finished(log, &subfiles))
        census.is_used = nct_os.realloc(NULL, subfiles.names.count * sizeof(bool));
    if (census.is_used) {
        memset(census.is_used, 0, subfiles.names.count * sizeof(bool));
        if (take_census(&log->catalog, &census) == 0)
            remove_subfiles(log, &subfiles.names, census.is_used);
    }
    free(census.is_used);
    free(subfiles.names.at);
}

bool nct_log_make_room(struct nct_log *log)
{
    struct subfiles subfiles = {0};
    bool may = list_finished(log, &subfiles);

    if (may)
        remove_subfiles(log, &subfiles.names, NULL);
    free(subfiles.names.at);
    return may;
}

/* The search for the key that a mistyped one was meant to be. */
#include "hints/spelling.h"

#include "base/text.h"
#include "hints/hints.h"

/* Those that NCT leaves to the MPI: the standard's, ROMIO's, Cray's and OMPIO's. */
static const char *const mpi_keys[] = {"access_style",
                                       "cb_block_size",
                                       "collective_buffering",
                                       "file_perm",
                                       "filename",
                                       "io_node_list",
                                       "mpi_assert_memory_alloc_kinds",
                                       "nb_proc",
                                       "num_io_nodes",
                                       "cb_config_list",
                                       "direct_read",
                                       "direct_write",
                                       "romio_aggregator_list",
                                       "romio_cb_alltoall",
                                       "romio_cb_ds_threshold",
                                       "romio_cb_fr_alignment",
                                       "romio_cb_fr_type",
                                       "romio_cb_fr_types",
                                       "romio_cb_pfr",
                                       "romio_filesystem_type",
                                       "romio_lustre_cb_lock_ahead_num_extents",
                                       "romio_lustre_cb_lock_ahead_read",
                                       "romio_lustre_cb_lock_ahead_write",
                                       "romio_lustre_co_ratio",
                                       "romio_lustre_coll_threshold",
                                       "romio_lustre_comp_layout",
                                       "romio_lustre_ds_in_coll",
                                       "romio_lustre_start_iodevice",
                                       "romio_min_fdomain_size",
                                       "romio_no_indep_rw",
                                       "romio_synchronized_flush",
                                       "romio_visibility_immediate",
                                       "overstriping_factor",
                                       "abort_on_rw_error",
                                       "aggregator_placement_stride",
                                       "cb_align",
                                       "cray_cb_nodes_multiplier",
                                       "cray_cb_write_lock_mode",
                                       "direct_io",
                                       "stripe_size",
                                       "stripe_width",
                                       NULL};

/* A wrong letter counts double, so that a key with a word left out finds its own. */
static int64_t edit_distance(const char *typed, const char *name)
{
    enum { LONGEST_NAME = 63 };
    int64_t row[LONGEST_NAME + 1] = {0}, length = nct_min((int64_t)strlen(name), LONGEST_NAME);

    for (int64_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *typed; typed++) {
        const char letter = (char)(strchr("-. ", *typed) ? '_' : *typed);
        int64_t diagonal = row[0]++;

        for (int64_t j = 1; j <= length; j++) {
            int64_t replaced = diagonal + (letter == name[j - 1] ? 0 : 2);
            diagonal = row[j];
            row[j] = nct_min(replaced, nct_min(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

struct guess {
    const char *name;
    int64_t distance;
};

/* People leave out a name's first word, or put NCT's before a name that has none. */
static void consider(struct guess *best, const char *key, const char *name)
{
    int64_t distance = edit_distance(key, name);
    const bool has_prefix = nct_key_is_own(name) || strncmp(name, "romio_", 6) == 0;

    if (has_prefix)
        distance = nct_min(distance, edit_distance(key, strchr(name, '_') + 1) + 1);
    else if (nct_key_is_own(key))
        distance = nct_min(distance, edit_distance(strchr(key, '_') + 1, name) + 1);
    if (distance < best->distance)
        *best = (struct guess){name, distance};
}

const char *nct_key_meant(const char *key)
{
    const bool names_nct = strncmp(key, "nct", 3) == 0 && key[3] && strchr("_-. ", key[3]);
    struct guess best = {NULL, INT64_MAX};

    if (nct_key_is_known(key) || nct_find_word(mpi_keys, key) >= 0)
        return NULL;
    for (const struct nct_hint *hint = nct_hint_table; hint < nct_hint_table + NCT_HINTS; hint++)
        consider(&best, key, hint->name);
    for (const char *const *name = mpi_keys; *name && !names_nct; name++)
        consider(&best, key, *name);
    return names_nct || best.distance <= nct_min((int64_t)strlen(key) / 4, 3) ? best.name : NULL;
}

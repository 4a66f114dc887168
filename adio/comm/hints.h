/* Hints across ranks. Every rank makes the same collective calls, whatever keys it has. */
#ifndef NCT_ADIO_COMM_HINTS_H
#define NCT_ADIO_COMM_HINTS_H

#include "adio/comm/comm.h"
#include "hints/hints.h"

struct nct_mpi_hints {
    bool opted_in;
    bool agreed; /* `parsed` is valid, and the same on all ranks */
    struct nct_hints parsed;
    struct nct_hint_list given;           /* the known keys, from all calls so far */
    struct nct_profile profile;           /* that `parsed` names */
    int64_t version;                      /* grows when a figure of `parsed` changes */
    uint64_t last_info, last_environment; /* hashes of what was last taken */
    bool site_was_read;
    /* On rank 0: the site's and the MPI's hints, until the file opts in. */
    struct nct_hint_list site;
};

/*
 * Collective. Adds `info`, and rank 0's NCT_HINTS over it, to the hints so far. The first call
 * puts the site's and the MPI's hints for `path` under them. They are undefined after an error, so
 * pass a copy.
 *
 * If the file has opted in and the hints change, `*native` is a new info object for the MPI's own
 * hint checks, on which all ranks agree. Otherwise it is MPI_INFO_NULL, and `info` will do.
 */
int nct_mpi_agree_on_hints(const struct nct_comm *comm, const char *path, MPI_Info info,
                           struct nct_mpi_hints *hints, MPI_Info *native);

/* Whether taking `info` and NCT_HINTS would change nothing, since they were the last remembered. */
bool nct_mpi_has_seen_hints(const struct nct_mpi_hints *hints, MPI_Info info);
void nct_mpi_remember_hints(struct nct_mpi_hints *hints, MPI_Info info);

/* The engine's settings under these hints. `view` is for the rules of a profile, or NULL. */
static inline void nct_mpi_make_settings(const struct nct_mpi_hints *hints,
                                         const struct nct_layout *view,
                                         struct nct_settings *settings)
{
    nct_hints_to_settings(&hints->parsed, settings);
    nct_profile_apply(&hints->profile, &hints->parsed, view, settings);
}

/* Sets a key, unless it is past the MPI's limits. */
void nct_mpi_info_set(MPI_Info info, const char *key, const char *value);

/* Cray MPICH's choice of Lustre locks: 0 for the usual ones, 1 for a group lock, 2 to lock ahead.
 */
#define NCT_CRAY_LOCK_KEY "cray_cb_write_lock_mode"
bool nct_mpi_asks_for_group_lock(MPI_Info info);

/* Takes MPI_INFO_NULL too. */
void nct_mpi_info_free(MPI_Info *info);

#endif

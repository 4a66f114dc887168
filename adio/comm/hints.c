/*
 * Gathers a file's hints from the site, the info object and the environment, and compares them.
 *
 * Invariants:
 *  - Hints are agreed only for a file that has opted in, and it then stays so.
 *  - Only rank 0 reads the site file, the profile and the environment, and tells the others.
 *  - A rank that has failed still makes every collective call, until all have learnt of its error.
 */
#include "adio/comm/hints.h"

#include "adio/comm/error.h"
#include "adio/comm/warning.h"
#include "base/checksum.h"
#include "base/text.h"

/* ROMIO broadcasts these where they are present, and so hangs if only some ranks have one. */
static bool romio_checks(const char *key)
{
    return strncmp(key, "romio_", 6) == 0 || strncmp(key, "cb_", 3) == 0 ||
           strcmp(key, NCT_CRAY_LOCK_KEY) == 0;
}

/* Adds the keys that ranks must agree on, and NCT's unknown ones. Any key overrules the site's. */
static int read_info(struct nct_hint_list *list, MPI_Info info, struct nct_hint_list *site)
{
    char key[MPI_MAX_INFO_KEY + 1], word[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
    int count = 0, found, err = 0;

    if (info != MPI_INFO_NULL)
        PMPI_Info_get_nkeys(info, &count);
    for (int i = 0; err == 0 && i < count; i++) {
        PMPI_Info_get_nthkey(info, i, key);
        nct_fold_word(word, sizeof word, key);
        nct_list_remove(site, word);
        /* In Open MPI 5.0's ROMIO, MPI_Info_dup keeps only the keys that have been read. */
        PMPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
        if (nct_key_is_own(word) || nct_key_is_known(word) || romio_checks(word) ||
            nct_key_may_be_parameter(word))
            err = nct_list_set(list, word, value);
    }
    return err;
}

static bool opts_in(const struct nct_hint_list *list)
{
    const char *key = nct_list_next(list, NULL);

    while (key && !nct_key_opts_in(key))
        key = nct_list_next(list, key);
    return key != NULL;
}

static void broadcast(struct nct_hint_list *list, const struct nct_comm *comm)
{
    nct_comm_broadcast(comm, 0, &list->used, sizeof list->used);
    if (list->used > 0)
        nct_comm_broadcast(comm, 0, list->text, list->used);
}

/* Sorts the keys of one call into those that NCT knows, and the MPI's if `others` is given. */
static int sort_keys(const struct nct_hint_list *fresh, struct nct_hint_list *given,
                     struct nct_hint_list *others)
{
    int err = 0;

    for (const char *key = NULL; err == 0 && (key = nct_list_next(fresh, key));) {
        if (nct_key_is_known(key))
            err = nct_list_set(given, key, nct_list_value(key));
        else if (others && !nct_key_is_own(key))
            err = nct_list_set(others, key, nct_list_value(key));
    }
    return err;
}

static const char *value_or_unset(const struct nct_hint_list *list, const char *key)
{
    const char *value = nct_list_get(list, key);

    return value ? value : "unset";
}

/* Collective. `err` is this rank's result so far. */
static int compare_with_rank_0(const struct nct_comm *comm, const struct nct_hint_list *mine,
                               int err)
{
    struct nct_hint_list first;

    nct_list_copy(&first, mine);
    broadcast(&first, comm);
    const char *key = nct_list_find_difference(mine, &first);
    if (!key)
        key = nct_list_find_difference(&first, mine);

    int error_class = err ? MPI_ERR_INFO_VALUE : MPI_SUCCESS;
    if (key && !err)
        error_class =
            nct_fail(MPI_ERR_NOT_SAME, "hint %s is %.64s on rank 0 but %.64s on rank %d", key,
                     value_or_unset(&first, key), value_or_unset(mine, key), comm->rank);
    return nct_mpi_share_error(comm, error_class);
}

void nct_mpi_info_set(MPI_Info info, const char *key, const char *value)
{
    if (strlen(key) < MPI_MAX_INFO_KEY && value[0] && strlen(value) < MPI_MAX_INFO_VAL)
        PMPI_Info_set(info, key, value);
}

bool nct_mpi_asks_for_group_lock(MPI_Info info)
{
    char value[MPI_MAX_INFO_VAL + 1];
    int found = false;

    PMPI_Info_get(info, NCT_CRAY_LOCK_KEY, MPI_MAX_INFO_VAL, value, &found);
    return found && strtol(value, NULL, 10) == 1;
}

void nct_mpi_info_free(MPI_Info *info)
{
    if (*info != MPI_INFO_NULL)
        PMPI_Info_free(info);
}

/* ROMIO reads sizes with atoi, so it gets them as plain numbers that fit an int. */
static MPI_Info make_native_info(MPI_Info info, const struct nct_hint_list *canonical)
{
    MPI_Info native;

    if (info == MPI_INFO_NULL)
        PMPI_Info_create(&native);
    else
        PMPI_Info_dup(info, &native);
    for (const char *key = NULL; (key = nct_list_next(canonical, key));) {
        const struct nct_hint *hint = nct_hint_find(key);
        const char *value = nct_list_value(key);
        if (hint && hint->type == NCT_TYPE_SIZE && strtoll(value, NULL, 10) > INT_MAX)
            value = "1073741824";
        if (!nct_key_is_own(key))
            nct_mpi_info_set(native, key, value);
    }
    return native;
}

/* Collective. Ten thousand ranks should not open one small file. */
static int load_profile(const struct nct_comm *comm, struct nct_mpi_hints *hints)
{
    int err = comm->rank == 0 ? nct_profile_read(&hints->profile, hints->parsed.profile) : 0;
    int error_class = nct_mpi_share_error(comm, err ? MPI_ERR_INFO_VALUE : MPI_SUCCESS);

    if (error_class == MPI_SUCCESS)
        nct_comm_broadcast(comm, 0, &hints->profile, sizeof hints->profile);
    return error_class;
}

static int agree(const struct nct_comm *comm, MPI_Info info, const struct nct_hint_list *fresh,
                 int err, struct nct_mpi_hints *hints, MPI_Info *native)
{
    char profile_before[NCT_VALUE_SIZE] = "off";
    struct nct_hint_list canonical;

    if (hints->agreed)
        memcpy(profile_before, hints->parsed.profile, sizeof profile_before);
    canonical.used = 0;
    if (err == 0)
        err = sort_keys(fresh, &hints->given, &canonical);
    if (err == 0)
        err = nct_hints_parse(&hints->parsed, &hints->given);
    if (err == 0)
        err = nct_hints_encode(&hints->parsed, &canonical);
    int error_class = compare_with_rank_0(comm, &canonical, err);
    if (error_class == MPI_SUCCESS && strcmp(profile_before, hints->parsed.profile) != 0)
        error_class = load_profile(comm, hints);
    if (error_class != MPI_SUCCESS)
        return error_class;

    nct_mpi_warn_of_misspelt_keys(comm, fresh, info);
    hints->opted_in = hints->agreed = true;
    *native = make_native_info(info, &canonical);
    return MPI_SUCCESS;
}

/* Rank 0 only. */
static int read_site_and_environment(const char *path, struct nct_mpi_hints *hints,
                                     struct nct_hint_list *environment)
{
    if (hints->site_was_read)
        return nct_list_read_environment(environment);

    const char *site_file = nct_site_file();
    hints->site_was_read = true;
    int err = site_file ? nct_site_read(&hints->site, site_file, path) : 0;
    if (err)
        return nct_fail(err, "NCT_HINTS_FILE: %s", nct_error_message());
    err = nct_read_mpi_defaults(&hints->site, path);
    return err ? err : nct_list_read_environment(environment);
}

/* Collective. `err` is this rank's result so far. */
static int load_plugins(const struct nct_comm *comm, int err)
{
    char names[NCT_PLUGINS_SIZE] = "";

    if (comm->rank == 0 && err == 0)
        err = nct_plugins_read_environment(names);
    int length = (int)strlen(names);
    nct_comm_broadcast(comm, 0, &length, sizeof length);
    if (length > 0)
        nct_comm_broadcast(comm, 0, names, length);
    return err ? err : nct_plugins_load(names);
}

/* Collective. Puts the site's hints under `fresh`; from then on they hold as any others do. */
static int add_site_hints(const struct nct_comm *comm, struct nct_hint_list *site,
                          struct nct_hint_list *fresh, int err)
{
    broadcast(site, comm);
    if (err == 0)
        err = nct_list_merge(site, fresh);
    nct_list_copy(fresh, site);
    site->used = 0;
    return err;
}

int nct_mpi_agree_on_hints(const struct nct_comm *comm, const char *path, MPI_Info info,
                           struct nct_mpi_hints *hints, MPI_Info *native)
{
    enum { OPTS_IN = 1, HAS_CHANGES = 2 };
    struct nct_hint_list fresh, environment;
    int mine = 0;

    nct_assert(hints->opted_in || !hints->agreed);
    *native = MPI_INFO_NULL;
    fresh.used = environment.used = 0;
    int err = comm->rank == 0 ? read_site_and_environment(path, hints, &environment) : 0;
    if (err || hints->opted_in || opts_in(&hints->site) || opts_in(&environment))
        mine |= OPTS_IN;
    if (err == 0)
        err = read_info(&fresh, info, &hints->site);
    if (opts_in(&fresh))
        mine |= OPTS_IN;
    if (err || !hints->agreed || fresh.used ||
        nct_list_find_difference(&environment, &hints->given))
        mine |= HAS_CHANGES;
    int anyone = nct_comm_on_any_rank(comm, mine);

    /* Keys such as ind_rd_buffer_size will count if the file opts in later. */
    if (!(anyone & OPTS_IN)) {
        (void)sort_keys(&fresh, &hints->given, NULL);
        nct_warn_of_misspelt_keys(&environment); /* one of them may have been meant to opt in */
    }
    if (anyone != (OPTS_IN | HAS_CHANGES))
        return MPI_SUCCESS;

    if (!hints->agreed) {
        err = load_plugins(comm, err);
        err = add_site_hints(comm, &hints->site, &fresh, err);
    }
    broadcast(&environment, comm);
    if (err == 0)
        err = nct_list_merge(&fresh, &environment);
    return agree(comm, info, &fresh, err, hints, native);
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return text ? XXH64(text, strlen(text), seed) : seed;
}

/* It is 0 for no keys. The MPI's own keys count too, since it must hear of their changes. */
static uint64_t hash_info(MPI_Info info)
{
    char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
    int count = 0, found;
    uint64_t hash = 0;

    if (info != MPI_INFO_NULL)
        PMPI_Info_get_nkeys(info, &count);
    for (int i = 0; i < count; i++) {
        PMPI_Info_get_nthkey(info, i, key);
        PMPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
        hash = hash_text(value, hash_text(key, hash));
    }
    return hash;
}

bool nct_mpi_has_seen_hints(const struct nct_mpi_hints *hints, MPI_Info info)
{
    uint64_t hash = hash_info(info);

    return (hash == 0 || hash == hints->last_info) &&
           hash_text(getenv("NCT_HINTS"), 0) == hints->last_environment;
}

void nct_mpi_remember_hints(struct nct_mpi_hints *hints, MPI_Info info)
{
    uint64_t environment = hash_text(getenv("NCT_HINTS"), 0), hash = hash_info(info);

    /* A key that NCT_HINTS no longer overrules would now count, if the last info came again. */
    if (hash != 0 || environment != hints->last_environment)
        hints->last_info = hash;
    hints->last_environment = environment;
}

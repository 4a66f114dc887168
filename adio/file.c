#include "adio/file.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "adio/error.h"
#include "adio/nonblocking.h"
#include "nct/os.h"
#include "nct/text.h"

bool nct_mpi_strip_prefix(const char **name)
{
    if (strncasecmp(*name, "nct:", 4) != 0)
        return false;
    *name += 4;
    return true;
}

int nct_mpi_file_create(MPI_Comm comm, const char *path, int mode, bool opted_in,
                        struct nct_mpi_file **created)
{
    size_t path_size = strlen(path) + 1;
    struct nct_mpi_file *file = nct_os.realloc(NULL, sizeof *file + path_size);
    int err = nct_mpi_share_error(
        comm, file ? MPI_SUCCESS : nct_fail(MPI_ERR_NO_MEM, "no memory to open %s", path));

    *created = NULL;
    if (err != MPI_SUCCESS || !file) {
        free(file);
        return err;
    }
    *file = (struct nct_mpi_file){.front = "device", .comm = comm, .mode = mode};
    file->hints.opted_in = opted_in || getenv("NCT_RUN");
    memcpy(file->path, path, path_size);
    PMPI_Comm_rank(comm, &file->rank);
    PMPI_Comm_size(comm, &file->ranks);
    nct_file_init(&file->engine);
    *created = file;
    return MPI_SUCCESS;
}

void nct_mpi_file_destroy(struct nct_mpi_file *file)
{
    if (!file)
        return;
    nct_mpi_stop(file);
    nct_mpi_view_free(&file->view);
    nct_file_destroy(&file->engine);
    free(file);
}

/* Collective. */
static int take_view(struct nct_mpi_file *file, const struct nct_mpi_view_types *types)
{
    struct nct_mpi_view view;
    int err = nct_mpi_view_make(&view, types, !(file->mode & MPI_MODE_RDONLY));

    err = nct_mpi_share_error(file->comm, err);
    nct_mpi_view_free(err == MPI_SUCCESS ? &file->view : &view);
    if (err == MPI_SUCCESS) {
        file->view = view;
        file->position = 0;
    }
    return err;
}

/* ROMIO's persistent file realms swap the view behind our back, and abort on some. */
static void disable_file_realms(MPI_Info info)
{
    nct_mpi_info_set(info, "romio_cb_pfr", "disable");
}

int nct_mpi_file_update(struct nct_mpi_file *file, MPI_Info info,
                        const struct nct_mpi_view_types *view, MPI_Info *native)
{
    *native = MPI_INFO_NULL;
    if (file->dormant)
        return MPI_SUCCESS;
    nct_mpi_drain(file);

    struct nct_mpi_hints hints = file->hints;
    int err = nct_mpi_agree_on_hints(file->comm, file->path, info, &hints, native);
    bool serves = hints.agreed && !hints.parsed.off && !file->unservable;

    if (err == MPI_SUCCESS && serves && view)
        err = take_view(file, view);
    if (err != MPI_SUCCESS) {
        nct_mpi_info_free(native);
        return err;
    }
    if (serves && *native != MPI_INFO_NULL)
        disable_file_realms(*native);
    file->hints = hints;
    file->served = serves;
    if (file->unservable)
        file->passed_through = file->unservable;
    return MPI_SUCCESS;
}

/* Open MPI hands back any key that it was given, as it was typed. */
static void delete_echoes(MPI_Info info)
{
    char key[MPI_MAX_INFO_KEY + 1], word[MPI_MAX_INFO_KEY + 1];
    int count = 0;

    PMPI_Info_get_nkeys(info, &count);
    while (count-- > 0) {
        PMPI_Info_get_nthkey(info, count, key);
        nct_fold_word(word, sizeof word, key);
        if (nct_key_is_own(word) || strcmp(key, NCT_FRONT_KEY) == 0)
            PMPI_Info_delete(info, key);
    }
}

void nct_mpi_file_describe(const struct nct_mpi_file *file, MPI_Info info)
{
    struct nct_hint_list in_force = {0};
    struct nct_hints hints = file->hints.parsed;

    if (!file->dormant)
        delete_echoes(info);
    if (!file->hints.agreed)
        return;
    if (file->served)
        disable_file_realms(info);
    hints.off = !file->served;
    if (file->engine.settings.buffer_size[NCT_READ] > 0)            /* it has been served */
        (void)nct_hints_in_force(&hints, &file->engine, &in_force); /* they always fit */
    else
        (void)nct_list_set(&in_force, nct_hint_table[NCT_HINT_METHOD].name, "off");
    for (const char *key = NULL; (key = nct_list_next(&in_force, key));)
        nct_mpi_info_set(info, key, nct_list_value(key));
}

#include "adio/file/file.h"

#include "adio/comm/error.h"
#include "adio/file/array.h"
#include "adio/nonblocking/nonblocking.h"

#include <strings.h>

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
    (void)nct_container_close(file->container);
    nct_file_destroy(&file->engine);
    free(file);
}

/* Collective. */
static int take_view(struct nct_mpi_file *file, const struct nct_mpi_hints *hints,
                     const struct nct_mpi_view_types *types)
{
    struct nct_mpi_view view;
    int err = nct_mpi_view_make(&view, types, !(file->mode & MPI_MODE_RDONLY));

    err = nct_mpi_share_error(file->comm, err);
    if (err == MPI_SUCCESS)
        err = nct_mpi_agree_on_array(file, hints, types);
    nct_mpi_view_free(err == MPI_SUCCESS ? &file->view : &view);
    if (err == MPI_SUCCESS) {
        file->view = view;
        file->position = 0;
    }
    return err;
}

void nct_mpi_disable_file_realms(MPI_Info info)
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
    bool serves = file->container || (hints.agreed && !hints.parsed.off && !file->unservable);

    if (err == MPI_SUCCESS && serves)
        err = view ? take_view(file, &hints, view) : nct_mpi_agree_on_array(file, &hints, NULL);
    if (err != MPI_SUCCESS) {
        nct_mpi_info_free(native);
        return err;
    }
    if (serves && *native != MPI_INFO_NULL)
        nct_mpi_disable_file_realms(*native);
    file->hints = hints;
    file->served = serves;
    if (file->unservable)
        file->passed_through = file->unservable;
    return MPI_SUCCESS;
}

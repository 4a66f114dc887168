/*
 * The list of the process's open files.
 *
 * Invariants:
 *  - A file is listed only while its store is open.
 *  - A thread that has a file's mutex never takes the list's lock. Those that publish share it.
 */
#include "adio/file/access.h"

#include <dlfcn.h>
#include <link.h>

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static struct nct_mpi_file *files;
static atomic_int publishers;
static const void *(*_Atomic file_caller)(void); /* NULL unless the front sees barriers */

void nct_mpi_expect_barriers(const void *(*caller)(void))
{
    file_caller = caller;
}

static void set_publishing(struct nct_mpi_file *file, bool publishes)
{
    publishers += publishes - atomic_exchange(&file->holder.publishes, publishes);
}

static bool are_twins(const struct nct_mpi_file *a, const struct nct_mpi_file *b)
{
    return a != b && a->holder.inode == b->holder.inode && a->holder.device == b->holder.device;
}

void nct_mpi_list_file(struct nct_mpi_file *file)
{
    struct nct_mpi_holder *holder = &file->holder;
    const struct nct_descriptor *descriptor = &file->store->anchor->descriptor;

    pthread_rwlock_wrlock(&lock);
    if (!holder->is_listed) {
        holder->device = descriptor->device;
        holder->inode = descriptor->inode;
        for (struct nct_mpi_file *other = files; other; other = other->holder.next) {
            if (are_twins(file, other))
                holder->has_twin = other->holder.has_twin = true;
        }
        holder->next = files;
        holder->is_listed = true;
        holder->joining = NCT_JOINS_NEVER;
        files = file;
    }
    pthread_rwlock_unlock(&lock);
}

void nct_mpi_unlist_file(struct nct_mpi_file *file)
{
    set_publishing(file, false);
    pthread_rwlock_wrlock(&lock);
    if (file->holder.is_listed) {
        struct nct_mpi_file **link = &files;

        while (*link != file)
            link = &(*link)->holder.next;
        *link = file->holder.next;
        file->holder.is_listed = false;
    }
    pthread_rwlock_unlock(&lock);
}

static int has_name(struct dl_phdr_info *object, size_t size, void *name)
{
    (void)size;
    return strstr(object->dlpi_name, name) != NULL;
}

static bool is_loaded(const char *library)
{
    return dl_iterate_phdr(has_name, (void *)library);
}

/* Takes the segment of HDF5 in which the caller lies, if there is one. */
static int note_hdf5(struct dl_phdr_info *object, size_t size, void *context)
{
    struct nct_mpi_holder *holder = context;
    const uintptr_t caller = (uintptr_t)file_caller();

    if (!has_name(object, size, "libhdf5"))
        return false;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const uintptr_t start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;

        if (object->dlpi_phdr[i].p_type == PT_LOAD &&
            caller - start < object->dlpi_phdr[i].p_memsz) {
            holder->hdf5_start = start;
            holder->hdf5_end = start + object->dlpi_phdr[i].p_memsz;
            return true;
        }
    }
    return false;
}

static bool is_in_hdf5(const struct nct_mpi_holder *holder, const void *caller)
{
    return (uintptr_t)caller >= holder->hdf5_start && (uintptr_t)caller < holder->hdf5_end;
}

const void *nct_mpi_hdf5_caller(void)
{
    struct nct_mpi_holder place;

    return file_caller && dl_iterate_phdr(note_hdf5, &place) ? file_caller() : NULL;
}

bool nct_mpi_publishes_for_hdf5(const struct nct_mpi_file *file)
{
    return file->holder.publishes && is_loaded("libhdf5");
}

/*
 * Neither library opens with MPI_MODE_UNIQUE_OPEN. An array or a log is meant to hold many time
 * steps, with whatever barriers lie between them, so it follows the rule only beside one of them.
 */
static bool needs_publishing(const struct nct_mpi_file *file)
{
    return !(file->mode & MPI_MODE_UNIQUE_OPEN) &&
           (nct_store_has(file->store, NCT_STORE_HOLDS_RANGES) || is_loaded("libhdf5") ||
            is_loaded("libpnetcdf"));
}

/* A program that forgets to close a plain file loses nothing without the hint. */
static void publish_at_last(void)
{
    pthread_rwlock_rdlock(&lock);
    for (struct nct_mpi_file *file = files; file; file = file->holder.next) {
        if (file->locking.holds_ranges)
            nct_mpi_publish(file);
    }
    pthread_rwlock_unlock(&lock);
}

int64_t nct_mpi_allow_hold(struct nct_mpi_file *file, int64_t size)
{
    bool must_publish = size > 0 && needs_publishing(file), sees_barriers = file_caller != NULL;

    if (size > 0)
        (void)nct_mpi_at_finalize(publish_at_last);
    if (must_publish && sees_barriers && file->holder.hdf5_end == 0)
        dl_iterate_phdr(note_hdf5, &file->holder);
    set_publishing(file, must_publish && sees_barriers);
    return must_publish && !sees_barriers ? 0 : size;
}

enum nct_mpi_joining nct_mpi_own_joining(const struct nct_mpi_file *file)
{
    if (!file->holder.publishes || !file->holder.is_listed || file->group.size == 1 ||
        (file->mode & MPI_MODE_RDONLY) || !nct_store_has(file->store, NCT_STORE_HOLDS_RANGES))
        return NCT_JOINS_NEVER;
    const int level = nct_mpi_thread_level();
    if (level >= 0 && level != MPI_THREAD_MULTIPLE && !dlsym(RTLD_DEFAULT, "mpi_barrier_"))
        return NCT_JOINS_ALWAYS;
    return file->holder.hdf5_end ? NCT_JOINS_FOR_HDF5 : NCT_JOINS_NEVER;
}

static bool joins_at(const struct nct_mpi_file *file, MPI_Comm comm, const void *caller)
{
    const enum nct_mpi_joining joining = file->holder.joining;
    int relation;

    if (joining == NCT_JOINS_NEVER ||
        (joining == NCT_JOINS_FOR_HDF5 && !is_in_hdf5(&file->holder, caller)))
        return false;
    return PMPI_Comm_compare(comm, file->comm->mpi, &relation) == MPI_SUCCESS &&
           relation == MPI_CONGRUENT;
}

/* The list's lock cannot stay, or a thread that opens a file would wait for other ranks. */
struct nct_mpi_file *nct_mpi_joiner_at_barrier(MPI_Comm comm, const void *caller, int index)
{
    struct nct_mpi_file *file;

    if (publishers == 0 || comm == MPI_COMM_NULL)
        return NULL;
    pthread_rwlock_rdlock(&lock);
    for (file = files; file && !(joins_at(file, comm, caller) && index-- == 0);)
        file = file->holder.next;
    pthread_rwlock_unlock(&lock);
    return file;
}

void nct_mpi_publish_acquired(struct nct_mpi_file *file)
{
    struct nct_mpi_holder *holder = &file->holder;
    int err = nct_store_flush(file->store);

    if (err != 0 && holder->err == 0) {
        holder->err = err;
        snprintf(holder->cause, sizeof holder->cause, "%s", nct_error_message());
    }
}

void nct_mpi_publish(struct nct_mpi_file *file)
{
    nct_mpi_acquire_alone(file);
    int64_t started = nct_mpi_start_timing(file);
    nct_mpi_publish_acquired(file);
    file->records[NCT_WRITE].nanoseconds += nct_mpi_start_timing(file) - started;
    nct_mpi_release(file);
}

static bool always(const struct nct_mpi_file *file, const void *unused)
{
    (void)file, (void)unused;
    return true;
}

static bool is_ordered_by(const struct nct_mpi_file *file, const void *caller)
{
    return file->holder.hdf5_end == 0 || is_in_hdf5(&file->holder, caller);
}

static bool is_twin_of(const struct nct_mpi_file *file, const void *twin)
{
    return are_twins(file, twin);
}

static void publish_if(bool (*is_due)(const struct nct_mpi_file *, const void *), const void *cause)
{
    if (publishers == 0)
        return;
    pthread_rwlock_rdlock(&lock);
    for (struct nct_mpi_file *file = files; file; file = file->holder.next) {
        if (file->holder.publishes && is_due(file, cause))
            nct_mpi_publish(file);
    }
    pthread_rwlock_unlock(&lock);
}

void nct_mpi_publish_all(void)
{
    publish_if(always, NULL);
}

void nct_mpi_before_message(const void *caller)
{
    publish_if(is_ordered_by, caller);
}

void nct_mpi_publish_twins(const struct nct_mpi_file *file)
{
    publish_if(is_twin_of, file);
}

int nct_mpi_take_publishing_failure(struct nct_mpi_file *file)
{
    pthread_mutex_lock(&file->mutex);
    int err = file->holder.err;
    file->holder.err = 0;
    if (err != 0)
        nct_explain("other ranks may have missed some writes: %s", file->holder.cause);
    nct_mpi_release(file);
    return nct_mpi_error_class(err);
}

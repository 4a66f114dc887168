/* Writers that NCT does not know of. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "tools/torture/torture.h"

enum manner { SECOND_JOB, BY_PWRITE, BY_MMAP, MANNERS };

/* Over a network, the file system itself may lose the bytes of those that take no locks. */
bool outsider_is_local(const char *path)
{
    struct statfs status;

    if (statfs(path, &status) != 0)
        return false;
    uint32_t magic = (uint32_t)status.f_type;
    return magic == EXT4_SUPER_MAGIC || magic == XFS_SUPER_MAGIC || magic == BTRFS_SUPER_MAGIC ||
           magic == TMPFS_MAGIC || magic == OVERLAYFS_SUPER_MAGIC;
}

static void open_as_a_job(struct outsider *outsider)
{
    struct round *round = &outsider->round;
    MPI_Info info;

    MPI_Info_dup(round->options->hints, &info);
    MPI_Info_set(info, "nct_ds_method", "adaptive");
    int code = MPI_File_open(MPI_COMM_SELF, round->path, MPI_MODE_RDWR, info, &round->file);
    MPI_Info_free(&info);
    if (code == MPI_SUCCESS) {
        MPI_Datatype filetype = view_filetype(&round->view, &outsider->actor.random);
        code = MPI_File_set_view(round->file, round->view.displacement, round->view.etype, filetype,
                                 "native", MPI_INFO_NULL);
        MPI_Type_free(&filetype);
    }
    problem_note_mpi(&outsider->actor.problem, "a second open", code);
}

static void open_as_a_program(struct outsider *outsider, int64_t mapped)
{
    void *mapping = NULL;

    outsider->fd = open(outsider->round.path, O_RDWR | O_CLOEXEC);
    if (outsider->fd >= 0 && mapped > 0)
        mapping = mmap(NULL, (size_t)mapped, PROT_WRITE, MAP_SHARED, outsider->fd, 0);
    if (outsider->fd < 0 || mapping == MAP_FAILED) {
        problem_note(&outsider->actor.problem, VERDICT_FAILED,
                     "cannot open the file beside NCT: %s", strerror(errno));
        return;
    }
    outsider->mapping = mapping;
    outsider->mapped = mapped;
}

static void *act(void *argument)
{
    struct outsider *outsider = argument;
    struct actor *actor = &outsider->actor;

    for (int64_t calls = random_below(&actor->random, MOST_CALLS); calls > 0; calls--) {
        if (outsider->fd >= 0)
            actor_write_outside(actor, outsider->fd, outsider->mapping, outsider->mapped);
        else
            actor_call_at_offset(actor);
    }
    return NULL;
}

void outsider_start(struct outsider *outsider, struct round *round)
{
    struct actor *actor = &outsider->actor;

    *outsider = (struct outsider){.round = *round, .fd = -1};
    outsider->round.view = round->outsider_view;
    outsider->round.file = MPI_FILE_NULL;
    *actor = (struct actor){.round = &outsider->round,
                            .random = random_fork(&round->script, job.rank),
                            .end = round->outsider_view.room,
                            .writes = true,
                            .known_size = round->model.size};

    int64_t manner = random_below(&actor->random, MANNERS);
    if (manner == SECOND_JOB || !outsider_is_local(round->path))
        open_as_a_job(outsider);
    else
        open_as_a_program(outsider, manner == BY_MMAP ? round->model.size : 0);
    if (actor->problem.verdict != VERDICT_OK)
        return;
    outsider->runs = pthread_create(&outsider->thread, NULL, act, outsider) == 0;
    if (!outsider->runs)
        problem_note(&actor->problem, VERDICT_FAILED, "cannot start a thread");
}

void outsider_finish(struct outsider *outsider)
{
    if (outsider->runs)
        pthread_join(outsider->thread, NULL);
    if (outsider->mapping)
        munmap(outsider->mapping, (size_t)outsider->mapped);
    if (outsider->fd >= 0)
        close(outsider->fd);
    if (outsider->round.file != MPI_FILE_NULL)
        problem_note_mpi(&outsider->actor.problem, "close", MPI_File_close(&outsider->round.file));
}

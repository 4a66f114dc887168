/*
 * Who has a container open for writing. Whatever removes or moves stored bytes must know that.
 *
 * Invariants:
 *  - From before its first write until its close, one member of each group that writes holds a
 *    shared lock. If it may not or cannot lock, it keeps a file there instead.
 */
#include "store/container/container.h"

static int open_lock_file(struct nct_container *container)
{
    struct nct_descriptor *file = &container->writers.lock_file;
    int err = file->fd >= 0
                  ? 0
                  : nct_descriptor_open(file, container->directory, NCT_WRITERS_NAME, O_RDWR);

    return err == -ENOENT ? -EIO : err;
}

/* Returns 0 or the errno, which is EAGAIN for a conflict. */
static int try_lock(const struct nct_writers *writers, short type)
{
    return -nct_lock_byte(&writers->lock_file, 0, type, false);
}

static int leave_note(struct nct_container *container)
{
    char id[NCT_ID_SIZE], *note = container->writers.note;
    int err = nct_random_id(id);

    if (err != 0)
        return err;
    snprintf(note, sizeof container->writers.note, NCT_WRITER_PREFIX "%s", id);
    return nct_small_file_create_empty(container->directory, note);
}

int nct_writers_join(struct nct_container *container, bool may_lock)
{
    struct nct_writers *writers = &container->writers;

    if (writers->lock_file.fd >= 0 || writers->note[0])
        return 0;
    int err = may_lock ? open_lock_file(container) : 0;
    if (err != 0)
        return err;
    int refusal = may_lock ? try_lock(writers, F_RDLCK) : ENOLCK;
    if (refusal == EAGAIN)
        return nct_fail(-EBUSY, "nct-file is compacting or gathering the container");
    return refusal ? leave_note(container) : 0;
}

void nct_writers_leave(struct nct_container *container)
{
    if (container->writers.note[0])
        nct_os.unlink(container->directory, container->writers.note);
    (void)nct_descriptor_close(&container->writers.lock_file);
}

static int refuse_note(void *context, int directory, const char *name)
{
    (void)context, (void)directory, (void)name;
    return nct_fail(-ENOLCK, "a job that takes no locks writes the container, or has died");
}

static int check_that_locks_tell(const struct nct_container *container, bool have_answered)
{
    const struct nct_filesystem *filesystem = &container->writers.lock_file.filesystem;

    if (!have_answered || !filesystem->known_safe || filesystem->local_locks)
        return nct_fail(-ENOLCK, "the locks of %s cannot tell whether a job writes the container",
                        filesystem->name);
    return nct_list_directory(container->directory, ".", NCT_WRITER_PREFIX, refuse_note, NULL);
}

bool nct_writers_are_ours(const struct nct_container *container)
{
    struct flock probe = {.l_type = F_WRLCK, .l_len = 1};
    int fd = container->writers.lock_file.fd;

    return fd >= 0 && nct_os.lock(fd, F_OFD_GETLK, &probe) == 0 && probe.l_type == F_UNLCK &&
           check_that_locks_tell(container, true) == 0;
}

int nct_writers_exclude(struct nct_container *container, bool forced)
{
    int err = open_lock_file(container);

    if (err != 0)
        return err;
    int refusal = try_lock(&container->writers, F_WRLCK);
    if (refusal == EAGAIN)
        return nct_fail(-EBUSY, "a job has the container open for writing");
    if (!forced)
        return check_that_locks_tell(container, refusal == 0);
    return nct_remove_files(container->directory, NCT_WRITER_PREFIX);
}

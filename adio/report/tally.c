/*
 * The running sums behind the verdict of nct-run --stats, which names the job in NCT_VERDICT.
 *
 * No MPI call could gather them: a rank that opens no file never enters NCT, and may not even have
 * loaded it. So the job's processes on a node add their files to one tally in shared memory. The
 * first to exit prints it, when MPI_Finalize has waited for the others and closed their last files.
 *
 * Invariants:
 *  - The tally is used under the mutex and the lock on TURN. Nobody waits for a rank under them.
 *  - Each process that uses it keeps a read lock on PRESENCE, so one with no lock is a dead job's.
 *  - Whoever prints it empties it, so each file is in one verdict even if a process comes late.
 *  - A process that cannot share it keeps one of its own.
 */
#include "adio/report/summary.h"

#include <sys/mman.h>

enum { TURN, PRESENCE }; /* bytes to lock */

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct nct_totals own, *tally = &own;
static _Atomic pid_t member; /* this process once it has a tally, and not a child of it */
static char path[96];
static int fd = -1;

static bool lock(int command, short type, off_t byte)
{
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};

    return TEMP_FAILURE_RETRY(fcntl(fd, command, &range)) == 0;
}

static void take_turn(void)
{
    if (fd >= 0)
        (void)lock(F_SETLKW, F_WRLCK, TURN);
}

static void end_turn(void)
{
    if (fd >= 0)
        (void)lock(F_SETLK, F_UNLCK, TURN);
}

/* Anybody may create files in /dev/shm, and could keep a lock on one for ever. */
static bool is_private(void)
{
    struct stat status;

    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
           status.st_nlink == 1 && !(status.st_mode & (S_IRWXG | S_IRWXO));
}

static bool map_shared_tally(void)
{
    if (!is_private() || !lock(F_SETLKW, F_WRLCK, TURN))
        return false;
    bool is_first = lock(F_SETLK, F_WRLCK, PRESENCE);
    /* With its pages reserved, a full /dev/shm cannot raise SIGBUS. */
    if (!lock(F_SETLK, F_RDLCK, PRESENCE) || posix_fallocate(fd, 0, sizeof *tally) != 0)
        return false;
    void *shared = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared == MAP_FAILED)
        return false;
    tally = shared;
    if (is_first)
        *tally = (struct nct_totals){0};
    end_turn();
    return true;
}

static void join(const char *job)
{
    member = getpid();
    snprintf(path, sizeof path, "/dev/shm/nct-verdict.%lu.%lu", (unsigned long)geteuid(),
             strtoul(job, NULL, 10));
    fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (fd >= 0 && !map_shared_tally()) {
        close(fd);
        fd = -1;
    }
}

bool nct_tally_file(const struct nct_report *report)
{
    const char *job = getenv("NCT_VERDICT");

    if (!job)
        return true;
    pthread_mutex_lock(&mutex);
    if (!member)
        join(job);
    take_turn();
    nct_verdict_add(tally, report);
    bool is_shown = tally->files <= NCT_FILES_SHOWN;
    end_turn();
    pthread_mutex_unlock(&mutex);
    return is_shown;
}

/* A destructor runs after the atexit handlers, in which some libraries close their files. */
__attribute__((destructor)) static void conclude(void)
{
    if (member != getpid())
        return;
    pthread_mutex_lock(&mutex);
    take_turn();
    struct nct_totals job = *tally;
    *tally = (struct nct_totals){0};
    if (fd >= 0 && is_private()) /* else it has gone, and the name may be a newer tally's */
        unlink(path);
    end_turn();
    pthread_mutex_unlock(&mutex);
    if (job.files > 0)
        nct_verdict_print(&job);
}

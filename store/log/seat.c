/*
 * Who owns a subfile. A seat is a lineage that passes from job to job under a lock. So a writer can
 * go on in a subfile of an earlier one and clean what that has left, with no word from its peers.
 *
 * Invariants:
 *  - Only the holder of a seat creates, appends to or cleans the subfiles of that lineage.
 *  - A writer with no seat has a random lineage, which is no seat. It owns only what it creates.
 *  - A writer takes its seat before its first stamp, so that is later than the seat's tombstones.
 */
#include "store/log/inventory.h"
#include "store/log/state.h"

enum {
    SEATS = 1 << 20,
    SEATS_APART = 1 << 16, /* those that one rank tries, where jobs write at once */
    ADOPTION_BYTE = 1,     /* of the lock file */
    FIRST_SEAT_BYTE = 2,
    ALWAYS_ADOPTED = 1 << 20, /* bytes */
};

int nct_seat_start(struct nct_log *log)
{
    int err = nct_random_number(&log->writer.id);

    /* This leaves room to count up within the lineage. */
    log->writer.id = (log->writer.id | (uint64_t)1 << 63) & ~((uint64_t)1 << 31);
    log->seat.first = log->writer.id;
    return err;
}

bool nct_lineage_is_seat(uint64_t lineage)
{
    return lineage < SEATS;
}

bool nct_seat_owns(const struct nct_log *log, uint64_t writer)
{
    if (log->seat.lock.fd >= 0)
        return nct_lineage_of(writer) == nct_lineage_of(log->seat.first);
    return log->seat.first <= writer && writer <= log->writer.id;
}

static bool try_lock(const struct nct_descriptor *file, int64_t byte)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};

    return file->filesystem.known_safe && !file->filesystem.local_locks &&
           TEMP_FAILURE_RETRY(nct_os.lock(file->fd, F_OFD_SETLK, &range)) == 0;
}

static bool lock_byte(const struct nct_log *log, struct nct_descriptor *lock, int64_t byte)
{
    if (lock->fd < 0 &&
        nct_descriptor_open(lock, log->container->directory, NCT_WRITERS_NAME, O_RDWR) != 0)
        return false;
    return try_lock(lock, byte);
}

bool nct_seat_claim(const struct nct_log *log, struct nct_descriptor *lock, uint64_t seat)
{
    return lock_byte(log, lock, FIRST_SEAT_BYTE + (int64_t)seat);
}

bool nct_seats_bar_adoption(const struct nct_log *log, struct nct_descriptor *lock)
{
    return lock_byte(log, lock, ADOPTION_BYTE);
}

/* The clock keeps a new subfile from getting a name that a slow reader knows from an old one. */
void nct_seat_take(struct nct_log *log, uint64_t now)
{
    struct nct_writer *writer = &log->writer;

    if (log->last_stamp > 0 || log->seat.lock.fd >= 0)
        return;
    for (uint64_t seat = (uint64_t)writer->rank; seat < SEATS; seat += SEATS_APART) {
        if (!nct_seat_claim(log, &log->seat.lock, seat))
            continue;
        log->seat.first = writer->id = seat << 32 | (now & INT32_MAX);
        writer->may_adopt = now > NCT_FIRST_STAMP;
        return;
    }
    (void)nct_descriptor_close(&log->seat.lock);
}

static bool is_adoption_barred(const struct nct_log *log)
{
    struct flock probe = {.l_type = F_WRLCK, .l_start = ADOPTION_BYTE, .l_len = 1};

    return nct_os.lock(log->seat.lock.fd, F_OFD_GETLK, &probe) != 0 || probe.l_type != F_UNLCK;
}

/* A client that caches may free a dead writer's seat before it has sent that one's last chunks. */
static bool lock_against_late_writes(const struct nct_subfile *subfile)
{
    return nct_filesystem_is_coherent(&subfile->descriptor.filesystem) ||
           try_lock(&subfile->descriptor, 0);
}

static int reopen(const struct nct_container *container, struct nct_subfile *subfile)
{
    char beside[PATH_MAX], path[PATH_MAX];
    struct stat status;
    int err = nct_container_find(container, subfile->data_file, beside, &status);

    if (err == 0)
        err = nct_tag_update(container, beside);
    if (err == 0)
        err = nct_path_format(path, "%s.%016" PRIx64, beside, subfile->writer);
    return err ? err
               : nct_descriptor_open(&subfile->descriptor, container->directory, path, O_WRONLY);
}

/* An empty one may lack a durable name, and one with a second name may be part of a backup. */
static bool adopt(const struct nct_container *container, struct nct_subfile *subfile)
{
    struct stat status;
    int64_t size = 0;

    if (reopen(container, subfile) != 0)
        return false;
    if (lock_against_late_writes(subfile) && nct_os.fstat(subfile->descriptor.fd, &status) == 0 &&
        status.st_nlink == 1)
        size = nct_descriptor_fresh_size(&subfile->descriptor);
    if (size > 0)
        subfile->end = subfile->flushed_end = size;
    else
        (void)nct_descriptor_close(&subfile->descriptor);
    return size > 0;
}

static bool is_own(void *log, uint64_t writer)
{
    return nct_seat_owns(log, writer);
}

/*
 * Only a small share of the lineage is adopted. The subfiles then grow in number with the logarithm
 * of the data, and a job that replaces all of it frees the old ones without copying its own.
 */
static bool adopt_latest(struct nct_log *log, struct nct_subfile *subfile)
{
    struct nct_inventory own = {.takes = is_own, .context = log};
    bool is_adopted = false;
    int64_t total = 0;

    if (!is_adoption_barred(log) &&
        nct_inventory_add(&own, log->container, subfile->data_file) == 0 && own.count > 0) {
        const struct nct_stock *latest = &own.at[own.count - 1];

        for (int64_t i = 0; i < own.count; i++)
            total += own.at[i].size;
        nct_churn_note_found(&log->churn, total);
        subfile->writer = latest->writer;
        is_adopted =
            latest->size <= nct_max(ALWAYS_ADOPTED, total / 3) && adopt(log->container, subfile);
    }
    nct_buffer_free(&own.memory);
    return is_adopted;
}

/* A writer in this seat may have taken a name and died before it moved the clock. */
int nct_seat_open_subfile(struct nct_log *log, struct nct_subfile *subfile)
{
    enum { MOST_ATTEMPTS = 1 << 16 };
    struct nct_writer *writer = &log->writer;

    if (writer->may_adopt && adopt_latest(log, subfile))
        return 0;
    for (int attempt = 1;; attempt++, writer->id++) {
        subfile->writer = writer->id;
        int err = nct_subfile_create(log->container, subfile);
        if (err == 0 && log->seat.lock.fd >= 0)
            (void)lock_against_late_writes(subfile);
        if (err != -EEXIST || attempt == MOST_ATTEMPTS)
            return err;
    }
}

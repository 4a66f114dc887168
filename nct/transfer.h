/* One thread's work on a request, and the ways to move a leg or a window of it. */
#ifndef NCT_TRANSFER_H
#define NCT_TRANSFER_H

#include "nct/file.h"
#include "nct/lock.h"

/* The huge page of the file that is mapped now. */
struct nct_mapping {
    char *bytes; /* NULL if none is */
    int64_t offset;
    int64_t file_size;                /* -1 until it is needed */
    enum nct_mapping_outcome outcome; /* in the current leg */
};

struct nct_transfer {
    struct nct_file *file;
    const struct nct_request *request;
    struct nct_stats *stats;
    int64_t share;      /* where this thread's part of the file's buffer starts */
    bool locks;         /* false if it needs none, or the whole request is locked */
    int64_t position;   /* of the cursors, in the request; -1 if they must be set anew */
    int64_t moved;      /* of the current leg */
    int64_t file_end;   /* from here on, a read under the present lock has found nothing */
    int64_t stream_end; /* of the window before, while read-ahead is relied on; else -1 */
    bool at_end_of_file;
    struct nct_lock lock;
    struct nct_mapping mapping;
    struct nct_cursor in_file, in_memory;
};

void nct_transfer_init(struct nct_transfer *transfer, struct nct_file *file,
                       const struct nct_request *request, struct nct_stats *stats, bool locks);

/* Sets both cursors to a data byte of the request. */
void nct_transfer_seek(struct nct_transfer *transfer, int64_t position);

static inline char *nct_transfer_memory(const struct nct_transfer *transfer)
{
    return (char *)(transfer->request->address + (uintptr_t)transfer->in_memory.run.offset);
}

/* How a leg is to be moved. */
struct nct_manner {
    bool locks_once; /* for the whole leg, not for each window */
    bool prefetches;
    bool streams;
    int depth; /* requests in flight; 1 for no queue */
};

/*
 * Locks and moves a leg, sets `moved`, and returns 0 or -errno. `locked` gets the nanoseconds that
 * a lock for the whole leg took.
 */
int nct_move_leg(struct nct_transfer *transfer, struct nct_leg *leg,
                 const struct nct_manner *manner, int64_t *locked);

/* Writes the leg's last byte ahead of its turn. */
int nct_write_last_byte(struct nct_transfer *transfer, const struct nct_leg *leg);

void nct_prefetch(struct nct_transfer *transfer, const struct nct_leg *leg);
void nct_keep_streaming(struct nct_transfer *transfer, const struct nct_window *window);
int nct_move_queued(struct nct_transfer *transfer, const struct nct_leg *leg, int depth);

/* Each moves the window's data, advances both cursors, and returns 0 or -errno. */
int nct_move_in_place(struct nct_transfer *transfer, const struct nct_window *window);
int nct_move_sieved(struct nct_transfer *transfer, const struct nct_window *window);

/* The steps of a sieved window, of which `buffer` holds the first `got` bytes. */
bool nct_needs_reading(const struct nct_transfer *transfer, const struct nct_window *window);
void nct_note_read(struct nct_transfer *transfer, const struct nct_window *window, int64_t got);
int64_t nct_gather(struct nct_transfer *transfer, const struct nct_window *window, char *buffer,
                   int64_t got);
void nct_scatter(struct nct_transfer *transfer, const struct nct_window *window, char *buffer,
                 int64_t got);

/* Moves as much of the window as it can through a mapping, and leaves the rest in `window`. */
void nct_move_mapped(struct nct_transfer *transfer, struct nct_window *window);
void nct_unmap(struct nct_transfer *transfer);

#endif

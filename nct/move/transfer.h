/* One thread's work on a request, and the ways to move a batch or a window of it. */
#ifndef NCT_MOVE_TRANSFER_H
#define NCT_MOVE_TRANSFER_H

#include "base/io/lock.h"
#include "base/thread/guard.h"
#include "nct/move/file.h"

/* The part of the file that is mapped now: as much as a huge page holds. */
struct nct_mapping {
    char *bytes; /* of the huge page in use; NULL if none is */
    int64_t offset;
    char *base; /* of the whole mapping, in which a read has more pages after that one */
    int64_t size;
    bool has_extended;                /* the file, to the request's end */
    struct nct_guard *guard;          /* without one, the kernel copies a write */
    int64_t stored_end;               /* of what has been stored, or tried, since the last check */
    bool streams;                     /* the current batch fills its range */
    enum nct_mapping_outcome outcome; /* in the current batch */
    int64_t nanoseconds;              /* likewise */
};

struct nct_transfer {
    struct nct_file *file;
    const struct nct_request *request;
    struct nct_stats *stats;
    int64_t share;      /* where this thread's part of the file's buffer starts */
    bool locks;         /* false if it needs none, or the whole request is locked */
    int64_t position;   /* of the cursors, in the request; -1 if they must be set anew */
    int64_t moved;      /* of the current batch */
    int64_t file_end;   /* from here on, a read under the present lock has found nothing */
    int64_t file_size;  /* as first seen in this call; -1 until it is needed */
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

/* Returns `file_size`, or -errno. */
static inline int64_t nct_transfer_file_size(struct nct_transfer *transfer)
{
    if (transfer->file_size < 0)
        transfer->file_size = nct_descriptor_size(&transfer->file->descriptor);
    return transfer->file_size;
}

/* How a batch is to be moved, which the call chooses by where the data is. */
struct nct_batch_options {
    bool locks_once; /* for the whole batch, not for each window */
    bool reserves_space;
    bool prefetches;
    bool streams; /* the gaps between windows are read, to keep read-ahead going */
    int depth;    /* requests in flight; 1 for no queue */
};

/*
 * Locks and moves a batch, sets `moved`, and returns 0 or -errno. `locked` gets the nanoseconds
 * that a lock for the whole batch took.
 */
int nct_move_batch(struct nct_transfer *transfer, struct nct_batch *batch,
                   const struct nct_batch_options *options, int64_t *locked);

/* Writes a data byte of the request ahead of its turn. It needs no lock, as it is written again. */
int nct_write_ahead(struct nct_transfer *transfer, int64_t position);

void nct_prefetch(struct nct_transfer *transfer, const struct nct_batch *batch);
void nct_keep_streaming(struct nct_transfer *transfer, const struct nct_window *window);
int nct_move_queued(struct nct_transfer *transfer, const struct nct_batch *batch, int depth);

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

/*
 * Copies the window's data, up to its first byte at or past `end`, to or from a buffer or a mapping
 * that starts at the window's offset. Returns the bytes copied.
 */
int64_t nct_copy_window(struct nct_transfer *transfer, const struct nct_window *window,
                        char *buffer, int64_t end);

/* Moves as much of the window as it can through a mapping, and leaves the rest in `window`. */
int nct_move_mapped(struct nct_transfer *transfer, struct nct_window *window);
void nct_unmap(struct nct_transfer *transfer);

/* Unmaps, and fails if the file no longer reaches what has been stored. */
int nct_finish_stores(struct nct_transfer *transfer);

#endif

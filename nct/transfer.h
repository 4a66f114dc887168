/* One request in progress, and the ways to move a window of it. */
#ifndef NCT_TRANSFER_H
#define NCT_TRANSFER_H

#include "nct/file.h"
#include "nct/lock.h"

/* The huge page of the file that is mapped now. */
struct nct_mapping {
    char *bytes; /* NULL if none is */
    int64_t offset;
    int64_t file_size; /* -1 until it is needed */
};

struct nct_transfer {
    struct nct_file *file;
    const struct nct_request *request;
    struct nct_stats *stats;
    int64_t moved;
    bool at_end_of_file;
    struct nct_lock lock;
    struct nct_mapping mapping;
    struct nct_plan plan;
    struct nct_cursor in_file, in_memory;
};

static inline char *nct_transfer_memory(const struct nct_transfer *transfer)
{
    return (char *)(transfer->request->address + (uintptr_t)transfer->in_memory.run.offset);
}

/* Each moves the window's data, advances both cursors, and returns 0 or -errno. */
int nct_move_in_place(struct nct_transfer *transfer, const struct nct_window *window);
int nct_move_sieved(struct nct_transfer *transfer, const struct nct_window *window);

/* Moves as much of the window as is cheaper through a mapping, and leaves the rest in `window`. */
void nct_move_mapped(struct nct_transfer *transfer, struct nct_window *window);
void nct_unmap(struct nct_transfer *transfer);

#endif

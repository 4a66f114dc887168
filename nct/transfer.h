/* One request in progress, and the ways to move a window of it. */
#ifndef NCT_TRANSFER_H
#define NCT_TRANSFER_H

#include "nct/file.h"
#include "nct/lock.h"

struct nct_transfer {
    struct nct_file *file;
    const struct nct_request *request;
    struct nct_stats *stats;
    int64_t moved;
    bool at_end_of_file;
    struct nct_lock lock;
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

#endif

/* Cuts a request into one for each data file that it touches. It does no I/O. */
#ifndef NCT_STORE_CONTAINER_SPLIT_H
#define NCT_STORE_CONTAINER_SPLIT_H

#include "store/placement/placement.h"

/* One data file's part of a request. Its blocks always ascend. */
struct nct_share {
    int data_file;
    struct nct_request request;
    struct nct_layout in_file, in_memory;
    struct nct_shape *file_shape, *memory_shape; /* NULL if it borrows the whole request's */
    int64_t end;                                 /* in the data file */
    int64_t moved;
};

struct nct_split {
    const struct nct_distribution *distribution; /* NULL if the caller fills the shares */
    const struct nct_request *request;
    int64_t limit; /* the request ends at its first byte from this logical offset on */
    int64_t done;  /* data bytes that have been handed out */
    int count;
    struct nct_share *shares; /* with room for one for each data file */
    struct nct_cursor in_file, in_memory;
};

void nct_split_start(struct nct_split *split, const struct nct_distribution *distribution,
                     const struct nct_request *request, int64_t limit, struct nct_share *shares);

/*
 * Makes the next shares, in bounded memory. Returns their count, 0 at the end, or -errno. Follow
 * it with nct_split_release, even then.
 */
int nct_split_next(struct nct_split *split);
void nct_split_release(struct nct_split *split);

/* For a caller that fills the shapes of shares itself. Both return 0 or -errno. */
int nct_split_add_share(struct nct_split *split, int data_file);
int nct_share_finish(struct nct_share *share, const struct nct_request *whole);

/* Zeroes the memory of a read, from the bytes that it has moved up to data byte `to`. */
void nct_share_fill_zeros(const struct nct_share *share, int64_t to);

#endif

/* io_uring rings. A call borrows one, so that a thousand open files do not hold a thousand. */
#ifndef NCT_BASE_IO_RING_H
#define NCT_BASE_IO_RING_H

#include "base/io/queue.h"

/* Returns NULL where io_uring is not to be had. */
struct nct_ring *nct_ring_borrow(void);
void nct_ring_return(struct nct_ring *ring);

static inline bool nct_ring_exists(void)
{
    struct nct_ring *ring = nct_ring_borrow();

    if (ring)
        nct_ring_return(ring);
    return ring != NULL;
}

/* Closes the rings that nobody has borrowed. */
void nct_ring_close_spares(void);

void nct_ring_add(struct nct_ring *ring, struct nct_io *io);
void nct_ring_await(struct nct_ring *ring, struct nct_io *io);

#endif

/*
 * Which ranks share a node, and the memory in which those see each other's outboxes.
 *
 * It takes no communicator and no MPI window: an MPI has few of those, and freeing one is
 * collective. Functions return 0 or -errno.
 */
#ifndef NCT_ADIO_COLLECTIVE_NODES_H
#define NCT_ADIO_COLLECTIVE_NODES_H

#include "adio/comm/comm.h"

/* The ranks are lined up by their index in their node, and then by node. So the first few, which
 * become the owners, are spread over the nodes. */
struct nct_seat {
    uint64_t node;
    int rank, index;
};

struct nct_nodes {
    int count;
    struct nct_seat *seats; /* one for each rank */
    int seat, neighbours;   /* this rank's, and how many ranks its node has */
    char *memory;           /* an outbox for each of those */
    int64_t outbox_size;
    uint32_t meetings; /* that this rank has come to; it may wrap around */
    bool sleeps;       /* at a meeting, since other processes need the core */
};

/* Collective, and gives all ranks the same result. With `most` above 0, ranks share a node only if
 * their numbers also fall into the same block of that many. */
int nct_nodes_find(struct nct_nodes *nodes, const struct nct_comm *comm,
                   const struct nct_group *group, int64_t most);

/* Collective, and gives all ranks the same result. */
int nct_nodes_share_memory(struct nct_nodes *nodes, const struct nct_comm *comm,
                           const struct nct_group *group, int64_t outbox_size);

enum { NCT_LARGEST_NOTE = 112 };

/* Whether all ranks share memory, and are few enough to read each other's notes. */
static inline bool nct_nodes_can_meet(const struct nct_nodes *nodes)
{
    enum { MOST_RANKS = 64 };

    return nodes->count == 1 && nodes->memory && nodes->neighbours <= MOST_RANKS;
}

/*
 * Collective, if the above holds: a reduction through the node's memory, several times quicker than
 * the MPI's. It replaces this rank's note by the sum of all, which `add` makes in the order of the
 * ranks.
 */
void nct_nodes_meet(struct nct_nodes *nodes, const struct nct_comm *comm, void *note, size_t size,
                    void (*add)(void *sum, const void *more));

/* Also after an error. It leaves all zeros. */
void nct_nodes_free(struct nct_nodes *nodes);

static inline bool nct_nodes_is_neighbour(const struct nct_nodes *nodes, int seat)
{
    return nodes->seats[seat].node == nodes->seats[nodes->seat].node;
}

static inline char *nct_nodes_outbox(const struct nct_nodes *nodes, int index)
{
    return nodes->memory + index * nodes->outbox_size;
}

#endif

/*
 * The messages between nodes. An agent sends its neighbours' segments straight from their outboxes,
 * as many in one message as an owner's inbox holds.
 *
 * An owner is not told who will send. Its messages are synchronous, so once every agent has seen
 * its own arrive, which a nonblocking barrier tells, there are no more (Hoefler's NBX). No rank
 * keeps a count for each other rank, and a node with nothing for an owner sends nothing.
 */
#include "adio/collective/exchange.h"

#include <sched.h>

/* What a message has of each segment. */
enum { DESCRIPTIONS = 1, DATA = 2 };

/* The segments that the neighbours from `first` to `end` have for one owner. */
struct parcel {
    int owner, first, end;
};

static int64_t size_for_owner(const char *outbox, int owner)
{
    int64_t size = 0;

    for (int32_t at = nct_outbox_first(outbox, owner); at != 0;) {
        const struct nct_segment segment = nct_segment_at(outbox + at);

        size += (int64_t)sizeof segment + segment.description_size + segment.data_size;
        at = segment.next;
    }
    return size;
}

/* Moves on to the next neighbours. Returns false if those that are left have nothing. */
static bool next_parcel(const struct nct_nodes *nodes, struct parcel *parcel)
{
    int64_t size = 0;

    for (parcel->first = parcel->end; parcel->end < nodes->neighbours; parcel->end++) {
        int64_t more = size_for_owner(nct_nodes_outbox(nodes, parcel->end), parcel->owner);

        if (size + more > nodes->outbox_size)
            break;
        size += more;
    }
    return size > 0;
}

static MPI_Datatype type_of(const struct nct_exchange *exchange, const struct parcel *parcel,
                            int parts)
{
    const struct nct_nodes *nodes = &exchange->nodes;
    MPI_Datatype type;
    int count = 0;

    for (int i = parcel->first; i < parcel->end; i++) {
        const char *outbox = nct_nodes_outbox(nodes, i);

        for (int32_t at = nct_outbox_first(outbox, parcel->owner); at != 0;) {
            const struct nct_segment segment = nct_segment_at(outbox + at);

            if (parts & DESCRIPTIONS) {
                exchange->block_offsets[count] = outbox + at - nodes->memory;
                exchange->block_sizes[count++] = (int)sizeof segment + segment.description_size;
            }
            if (parts & DATA) {
                exchange->block_offsets[count] = outbox + segment.data - nodes->memory;
                exchange->block_sizes[count++] = segment.data_size;
            }
            at = segment.next;
        }
    }
    nct_assert(count <= 2 * nodes->neighbours * exchange->tiling.strips);
    PMPI_Type_create_hindexed(count, exchange->block_sizes, exchange->block_offsets, MPI_BYTE,
                              &type);
    PMPI_Type_commit(&type);
    return type;
}

static void post(struct nct_exchange *exchange, const struct parcel *parcel, int parts, int tag)
{
    const struct nct_nodes *nodes = &exchange->nodes;
    const struct nct_comm *comm = exchange->file->comm;
    MPI_Request *request = &exchange->requests[exchange->request_count++];
    MPI_Datatype type = type_of(exchange, parcel, parts);
    int rank = nodes->seats[parcel->owner].rank;

    if (tag == NCT_TAG_REPLY)
        PMPI_Irecv(nodes->memory, 1, type, rank, comm->first_tag + tag, comm->mpi, request);
    else
        PMPI_Issend(nodes->memory, 1, type, rank, comm->first_tag + tag, comm->mpi, request);
    PMPI_Type_free(&type);
}

/* As an agent. A reply is awaited before it is asked for, so an owner's send never waits for long.
 */
static void post_all(struct nct_exchange *exchange, int parts, int tag)
{
    const struct nct_nodes *nodes = &exchange->nodes;
    int index = nodes->seats[nodes->seat].index;

    exchange->request_count = 0;
    for (int owner = 0; owner < exchange->tiling.owners; owner++) {
        struct parcel parcel = {.owner = owner};

        if (nct_agent_of(owner, nodes->neighbours) != index || nct_nodes_is_neighbour(nodes, owner))
            continue;
        while (next_parcel(nodes, &parcel)) {
            if (tag == NCT_TAG_FETCH)
                post(exchange, &parcel, DATA, NCT_TAG_REPLY);
            post(exchange, &parcel, parts, tag);
        }
    }
}

/* As an owner. It takes one message, and answers it if the step is to give. */
static void receive(struct nct_exchange *exchange, enum nct_tile_step step, int source, int tag)
{
    const struct nct_comm *comm = exchange->file->comm;
    char *at = exchange->inbox, *reply = exchange->reply;
    MPI_Status status;
    int size;

    PMPI_Recv(at, (int)exchange->nodes.outbox_size, MPI_BYTE, source, comm->first_tag + tag,
              comm->mpi, &status);
    PMPI_Get_count(&status, MPI_BYTE, &size);
    while (at < exchange->inbox + size) {
        const struct nct_segment segment = nct_segment_at(at);
        char *after = at + sizeof segment + segment.description_size;

        nct_tile_apply(&exchange->tile, step, at, step == NCT_TILE_TAKE ? after : reply);
        at = step == NCT_TILE_TAKE ? after + segment.data_size : after;
        reply += segment.data_size;
    }
    if (step == NCT_TILE_GIVE)
        PMPI_Send(exchange->reply, (int)(reply - exchange->reply), MPI_BYTE, status.MPI_SOURCE,
                  comm->first_tag + NCT_TAG_REPLY, comm->mpi);
}

/* One by one, which costs no more in all: a request that has ended is not asked again. */
static bool have_all_arrived(struct nct_exchange *exchange)
{
    int has_ended = true;

    while (exchange->request_count > 0 && has_ended) {
        PMPI_Test(&exchange->requests[exchange->request_count - 1], &has_ended, MPI_STATUS_IGNORE);
        exchange->request_count -= has_ended != 0;
    }
    return has_ended;
}

struct delivery {
    struct nct_exchange *exchange;
    enum nct_tile_step step;
    int messages;
};

static void receive_or_yield(void *context)
{
    struct delivery *delivery = context;
    const struct nct_comm *comm = delivery->exchange->file->comm;
    MPI_Status status;
    int has_come;

    PMPI_Iprobe(MPI_ANY_SOURCE, comm->first_tag + NCT_TAG_DELIVERY, comm->mpi, &has_come, &status);
    if (has_come) {
        receive(delivery->exchange, delivery->step, status.MPI_SOURCE, NCT_TAG_DELIVERY);
        delivery->messages++;
    } else {
        sched_yield(); /* the rank that this one waits for may share its core */
    }
}

int nct_exchange_deliver(struct nct_exchange *exchange, enum nct_tile_step step)
{
    struct delivery delivery = {exchange, step, 0};

    post_all(exchange, step == NCT_TILE_TAKE ? DESCRIPTIONS | DATA : DESCRIPTIONS,
             NCT_TAG_DELIVERY);
    while (!have_all_arrived(exchange))
        receive_or_yield(&delivery);
    nct_comm_barrier(exchange->file->comm, receive_or_yield, &delivery);
    return delivery.messages;
}

void nct_exchange_fetch(struct nct_exchange *exchange, int messages)
{
    post_all(exchange, DESCRIPTIONS, NCT_TAG_FETCH);
    while (messages-- > 0)
        receive(exchange, NCT_TILE_GIVE, MPI_ANY_SOURCE, NCT_TAG_FETCH);
    while (!have_all_arrived(exchange))
        sched_yield();
}

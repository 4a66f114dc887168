/*
 * Nodes are told apart by their host names. Their memory is a System V segment: it has no name that
 * a killed job could leave behind, and neither RLIMIT_FSIZE nor a small /dev/shm limits it.
 */
#include "adio/collective/nodes.h"

#include "base/stats.h"

#include "base/checksum.h"
#include "base/io/path.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/shm.h>
#include <sys/syscall.h>

enum {
    SHORT_SPIN = 1 << 12,
    LONG_SPIN = 1 << 16, /* outlasts a small local write, after which a yield would show */
    /* Nanoseconds. It outlasts a small remote request, beside which a wake-up would show. */
    LONGEST_YIELDING = 1500000,
};

/* A rank has two, after its outbox, and uses them in turn. It cannot be two meetings ahead of
 * another, so it never overwrites a note that is still being read. */
struct mailbox {
    _Alignas(64) _Atomic uint32_t meeting;
    _Atomic uint32_t sleepers;
    _Alignas(16) char note[NCT_LARGEST_NOTE];
};

static int by_node(const void *first, const void *second)
{
    const struct nct_seat *a = first, *b = second;

    if (a->node == b->node)
        return a->rank - b->rank;
    return a->node < b->node ? -1 : 1;
}

static int by_index(const void *first, const void *second)
{
    const struct nct_seat *a = first, *b = second;

    return a->index == b->index ? a->rank - b->rank : a->index - b->index;
}

static void line_up(struct nct_nodes *nodes, const struct nct_seat *mine, int ranks)
{
    struct nct_seat *seats = nodes->seats;

    qsort(seats, (size_t)ranks, sizeof *seats, by_node);
    for (int i = 0; i < ranks; i++) {
        seats[i].index = i > 0 && seats[i].node == seats[i - 1].node ? seats[i - 1].index + 1 : 0;
        nodes->count += seats[i].index == 0;
        nodes->neighbours += seats[i].node == mine->node;
    }
    qsort(seats, (size_t)ranks, sizeof *seats, by_index);
    while (seats[nodes->seat].rank != mine->rank)
        nodes->seat++;
}

int nct_nodes_find(struct nct_nodes *nodes, const struct nct_comm *comm,
                   const struct nct_group *group, int64_t most)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, HOST_NAME_MAX);
    const struct nct_seat mine = {
        XXH64(host, strlen(host), most > 0 ? (uint64_t)(group->rank / most) : 0), group->rank, 0};
    *nodes = (struct nct_nodes){.seats = nct_os.realloc(NULL, (size_t)group->size * sizeof mine)};
    int err =
        nct_group_agree(group, nodes->seats ? 0 : nct_fail(-ENOMEM, "no memory for the ranks"));
    if (err != 0 || !nodes->seats)
        return err;
    nct_comm_gather(comm, &mine, nodes->seats, sizeof mine);
    line_up(nodes, &mine, group->size);
    nodes->sleeps = nodes->neighbours > sysconf(_SC_NPROCESSORS_ONLN);
    return 0;
}

/* The same number may mean another segment in another container, so it starts with a secret. */
struct invitation {
    int64_t id;
    uint64_t secret;
};

static int attach(struct nct_nodes *nodes, int64_t id)
{
    void *memory = shmat((int)id, NULL, 0);

    if (memory == (void *)-1)
        return nct_fail_errno("cannot attach shared memory", errno);
    nodes->memory = memory;
    return 0;
}

/* Linux lets the others attach a segment that is marked for removal. */
static int create_memory(struct nct_nodes *nodes, struct invitation *invitation)
{
    int err = nct_random_number(&invitation->secret);

    if (err != 0)
        return err;
    invitation->id = shmget(IPC_PRIVATE, (size_t)(nodes->neighbours * nodes->outbox_size),
                            IPC_CREAT | SHM_NORESERVE | S_IRUSR | S_IWUSR);
    if (invitation->id < 0)
        return nct_fail_errno("cannot get shared memory", errno);
    err = attach(nodes, invitation->id);
    shmctl((int)invitation->id, IPC_RMID, NULL);
    if (nodes->memory)
        memcpy(nodes->memory, &invitation->secret, sizeof invitation->secret);
    return err;
}

static int invite(struct nct_nodes *nodes, const struct nct_comm *comm, int ranks)
{
    struct invitation invitation = {0};
    int err = create_memory(nodes, &invitation);

    if (err != 0)
        invitation.id = -1;
    for (int seat = nodes->seat + 1; seat < ranks; seat++) {
        if (nct_nodes_is_neighbour(nodes, seat))
            PMPI_Send(&invitation, sizeof invitation, MPI_BYTE, nodes->seats[seat].rank,
                      comm->first_tag + NCT_TAG_INVITATION, comm->mpi);
    }
    return err;
}

static int accept_invitation(struct nct_nodes *nodes, const struct nct_comm *comm)
{
    struct invitation invitation;

    PMPI_Recv(&invitation, sizeof invitation, MPI_BYTE, MPI_ANY_SOURCE,
              comm->first_tag + NCT_TAG_INVITATION, comm->mpi, MPI_STATUS_IGNORE);
    int err = attach(nodes, invitation.id);
    if (nodes->memory && memcmp(nodes->memory, &invitation.secret, sizeof invitation.secret) != 0)
        return nct_fail(-EIO, "the ranks of a node do not share their memory");
    return err;
}

int nct_nodes_share_memory(struct nct_nodes *nodes, const struct nct_comm *comm,
                           const struct nct_group *group, int64_t outbox_size)
{
    int err;

    nct_assert(outbox_size % _Alignof(struct mailbox) == 0);
    outbox_size += 2 * (int64_t)sizeof(struct mailbox);
    nodes->outbox_size = outbox_size;
    if (nodes->neighbours == 1) {
        nodes->memory = nct_os.realloc(NULL, (size_t)outbox_size);
        err = nodes->memory ? 0 : nct_fail(-ENOMEM, "no memory for cb_buffer_size");
    } else if (nodes->seats[nodes->seat].index == 0) {
        err = invite(nodes, comm, group->size);
    } else {
        err = accept_invitation(nodes, comm);
    }
    return nct_group_agree(group, err);
}

static struct mailbox *mailbox_of(const struct nct_nodes *nodes, int index)
{
    return (struct mailbox *)nct_nodes_outbox(nodes, index + 1) - 1 - nodes->meetings % 2;
}

static void sleep_on(struct mailbox *mailbox, uint32_t meeting)
{
    const struct timespec longest = {.tv_nsec = 1000000};

    mailbox->sleepers++;
    uint32_t seen = mailbox->meeting;
    if (seen != meeting)
        syscall(SYS_futex, &mailbox->meeting, FUTEX_WAIT, seen, &longest);
    mailbox->sleepers--;
}

/* The other rank may need a message from this one that only the MPI can move on. */
static void wait_for(const struct nct_nodes *nodes, struct mailbox *mailbox,
                     const struct nct_comm *comm)
{
    int ignored;

    for (int spins = nodes->sleeps ? SHORT_SPIN : LONG_SPIN; spins > 0; spins--) {
        if (mailbox->meeting == nodes->meetings)
            return;
    }
    for (const int64_t bedtime = nct_nanoseconds() + LONGEST_YIELDING;;) {
        if (nodes->sleeps && nct_nanoseconds() > bedtime)
            sleep_on(mailbox, nodes->meetings);
        else
            sched_yield();
        if (mailbox->meeting == nodes->meetings)
            return;
        PMPI_Iprobe(MPI_ANY_SOURCE, comm->first_tag + NCT_TAG_INVITATION, comm->mpi, &ignored,
                    MPI_STATUS_IGNORE);
    }
}

void nct_nodes_meet(struct nct_nodes *nodes, const struct nct_comm *comm, void *note, size_t size,
                    void (*add)(void *sum, const void *more))
{
    uint32_t meeting = ++nodes->meetings;
    struct mailbox *own = mailbox_of(nodes, nodes->seats[nodes->seat].index);

    nct_assert(nct_nodes_can_meet(nodes) && size <= NCT_LARGEST_NOTE);
    memcpy(own->note, note, size);
    own->meeting = meeting;
    if (own->sleepers > 0)
        syscall(SYS_futex, &own->meeting, FUTEX_WAKE, INT_MAX);
    for (int i = 0; i < nodes->neighbours; i++) {
        struct mailbox *mailbox = mailbox_of(nodes, i);

        wait_for(nodes, mailbox, comm);
        if (i == 0)
            memcpy(note, mailbox->note, size);
        else
            add(note, mailbox->note);
    }
}

void nct_nodes_free(struct nct_nodes *nodes)
{
    if (nodes->neighbours == 1)
        free(nodes->memory);
    else if (nodes->memory)
        shmdt(nodes->memory);
    free(nodes->seats);
    *nodes = (struct nct_nodes){0};
}

/*
 * The duplicates of the program's communicators, and which files share one.
 *
 * Invariants:
 *  - A duplicate has the same number on all its ranks, which its rank 0 has given to no other.
 *  - Its rank 0 hands out its tags, each once, so a message of a closed file meets no later one.
 *  - It is freed with its last file, which may come at another time on each rank.
 */
#include "adio/comm/comm.h"

#include "adio/comm/finalize.h"

enum {
    FEW_DUPLICATES = 8,
    LAST_TAG = 32767, /* that every MPI allows */
};

struct nct_duplicate {
    struct nct_duplicate *next;
    MPI_Comm mpi;
    int64_t number;
    int files, next_tag;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct nct_duplicate *duplicates;
static int64_t duplicate_count, last_number;

/* Rank 0's decision: a place for a guest, or with no tag the number of a new duplicate. */
struct offer {
    int64_t number, first_tag;
};

static bool has_same_ranks(const struct nct_duplicate *duplicate, MPI_Comm mpi)
{
    int relation;

    return PMPI_Comm_compare(duplicate->mpi, mpi, &relation) == MPI_SUCCESS &&
           relation == MPI_CONGRUENT;
}

/* A session that ends takes its communicators along, so none may have another's guests. */
static struct offer make_offer(MPI_Comm mpi)
{
    pthread_mutex_lock(&mutex);
    struct offer offer = {.number = ++last_number};
    bool shares = duplicate_count >= FEW_DUPLICATES && !nct_mpi_has_several_sessions();

    for (struct nct_duplicate *host = duplicates; shares && host; host = host->next) {
        if (host->next_tag + NCT_TAGS <= LAST_TAG && has_same_ranks(host, mpi)) {
            offer = (struct offer){host->number, host->next_tag};
            host->next_tag += NCT_TAGS;
            break;
        }
    }
    pthread_mutex_unlock(&mutex);
    return offer;
}

/* NULL if another thread has just closed the duplicate's last file. */
static struct nct_duplicate *retain(int64_t number, MPI_Comm mpi)
{
    if (nct_mpi_has_several_sessions())
        return NULL;
    pthread_mutex_lock(&mutex);
    struct nct_duplicate *host = duplicates;

    while (host && !(host->number == number && has_same_ranks(host, mpi)))
        host = host->next;
    if (host)
        host->files++;
    pthread_mutex_unlock(&mutex);
    return host;
}

static void release(struct nct_duplicate *duplicate)
{
    pthread_mutex_lock(&mutex);
    bool is_unused = --duplicate->files == 0;
    if (is_unused) {
        struct nct_duplicate **link = &duplicates;

        while (*link != duplicate)
            link = &(*link)->next;
        *link = duplicate->next;
        duplicate_count--;
    }
    pthread_mutex_unlock(&mutex);
    if (is_unused) {
        PMPI_Comm_free(&duplicate->mpi);
        free(duplicate);
    }
}

/* Collective. If a rank cannot, all keep the communicator that they have. */
static void become_guest(struct nct_comm *comm, const struct offer *offer)
{
    struct nct_duplicate *host = retain(offer->number, comm->mpi);

    if (nct_comm_on_any_rank(comm, !host) || !host) {
        if (host)
            release(host);
        return;
    }
    PMPI_Comm_free(&comm->mpi);
    comm->mpi = host->mpi;
    comm->duplicate = host;
    comm->first_tag = (int)offer->first_tag;
}

/* A communicator that is in no list takes no guests, and works as well. */
static void become_host(struct nct_comm *comm, int64_t number)
{
    comm->duplicate = nct_os.realloc(NULL, sizeof *comm->duplicate);
    if (!comm->duplicate)
        return;
    pthread_mutex_lock(&mutex);
    *comm->duplicate = (struct nct_duplicate){duplicates, comm->mpi, number, 1, NCT_TAGS};
    duplicates = comm->duplicate;
    duplicate_count++;
    pthread_mutex_unlock(&mutex);
}

int nct_comm_open(struct nct_comm *comm, MPI_Comm users)
{
    *comm = (struct nct_comm){0};
    if (PMPI_Comm_dup(users, &comm->mpi) != MPI_SUCCESS)
        return nct_fail(MPI_ERR_COMM, "cannot duplicate the communicator");
    PMPI_Comm_rank(comm->mpi, &comm->rank);
    PMPI_Comm_size(comm->mpi, &comm->size);

    struct offer offer = comm->rank == 0 ? make_offer(comm->mpi) : (struct offer){0};
    nct_comm_broadcast(comm, 0, &offer, sizeof offer);
    if (offer.first_tag == 0)
        become_host(comm, offer.number);
    else
        become_guest(comm, &offer);
    return MPI_SUCCESS;
}

void nct_comm_close(struct nct_comm *comm)
{
    if (comm->duplicate)
        release(comm->duplicate);
    else
        PMPI_Comm_free(&comm->mpi);
}

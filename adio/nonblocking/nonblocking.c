/*
 * A nonblocking call is a job for the file's worker, and a generalized request for the program.
 *
 * Invariants:
 *  - A call has two references: the program's request, and its completion. It goes with the last.
 *  - A queue has one reference from its file, and one from each call, so a request may outlive the
 *    file.
 *  - A failure is reported exactly once: by the request if the program asks it, and otherwise by
 *    the next sync or the close. Of several that nobody has asked for, the first counts.
 */
#include "adio/nonblocking/nonblocking.h"

#include "adio/nonblocking/completion.h"
#include "store/stack/stack.h"

/* A call within this many bytes of a cached file ends sooner than a thread wakes and reports. */
enum { SMALL_SPAN = 128 << 10 };

struct failure {
    int error_class;
    char cause[NCT_MESSAGE_SIZE];
};

/* A file's calls, and their thread. */
struct queue {
    struct nct_worker worker;  /* first, so that the queue can be found from it */
    struct nct_mpi_file *file; /* NULL after the close */
    const struct nct_front *front;
    struct failure unreported; /* under the mutex */
    atomic_size_t references;
    struct queue *next; /* among those of open files */
};

struct call {
    struct nct_completion completion;
    struct nct_job job;
    struct queue *queue;
    struct nct_mpi_access access;
    int64_t moved;
    struct failure failure;
    int raised_code;
    atomic_int references; /* the request's, and the completion's */
};

/* No MPI call is made under it, since the MPI may hold its own lock in a callback. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct queue *queues;
static atomic_bool available;

static void release_queue(struct queue *queue)
{
    nct_assert(queue->references > 0);
    if (--queue->references == 0)
        free(queue);
}

static void release_call(struct nct_completion *completion)
{
    struct call *call = (struct call *)completion;
    struct queue *queue = call->queue;

    nct_assert(call->references > 0);
    if (--call->references > 0)
        return;
    if (call->failure.error_class != MPI_SUCCESS && call->raised_code == MPI_SUCCESS) {
        pthread_mutex_lock(&mutex);
        if (queue->unreported.error_class == MPI_SUCCESS)
            queue->unreported = call->failure;
        pthread_mutex_unlock(&mutex);
    }
    release_queue(queue);
    free(call);
}

static void run_call(struct nct_job *job)
{
    struct call *call = nct_owner_of(job, struct call, job);
    struct nct_mpi_file *file = call->queue->file;
    struct failure *failure = &call->failure;

    /* The calls before this one have ended, and nct_mpi_acquire would wait for this one. */
    pthread_mutex_lock(&file->mutex);
    failure->error_class = nct_mpi_transfer(file, &call->access.request, &call->moved);
    nct_mpi_release(file);
    failure->error_class = nct_mpi_deliver(&call->access, failure->error_class, &call->moved);
    if (failure->error_class != MPI_SUCCESS)
        snprintf(failure->cause, sizeof failure->cause, "%s", nct_error_message());
    nct_mpi_end(file, &call->access, false);
    nct_completion_end(&call->completion);
}

/* The MPI may ask more than once. */
static int query_call(void *state, MPI_Status *status)
{
    struct call *call = state;

    if (call->failure.error_class != MPI_SUCCESS && call->raised_code == MPI_SUCCESS) {
        struct nct_mpi_file *file = call->queue->file;
        int err = nct_fail(call->failure.error_class, "%s", call->failure.cause);
        call->raised_code = file ? file->front->report_late(file, err) : err;
    }
    nct_mpi_set_status(status, call->moved);
    status->MPI_SOURCE = status->MPI_TAG = MPI_UNDEFINED;
    status->MPI_ERROR = call->raised_code;
    return call->raised_code ? call->queue->front->fail_request(call->raised_code, status)
                             : MPI_SUCCESS;
}

static int forget_call(void *state)
{
    release_call(state);
    return MPI_SUCCESS;
}

/* A file that is left open must not keep a thread, or a hook, in a library that gets unloaded. */
static void finalize(void)
{
    available = false;
    for (struct queue *queue = queues; queue; queue = queue->next)
        nct_worker_stop(&queue->worker);
    nct_store_sync_all();
    nct_completion_poll();
    nct_completion_teardown();
}

static void set_up(void)
{
    static pthread_mutex_t setup_mutex = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&setup_mutex);
    available = available || (nct_mpi_at_finalize(finalize) && nct_completion_setup());
    pthread_mutex_unlock(&setup_mutex);
}

/* Under the mutex. */
static void add_queue(struct nct_mpi_file *file)
{
    struct queue *queue = nct_os.realloc(NULL, sizeof *queue);

    if (!queue)
        return;
    *queue = (struct queue){.file = file, .front = file->front, .references = 1, .next = queues};
    if (nct_worker_start(&queue->worker) != 0) {
        free(queue);
        return;
    }
    queues = queue;
    file->worker = &queue->worker;
}

static struct queue *find_queue(struct nct_mpi_file *file)
{
    if (!available)
        set_up();
    if (!available)
        return NULL;
    pthread_mutex_lock(&mutex);
    if (!file->worker)
        add_queue(file);
    pthread_mutex_unlock(&mutex);
    return (struct queue *)file->worker;
}

/* The span counts too, since a few bytes far apart may take many system calls. */
static bool is_small(const struct nct_request *request)
{
    int64_t start = 0, end = 0;

    if (request->length > 0 && request->file->summary.size > 0)
        nct_layout_span(request->file, request->position, request->length, &start, &end);
    return request->length < SMALL_SPAN && end - start < SMALL_SPAN;
}

bool nct_mpi_start(struct nct_mpi_file *file, const struct nct_mpi_access *access,
                   MPI_Request *request)
{
    const struct nct_worker *worker = file->worker;

    if ((!worker || nct_worker_is_idle(worker)) && is_small(&access->request))
        return false;

    /* Not on the worker, where two opens could each wait for the other's calls. */
    if (file->holder.has_twin)
        nct_mpi_publish_twins(file);
    struct queue *queue = find_queue(file);
    struct call *call = queue ? nct_os.realloc(NULL, sizeof *call) : NULL;
    if (!call)
        return false;
    *call = (struct call){
        .completion.release = release_call, .job.run = run_call, .queue = queue, .references = 2};
    if (nct_completion_start(&call->completion, query_call, forget_call) != MPI_SUCCESS) {
        free(call);
        return false;
    }
    nct_mpi_copy_access(&call->access, access);
    queue->references++;
    *request = call->completion.request;
    nct_worker_push(&queue->worker, &call->job);
    return true;
}

int nct_mpi_take_failure(struct nct_mpi_file *file)
{
    struct queue *queue = (struct queue *)file->worker;

    if (!queue || !available)
        return MPI_SUCCESS;
    nct_completion_poll();

    pthread_mutex_lock(&mutex);
    int err = queue->unreported.error_class;
    if (err != MPI_SUCCESS)
        nct_explain("a call whose request was freed has failed: %s", queue->unreported.cause);
    queue->unreported.error_class = MPI_SUCCESS;
    pthread_mutex_unlock(&mutex);
    return err;
}

void nct_mpi_stop(struct nct_mpi_file *file)
{
    struct queue *queue = (struct queue *)file->worker;

    if (!queue)
        return;
    nct_worker_stop(&queue->worker);
    nct_completion_poll();

    pthread_mutex_lock(&mutex);
    struct queue **link = &queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    pthread_mutex_unlock(&mutex);
    queue->file = NULL;
    file->worker = NULL;
    release_queue(queue);
}

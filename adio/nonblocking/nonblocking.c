#include "adio/nonblocking/nonblocking.h"

#include "adio/comm/error.h"
#include "adio/nonblocking/completion.h"
#include "adio/nonblocking/errhandler.h"
#include "base/thread/worker.h"

/* A call within this many bytes of a cached file ends sooner than a thread wakes and reports. */
enum { SMALL_SPAN = 128 << 10 };

struct failure {
    int error_class;
    char cause[NCT_MESSAGE_SIZE];
};

/* A file's thread. Requests may outlive the file, so they share the ownership of this. */
struct nct_mpi_worker {
    struct nct_worker queue;
    struct nct_mpi_file *file; /* NULL after the close */
    nct_raise_fn *raise;
    void *front_file;
    struct failure unreported; /* under the mutex */
    atomic_size_t references;
    struct nct_mpi_worker *next, **link; /* among those of open files */
};

struct job {
    struct nct_completion completion;
    struct nct_job task;
    struct nct_mpi_worker *worker;
    struct nct_mpi_access access;
    int64_t moved;
    struct failure failure;
    int raised_code;
    atomic_int references; /* the request's, and the completion's */
};

/* No MPI call is made under it, since the MPI may hold its own lock in a callback. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct nct_mpi_worker *workers;
static atomic_bool available;

static void release_worker(struct nct_mpi_worker *worker)
{
    if (--worker->references == 0)
        free(worker);
}

static void release_job(struct nct_completion *completion)
{
    struct job *job = (struct job *)completion;
    struct nct_mpi_worker *worker = job->worker;

    if (--job->references > 0)
        return;
    if (job->failure.error_class != MPI_SUCCESS && job->raised_code == MPI_SUCCESS) {
        pthread_mutex_lock(&mutex);
        if (worker->unreported.error_class == MPI_SUCCESS)
            worker->unreported = job->failure;
        pthread_mutex_unlock(&mutex);
    }
    release_worker(worker);
    free(job);
}

static void run_job(struct nct_job *task)
{
    struct job *job = (struct job *)((char *)task - offsetof(struct job, task));
    struct failure *failure = &job->failure;

    failure->error_class = nct_mpi_transfer(job->worker->file, &job->access.request, &job->moved);
    if (failure->error_class != MPI_SUCCESS)
        snprintf(failure->cause, sizeof failure->cause, "%s", nct_error_message());
    nct_shape_release(job->access.memory_type.shape);
    nct_completion_end(&job->completion);
}

static int raise_failure(const struct job *job)
{
    const struct nct_mpi_worker *worker = job->worker;
    int error_class = nct_fail(job->failure.error_class, "%s", job->failure.cause);

    return worker->file ? worker->raise(worker->front_file, error_class) : error_class;
}

/* The MPI may ask more than once. */
static int query_job(void *state, MPI_Status *status)
{
    struct job *job = state;

    if (job->failure.error_class != MPI_SUCCESS && job->raised_code == MPI_SUCCESS)
        job->raised_code = raise_failure(job);
    if (job->raised_code != MPI_SUCCESS)
        nct_errhandler_expect(job->raised_code);
    nct_mpi_set_status(status, job->moved);
    status->MPI_SOURCE = status->MPI_TAG = MPI_UNDEFINED;
    status->MPI_ERROR = job->raised_code;
    return job->raised_code;
}

static int forget_job(void *state)
{
    release_job(state);
    return MPI_SUCCESS;
}

/* A file that is left open must not keep a thread, or a hook, in a library that gets unloaded. */
static int finalize(MPI_Comm comm, int key, void *value, void *unused)
{
    (void)comm, (void)value, (void)unused;
    available = false;
    for (struct nct_mpi_worker *worker = workers; worker; worker = worker->next)
        nct_worker_stop(&worker->queue);
    nct_log_sync_all();
    nct_completion_poll();
    nct_completion_teardown();
    nct_errhandler_teardown();
    return PMPI_Comm_free_keyval(&key);
}

/* MPI_Finalize deletes the attributes of MPI_COMM_SELF first. */
static void set_up(void)
{
    int key;

    available = nct_completion_setup();
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finalize, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

/* Under the mutex. */
static void add_worker(struct nct_mpi_file *file, nct_raise_fn *raise, void *front_file)
{
    struct nct_mpi_worker *worker = nct_os.realloc(NULL, sizeof *worker);

    if (!worker)
        return;
    *worker = (struct nct_mpi_worker){.file = file,
                                      .raise = raise,
                                      .front_file = front_file,
                                      .references = 1,
                                      .next = workers,
                                      .link = &workers};
    if (nct_worker_start(&worker->queue) != 0) {
        free(worker);
        return;
    }
    if (workers)
        workers->link = &worker->next;
    workers = worker;
    file->worker = worker;
}

static struct nct_mpi_worker *find_worker(struct nct_mpi_file *file, nct_raise_fn *raise,
                                          void *front_file)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, set_up);
    if (!available)
        return NULL;
    pthread_mutex_lock(&mutex);
    if (!file->worker)
        add_worker(file, raise, front_file);
    pthread_mutex_unlock(&mutex);
    return file->worker;
}

/* The span counts too, since a few bytes far apart may take many system calls. */
static bool is_small(const struct nct_request *request)
{
    int64_t start = 0, end = 0;

    if (request->length > 0 && request->file->summary.size > 0)
        nct_layout_span(request->file, request->position, request->length, &start, &end);
    return request->length < SMALL_SPAN && end - start < SMALL_SPAN;
}

static bool is_idle(const struct nct_mpi_file *file)
{
    const struct nct_mpi_worker *worker = file->worker;

    return !worker || nct_worker_is_idle(&worker->queue);
}

bool nct_mpi_start(struct nct_mpi_file *file, const struct nct_mpi_access *access,
                   nct_raise_fn *raise, void *front_file, MPI_Request *request)
{
    if (is_idle(file) && is_small(&access->request))
        return false;

    struct nct_mpi_worker *worker = find_worker(file, raise, front_file);
    struct job *job = worker ? nct_os.realloc(NULL, sizeof *job) : NULL;
    if (!job)
        return false;
    *job = (struct job){
        .completion.release = release_job, .task.run = run_job, .worker = worker, .references = 2};
    if (nct_completion_start(&job->completion, query_job, forget_job) != MPI_SUCCESS) {
        free(job);
        return false;
    }
    nct_mpi_copy_access(&job->access, access);
    worker->references++;
    *request = job->completion.request;
    nct_worker_push(&worker->queue, &job->task);
    return true;
}

void nct_mpi_drain(const struct nct_mpi_file *file)
{
    struct nct_mpi_worker *worker = file->worker;

    if (worker)
        nct_worker_drain(&worker->queue);
}

void nct_mpi_drain_all(const struct nct_mpi_file *file)
{
    nct_mpi_drain(file);
    PMPI_Barrier(file->comm);
}

int nct_mpi_flush(struct nct_mpi_file *file)
{
    struct nct_mpi_worker *worker = file->worker;

    if (!worker || !available)
        return MPI_SUCCESS;
    nct_worker_drain(&worker->queue);
    nct_completion_poll();
    nct_errhandler_withdraw();

    pthread_mutex_lock(&mutex);
    int err = worker->unreported.error_class;
    if (err != MPI_SUCCESS)
        nct_explain("a call whose request was freed has failed: %s", worker->unreported.cause);
    worker->unreported.error_class = MPI_SUCCESS;
    pthread_mutex_unlock(&mutex);
    return err;
}

void nct_mpi_stop(struct nct_mpi_file *file)
{
    struct nct_mpi_worker *worker = file->worker;

    if (!worker)
        return;
    nct_worker_stop(&worker->queue);
    nct_completion_poll();
    nct_errhandler_withdraw();

    pthread_mutex_lock(&mutex);
    *worker->link = worker->next;
    if (worker->next)
        worker->next->link = worker->link;
    pthread_mutex_unlock(&mutex);
    worker->file = NULL;
    file->worker = NULL;
    release_worker(worker);
}

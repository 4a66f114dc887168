/* A worker is one thread that runs jobs one at a time, in the order in which they were pushed. */
#ifndef NCT_BASE_THREAD_WORKER_H
#define NCT_BASE_THREAD_WORKER_H

#include "base/base.h"

struct nct_job {
    struct nct_job *next;
    void (*run)(struct nct_job *job); /* may free the job */
};

struct nct_worker {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct nct_job *first, *last;
    _Atomic uint64_t pushed, done;
    pthread_t thread;
    bool running;
};

/* Starts the thread. Returns 0 or -errno. */
int nct_worker_start(struct nct_worker *worker);

/* Runs what is left, and joins the thread. It may be called again, but nothing may be pushed. */
void nct_worker_stop(struct nct_worker *worker);

void nct_worker_push(struct nct_worker *worker, struct nct_job *job);

/* Waits for the jobs that were pushed before the call. */
void nct_worker_drain(struct nct_worker *worker);

static inline bool nct_worker_is_idle(const struct nct_worker *worker)
{
    uint64_t pushed = worker->pushed;

    return worker->done >= pushed;
}

#endif

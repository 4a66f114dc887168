/*
 * The jobs wait on a list, under the worker's mutex. No job runs under it.
 *
 * Invariants:
 * - `done` never passes `pushed`. Both only grow, and are atomic so that the test for an idle
 *   worker needs no lock.
 * - `last` is valid only while `first` is not NULL.
 * - A job is off the list before it runs, and is not touched afterwards, so it may free itself.
 * - The thread ends only when the list is empty. No job drains its own worker, as it would wait for
 *   itself.
 */
#include "base/thread/worker.h"

#include "base/thread/thread.h"

/* Waits for a job. Returns NULL once the worker is stopped and has none left. */
static struct nct_job *take(struct nct_worker *worker)
{
    nct_assert(nct_is_locked(&worker->mutex));
    while (!worker->first && worker->running)
        pthread_cond_wait(&worker->changed, &worker->mutex);

    struct nct_job *job = worker->first;
    if (job)
        worker->first = job->next;
    return job;
}

static void *work(void *argument)
{
    struct nct_worker *worker = argument;

    pthread_mutex_lock(&worker->mutex);
    for (struct nct_job *job; (job = take(worker));) {
        pthread_mutex_unlock(&worker->mutex);
        job->run(job);
        pthread_mutex_lock(&worker->mutex);
        worker->done++;
        pthread_cond_broadcast(&worker->changed);
    }
    pthread_mutex_unlock(&worker->mutex);
    return NULL;
}

int nct_worker_start(struct nct_worker *worker)
{
    *worker = (struct nct_worker){
        .mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .running = true};
    return nct_thread_start(&worker->thread, work, worker);
}

void nct_worker_stop(struct nct_worker *worker)
{
    pthread_mutex_lock(&worker->mutex);
    bool was_running = worker->running;
    worker->running = false;
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->mutex);
    if (was_running)
        pthread_join(worker->thread, NULL);
}

void nct_worker_push(struct nct_worker *worker, struct nct_job *job)
{
    job->next = NULL;
    pthread_mutex_lock(&worker->mutex);
    nct_assert(worker->running);
    if (worker->first)
        worker->last->next = job;
    else
        worker->first = job;
    worker->last = job;
    worker->pushed++;
    pthread_mutex_unlock(&worker->mutex);
    pthread_cond_broadcast(&worker->changed);
}

void nct_worker_drain(struct nct_worker *worker)
{
    if (nct_worker_is_idle(worker))
        return;
    nct_assert(!pthread_equal(pthread_self(), worker->thread));
    pthread_mutex_lock(&worker->mutex);
    for (uint64_t pushed = worker->pushed; worker->done < pushed;)
        pthread_cond_wait(&worker->changed, &worker->mutex);
    pthread_mutex_unlock(&worker->mutex);
}

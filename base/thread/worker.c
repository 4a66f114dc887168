#include "base/thread/worker.h"

#include "base/thread/thread.h"

/* Under the mutex. Returns NULL once the queue is stopped and empty. */
static struct nct_job *take(struct nct_worker *queue)
{
    while (!queue->first && queue->running)
        pthread_cond_wait(&queue->changed, &queue->mutex);

    struct nct_job *task = queue->first;
    if (task)
        queue->first = task->next;
    return task;
}

static void *work(void *argument)
{
    struct nct_worker *queue = argument;

    pthread_mutex_lock(&queue->mutex);
    for (struct nct_job *task; (task = take(queue));) {
        pthread_mutex_unlock(&queue->mutex);
        task->run(task);
        pthread_mutex_lock(&queue->mutex);
        queue->done++;
        pthread_cond_broadcast(&queue->changed);
    }
    pthread_mutex_unlock(&queue->mutex);
    return NULL;
}

int nct_worker_start(struct nct_worker *queue)
{
    *queue = (struct nct_worker){
        .mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .running = true};
    return nct_thread_start(&queue->thread, work, queue);
}

void nct_worker_stop(struct nct_worker *queue)
{
    pthread_mutex_lock(&queue->mutex);
    bool was_running = queue->running;
    queue->running = false;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->mutex);
    if (was_running)
        pthread_join(queue->thread, NULL);
}

void nct_worker_push(struct nct_worker *queue, struct nct_job *task)
{
    task->next = NULL;
    pthread_mutex_lock(&queue->mutex);
    *(queue->first ? &queue->last->next : &queue->first) = task;
    queue->last = task;
    queue->pushed++;
    pthread_mutex_unlock(&queue->mutex);
    pthread_cond_broadcast(&queue->changed);
}

void nct_worker_drain(struct nct_worker *queue)
{
    if (nct_worker_is_idle(queue))
        return;
    pthread_mutex_lock(&queue->mutex);
    for (uint64_t pushed = queue->pushed; queue->done < pushed;)
        pthread_cond_wait(&queue->changed, &queue->mutex);
    pthread_mutex_unlock(&queue->mutex);
}

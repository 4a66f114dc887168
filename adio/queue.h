/* Tasks that one thread runs in the order of their coming. */
#ifndef NCT_ADIO_QUEUE_H
#define NCT_ADIO_QUEUE_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct nct_task {
    struct nct_task *next;
    void (*run)(struct nct_task *task); /* may free the task */
};

struct nct_queue {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct nct_task *first, *last;
    _Atomic uint64_t pushed, done;
    pthread_t thread;
    bool running;
};

/* Starts the thread. Returns 0 or -errno. */
int nct_queue_start(struct nct_queue *queue);

/* Runs what is left, and joins the thread. It may be called again, but nothing may be pushed. */
void nct_queue_stop(struct nct_queue *queue);

void nct_queue_push(struct nct_queue *queue, struct nct_task *task);

/* Waits for the tasks that were pushed before the call. */
void nct_queue_drain(struct nct_queue *queue);

static inline bool nct_queue_is_idle(const struct nct_queue *queue)
{
    uint64_t pushed = queue->pushed;

    return queue->done >= pushed;
}

#endif

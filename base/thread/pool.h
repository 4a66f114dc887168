/*
 * The process's pool of threads. They start when there is work, and end after a second without any.
 */
#ifndef NCT_BASE_THREAD_POOL_H
#define NCT_BASE_THREAD_POOL_H

#include "base/base.h"

enum { NCT_MOST_THREADS = 16 };

struct nct_task {
    void (*run)(struct nct_task *task);
    struct nct_task *next;
    atomic_int state;
};

/* Offers a task, which may never run: there may be no thread to be had. */
void nct_pool_offer(struct nct_task *task);

/* Spins for at most this long while the task runs. */
void nct_pool_watch(const struct nct_task *task, int64_t nanoseconds);

/* Takes the task back if it has not started, and else waits for its end. */
void nct_pool_finish(struct nct_task *task);

#endif

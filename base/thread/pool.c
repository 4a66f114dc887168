/*
 * One list of offered tasks, oldest first, from which up to NCT_MOST_THREADS threads take.
 *
 * A task is OFFERED while it is on the list, RUNNING from when a thread takes it off, and then
 * FINISHED. A thread's slot is TAKEN while it serves, and EXITED until it has been joined.
 *
 * Invariants:
 * - The mutex guards the pool and every change to the state of a task on it. No task runs under it.
 * - `last` points at the list's final link, and `threads` counts the slots that are TAKEN.
 * - A task belongs to whoever offered it. The pool never touches it after nct_pool_finish.
 * - Nobody waits for a task that has not started, so a task may offer others with no deadlock.
 */
#include "base/thread/pool.h"

#include "base/stats.h"
#include "base/thread/thread.h"

#include <sched.h>
#include <time.h>

enum { IDLE_SECONDS = 1 };
enum task_state { OFFERED, RUNNING, FINISHED };
enum slot_state { FREE, TAKEN, EXITED };

static struct pool {
    pthread_mutex_t mutex;
    pthread_cond_t offered, finished;
    struct nct_task *first, **last;
    int tasks; /* offered or running */
    int threads;
    bool closed;
    struct slot {
        pthread_t thread;
        enum slot_state state;
    } slots[NCT_MOST_THREADS];
} pool;

static void reset(void)
{
    pool = (struct pool){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                         PTHREAD_COND_INITIALIZER, .last = &pool.first};
}

/* The child of a fork has none of the threads. */
static void set_up(void)
{
    reset();
    pool.closed = pthread_atfork(NULL, NULL, reset) != 0;
}

static void unlink_task(struct nct_task *task)
{
    struct nct_task **link = &pool.first;

    nct_assert(nct_is_locked(&pool.mutex) && task->state == OFFERED);
    while (*link != task)
        link = &(*link)->next;
    *link = task->next;
    if (!task->next)
        pool.last = link;
}

static struct nct_task *await_task(void)
{
    struct timespec deadline = {0};

    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += IDLE_SECONDS;
    while (!pool.first && !pool.closed &&
           pthread_cond_timedwait(&pool.offered, &pool.mutex, &deadline) != ETIMEDOUT)
        continue;
    return pool.first;
}

static void *serve(void *argument)
{
    struct slot *slot = argument;

    pthread_mutex_lock(&pool.mutex);
    for (struct nct_task *task; (task = await_task());) {
        unlink_task(task);
        task->state = RUNNING;
        pthread_mutex_unlock(&pool.mutex);
        task->run(task);
        pthread_mutex_lock(&pool.mutex);
        pool.tasks--;
        task->state = FINISHED;
        pthread_cond_broadcast(&pool.finished);
    }
    slot->state = EXITED;
    pool.threads--;
    pthread_mutex_unlock(&pool.mutex);
    return NULL;
}

static void add_thread(void)
{
    struct slot *slot = pool.slots;

    nct_assert(nct_is_locked(&pool.mutex) && pool.threads < NCT_MOST_THREADS);
    while (slot->state == TAKEN)
        slot++;
    if (slot->state == EXITED)
        pthread_join(slot->thread, NULL);
    slot->state = nct_thread_start(&slot->thread, serve, slot) == 0 ? TAKEN : FREE;
    pool.threads += slot->state == TAKEN;
}

void nct_pool_offer(struct nct_task *task)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, set_up);
    task->next = NULL;
    task->state = OFFERED;
    pthread_mutex_lock(&pool.mutex);
    *pool.last = task;
    pool.last = &task->next;
    if (++pool.tasks > pool.threads && pool.threads < NCT_MOST_THREADS && !pool.closed)
        add_thread();
    pthread_mutex_unlock(&pool.mutex);
    pthread_cond_signal(&pool.offered);
}

void nct_pool_watch(const struct nct_task *task, int64_t nanoseconds)
{
    int64_t deadline = nct_nanoseconds() + nanoseconds;

    while (task->state == RUNNING && nct_nanoseconds() < deadline)
        sched_yield();
}

void nct_pool_finish(struct nct_task *task)
{
    pthread_mutex_lock(&pool.mutex);
    if (task->state == OFFERED) {
        unlink_task(task);
        pool.tasks--;
    }
    while (task->state == RUNNING)
        pthread_cond_wait(&pool.finished, &pool.mutex);
    pthread_mutex_unlock(&pool.mutex);
}

/* An idle thread must not wake up in a library that has been unloaded. With work in progress this
 * can only be an exit, which must not wait for it. */
__attribute__((destructor)) static void close_pool(void)
{
    if (!pool.last || pthread_mutex_trylock(&pool.mutex) != 0)
        return;
    const struct pool before = pool;
    pool.closed = true;
    pthread_cond_broadcast(&pool.offered);
    pthread_mutex_unlock(&pool.mutex);
    for (int i = 0; before.tasks == 0 && i < NCT_MOST_THREADS; i++) {
        if (before.slots[i].state != FREE)
            pthread_join(before.slots[i].thread, NULL);
    }
}

/*
 * The logs that this process has open. Opens of one log see even the writes that each other hold.
 * MPI does not promise that, but PnetCDF opens each file twice, and counts on it.
 */
#include "store/log/state.h"

/* It is taken before any log's, and no thread holds those of two logs. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct nct_log *logs;

static bool is_same_log(const struct nct_log *a, const struct nct_log *b)
{
    return a != b && strcmp(a->container->path, b->container->path) == 0;
}

/* The child of a fork has none of the threads that work for those logs. */
static void forget_logs(void)
{
    mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    logs = NULL;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_logs);
}

void nct_open_logs_add(struct nct_log *log)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&mutex);
    for (struct nct_log *other = logs; other; other = other->next) {
        if (is_same_log(log, other))
            log->has_other_opens = other->has_other_opens = true;
    }
    log->next = logs;
    logs = log;
    pthread_mutex_unlock(&mutex);
}

void nct_open_logs_remove(struct nct_log *log)
{
    pthread_mutex_lock(&mutex);
    struct nct_log **link = &logs;
    while (*link && *link != log)
        link = &(*link)->next;
    if (*link)
        *link = log->next;
    pthread_mutex_unlock(&mutex);
}

void nct_log_sync_all(void)
{
    pthread_mutex_lock(&mutex);
    for (struct nct_log *log = logs; log; log = log->next)
        (void)nct_log_sync(&log->store);
    pthread_mutex_unlock(&mutex);
}

static int publish_other_opens(const struct nct_log *log, uint64_t *last)
{
    int err = 0;

    pthread_mutex_lock(&mutex);
    for (struct nct_log *other = logs; err == 0 && other; other = other->next) {
        if (!is_same_log(log, other))
            continue;
        pthread_mutex_lock(&other->mutex);
        *last = nct_later_stamp(*last, other->last_stamp);
        err = nct_log_publish(other);
        pthread_mutex_unlock(&other->mutex);
    }
    pthread_mutex_unlock(&mutex);
    return err;
}

int nct_log_lock(struct nct_log *log)
{
    uint64_t last = 0;
    int err = log->has_other_opens ? publish_other_opens(log, &last) : 0;

    pthread_mutex_lock(&log->mutex);
    if (last > log->last_stamp)
        nct_log_follow(log, last);
    return err;
}

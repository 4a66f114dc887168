/*
 * The handler finds its thread's guard in a fixed table, and jumps back into nct_guard_run.
 *
 * Invariants:
 * - A thread has at most one guard, and only that thread runs or disarms it. A posted guard belongs
 *   to a thread only while it runs, and otherwise to NOBODY.
 * - `armed` counts the guards that are not free. The handler is installed when it leaves 0, and
 *   the program's is put back when it returns to 0, unless another has displaced ours.
 * - A guard's `size` is 0 outside nct_guard_run, so no fault can jump into a frame that has ended.
 * - The mutex orders arming and disarming. The handler never takes it, so the fields of a guard
 *   that it tests are atomic.
 */
#include "base/thread/guard.h"

#include <setjmp.h>
#include <signal.h>

enum { MOST_GUARDS = 128, MOST_POSTED = 64 };

#define NOBODY ((pthread_t)-1)

/*
 * Guards are not thread-local: in a library from dlopen, the first use of such a variable may call
 * malloc, which a handler must not.
 */
struct nct_guard {
    _Atomic pthread_t thread; /* 0 while it is free */
    _Atomic uintptr_t start, size;
    atomic_bool was_blocked, was_sent; /* SIGBUS, in this thread; and to it, in spite of that */
    sigjmp_buf escape;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct nct_guard guards[MOST_GUARDS];
static int armed, posted;
static const _Atomic uint64_t *changes;
static bool displaced;            /* ours was left under another handler */
static struct sigaction previous; /* the program's */

static struct nct_guard *find(pthread_t thread)
{
    for (struct nct_guard *guard = guards; guard < guards + MOST_GUARDS; guard++) {
        if (guard->thread == thread)
            return guard;
    }
    return NULL;
}

static bool is_function(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* Does what the kernel would have done. Our handler has the mask and the flags of the program's. */
static void pass_on(int number, siginfo_t *info, void *context)
{
    const struct sigaction action = previous, fatal = {.sa_handler = SIG_DFL};

    if (action.sa_handler == SIG_IGN && info->si_code <= 0)
        return;
    if (!is_function(&action)) {
        sigaction(number, &fatal, NULL);
        raise(number);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        previous = fatal;
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else
        action.sa_handler(number);
}

static void handle(int number, siginfo_t *info, void *context)
{
    struct nct_guard *guard = find(pthread_self());
    bool is_fault = info->si_code > 0;

    if (guard && is_fault && (uintptr_t)info->si_addr - guard->start < guard->size) {
        pthread_sigmask(SIG_SETMASK, &((const ucontext_t *)context)->uc_sigmask, NULL);
        siglongjmp(guard->escape, 1);
    }
    if (guard && !is_fault && guard->was_blocked)
        guard->was_sent = true;
    else
        pass_on(number, info, context);
}

static bool is_ours(const struct sigaction *action)
{
    return (action->sa_flags & SA_SIGINFO) && action->sa_sigaction == handle;
}

static bool install(void)
{
    struct sigaction current, ours;

    if (sigaction(SIGBUS, NULL, &current) != 0)
        return false;
    if (is_ours(&current))
        return true;
    if (armed > 0 || (displaced && is_function(&current)))
        return false;
    previous = ours = current;
    ours.sa_sigaction = handle;
    ours.sa_flags = (int)((unsigned)current.sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
    return sigaction(SIGBUS, &ours, &previous) == 0;
}

static void uninstall(void)
{
    struct sigaction current;

    displaced = sigaction(SIGBUS, NULL, &current) != 0 || !is_ours(&current);
    /* Another thread may install a handler at this very moment, and that one must stay. */
    if (!displaced && sigaction(SIGBUS, &previous, &current) == 0 && !is_ours(&current))
        displaced = sigaction(SIGBUS, &current, NULL) == 0;
}

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

/* The child of a fork has none of the armed threads. */
static void disarm_all(void)
{
    for (int i = 0; i < MOST_GUARDS; i++)
        guards[i].thread = guards[i].thread == NOBODY ? NOBODY : 0;
    if (armed > 0 && posted == 0)
        uninstall();
    armed = posted;
    unlock();
}

static void watch_forks(void)
{
    pthread_atfork(lock, unlock, disarm_all);
}

/* Returns whether SIGBUS was blocked. */
static bool change_mask(int how)
{
    sigset_t bus, before;

    sigemptyset(&bus);
    sigaddset(&bus, SIGBUS);
    pthread_sigmask(how, &bus, &before);
    return sigismember(&before, SIGBUS);
}

static struct nct_guard *take(pthread_t thread)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, watch_forks);
    lock();
    struct nct_guard *guard = thread == NOBODY && posted == MOST_POSTED ? NULL : find(0);
    if (!guard || !install()) {
        unlock();
        return NULL;
    }
    guard->size = 0;
    guard->was_sent = false;
    guard->was_blocked = thread != NOBODY; /* a pending signal arrives before the answer does */
    guard->thread = thread;
    armed++;
    posted += thread == NOBODY;
    unlock();
    return guard;
}

static void give_back(struct nct_guard *guard)
{
    nct_assert(guard->size == 0);
    lock();
    posted -= guard->thread == NOBODY;
    guard->thread = 0;
    if (--armed == 0)
        uninstall();
    unlock();
}

struct nct_guard *nct_guard_arm(void)
{
    nct_assert(!find(pthread_self()));
    struct nct_guard *guard = take(pthread_self());

    /* A fault would kill a thread that blocks the signal, as NCT's own threads do. */
    if (guard)
        guard->was_blocked = change_mask(SIG_UNBLOCK);
    return guard;
}

void nct_guard_disarm(struct nct_guard *guard)
{
    if (!guard)
        return;
    nct_assert(guard->thread == pthread_self());
    if (guard->was_blocked)
        change_mask(SIG_BLOCK);
    bool was_sent = guard->was_sent;
    give_back(guard);
    if (was_sent)
        kill(getpid(), SIGBUS);
}

/* Only a handler on the same thread needs to see these in order, so they cost no bus lock. */
#define SET(field, value)                                            \
    (atomic_signal_fence(memory_order_seq_cst),                      \
     atomic_store_explicit(&(field), (value), memory_order_release), \
     atomic_signal_fence(memory_order_seq_cst))

bool nct_guard_run(struct nct_guard *guard, const char *range, size_t size,
                   void (*work)(void *context), void *context)
{
    nct_assert(guard->thread == pthread_self() && guard->size == 0);
    if (sigsetjmp(guard->escape, 0) != 0) {
        guard->size = 0;
        return false;
    }
    SET(guard->start, (uintptr_t)range);
    SET(guard->size, size);
    work(context);
    SET(guard->size, 0);
    return true;
}

void nct_guard_follow(const _Atomic uint64_t *signal_changes)
{
    uint64_t before = *signal_changes;
    sigset_t none;

    sigemptyset(&none);
    pthread_sigmask(SIG_BLOCK, &none, NULL);
    changes = *signal_changes != before ? signal_changes : NULL;
}

struct nct_guard *nct_guard_post(void)
{
    return changes ? take(NOBODY) : NULL;
}

void nct_guard_dismiss(struct nct_guard *guard)
{
    if (guard)
        give_back(guard);
}

/* It also asks now and then, since a raw system call or a jump can change either uncounted. */
static bool would_catch_fault(void)
{
    enum { RUNS_PER_QUESTION = 256 };
    static _Thread_local struct {
        uint64_t changes;
        int runs_left;
        bool would;
    } known;
    const uint64_t now = *changes;

    if (now != known.changes || --known.runs_left < 0) {
        struct sigaction current;
        sigset_t mask;

        known.would = sigaction(SIGBUS, NULL, &current) == 0 && is_ours(&current) &&
                      pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && !sigismember(&mask, SIGBUS);
        known.changes = now;
        known.runs_left = RUNS_PER_QUESTION;
    }
    return known.would;
}

bool nct_guard_run_posted(struct nct_guard *guard, const char *range, size_t size,
                          void (*work)(void *context), void *context)
{
    nct_assert(guard->thread == NOBODY);
    if (!would_catch_fault())
        return false;
    SET(guard->thread, pthread_self());
    bool has_run = nct_guard_run(guard, range, size, work, context);
    SET(guard->thread, NOBODY);
    return has_run;
}

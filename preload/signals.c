/*
 * Counts the program's changes of signal handlers and masks, and passes each call on as it is.
 *
 * A copy from a mapping is safe only while NCT's handler has SIGBUS, and the thread does not block
 * it. To ask the kernel for both takes as long as a small read, so NCT asks again only when this
 * count has moved. See base/thread/guard.h.
 */
#include "preload/loader.h"

#include <dlfcn.h>

/* The second field is for the calls that only ask, if their second argument is NULL. */
#define SIGNAL_CALLS(X)      \
    X(sigaction, true)       \
    X(sigprocmask, true)     \
    X(pthread_sigmask, true) \
    X(signal, false)         \
    X(bsd_signal, false)     \
    X(ssignal, false)        \
    X(sysv_signal, false)    \
    X(__sysv_signal, false)  \
    X(sigset, false)         \
    X(sigignore, false)      \
    X(sighold, false)        \
    X(sigblock, false)       \
    X(sigsetmask, false)

typedef uintptr_t call_fn(uintptr_t a, uintptr_t b, uintptr_t c);

/* ThreadSanitizer makes these calls while it starts. */
#define EARLY __attribute__((no_sanitize_thread))

/* The constructor of an earlier library may call before this one's has run. */
EARLY static call_fn *find(call_fn *_Atomic *next, const char *name)
{
    if (!*next)
        *next = (call_fn *)dlsym(RTLD_NEXT, name);
    return *next;
}

#define DEFINE_CALL(name, may_only_ask)                                   \
    static call_fn *_Atomic next_##name;                                  \
    NCT_API call_fn counted_##name __asm__(#name);                        \
    EARLY uintptr_t counted_##name(uintptr_t a, uintptr_t b, uintptr_t c) \
    {                                                                     \
        uintptr_t result = find(&next_##name, #name)(a, b, c);            \
                                                                          \
        if (b != 0 || !(may_only_ask))                                    \
            nct_watch.signal_changes++;                                   \
        return result;                                                    \
    }
SIGNAL_CALLS(DEFINE_CALL)

/* A handler may make these calls, and must not call dlsym. */
__attribute__((constructor)) static void find_all(void)
{
#define FIND(name, may_only_ask) find(&next_##name, #name);
    SIGNAL_CALLS(FIND)
}

/* A thread inherits its creator's signal mask, so all signals are blocked while it is created. */
#include "base/thread/thread.h"

#include <signal.h>

/* The default of 8 MiB for each of many threads would count against a limit on address space. */
enum { STACK_SIZE = 512 << 10 };

int nct_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    sigset_t all, before;
    int errnum = pthread_attr_init(&attributes);

    if (errnum != 0)
        return -errnum;
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    errnum = nct_os.create_thread(thread, &attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return -errnum;
}

/* MPICH polls without a pause, so with more ranks than cores each message waits a time slice. */
#ifndef NCT_TESTS_MPI_NAPS_H
#define NCT_TESTS_MPI_NAPS_H

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>

static inline void nap(int number)
{
    int saved = errno;

    (void)number;
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    /* Not periodic: on a busy machine the next signal would be due before any work is done. */
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL);
    errno = saved;
}

static inline void take_naps(bool on)
{
    if (!getenv("NCT_TEST_NAPS"))
        return;
    sigaction(SIGALRM,
              &(struct sigaction){.sa_handler = on ? nap : SIG_IGN, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = on ? 100 : 0}, NULL);
}

#endif

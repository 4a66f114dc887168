/* Threads of NCT's own, inside somebody else's program. */
#ifndef NCT_BASE_THREAD_THREAD_H
#define NCT_BASE_THREAD_THREAD_H

#include "base/base.h"

/* Starts a thread that takes none of the program's signals. Returns 0 or -errno. */
int nct_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

#endif

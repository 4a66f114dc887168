/*
 * What every source file of the product needs: the usual headers of libc, errors, arithmetic, the
 * table of system calls, and assertions. A file includes the project's headers before any of the
 * system's, so that _GNU_SOURCE comes first.
 */
#ifndef NCT_BASE_BASE_H
#define NCT_BASE_BASE_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/os.h"
#include "include/nct.h"

/*
 * NCT runs inside other people's programs, so invariants are checked only in builds with
 * -DNCT_DEBUG. Other builds compile the condition, and never evaluate it.
 */
#ifdef NCT_DEBUG
#define nct_assert(condition) assert(condition)
#else
#define nct_assert(condition) ((void)sizeof(!(condition)))
#endif

/* For assertions only: whether some thread holds the mutex. */
#define nct_is_locked(mutex) (pthread_mutex_trylock(mutex) != 0)

/* The struct that has `*pointer` as this member. */
#define nct_owner_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#endif

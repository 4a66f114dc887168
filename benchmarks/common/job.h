/* The MPI job: who prints, how ranks agree on what went wrong, and how the program ends. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

enum { EXIT_BAD_SETTING = 1, EXIT_CANNOT_RUN = 2 };

struct job {
    const char *program;
    int rank;
    int ranks;
    bool leads_node; /* true on one of the ranks that share a page cache */
};

extern struct job job;

/* In rising order of severity. */
enum verdict { VERDICT_OK, VERDICT_WRONG, VERDICT_FAILED };

struct problem {
    enum verdict verdict;
    char text[MPI_MAX_ERROR_STRING + 128];
};

/* Returns the thread level that the MPI provides. */
int job_start(const char *program, int thread_level, int *argc, char ***argv);
_Noreturn void job_exit(int status);

/* Collective: prints the message once and ends the job. */
_Noreturn void job_fail(const char *format, ...) PRINTF_LIKE(1);

/* Collective: ends the job if any rank has a problem. */
void job_require(struct problem *problem);

/* calloc, reallocarray and strdup for the program's own tables, aborting the job on failure. */
void *job_alloc(int64_t count, int64_t size);
void *job_grow(void *table, int64_t count, int64_t size);
char *job_copy(const char *text);

/* Collective: a page-aligned I/O buffer with every page faulted in. */
unsigned char *job_buffer(int64_t size);

/*
 * Collective, before a pass that fills the page cache. A virtual machine may hand free memory back
 * to its host within seconds, and a pass that must get it again takes up to ten times as long.
 */
void job_touch_free_memory(int64_t file_size);

/* Collective: the second gives the seconds until the last rank has come. */
double job_start_clock(void);
double job_stop_clock(double start);

/* Keeps the first problem of the highest severity. */
void problem_note(struct problem *problem, enum verdict verdict, const char *format, ...)
    PRINTF_LIKE(3);
void problem_note_mpi(struct problem *problem, const char *call, int code);

/* Notes a read or write that failed, or moved another count than it was given. */
void problem_note_transfer(struct problem *problem, int code, const MPI_Status *status,
                           int64_t bytes);

/* Collective: gives every rank the worst problem of any rank. */
void problem_agree(struct problem *problem);

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

#endif

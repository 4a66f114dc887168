#define _GNU_SOURCE
#include "benchmarks/common/job.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct job job;

int job_start(const char *program, int thread_level, int *argc, char ***argv)
{
    MPI_Comm node;
    int rank_in_node, provided;

    MPI_Init_thread(argc, argv, thread_level, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_in_node);
    MPI_Comm_free(&node);
    job.program = program;
    job.leads_node = rank_in_node == 0;
    return provided;
}

void job_exit(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "%s: cannot write to standard output\n", job.program);
        status = EXIT_CANNOT_RUN;
    }
    /* Launchers kill the other ranks once one fails, so rank 0 must have had its say. */
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    exit(status);
}

void job_fail(const char *format, ...)
{
    if (job.rank == 0) {
        va_list arguments;

        fprintf(stderr, "%s: ", job.program);
        va_start(arguments, format);
        vfprintf(stderr, format, arguments);
        va_end(arguments);
        fputc('\n', stderr);
    }
    job_exit(EXIT_CANNOT_RUN);
}

void job_require(struct problem *problem)
{
    problem_agree(problem);
    if (problem->verdict != VERDICT_OK)
        job_fail("%s", problem->text);
}

static void *must_have(void *memory)
{
    if (!memory) {
        fprintf(stderr, "%s: out of memory\n", job.program);
        MPI_Abort(MPI_COMM_WORLD, EXIT_CANNOT_RUN);
        abort();
    }
    return memory;
}

void *job_alloc(int64_t count, int64_t size)
{
    return must_have(calloc((size_t)max64(count, 1), (size_t)size));
}

void *job_grow(void *table, int64_t count, int64_t size)
{
    return must_have(reallocarray(table, (size_t)count, (size_t)size));
}

char *job_copy(const char *text)
{
    return must_have(strdup(text));
}

unsigned char *job_buffer(int64_t size)
{
    struct problem problem = {0};
    void *buffer = NULL;

    if (posix_memalign(&buffer, (size_t)sysconf(_SC_PAGESIZE), (size_t)size) == 0)
        memset(buffer, 1, (size_t)size);
    else
        problem_note(&problem, VERDICT_FAILED, "no memory for a buffer of %" PRId64 " bytes", size);
    job_require(&problem);
    return buffer;
}

void job_touch_free_memory(int64_t file_size)
{
    const int64_t most = 256 << 20; /* a file may be larger than the memory */
    const size_t size = (size_t)(2 * min64(file_size, most) / job.ranks);
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory != MAP_FAILED) {
        madvise(memory, size, MADV_HUGEPAGE);
        memset(memory, 1, size);
    }
    MPI_Barrier(MPI_COMM_WORLD); /* or one rank would get the pages that another has just freed */
    if (memory != MAP_FAILED)
        munmap(memory, size);
}

double job_start_clock(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

double job_stop_clock(double start)
{
    double seconds = MPI_Wtime() - start;

    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

void problem_note(struct problem *problem, enum verdict verdict, const char *format, ...)
{
    va_list arguments;

    if (verdict <= problem->verdict)
        return;
    problem->verdict = verdict;
    va_start(arguments, format);
    vsnprintf(problem->text, sizeof problem->text, format, arguments);
    va_end(arguments);
}

void problem_note_mpi(struct problem *problem, const char *call, int code)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;

    if (code == MPI_SUCCESS)
        return;
    MPI_Error_string(code, text, &length);
    for (char *newline = text; (newline = strchr(newline, '\n'));)
        *newline = ' ';
    problem_note(problem, VERDICT_FAILED, "%s: %s", call, text);
}

void problem_note_transfer(struct problem *problem, int code, const MPI_Status *status,
                           int64_t bytes)
{
    MPI_Count moved;

    if (code != MPI_SUCCESS) {
        problem_note_mpi(problem, "a transfer failed", code);
        return;
    }
    MPI_Get_elements_x(status, MPI_BYTE, &moved);
    if (moved != bytes)
        problem_note(problem, VERDICT_WRONG, "the status counts %" PRId64 " bytes of %" PRId64,
                     (int64_t)moved, bytes);
}

void problem_agree(struct problem *problem)
{
    struct {
        int verdict;
        int rank;
    } mine = {(int)problem->verdict, job.rank}, worst;

    MPI_Allreduce(&mine, &worst, 1, MPI_2INT, MPI_MAXLOC, MPI_COMM_WORLD);
    problem->verdict = (enum verdict)worst.verdict;
    if (problem->verdict != VERDICT_OK)
        MPI_Bcast(problem->text, sizeof problem->text, MPI_CHAR, worst.rank, MPI_COMM_WORLD);
}

/* Threads keep nonblocking calls in flight on one file. Usage: overlap FILE */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

enum { THREADS = 4, ROUNDS = 8, IN_FLIGHT = 3, LENGTH = 20000 };

static MPI_File file;

static void run_round(int first_record, int (*written)[LENGTH], int (*read)[LENGTH])
{
    MPI_Request requests[2 * IN_FLIGHT];
    int index;

    for (int i = 0; i < IN_FLIGHT; i++) {
        int offset = (first_record + i) * LENGTH;

        for (int k = 0; k < LENGTH; k++)
            written[i][k] = offset + k;
        OK(MPI_File_iwrite_at(file, offset, written[i], LENGTH, MPI_INT, &requests[i]));
        OK(MPI_File_iread_at(file, offset, read[i], LENGTH, MPI_INT, &requests[IN_FLIGHT + i]));
    }
    for (int i = 0; i < 2 * IN_FLIGHT; i++)
        OK(MPI_Waitany(2 * IN_FLIGHT, requests, &index, MPI_STATUS_IGNORE));
    EXPECT(memcmp(written, read, IN_FLIGHT * sizeof *read) == 0);
}

static void *run_thread(void *number)
{
    int(*records)[LENGTH] = calloc(2 * (size_t)IN_FLIGHT, sizeof *records);

    EXPECT(records != NULL);
    for (int round = 0; round < ROUNDS; round++)
        run_round((round * THREADS + *(int *)number) * IN_FLIGHT, records, records + IN_FLIGHT);
    free(records);
    return NULL;
}

/* The child has none of the parent's threads, and must not wait for them. */
static void fork_and_exit(void)
{
    pid_t child = fork();
    int status;

    if (child == 0)
        exit(0);
    EXPECT(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    int numbers[THREADS], level;

    OK(MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level));
    EXPECT(argc == 2 && level == MPI_THREAD_MULTIPLE);
    file = create_file(MPI_COMM_WORLD, argv[1]);
    view_ints(file, 0, 2);
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        EXPECT(pthread_create(&threads[i], NULL, run_thread, &numbers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_join(threads[i], NULL) == 0);
    fork_and_exit();
    OK(MPI_File_close(&file));
    return MPI_Finalize();
}

/*
 * Has COUNT files open at once, each on a new duplicate of the world that it frees again. Two
 * threads then write half of them each, with collective calls.
 *
 *     open_at_once COUNT
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sys/resource.h>

#include "../mpi/naps.h"
#include "support.h"

enum { INTS = 4, THREADS = 2, SPARE_DESCRIPTORS = 150 };

static MPI_File *files;
static int count, rank, ranks;

static void *write_files(void *first)
{
    for (int file = *(int *)first; file < count; file += THREADS) {
        int values[INTS];

        for (int i = 0; i < INTS; i++)
            values[i] = file + i * ranks + rank;
        view_ints(files[file], rank, ranks);
        OK(MPI_File_write_all(files[file], values, INTS, MPI_INT, MPI_STATUS_IGNORE));
    }
    return NULL;
}

int main(int argc, char **argv)
{
    struct rlimit limit;
    pthread_t other;
    int level;

    OK(MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level));
    EXPECT(argc == 2 && level == MPI_THREAD_MULTIPLE);
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    OK(MPI_Comm_size(MPI_COMM_WORLD, &ranks));
    count = (int)strtol(argv[1], NULL, 10);
    files = calloc((size_t)count, sizeof(MPI_File));

    /* As many as the stock MPI needs. */
    EXPECT(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = (rlim_t)count + SPARE_DESCRIPTORS;
    EXPECT(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    EXPECT(setenv("NCT_TEST_NAPS", "1", true) == 0);
    take_naps(true);
    for (int file = 0; file < count; file++) {
        char path[32];
        MPI_Comm comm;

        snprintf(path, sizeof path, "%d.dat", file);
        OK(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
        files[file] = create_file(comm, path);
        OK(MPI_Comm_free(&comm));
    }
    EXPECT(pthread_create(&other, NULL, write_files, &(int){1}) == 0);
    write_files(&(int){0});
    EXPECT(pthread_join(other, NULL) == 0);
    for (int file = 0; file < count; file++)
        OK(MPI_File_close(&files[file]));
    take_naps(false);
    free(files);
    return MPI_Finalize();
}

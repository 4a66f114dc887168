/*
 * Threads write numbered records to every other int of a file, and read them back.
 *
 *     threads offset|pointer|shared|handles FILE
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "support.h"

enum { THREADS = 4, RECORDS = 400, LENGTH = 256, RECORDS_PER_OPEN = 20 };

static const char *way, *path;
static MPI_File common_file;
static bool writing;
static atomic_int times_read[RECORDS];

struct worker {
    pthread_t thread;
    int number;
    MPI_Comm comm;
};

static bool way_is(const char *name)
{
    return strcmp(way, name) == 0;
}

static MPI_File open_with_view(MPI_Comm comm)
{
    MPI_File file = create_file(comm, path);

    view_ints(file, 0, 2);
    return file;
}

static int transfer(MPI_File file, MPI_Offset offset, int *values, MPI_Status *status)
{
    if (way_is("pointer"))
        return writing ? MPI_File_write(file, values, LENGTH, MPI_INT, status)
                       : MPI_File_read(file, values, LENGTH, MPI_INT, status);
    if (way_is("shared"))
        return writing ? MPI_File_write_shared(file, values, LENGTH, MPI_INT, status)
                       : MPI_File_read_shared(file, values, LENGTH, MPI_INT, status);
    return writing ? MPI_File_write_at(file, offset, values, LENGTH, MPI_INT, status)
                   : MPI_File_read_at(file, offset, values, LENGTH, MPI_INT, status);
}

/* At a file pointer a thread may read any record, but a whole one. */
static void count_record(const int *values)
{
    EXPECT(values[0] >= 0 && values[0] < RECORDS * LENGTH && values[0] % LENGTH == 0);
    for (int i = 0; i < LENGTH; i++)
        EXPECT(values[i] == values[0] + i);
    times_read[values[0] / LENGTH]++;
}

static void move_record(MPI_File file, int record)
{
    int values[LENGTH], count;
    MPI_Status status;

    for (int i = 0; i < LENGTH; i++)
        values[i] = writing ? record * LENGTH + i : -1;
    OK(transfer(file, record * LENGTH, values, &status));
    OK(MPI_Get_count(&status, MPI_INT, &count));
    EXPECT(count == LENGTH);
    if (!writing)
        count_record(values);
}

/* Handles of their own come and go while the other threads use theirs. */
static void *work(void *argument)
{
    const struct worker *worker = argument;

    for (int first = 0; first < RECORDS; first += THREADS * RECORDS_PER_OPEN) {
        MPI_File file = way_is("handles") ? open_with_view(worker->comm) : common_file;
        for (int i = 0; i < RECORDS_PER_OPEN; i++)
            move_record(file, first + i * THREADS + worker->number);
        if (way_is("handles"))
            OK(MPI_File_close(&file));
    }
    return NULL;
}

static void run_threads(bool write)
{
    struct worker workers[THREADS];

    writing = write;
    OK(MPI_File_seek(common_file, 0, MPI_SEEK_SET));
    OK(MPI_File_seek_shared(common_file, 0, MPI_SEEK_SET));
    for (int i = 0; i < THREADS; i++) {
        workers[i].number = i;
        OK(MPI_Comm_dup(MPI_COMM_SELF, &workers[i].comm));
    }
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    for (int i = 0; i < THREADS; i++) {
        EXPECT(pthread_join(workers[i].thread, NULL) == 0);
        OK(MPI_Comm_free(&workers[i].comm));
    }
}

int main(int argc, char **argv)
{
    int level;

    OK(MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level));
    EXPECT(level == MPI_THREAD_MULTIPLE && argc == 3);
    way = argv[1];
    path = argv[2];

    common_file = open_with_view(MPI_COMM_SELF);
    run_threads(true);
    run_threads(false);
    OK(MPI_File_close(&common_file));
    for (int record = 0; record < RECORDS; record++)
        EXPECT(times_read[record] == 1);
    return MPI_Finalize();
}

/*
 * Writes three variables of different shapes, or reads and checks a plane of one, and prints the
 * seconds. It knows nothing of NCT.
 *
 *     model write FILE SCALE AXIS            the ranks split this axis
 *     model read FILE SCALE AXIS VARIABLE    the plane across this axis; variables count from 0
 */
#define _GNU_SOURCE
#include "benchmarks/model/library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static int rank, ranks;

void require(bool condition, const char *cause)
{
    if (condition)
        return;
    fprintf(stderr, "model: %s\n", cause);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

/* Below 1000, but for a few points in a corner that has a hundredth of the volume. */
static double value_at(const MPI_Offset *sizes, MPI_Offset i, MPI_Offset j, MPI_Offset k)
{
    int value = (int)((31 * i + 17 * j + k) % 1000);
    bool is_hot = value % 50 == 0 && i < sizes[0] / 5 && j < sizes[1] / 5 && k < sizes[2] / 4;

    return value + 1000 * is_hot;
}

static void fill_or_check(const struct variable *variable, struct block block, bool fills,
                          void *items)
{
    const MPI_Offset *start = block.start, *count = block.count;
    size_t at = 0;

    for (MPI_Offset i = start[0]; i < start[0] + count[0]; i++) {
        for (MPI_Offset j = start[1]; j < start[1] + count[1]; j++) {
            for (MPI_Offset k = start[2]; k < start[2] + count[2]; k++, at++) {
                double value = value_at(variable->sizes, i, j, k);

                if (fills && variable->is_double)
                    ((double *)items)[at] = value;
                else if (fills)
                    ((float *)items)[at] = (float)value;
                else
                    require(value == (variable->is_double ? ((double *)items)[at]
                                                          : ((float *)items)[at]),
                            "a value is wrong");
            }
        }
    }
}

static struct block share_of(const struct variable *variable, int axis)
{
    const MPI_Offset *sizes = variable->sizes;
    struct block block = {{0}, {sizes[0], sizes[1], sizes[2]}};

    block.start[axis] = sizes[axis] * rank / ranks;
    block.count[axis] = sizes[axis] * (rank + 1) / ranks - block.start[axis];
    return block;
}

static size_t bytes_of(const struct variable *variable, struct block block)
{
    return (size_t)(block.count[0] * block.count[1] * block.count[2]) *
           (variable->is_double ? sizeof(double) : sizeof(float));
}

static void *allocate(const struct variable *variable, struct block block)
{
    void *items = calloc(bytes_of(variable, block) + 1, 1);

    require(items, "no memory");
    return items;
}

static double now(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

/* A virtual machine may have handed its free pages back, and getting them would swamp the time. */
static void touch_free_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    require(memory != MAP_FAILED, "no memory");
    madvise(memory, size, MADV_HUGEPAGE);
    memset(memory, 1, size);
    MPI_Barrier(MPI_COMM_WORLD);
    munmap(memory, size);
}

/* From the creation to the close, with a sync. */
static double write_all(const char *path, const struct variable *variables, int axis)
{
    void *items[VARIABLES];
    size_t bytes = 1;

    for (int i = 0; i < VARIABLES; i++) {
        items[i] = allocate(&variables[i], share_of(&variables[i], axis));
        fill_or_check(&variables[i], share_of(&variables[i], axis), true, items[i]);
        bytes += bytes_of(&variables[i], share_of(&variables[i], axis));
    }
    touch_free_memory(2 * bytes);
    double start = now();
    library_create(path, variables);
    for (int i = 0; i < VARIABLES; i++)
        library_move(&variables[i], share_of(&variables[i], axis), true, items[i]);
    library_sync();
    library_close();
    double seconds = now() - start;
    for (int i = 0; i < VARIABLES; i++)
        free(items[i]);
    return seconds;
}

static double read_plane(const char *path, const struct variable *variable, int axis)
{
    struct block block = share_of(variable, axis == 0);

    block.start[axis] = variable->sizes[axis] * 3 / 7;
    block.count[axis] = 1;
    void *items = allocate(variable, block);
    library_open(path);
    double start = now();
    library_move(variable, block, false, items);
    double seconds = now() - start;
    library_close();
    fill_or_check(variable, block, false, items);
    free(items);
    return seconds;
}

static int number(const char *text, int least, int most)
{
    char *end;
    long value = strtol(text, &end, 10);

    require(end > text && !*end && value >= least && value <= most, "a number is out of range");
    return (int)value;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    bool writes = argc == 5 && strcmp(argv[1], "write") == 0;
    require(writes || (argc == 6 && strcmp(argv[1], "read") == 0),
            "usage: model write|read FILE SCALE AXIS [VARIABLE]");

    MPI_Offset scale = number(argv[3], 1, 1000);
    int axis = number(argv[4], 0, AXES - 1);
    const struct variable variables[VARIABLES] = {
        {"temperature", true, {16 * scale, 16 * scale, 16 * scale}},
        {"pressure", false, {24 * scale, 15 * scale, 20 * scale + 1}},
        {"humidity", true, {13 * scale - 1, 22 * scale, 14 * scale}}};
    double seconds = writes
                         ? write_all(argv[2], variables, axis)
                         : read_plane(argv[2], &variables[number(argv[5], 0, VARIABLES - 1)], axis);

    if (rank == 0)
        printf("%.6f\n", seconds);
    MPI_Finalize();
    return 0;
}

/* Parallel HDF5's side of benchmarks/arrays: a chunked 3-D dataset of doubles, and cold slices. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "benchmarks/common/job.h"

enum { RANK = 3, REPEATS = 3, POINT = 219 };

static const char path[] = "hdf5-array.h5";
static hsize_t sizes[RANK], chunk[RANK];

struct box {
    hsize_t start[RANK], count[RANK];
};

static hid_t checked(hid_t result)
{
    if (result < 0)
        job_fail("a call of HDF5 has failed");
    return result;
}

static double value_at(const struct box *box, hsize_t i)
{
    hsize_t x = box->start[0] + i / box->count[2] / box->count[1];
    hsize_t y = box->start[1] + i / box->count[2] % box->count[1];
    hsize_t index = (x * sizes[1] + y) * sizes[2] + box->start[2] + i % box->count[2];

    return (double)index;
}

/* This rank's part, along the first of the longest axes. */
static struct box share_of(struct box box)
{
    int axis = box.count[0] >= box.count[1] ? 0 : 1;
    hsize_t length = box.count[axis], start = length * job.rank / job.ranks;

    box.start[axis] += start;
    box.count[axis] = length * (job.rank + 1) / job.ranks - start;
    return box;
}

static void evict(void)
{
    int fd = open(path, O_RDONLY);

    if (fd < 0 || fsync(fd) != 0 || posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) != 0)
        job_fail("cannot evict %s", path);
    close(fd);
}

/* A write is collective, and its time runs through the sync and the close. */
static double transfer(const struct box *box, double *values, bool writes)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), creation = H5Pcreate(H5P_DATASET_CREATE);
    hid_t manner = H5Pcreate(H5P_DATASET_XFER), space = H5Screate_simple(RANK, sizes, NULL);
    hid_t memory = H5Screate_simple(RANK, box->count, NULL);

    checked(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL) |
            H5Pset_chunk(creation, RANK, chunk) | H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER) |
            H5Pset_dxpl_mpio(manner, writes ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT));
    hid_t file = checked(writes ? H5Fcreate(path, H5F_ACC_EXCL, H5P_DEFAULT, access)
                                : H5Fopen(path, H5F_ACC_RDONLY, access));
    hid_t data = checked(writes ? H5Dcreate2(file, "array", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT,
                                             creation, H5P_DEFAULT)
                                : H5Dopen2(file, "array", H5P_DEFAULT));
    checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, box->start, NULL, box->count, NULL));

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    checked(writes ? H5Dwrite(data, H5T_NATIVE_DOUBLE, memory, space, manner, values)
                   : H5Dread(data, H5T_NATIVE_DOUBLE, memory, space, manner, values));
    double seconds = MPI_Wtime() - start;
    checked(writes ? H5Fflush(file, H5F_SCOPE_GLOBAL) : 0);
    checked(H5Dclose(data));
    checked(H5Fclose(file));
    seconds = writes ? MPI_Wtime() - start : seconds;

    checked(H5Sclose(memory) | H5Sclose(space) | H5Pclose(manner) | H5Pclose(creation) |
            H5Pclose(access));
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const char *name, struct box whole, bool writes)
{
    const struct box box = share_of(whole);
    hsize_t count = box.count[0] * box.count[1] * box.count[2];
    double *values = job_alloc((int64_t)count, sizeof *values), seconds[REPEATS];
    struct problem problem = {0};

    for (int repeat = 0; repeat < REPEATS; repeat++) {
        for (hsize_t i = 0; i < count; i++)
            values[i] = writes ? value_at(&box, i) : -1;
        if (!writes)
            evict();
        else if (repeat > 0 && job.rank == 0)
            unlink(path);
        MPI_Barrier(MPI_COMM_WORLD);
        seconds[repeat] = transfer(&box, values, writes);
        for (hsize_t i = 0; !writes && i < count; i++) {
            if (values[i] != value_at(&box, i))
                problem_note(&problem, VERDICT_WRONG, "HDF5 has read a wrong value");
        }
        job_require(&problem);
    }
    qsort(seconds, REPEATS, sizeof *seconds, compare);
    if (job.rank == 0)
        printf("%-5s  %-24s  hdf5  %11.3f ms\n", writes ? "write" : "read", name,
               1e3 * seconds[REPEATS / 2]);
    free(values);
}

int main(int argc, char **argv)
{
    static const char *const planes[] = {"219,:,:", ":,219,:", ":,:,219"};

    job_start("hdf5-array", MPI_THREAD_SINGLE, &argc, &argv);
    if (argc != 1 + 2 * RANK)
        job_fail("usage: hdf5-array SIZE SIZE SIZE CHUNK CHUNK CHUNK, with sizes over %d", POINT);
    for (int i = 0; i < 2 * RANK; i++)
        (i < RANK ? sizes : chunk)[i % RANK] = strtoull(argv[1 + i], NULL, 10);
    const struct box all = {{0}, {sizes[0], sizes[1], sizes[2]}};

    measure("all", all, true);
    for (int axis = 0; axis < RANK; axis++) {
        struct box plane = all;
        plane.start[axis] = POINT;
        plane.count[axis] = 1;
        measure(planes[axis], plane, false);
    }
    measure(":,219,219", (struct box){{0, POINT, POINT}, {sizes[0], 1, 1}}, false);
    if (job.rank == 0)
        unlink(path);
    job_exit(EXIT_SUCCESS);
}

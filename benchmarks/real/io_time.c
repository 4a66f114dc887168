/*
 * Preloaded in front of NCT or of the MPI, it sums the time inside the MPI-IO calls with which HDF5
 * reads a file, from the open to the close. Each call's time includes one reading of the clock.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>
#include <time.h>

static int64_t nanoseconds;

double io_time_seconds(void)
{
    return (double)nanoseconds * 1e-9;
}

static int64_t now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

#define TIMED(name, parameters, ...)                          \
    int name parameters                                       \
    {                                                         \
        static __typeof__(&(name)) next;                      \
                                                              \
        if (!next)                                            \
            next = (__typeof__(next))dlsym(RTLD_NEXT, #name); \
        int64_t start = now();                                \
        int err = next(__VA_ARGS__);                          \
        nanoseconds += now() - start;                         \
        return err;                                           \
    }

#define READ_PARAMETERS                                                           \
    (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype, \
     MPI_Status *status)

TIMED(MPI_File_open, (MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh),
      comm, filename, amode, info, fh)
TIMED(MPI_File_get_size, (MPI_File fh, MPI_Offset *size), fh, size)
TIMED(MPI_File_set_view,
      (MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype, const char *datarep,
       MPI_Info info),
      fh, disp, etype, filetype, datarep, info)
TIMED(MPI_File_read_at, READ_PARAMETERS, fh, offset, buf, count, datatype, status)
TIMED(MPI_File_read_at_all, READ_PARAMETERS, fh, offset, buf, count, datatype, status)
TIMED(MPI_File_close, (MPI_File * fh), fh)

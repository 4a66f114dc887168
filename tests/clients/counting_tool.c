/*
 * A PMPI tool that prints the calls that it sees, one a line.
 *
 * With BOTH_NAMES it works as Darshan does: it defines the PMPI names too, to catch Fortran, and
 * passes each call to the next library.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifdef BOTH_NAMES
#define NEXT(name) ((__typeof__(&PMPI_##name))dlsym(RTLD_NEXT, "PMPI_" #name))
#define ALIAS(name) __typeof__(MPI_##name) PMPI_##name __attribute__((alias("MPI_" #name)));
#else
#define NEXT(name) PMPI_##name
#define ALIAS(name)
#endif

#define WRAP(name, parameters, ...)       \
    int MPI_##name parameters             \
    {                                     \
        fputs("saw " #name "\n", stderr); \
        return NEXT(name)(__VA_ARGS__);   \
    }                                     \
    ALIAS(name)

#define DATA(qualifier) qualifier void *buf, int count, MPI_Datatype datatype, MPI_Status *status

WRAP(File_open, (MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh), comm,
     filename, amode, info, fh)
WRAP(File_set_view,
     (MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype, const char *datarep,
      MPI_Info info),
     fh, disp, etype, filetype, datarep, info)
WRAP(File_write_at, (MPI_File fh, MPI_Offset offset, DATA(const)), fh, offset, buf, count, datatype,
     status)
WRAP(File_write_all, (MPI_File fh, DATA(const)), fh, buf, count, datatype, status)
WRAP(File_sync, (MPI_File fh), fh)
WRAP(File_read, (MPI_File fh, DATA()), fh, buf, count, datatype, status)
WRAP(File_read_at_all, (MPI_File fh, MPI_Offset offset, DATA()), fh, offset, buf, count, datatype,
     status)
WRAP(File_close, (MPI_File * fh), fh)

#ifndef BOTH_NAMES
/* interleaved.c makes none of these calls, but NCT needs them for its own ends. */
WRAP(File_write_at_all, (MPI_File fh, MPI_Offset offset, DATA(const)), fh, offset, buf, count,
     datatype, status)
WRAP(Comm_dup, (MPI_Comm comm, MPI_Comm *newcomm), comm, newcomm)
WRAP(Bcast, (void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm), buffer,
     count, datatype, root, comm)
WRAP(Allreduce,
     (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
      MPI_Comm comm),
     sendbuf, recvbuf, count, datatype, op, comm)
#endif

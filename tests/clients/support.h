/* What the C programs of this suite share. */
#ifndef NCT_TESTS_CLIENTS_SUPPORT_H
#define NCT_TESTS_CLIENTS_SUPPORT_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
#define OK(call) EXPECT((call) == MPI_SUCCESS)

static inline _Noreturn void give_up(const char *source, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: expected %s\n", source, line, condition);
    exit(1);
}

static inline MPI_File create_file(MPI_Comm comm, const char *path)
{
    MPI_File file;

    OK(MPI_File_open(comm, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
    return file;
}

/* Shows every step-th int, starting with int number `first`. */
static inline void view_ints(MPI_File file, int first, int step)
{
    MPI_Datatype spaced;

    OK(MPI_Type_create_resized(MPI_INT, 0, step * (MPI_Aint)sizeof(int), &spaced));
    OK(MPI_Type_commit(&spaced));
    OK(MPI_File_set_view(file, first * (MPI_Offset)sizeof(int), MPI_INT, spaced, "native",
                         MPI_INFO_NULL));
    OK(MPI_Type_free(&spaced));
}

#endif

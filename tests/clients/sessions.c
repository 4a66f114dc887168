/*
 * A program of MPI 4's sessions, which never calls MPI_Init. Every rank writes its own ints of
 * FILE with several forms of call, and reads them back.
 *
 *     sessions FILE
 */
#include "support.h"

enum { INTS = 40000, PARTS = 3 };

static int handler_calls;

static void count_error(MPI_File *file, int *code, ...)
{
    (void)file, (void)code;
    handler_calls++;
}

static void fail_to_open(MPI_Comm comm, const char *path)
{
    MPI_Errhandler handler;
    MPI_File file;
    MPI_Info info;

    OK(MPI_Info_create(&info));
    OK(MPI_Info_set(info, "nct_buffer_size", "plenty"));
    OK(MPI_File_create_errhandler(count_error, &handler));
    OK(MPI_File_set_errhandler(MPI_FILE_NULL, handler));
    handler_calls = 0;
    EXPECT(MPI_File_open(comm, path, MPI_MODE_RDONLY, info, &file) == MPI_ERR_INFO_VALUE);
    EXPECT(handler_calls == 1);
    OK(MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN));
    OK(MPI_Errhandler_free(&handler));
    OK(MPI_Info_free(&info));
}

static void use_file(MPI_Comm comm, const char *path)
{
    static int values[PARTS][INTS], found[PARTS][INTS];
    MPI_Request request;
    int rank, ranks;

    OK(MPI_Comm_rank(comm, &rank));
    OK(MPI_Comm_size(comm, &ranks));
    for (int i = 0; i < PARTS * INTS; i++)
        values[i / INTS][i % INTS] = i * ranks + rank;

    MPI_File file = create_file(comm, path);
    view_ints(file, rank, ranks);
    OK(MPI_File_write(file, values[0], INTS, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_write_all(file, values[1], INTS, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_iwrite(file, values[2], INTS, MPI_INT, &request));
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it knows no calls on files */
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at_all(file, 0, found, PARTS * INTS, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; i < PARTS * INTS; i++)
        EXPECT(found[i / INTS][i % INTS] == i * ranks + rank);
    OK(MPI_File_close(&file));
}

int main(int argc, char **argv)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;

    EXPECT(argc == 2);
    OK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session));
    OK(MPI_Group_from_session_pset(session, "mpi://WORLD", &group));
    OK(MPI_Comm_create_from_group(group, "files", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm));
    use_file(comm, argv[1]);
    fail_to_open(comm, argv[1]);
    OK(MPI_Comm_free(&comm));
    OK(MPI_Group_free(&group));
    OK(MPI_Session_finalize(&session));
    return 0;
}

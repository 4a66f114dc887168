/*
 * Makes one call fail, and prints what the error handler and the caller see.
 *
 *     handlers own|fatal write|missing|hint FILE
 */
#include <string.h>

#include "support.h"

static MPI_File file = MPI_FILE_NULL;

static void describe(const char *witness, int code)
{
    char message[MPI_MAX_ERROR_STRING];
    int error_class, length;

    OK(MPI_Error_class(code, &error_class));
    OK(MPI_Error_string(code, message, &length));
    printf("%s: %s: %s\n", witness,
           error_class == MPI_ERR_ARG            ? "ARG"
           : error_class == MPI_ERR_NO_SUCH_FILE ? "NO_SUCH_FILE"
           : error_class == MPI_ERR_INFO_VALUE   ? "INFO_VALUE"
                                                 : "unexpected",
           message);
}

static void own_handler(MPI_File *culprit, int *code, ...)
{
    describe(*culprit == file ? "handler" : "handler of another file", *code);
}

static int fail_to_write(const char *path, MPI_Errhandler handler)
{
    const int value = 1;

    file = create_file(MPI_COMM_WORLD, path);
    view_ints(file, 0, 2);
    OK(MPI_File_set_errhandler(file, handler));
    return MPI_File_write_at(file, -1, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
}

/* The MPI finds that a file is missing, and NCT that a hint is bad. */
static int fail_to_open(const char *path, MPI_Errhandler handler, const char *buffer_size)
{
    MPI_File unopened;
    MPI_Info info;

    OK(MPI_Info_create(&info));
    OK(MPI_Info_set(info, "nct_buffer_size", buffer_size));
    OK(MPI_File_set_errhandler(MPI_FILE_NULL, handler));
    int code = MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_RDONLY, info, &unopened);
    OK(MPI_Info_free(&info));
    return code;
}

int main(int argc, char **argv)
{
    MPI_Errhandler handler = MPI_ERRORS_ARE_FATAL;

    OK(MPI_Init(&argc, &argv));
    EXPECT(argc == 4);
    if (strcmp(argv[1], "own") == 0)
        OK(MPI_File_create_errhandler(own_handler, &handler));

    if (strcmp(argv[2], "write") == 0)
        describe("caller", fail_to_write(argv[3], handler));
    else
        describe("caller",
                 fail_to_open(argv[3], handler, strcmp(argv[2], "hint") == 0 ? "plenty" : "1M"));

    if (file != MPI_FILE_NULL)
        OK(MPI_File_close(&file));
    return MPI_Finalize();
}

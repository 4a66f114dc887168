/* The MPI_File_* calls that move no data, each under its own name. */
#include "driver.h"

MPI_File open_file;

static MPI_Info info_build(const cJSON *args)
{
    const cJSON *hints = member(args, "hints"), *hint;
    MPI_Info info = MPI_INFO_NULL;

    if (hints)
        MPI_Info_create(&info);
    cJSON_ArrayForEach(hint, hints)
    {
        MPI_Info_set(info, hint->string, hint->valuestring);
    }
    return info;
}

static void info_release(MPI_Info *info)
{
    if (*info != MPI_INFO_NULL)
        MPI_Info_free(info);
}

static int access_mode(const cJSON *args)
{
    static const struct constant modes[] = {
        CONSTANT(MPI_MODE_, RDONLY),
        CONSTANT(MPI_MODE_, RDWR),
        CONSTANT(MPI_MODE_, WRONLY),
        CONSTANT(MPI_MODE_, CREATE),
        CONSTANT(MPI_MODE_, EXCL),
        CONSTANT(MPI_MODE_, APPEND),
        CONSTANT(MPI_MODE_, SEQUENTIAL),
        CONSTANT(MPI_MODE_, UNIQUE_OPEN),
        CONSTANT(MPI_MODE_, DELETE_ON_CLOSE),
        {0},
    };
    const cJSON *names = member(args, "mode"), *name;
    int mode = 0;

    cJSON_ArrayForEach(name, names)
    {
        mode |= constant_named(modes, name->valuestring);
    }
    return mode;
}

/* The other ranks take no part. */
static MPI_Comm first_ranks(int count)
{
    int range[][3] = {{0, count - 1, 1}};
    MPI_Group world, first;
    MPI_Comm comm;

    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_range_incl(world, 1, range, &first);
    MPI_Comm_create_group(MPI_COMM_WORLD, first, 0, &comm);
    MPI_Group_free(&first);
    MPI_Group_free(&world);
    return comm;
}

static int file_open(const cJSON *args, cJSON *reply)
{
    MPI_Comm comm = get_flag(args, "separately") ? MPI_COMM_SELF : MPI_COMM_WORLD;
    MPI_Info info = info_build(args);

    (void)reply;
    if (member(args, "first_ranks"))
        comm = first_ranks((int)get_integer(args, "first_ranks"));
    int code = MPI_File_open(comm, get_text(args, "path"), access_mode(args), info, &open_file);
    if (member(args, "first_ranks"))
        MPI_Comm_free(&comm);
    info_release(&info);
    return code;
}

/* So that a rank can have two files open. */
static int swap_files(const cJSON *args, cJSON *reply)
{
    static MPI_File spare;
    MPI_File file = open_file;

    (void)args, (void)reply;
    open_file = spare;
    spare = file;
    return MPI_SUCCESS;
}

static int file_delete(const cJSON *args, cJSON *reply)
{
    (void)reply;
    return MPI_File_delete(get_text(args, "path"), MPI_INFO_NULL);
}

static int set_view(const cJSON *args, cJSON *reply)
{
    MPI_Offset displacement = text_is(args, "displacement", "CURRENT")
                                  ? MPI_DISPLACEMENT_CURRENT
                                  : get_integer(args, "displacement");
    MPI_Datatype etype = type_build(member(args, "etype"));
    MPI_Datatype filetype = type_build(member(args, "filetype"));
    MPI_Info info = info_build(args);
    int code = MPI_File_set_view(open_file, displacement, etype, filetype,
                                 get_text(args, "representation"), info);

    (void)reply;
    /* The view must outlive the handles that made it. */
    type_release(&etype);
    type_release(&filetype);
    info_release(&info);
    return code;
}

static int get_view(const cJSON *args, cJSON *reply)
{
    char representation[MPI_MAX_DATAREP_STRING];
    MPI_Offset displacement;
    MPI_Datatype etype, filetype;
    int code = MPI_File_get_view(open_file, &displacement, &etype, &filetype, representation);

    (void)args;
    if (code != MPI_SUCCESS)
        return code;
    put_integer(reply, "displacement", displacement);
    cJSON_AddStringToObject(reply, "representation", representation);
    type_describe(etype, cJSON_AddObjectToObject(reply, "etype"));
    type_describe(filetype, cJSON_AddObjectToObject(reply, "filetype"));
    type_release(&etype);
    type_release(&filetype);
    return code;
}

static int get_type_extent(const cJSON *args, cJSON *reply)
{
    MPI_Datatype type = type_build(member(args, "type"));
    MPI_Aint extent = 0;
    int code = MPI_File_get_type_extent(open_file, type, &extent);

    put_integer(reply, "value", extent);
    type_release(&type);
    return code;
}

static int set_info(const cJSON *args, cJSON *reply)
{
    MPI_Info info = info_build(args);
    int code = MPI_File_set_info(open_file, info);

    (void)reply;
    info_release(&info);
    return code;
}

static int get_info(const cJSON *args, cJSON *reply)
{
    cJSON *hints = cJSON_AddObjectToObject(reply, "value");
    MPI_Info info;
    int keys, code = MPI_File_get_info(open_file, &info);

    (void)args;
    if (code != MPI_SUCCESS)
        return code;
    MPI_Info_get_nkeys(info, &keys);
    for (int i = 0; i < keys; i++) {
        char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
        int found;

        MPI_Info_get_nthkey(info, i, key);
        MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
        cJSON_AddStringToObject(hints, key, value);
    }
    return MPI_Info_free(&info);
}

static int handler_calls;

/* NOLINTNEXTLINE(readability-non-const-parameter): the MPI fixes the signature */
static void count_error(MPI_File *file, int *code, ...)
{
    (void)code;
    handler_calls += *file == open_file;
}

static int install_counting_handler(void)
{
    MPI_Errhandler handler;

    handler_calls = 0;
    MPI_File_create_errhandler(count_error, &handler);
    MPI_File_set_errhandler(open_file, handler);
    return MPI_Errhandler_free(&handler);
}

static int whence(const cJSON *args)
{
    static const struct constant origins[] = {
        CONSTANT(MPI_SEEK_, SET), CONSTANT(MPI_SEEK_, CUR), CONSTANT(MPI_SEEK_, END), {0}};

    return constant_named(origins, get_text(args, "whence"));
}

/* A command that is a single call. It may use `args`, and leave a number in `value`. */
#define ONE_CALL(name, Value, call)                  \
    static int name(const cJSON *args, cJSON *reply) \
    {                                                \
        Value value = 0;                             \
        int code = (call);                           \
                                                     \
        (void)args;                                  \
        put_integer(reply, "value", value);          \
        return code;                                 \
    }

ONE_CALL(file_close, int, MPI_File_close(&open_file))
ONE_CALL(file_sync, int, MPI_File_sync(open_file))
ONE_CALL(seek, int, MPI_File_seek(open_file, get_integer(args, "offset"), whence(args)))
ONE_CALL(seek_shared, int,
         MPI_File_seek_shared(open_file, get_integer(args, "offset"), whence(args)))
ONE_CALL(get_position, MPI_Offset, MPI_File_get_position(open_file, &value))
ONE_CALL(get_position_shared, MPI_Offset, MPI_File_get_position_shared(open_file, &value))
ONE_CALL(get_byte_offset, MPI_Offset,
         MPI_File_get_byte_offset(open_file, get_integer(args, "offset"), &value))
ONE_CALL(get_size, MPI_Offset, MPI_File_get_size(open_file, &value))
ONE_CALL(set_size, int, MPI_File_set_size(open_file, get_integer(args, "size")))
ONE_CALL(preallocate, int, MPI_File_preallocate(open_file, get_integer(args, "size")))
ONE_CALL(set_atomicity, int, MPI_File_set_atomicity(open_file, get_flag(args, "atomic")))
ONE_CALL(get_atomicity, int, MPI_File_get_atomicity(open_file, &value))
ONE_CALL(count_errors, int, install_counting_handler())
ONE_CALL(errors_counted, int, (value = handler_calls, MPI_SUCCESS))

const struct command file_commands[] = {
    {"open", file_open},
    {"close", file_close},
    {"swap_files", swap_files},
    {"delete", file_delete},
    {"sync", file_sync},
    {"set_view", set_view},
    {"get_view", get_view},
    {"get_type_extent", get_type_extent},
    {"set_info", set_info},
    {"get_info", get_info},
    {"seek", seek},
    {"seek_shared", seek_shared},
    {"get_position", get_position},
    {"get_position_shared", get_position_shared},
    {"get_byte_offset", get_byte_offset},
    {"get_size", get_size},
    {"set_size", set_size},
    {"preallocate", preallocate},
    {"set_atomicity", set_atomicity},
    {"get_atomicity", get_atomicity},
    {"count_errors", count_errors},
    {"errors_counted", errors_counted},
    {0},
};

/* Usage: mpiexec -n N mpi-driver DIRECTORY, where DIRECTORY holds the FIFOs of all ranks. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "driver.h"
#include "naps.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int identify(const cJSON *args, cJSON *reply)
{
    (void)args;
    put_integer(reply, "pid", getpid());
    put_integer(reply, "mpi_version", MPI_VERSION);
#ifdef I_MPI_VERSION
    put_integer(reply, "intel_mpi", true);
#endif
#ifdef OPEN_MPI
    put_integer(reply, "open_mpi", true);
#else
    put_integer(reply, "open_mpi", false);
#endif
    return MPI_SUCCESS;
}

static int set_variable(const cJSON *args, cJSON *reply)
{
    (void)reply;
    if (member(args, "value"))
        setenv(get_text(args, "name"), get_text(args, "value"), 1);
    else
        unsetenv(get_text(args, "name"));
    return MPI_SUCCESS;
}

static int change_directory(const cJSON *args, cJSON *reply)
{
    (void)reply;
    return chdir(get_text(args, "path")) == 0 ? MPI_SUCCESS : MPI_ERR_ARG;
}

/* Locks all of a file, as a program's guard against a second run does. No path releases it. */
static int hold_lock(const cJSON *args, cJSON *reply)
{
    static int fd = -1;
    int command = get_flag(args, "ofd") ? F_OFD_SETLK : F_SETLK;

    (void)reply;
    if (!member(args, "path"))
        return close(fd) == 0 ? MPI_SUCCESS : MPI_ERR_ARG;
    fd = open(get_text(args, "path"), O_RDWR);
    return fcntl(fd, command, &(struct flock){.l_type = F_WRLCK}) == 0 ? MPI_SUCCESS : MPI_ERR_ARG;
}

static int set_umask(const cJSON *args, cJSON *reply)
{
    put_integer(reply, "value", umask((mode_t)get_integer(args, "mask")));
    return MPI_SUCCESS;
}

/* Without its capabilities, root is bound by permissions like any owner. */
static int use_capabilities(const cJSON *args, cJSON *reply)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[2];

    (void)reply;
    syscall(SYS_capget, &header, sets);
    sets[0].effective = get_flag(args, "all") ? sets[0].permitted : 0;
    return syscall(SYS_capset, &header, sets) == 0 ? MPI_SUCCESS : MPI_ERR_ARG;
}

static int draw_random(const cJSON *args, cJSON *reply)
{
    if (member(args, "seed"))
        srandom((unsigned)get_integer(args, "seed"));
    put_integer(reply, "value", random());
    return MPI_SUCCESS;
}

static int world_is_fatal(const cJSON *args, cJSON *reply)
{
    MPI_Errhandler handler;

    (void)args;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    put_integer(reply, "value", handler == MPI_ERRORS_ARE_FATAL);
    return MPI_Errhandler_free(&handler);
}

/* An error that has nothing to do with files. */
static int misuse_world(const cJSON *args, cJSON *reply)
{
    (void)args, (void)reply;
    return MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_TAG);
}

/* No size lifts the limit. */
static int limit_file_size(const cJSON *args, cJSON *reply)
{
    struct rlimit limit;

    (void)reply;
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = member(args, "size") ? (rlim_t)get_integer(args, "size") : limit.rlim_max;
    return setrlimit(RLIMIT_FSIZE, &limit) == 0 ? MPI_SUCCESS : MPI_ERR_ARG;
}

/* An empty message, `to` a rank or `from` one. */
static int pass_message(const cJSON *args, cJSON *reply)
{
    (void)reply;
    if (member(args, "to"))
        return MPI_Send(NULL, 0, MPI_BYTE, (int)get_integer(args, "to"), 0, MPI_COMM_WORLD);
    return MPI_Recv(NULL, 0, MPI_BYTE, (int)get_integer(args, "from"), 0, MPI_COMM_WORLD,
                    MPI_STATUS_IGNORE);
}

static int barrier(const cJSON *args, cJSON *reply)
{
    (void)args, (void)reply;
    return MPI_Barrier(MPI_COMM_WORLD);
}

static int broadcast(const cJSON *args, cJSON *reply)
{
    int value = 0;

    (void)args, (void)reply;
    return MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
}

static volatile sig_atomic_t bus_errors;

/* To return from a fault would only repeat it. */
static void note_bus_error(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    if (info->si_code > 0)
        _exit(EXIT_FAILURE);
    bus_errors++;
}

/* Does with SIGBUS what `action` says, and gives the number that the handler has got. */
static int use_sigbus(const cJSON *args, cJSON *reply)
{
    const struct sigaction handler = {.sa_sigaction = note_bus_error, .sa_flags = SA_SIGINFO};
    sigset_t bus;

    sigemptyset(&bus);
    sigaddset(&bus, SIGBUS);
    if (text_is(args, "action", "handle"))
        sigaction(SIGBUS, &handler, NULL);
    else if (text_is(args, "action", "default"))
        signal(SIGBUS, SIG_DFL);
    else if (text_is(args, "action", "ignore"))
        signal(SIGBUS, SIG_IGN);
    else if (text_is(args, "action", "sigprocmask"))
        sigprocmask(SIG_BLOCK, &bus, NULL);
    else if (text_is(args, "action", "pthread_sigmask"))
        pthread_sigmask(SIG_BLOCK, &bus, NULL);
    else if (text_is(args, "action", "unblock"))
        pthread_sigmask(SIG_UNBLOCK, &bus, NULL);
    else if (text_is(args, "action", "raise"))
        raise(SIGBUS);
    else
        die("unknown action", get_text(args, "action"));
    put_integer(reply, "value", bus_errors);
    return MPI_SUCCESS;
}

/* The preload front's agreements pass through these. */
static _Atomic int64_t collectives;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the MPIs differ */
int PMPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm)
{
    collectives++;
    return REAL(PMPI_Allreduce)(in, out, count, type, op, comm);
}

int PMPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    collectives++;
    return REAL(PMPI_Bcast)(buffer, count, type, root, comm);
}

int PMPI_Iallreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op,
                    MPI_Comm comm, MPI_Request *request)
{
    collectives++;
    is_starting_collective = true;
    int code = REAL(PMPI_Iallreduce)(in, out, count, type, op, comm, request);
    is_starting_collective = false;
    return code;
}

int PMPI_Ibarrier(MPI_Comm comm, MPI_Request *request)
{
    is_starting_collective = true;
    int code = REAL(PMPI_Ibarrier)(comm, request);
    is_starting_collective = false;
    return code;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static int count_collectives(const cJSON *args, cJSON *reply)
{
    (void)args;
    put_integer(reply, "value", collectives);
    return MPI_SUCCESS;
}

static const struct command process_commands[] = {
    {"identify", identify},
    {"set_variable", set_variable},
    {"change_directory", change_directory},
    {"hold_lock", hold_lock},
    {"umask", set_umask},
    {"capabilities", use_capabilities},
    {"random", draw_random},
    {"world_is_fatal", world_is_fatal},
    {"misuse_world", misuse_world},
    {"limit_file_size", limit_file_size},
    {"message", pass_message},
    {"barrier", barrier},
    {"broadcast", broadcast},
    {"sigbus", use_sigbus},
    {"collectives", count_collectives},
    {0},
};

static const struct command *command_named(const char *name)
{
    const struct command *tables[] = {process_commands, file_commands,     gpu_commands,
                                      syscall_commands, transfer_commands, type_commands};

    for (size_t i = 0; i < sizeof tables / sizeof tables[0]; i++)
        for (const struct command *command = tables[i]; command->name; command++)
            if (strcmp(command->name, name) == 0)
                return command;
    die("unknown command", name);
}

static const char *error_class_name(int code)
{
    static const struct constant classes[] = {
        CONSTANT(MPI_ERR_, ACCESS),
        CONSTANT(MPI_ERR_, ARG),
        CONSTANT(MPI_ERR_, BUFFER),
        CONSTANT(MPI_ERR_, FILE_EXISTS),
        CONSTANT(MPI_ERR_, CONVERSION),
        CONSTANT(MPI_ERR_, COUNT),
        CONSTANT(MPI_ERR_, INFO_VALUE),
        CONSTANT(MPI_ERR_, IO),
        CONSTANT(MPI_ERR_, NO_SPACE),
        CONSTANT(MPI_ERR_, NO_MEM),
        CONSTANT(MPI_ERR_, NO_SUCH_FILE),
        CONSTANT(MPI_ERR_, NOT_SAME),
        CONSTANT(MPI_ERR_, QUOTA),
        CONSTANT(MPI_ERR_, READ_ONLY),
        CONSTANT(MPI_ERR_, TYPE),
        CONSTANT(MPI_ERR_, UNSUPPORTED_DATAREP),
        CONSTANT(MPI_ERR_, UNSUPPORTED_OPERATION),
        {0},
    };
    int class;

    MPI_Error_class(code, &class);
    for (const struct constant *known = classes; known->name; known++)
        if (known->value == class)
            return known->name;
    return "OTHER";
}

static void put_outcome(cJSON *reply, int code)
{
    char message[MPI_MAX_ERROR_STRING];
    int length;

    if (code == MPI_SUCCESS)
        return;
    MPI_Error_string(code, message, &length);
    cJSON_AddStringToObject(reply, "error", error_class_name(code));
    cJSON_AddStringToObject(reply, "message", message);
}

/* These exist only under LeakSanitizer. */
__attribute__((weak)) void __lsan_disable(void);
__attribute__((weak)) void __lsan_enable(void);

/* MPI_Init leaks in plugins that it unloads again, where no suppression could name them. */
static void start_mpi(void)
{
    int provided;

    if (__lsan_disable)
        __lsan_disable();
    if (getenv("NCT_TEST_THREAD_MULTIPLE"))
        MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    else
        MPI_Init(NULL, NULL);
    if (__lsan_enable)
        __lsan_enable();
}

/* Once a process has this many files open, NCT lets the next ones share a communicator. */
static void keep_files_open(bool opens)
{
    static MPI_File files[8];

    for (size_t i = 0; getenv("NCT_TEST_MANY_FILES") && i < sizeof files / sizeof(MPI_File); i++) {
        if (opens)
            MPI_File_open(MPI_COMM_WORLD, "/dev/null", MPI_MODE_RDONLY, MPI_INFO_NULL, &files[i]);
        else
            MPI_File_close(&files[i]);
    }
}

int main(int argc, char **argv)
{
    int rank;
    cJSON *args;

    if (argc != 2)
        die("usage", "mpi-driver DIRECTORY");
    /* One test counts the pages that a call touches, which huge pages would blur. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    start_mpi();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    keep_files_open(true);
    channel_open(argv[1], rank);
    while ((args = channel_receive())) {
        cJSON *reply = cJSON_CreateObject();

        take_naps(true);
        put_outcome(reply, command_named(get_text(args, "command"))->run(args, reply));
        take_naps(false);
        channel_send(reply);
        cJSON_Delete(args);
    }
    channel_close();
    keep_files_open(false);
    MPI_Finalize();
    return 0;
}

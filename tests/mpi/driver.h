/* An MPI program that pytest steers: each rank reads one JSON command per line from its own FIFO
 * and answers on another. It uses standard MPI only, and knows nothing of what is correct. */
#ifndef NCT_TESTS_DRIVER_H
#define NCT_TESTS_DRIVER_H

#include <cJSON.h>
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ThreadSanitizer maps and allocates memory before a thread can run instrumented code. */
#define EARLY __attribute__((no_sanitize("thread")))

/* The function that one of the driver's stands in front of. */
#define REAL(function) (__extension__(__typeof__(&(function))) dlsym(RTLD_NEXT, #function))

/* `run` adds its results to the reply and returns an MPI error code. Tables end with {0}. */
struct command {
    const char *name;
    int (*run)(const cJSON *args, cJSON *reply);
};

extern const struct command file_commands[], gpu_commands[], syscall_commands[],
    transfer_commands[], type_commands[];

/* The file that commands work on. */
extern MPI_File open_file;

/* driver_channel.c. A malformed command is a bug in the tests, so it ends the process. */
_Noreturn void die(const char *problem, const char *subject);
void *allocate(size_t count, size_t size);
void channel_open(const char *directory, int rank);
void channel_close(void);
cJSON *channel_receive(void);      /* NULL when pytest has hung up */
void channel_send(cJSON *message); /* frees the message */
void channel_announce(const char *event);

const cJSON *member(const cJSON *object, const char *key); /* NULL when absent or null */
int64_t as_integer(const cJSON *item);                     /* 0 for NULL */
int64_t get_integer(const cJSON *object, const char *key);
bool get_flag(const cJSON *object, const char *key);
const char *get_text(const cJSON *object, const char *key); /* "" when absent */
bool text_is(const cJSON *object, const char *key, const char *text);
void put_integer(cJSON *object, const char *key, int64_t value);

/* MPI's constants differ between implementations, so they travel by name. Tables end with {0}. */
struct constant {
    const char *name;
    int value;
};
#define CONSTANT(prefix, suffix) \
    {                            \
#suffix, prefix##suffix  \
    }
int constant_named(const struct constant *table, const char *name);

/* driver_types.c */
MPI_Datatype type_build(const cJSON *description); /* committed */
void type_release(MPI_Datatype *type);             /* leaves named types alone */
void type_describe(MPI_Datatype type, cJSON *into);

/* driver_gpu.c: the address under which a call is to get this memory. */
void *gpu_place(void *memory, size_t size);

/* driver_requests.c: `how` is get_status, or wait or test with any ending such as "some". Each
 * status gets its MPI_ERROR. */
void requests_complete(const char *how, int count, MPI_Request *requests, MPI_Status *statuses);

/* driver_allocations.c. In a nonblocking collective, MPICH calls realloc as NCT does, and exits if
 * it gets nothing. Patched, they are one library. */
extern _Thread_local bool is_starting_collective;

/* By the calling thread. */
int64_t allocations_so_far(void);

/* driver_syscalls.c: lets the counters tell the caller's memory from the library's own. */
void syscalls_note_user_memory(const void *start, size_t size);
bool syscalls_refuse_memory(const void *caller);

#endif

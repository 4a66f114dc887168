/*
 * The MPI calls that the front intercepts, and the interface between its two halves.
 *
 * libnct-mpi knows no MPI: it forwards each call, as six machine words, to the module that was
 * built for the program's MPI. No intercepted call has more arguments, and all are integers or
 * pointers, which every 64-bit Linux ABI passes in the same registers.
 */
#ifndef NCT_PRELOAD_CALLS_H
#define NCT_PRELOAD_CALLS_H

#include <stdint.h>

/*
 * X(name, direction, where, timing, together) for each call that moves data. Each also has a _c
 * variant. In a call that runs together, the ranks may move each other's bytes.
 */
#define NCT_DATA_CALLS_OF(X, verb, direction)                          \
    X(File_##verb, direction, AT_POINTER, BLOCKING, false)             \
    X(File_##verb##_at, direction, AT_OFFSET, BLOCKING, false)         \
    X(File_##verb##_shared, direction, AT_SHARED, BLOCKING, false)     \
    X(File_##verb##_ordered, direction, IN_ORDER, BLOCKING, true)      \
    X(File_##verb##_all, direction, AT_POINTER, BLOCKING, true)        \
    X(File_##verb##_at_all, direction, AT_OFFSET, BLOCKING, true)      \
    X(File_i##verb, direction, AT_POINTER, NONBLOCKING, false)         \
    X(File_i##verb##_at, direction, AT_OFFSET, NONBLOCKING, false)     \
    X(File_i##verb##_shared, direction, AT_SHARED, NONBLOCKING, false) \
    X(File_i##verb##_all, direction, AT_POINTER, NONBLOCKING, false)   \
    X(File_i##verb##_at_all, direction, AT_OFFSET, NONBLOCKING, false) \
    X(File_##verb##_ordered_begin, direction, IN_ORDER, SPLIT, true)   \
    X(File_##verb##_all_begin, direction, AT_POINTER, SPLIT, true)     \
    X(File_##verb##_at_all_begin, direction, AT_OFFSET, SPLIT, true)
#define NCT_DATA_CALLS(X) NCT_DATA_CALLS_OF(X, read, READ) NCT_DATA_CALLS_OF(X, write, WRITE)

#define NCT_END_CALLS(X)     \
    X(File_read_all_end)     \
    X(File_read_at_all_end)  \
    X(File_read_ordered_end) \
    X(File_write_all_end)    \
    X(File_write_at_all_end) \
    X(File_write_ordered_end)

#define NCT_CONTROL_CALLS(X)    \
    X(Error_string)             \
    X(File_close)               \
    X(File_delete)              \
    X(File_get_amode)           \
    X(File_get_byte_offset)     \
    X(File_get_info)            \
    X(File_get_position)        \
    X(File_get_position_shared) \
    X(File_get_size)            \
    X(File_get_view)            \
    X(File_open)                \
    X(File_preallocate)         \
    X(File_seek)                \
    X(File_seek_shared)         \
    X(File_set_atomicity)       \
    X(File_set_info)            \
    X(File_set_size)            \
    X(File_set_view)            \
    X(File_sync)                \
    X(Request_get_status)

/* NCT_CALL(name), which the user of this defines, for every call. A _c variant follows its call. */
#define NCT_BOTH_COUNTS(name, ...) NCT_CALL(name) NCT_CALL(name##_c)
#define NCT_ALL_CALLS \
    NCT_CONTROL_CALLS(NCT_CALL) NCT_END_CALLS(NCT_CALL) NCT_DATA_CALLS(NCT_BOTH_COUNTS)

#define NCT_CALL(name) NCT_CALL_##name,
enum nct_call_id { NCT_ALL_CALLS NCT_CALL_COUNT };
#undef NCT_CALL

typedef void (*nct_function)(void);

/* For libraries that handle a file outside MPI-IO. */
struct nct_container_calls {
    /* Returns how many of the first bytes it has read, or -1 if the path is no container. */
    int (*peek)(const char *path, char *bytes, int size);
    /* Rank 0 of the communicator removes the path, if that is a container. */
    void (*clobber)(uintptr_t comm, const char *path);
};

/* What the library sees of the program besides its files. */
struct nct_watch {
    _Atomic uint64_t signal_changes;
    bool sees_barriers;          /* no tool in front of it takes them straight to the MPI */
    const void *(*caller)(void); /* whither this thread's latest call on a file returns */
    void (*_Atomic before_barrier)(uintptr_t comm, const void *caller);
    void (*_Atomic before_message)(const void *caller);
};

/*
 * The one function that a module exports. It takes the MPI's own functions, NULL where the MPI has
 * none, and gives its own. The number changes with the lists above and the parameters.
 */
#define NCT_MODULE_ENTRY nct_connect_module_4
typedef void nct_connect_fn(const nct_function real[NCT_CALL_COUNT],
                            nct_function served[NCT_CALL_COUNT], struct nct_container_calls *calls,
                            struct nct_watch *watch);

#endif

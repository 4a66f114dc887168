/*
 * The MPI calls that the front takes over. None has more than six arguments, and all are integers
 * or pointers, which every 64-bit Linux ABI passes in the same registers. So a host can forward a
 * call as six machine words, and need not know its types.
 */
#ifndef NCT_FRONT_CALLS_H
#define NCT_FRONT_CALLS_H

#include <stdint.h>

_Static_assert(sizeof(uintptr_t) == 8, "an MPI_Offset must fit in a machine word");

#define NCT_WORDS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f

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
    X(File_sync)

/* Those that only the preload front sees. */
#define NCT_PROCESS_CALLS(X) X(Error_string) X(Session_finalize) X(Session_init)

/* Those that have a variant for large counts. */
#define NCT_COUNTED_CALLS(X) X(File_get_type_extent, ) NCT_DATA_CALLS(X)

/* NCT_CALL(name), which the user of this defines, for every call. A _c variant follows its call. */
#define NCT_BOTH_COUNTS(name, ...) NCT_CALL(name) NCT_CALL(name##_c)
#define NCT_ALL_CALLS           \
    NCT_PROCESS_CALLS(NCT_CALL) \
    NCT_CONTROL_CALLS(NCT_CALL) NCT_END_CALLS(NCT_CALL) NCT_COUNTED_CALLS(NCT_BOTH_COUNTS)

#define NCT_CALL(name) NCT_CALL_##name,
enum nct_call_id { NCT_ALL_CALLS NCT_CALL_COUNT };
#undef NCT_CALL

typedef void (*nct_function)(void);

/* Once. Takes the MPI's own functions, NULL where it has none, and gives those for files. */
void nct_front_connect(const nct_function real[NCT_CALL_COUNT],
                       nct_function served[NCT_CALL_COUNT]);

#endif

/* All forms of read and write: each entry makes a call of its arguments, and dispatches it. */
#include "preload/handle.h"

enum form { AT_OFFSET, AT_POINTER, AT_SHARED, IN_ORDER, ALL_AT_OFFSET, ALL_AT_POINTER };

static const enum nct_where places[] = {NCT_AT_OFFSET, NCT_AT_POINTER, NCT_AT_SHARED,
                                        NCT_IN_ORDER,  NCT_AT_OFFSET,  NCT_AT_POINTER};

static inline int serve(const struct nct_handle *handle, enum form form, struct nct_mpi_call *call)
{
    call->where = places[form];
    if (form == ALL_AT_OFFSET || form == ALL_AT_POINTER)
        call->collective = nct_mpi_hinted_two_phase(handle->file, call->direction);
    return nct_mpi_dispatch(handle->file, call);
}

/* MPICH 4.0 does not poll here, and a program may ask until the answer is yes. */
int nct_Request_get_status(MPI_Request request, int *flag, MPI_Status *status)
{
    nct_completion_poll();
    return REAL(Request_get_status)(request, flag, status);
}

/* Returns NULL if the call is the MPI's. */
static struct nct_handle *find_server(MPI_File mpi, enum form form)
{
    struct nct_handle *handle = nct_handle_find(mpi);

    if (!handle || handle->file->served)
        return handle;
    if (form == AT_SHARED || form == IN_ORDER)
        handle->mpi_shared_pointer_moved = true;
    return NULL;
}

/*
 * The entries differ in their parameters: an offset by the form, a result by the timing, and the
 * type of the count. An MPI without large counts gets those that fit through the ordinary call.
 */
#define IF_AT_OFFSET(...) __VA_ARGS__
#define IF_ALL_AT_OFFSET(...) __VA_ARGS__
#define IF_AT_POINTER(...)
#define IF_ALL_AT_POINTER(...)
#define IF_AT_SHARED(...)
#define IF_IN_ORDER(...)
#define BY_BLOCKING(status, request) , status
#define BY_NONBLOCKING(status, request) , request
#define BY_SPLIT(status, request)

#define PARAMETERS(form, timing, count_type)                                     \
    MPI_File mpi, IF_##form(MPI_Offset offset, ) void *buffer, count_type count, \
        MPI_Datatype datatype BY_##timing(MPI_Status *result, MPI_Request *result)

#define FORWARD(name, form, timing, count_type)                                 \
    ((int (*)(PARAMETERS(form, timing, count_type)))nct_real[NCT_CALL_##name])( \
        mpi, IF_##form(offset, ) buffer, (count_type)count, datatype BY_##timing(result, result))

#define DEFINE_DATA_CALL(name, way, form, when)                                                   \
    static int name##_c(PARAMETERS(form, when, MPI_Count))                                        \
    {                                                                                             \
        struct nct_mpi_call call = {.direction = NCT_##way,                                       \
                                    .timing = NCT_##when,                                         \
                                    IF_##form(.offset = offset, ).buffer = buffer,                \
                                    .count = count,                                               \
                                    .datatype =                                                   \
                                        datatype BY_##when(.status = result, .request = result)}; \
        struct nct_handle *handle = find_server(mpi, form);                                       \
        if (handle)                                                                               \
            return serve(handle, form, &call);                                                    \
        if (count >= INT_MIN && count <= INT_MAX)                                                 \
            return FORWARD(name, form, when, int);                                                \
        return nct_real[NCT_CALL_##name##_c] ? FORWARD(name##_c, form, when, MPI_Count)           \
                                             : MPI_ERR_COUNT;                                     \
    }                                                                                             \
    static int name(PARAMETERS(form, when, int))                                                  \
    {                                                                                             \
        return name##_c(mpi, IF_##form(offset, ) buffer, count,                                   \
                        datatype BY_##when(result, result));                                      \
    }
NCT_DATA_CALLS(DEFINE_DATA_CALL)

#define DEFINE_END_CALL(name)                                                                      \
    static int name(MPI_File mpi, void *buffer, MPI_Status *status)                                \
    {                                                                                              \
        struct nct_handle *handle = nct_handle_if_served(mpi);                                     \
        return handle ? nct_mpi_end_split(handle->file, status) : REAL(name)(mpi, buffer, status); \
    }
NCT_END_CALLS(DEFINE_END_CALL)

void nct_connect_data_calls(nct_function served[NCT_CALL_COUNT])
{
#define NCT_CALL(name) served[NCT_CALL_##name] = (nct_function)(name);
    NCT_END_CALLS(NCT_CALL)
    NCT_DATA_CALLS(NCT_BOTH_COUNTS)
}

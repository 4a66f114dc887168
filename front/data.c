/* All forms of read and write: each entry makes a call of its arguments, and dispatches it. */
#include "front/handle.h"

/*
 * The entries differ in their parameters: an offset by where they access, a result by the timing,
 * and the type of the count. An MPI without large counts gets those that fit through the ordinary
 * call.
 */
#define IF_AT_OFFSET(...) __VA_ARGS__
#define IF_AT_POINTER(...)
#define IF_AT_SHARED(...)
#define IF_IN_ORDER(...)
#define BY_BLOCKING(status, request) , status
#define BY_NONBLOCKING(status, request) , request
#define BY_SPLIT(status, request)

#define PARAMETERS(place, timing, count_type)                                     \
    MPI_File mpi, IF_##place(MPI_Offset offset, ) void *buffer, count_type count, \
        MPI_Datatype datatype BY_##timing(MPI_Status *result, MPI_Request *result)

#define FORWARD(name, place, timing, count_type)                                 \
    ((int (*)(PARAMETERS(place, timing, count_type)))nct_real[NCT_CALL_##name])( \
        mpi, IF_##place(offset, ) buffer, (count_type)count, datatype BY_##timing(result, result))

#define DEFINE_DATA_CALL(name, way, place, when, together)                                        \
    static int name##_c(PARAMETERS(place, when, MPI_Count))                                       \
    {                                                                                             \
        struct nct_mpi_call call = {.direction = NCT_##way,                                       \
                                    .where = NCT_##place,                                         \
                                    .timing = NCT_##when,                                         \
                                    .collective = (together),                                     \
                                    IF_##place(.offset = offset, ).buffer = buffer,               \
                                    .count = count,                                               \
                                    .datatype =                                                   \
                                        datatype BY_##when(.status = result, .request = result)}; \
        struct nct_handle *handle = nct_handle_if_served_at(mpi, call.where);                     \
        if (handle)                                                                               \
            return nct_mpi_dispatch(handle->file, &call);                                         \
        if (count >= INT_MIN && count <= INT_MAX && nct_real[NCT_CALL_##name])                    \
            return FORWARD(name, place, when, int);                                               \
        return nct_real[NCT_CALL_##name##_c] ? FORWARD(name##_c, place, when, MPI_Count)          \
                                             : MPI_ERR_COUNT;                                     \
    }                                                                                             \
    static int name(PARAMETERS(place, when, int))                                                 \
    {                                                                                             \
        return name##_c(mpi, IF_##place(offset, ) buffer, count,                                  \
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

/* All forms of read and write. */
#include "adio/file/array.h"
#include "adio/nonblocking/completion.h"
#include "preload/handle.h"

enum form { AT_POINTER, AT_OFFSET, AT_SHARED, IN_ORDER, ALL_AT_POINTER, ALL_AT_OFFSET };

static int check_call(const struct nct_handle *handle, enum form form,
                      const struct nct_mpi_call *call)
{
    int mode = handle->file->mode;

    if (call->count < 0)
        return nct_fail(MPI_ERR_COUNT, "the count is negative");
    if (call->datatype == MPI_DATATYPE_NULL)
        return nct_fail(MPI_ERR_TYPE, "the datatype is null");
    if (call->direction == NCT_WRITE && (mode & MPI_MODE_RDONLY))
        return nct_fail(MPI_ERR_READ_ONLY, "the file is open for reading only");
    if (call->direction == NCT_READ && (mode & MPI_MODE_WRONLY))
        return nct_fail(MPI_ERR_ACCESS, "the file is open for writing only");
    if ((mode & MPI_MODE_SEQUENTIAL) && form != AT_SHARED && form != IN_ORDER)
        return nct_fail(MPI_ERR_UNSUPPORTED_OPERATION, "the file is sequential");
    return MPI_SUCCESS;
}

/* Turns a call at the shared pointer into one at an offset. `err` is the result so far. */
static int claim_shared(struct nct_handle *handle, enum form form, struct nct_mpi_call *call,
                        int err)
{
    struct nct_mpi_file *file = handle->file;
    int64_t length = 0, position = 0;
    MPI_Count size;

    if (err == MPI_SUCCESS && PMPI_Type_size_x(call->datatype, &size) == MPI_SUCCESS &&
        (!nct_multiply(size, call->count, &length) || length < 0 ||
         length > NCT_MAX_OFFSET / file->ranks))
        err = nct_fail(MPI_ERR_COUNT, "the count is too large");
    if (err == MPI_SUCCESS && length % file->view.etype_size != 0)
        err = nct_fail(MPI_ERR_IO, "the data is not a whole number of etypes");

    if (form == IN_ORDER)
        position = nct_shared_pointer_take_in_order(&handle->shared, file, err ? 0 : length);
    else if (err == MPI_SUCCESS && length > 0)
        err = nct_shared_pointer_take(&handle->shared, file, length, &position);
    call->offset = position / file->view.etype_size;
    return err;
}

/* Returns an error class. Always follow it with nct_mpi_end. */
static int begin(struct nct_handle *handle, enum form form, struct nct_mpi_call *call,
                 struct nct_mpi_access *access)
{
    call->at_pointer = form == AT_POINTER || form == ALL_AT_POINTER;
    call->atomic = handle->atomic;
    int err = check_call(handle, form, call);
    if (form == AT_SHARED || form == IN_ORDER)
        err = claim_shared(handle, form, call, err);
    if (err != MPI_SUCCESS) {
        *access = (struct nct_mpi_access){.request.direction = call->direction};
        return err;
    }
    return nct_mpi_begin(handle->file, call, access);
}

/* Returns a code that has been raised already. */
static int serve(struct nct_handle *handle, enum form form, struct nct_mpi_call *call,
                 int64_t *moved)
{
    struct nct_mpi_file *file = handle->file;
    struct nct_mpi_access access;
    enum nct_two_phase policy = NCT_TWO_PHASE_NEVER;
    int err = begin(handle, form, call, &access);

    *moved = 0;
    if (form == ALL_AT_POINTER || form == ALL_AT_OFFSET)
        policy = nct_mpi_hinted_two_phase(file, call->direction);
    bool able = policy != NCT_TWO_PHASE_NEVER && !err && nct_two_phase_is_able(handle, &access);
    if (nct_mpi_aggregates(file, policy)) {
        char cause[NCT_MESSAGE_SIZE];
        snprintf(cause, sizeof cause, "%s", nct_error_message());
        int shared = nct_mpi_run_together(file, call->direction, err ? NULL : &access, moved);
        err = nct_handle_raise(handle, err ? nct_fail(err, "%s", cause) : shared);
    } else if (nct_mpi_choose_two_phase(file, &access, policy, able)) {
        err = nct_two_phase(handle, &access);
        *moved = err == MPI_SUCCESS && access.in_file.summary.size > 0 ? access.request.length : 0;
    } else {
        err = nct_handle_raise(handle, err ? err : nct_mpi_run(file, &access, moved));
    }
    nct_mpi_end(file, &access, err != MPI_SUCCESS);
    return err;
}

static int serve_BLOCKING(struct nct_handle *handle, enum form form, struct nct_mpi_call *call,
                          MPI_Status *status)
{
    int64_t moved;
    int err = serve(handle, form, call, &moved);

    nct_mpi_set_status(status, moved);
    return err;
}

static int raise_later(void *handle, int error_class)
{
    return nct_handle_raise(handle, error_class);
}

static int run_at_once(struct nct_handle *handle, const struct nct_mpi_access *access,
                       MPI_Request *request)
{
    int64_t moved;
    int err = nct_mpi_run(handle->file, access, &moved);

    return err ? nct_handle_raise(handle, err) : nct_mpi_finished_request(moved, request);
}

static int serve_NONBLOCKING(struct nct_handle *handle, enum form form, struct nct_mpi_call *call,
                             MPI_Request *request)
{
    struct nct_mpi_access access;

    if (!request)
        return nct_handle_raise(handle, nct_fail(MPI_ERR_ARG, "the request is null"));
    *request = MPI_REQUEST_NULL;
    int code = nct_handle_raise(handle, begin(handle, form, call, &access));
    if (code == MPI_SUCCESS && !nct_mpi_start(handle->file, &access, raise_later, handle, request))
        code = run_at_once(handle, &access, request);
    nct_mpi_end(handle->file, &access, code != MPI_SUCCESS);
    return code;
}

/* MPICH 4.0 does not poll here, and a program may ask until the answer is yes. */
int nct_Request_get_status(MPI_Request request, int *flag, MPI_Status *status)
{
    nct_completion_poll();
    return REAL(Request_get_status)(request, flag, status);
}

/* The standard lets the first half of a split call do all the work. */
static int serve_SPLIT(struct nct_handle *handle, enum form form, struct nct_mpi_call *call)
{
    if (handle->in_split_call)
        return nct_handle_raise(handle, nct_fail(MPI_ERR_IO, "a split collective call is active"));
    int err = serve(handle, form, call, &handle->split_bytes);
    handle->in_split_call = true;
    return err;
}

static int end_split(enum nct_call_id id, MPI_File mpi, void *buffer, MPI_Status *status)
{
    struct nct_handle *handle = nct_handle_if_served(mpi);

    if (!handle)
        return ((int (*)(MPI_File, void *, MPI_Status *))nct_real[id])(mpi, buffer, status);
    if (!handle->in_split_call)
        return nct_handle_raise(handle, nct_fail(MPI_ERR_IO, "no split collective call is active"));
    handle->in_split_call = false;
    nct_mpi_set_status(status, handle->split_bytes);
    return MPI_SUCCESS;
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

#define DEFINE_DATA_CALL(name, way, form, timing)                                         \
    static int name##_c(PARAMETERS(form, timing, MPI_Count))                              \
    {                                                                                     \
        struct nct_mpi_call call = {.direction = NCT_##way,                               \
                                    IF_##form(.offset = offset, ).buffer = buffer,        \
                                    .count = count,                                       \
                                    .datatype = datatype};                                \
        struct nct_handle *handle = find_server(mpi, form);                               \
        if (handle)                                                                       \
            return serve_##timing(handle, form, &call BY_##timing(result, result));       \
        if (count >= INT_MIN && count <= INT_MAX)                                         \
            return FORWARD(name, form, timing, int);                                      \
        return nct_real[NCT_CALL_##name##_c] ? FORWARD(name##_c, form, timing, MPI_Count) \
                                             : MPI_ERR_COUNT;                             \
    }                                                                                     \
    static int name(PARAMETERS(form, timing, int))                                        \
    {                                                                                     \
        return name##_c(mpi, IF_##form(offset, ) buffer, count,                           \
                        datatype BY_##timing(result, result));                            \
    }
NCT_DATA_CALLS(DEFINE_DATA_CALL)

#define DEFINE_END_CALL(name)                                       \
    static int name(MPI_File mpi, void *buffer, MPI_Status *status) \
    {                                                               \
        return end_split(NCT_CALL_##name, mpi, buffer, status);     \
    }
NCT_END_CALLS(DEFINE_END_CALL)

void nct_connect_data_calls(nct_function served[NCT_CALL_COUNT])
{
#define NCT_CALL(name) served[NCT_CALL_##name] = (nct_function)(name);
    NCT_END_CALLS(NCT_CALL)
    NCT_DATA_CALLS(NCT_BOTH_COUNTS)
}

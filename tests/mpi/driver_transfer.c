/* Every MPI call that reads or writes. Memory travels as hex, whole, so that pytest sees its
 * holes too. */
#include "driver.h"

#include <stdlib.h>
#include <string.h>

struct transfer {
    unsigned char *memory;
    size_t memory_size;
    void *buffer;
    MPI_Count count;
    MPI_Datatype type;
    MPI_Offset offset;
    MPI_Status status;
    MPI_Request request;
    int code; /* of a request that has been completed */
    int (*end_split)(struct transfer *);
    struct transfer *next;
};

/* Started and not yet finished, the newest first. */
static struct transfer *unfinished;

#define DEFINE_END(name)                                                \
    static int name##_end(struct transfer *t)                           \
    {                                                                   \
        return MPI_File_##name##_end(open_file, t->buffer, &t->status); \
    }

DEFINE_END(read_all)
DEFINE_END(read_at_all)
DEFINE_END(read_ordered)
DEFINE_END(write_all)
DEFINE_END(write_at_all)
DEFINE_END(write_ordered)

#define CALL(name, end, ...)                            \
    if (strcmp(call, #name) == 0) {                     \
        t->end_split = (end);                           \
        return MPI_File_##name(open_file, __VA_ARGS__); \
    }

/* The fourteen forms of `verb`, with the suffix `c` and counts of the type Count. */
#define CALLS(verb, c, Count)                                            \
    CALL(verb##c, NULL, DATA(Count), &t->status)                         \
    CALL(verb##_all##c, NULL, DATA(Count), &t->status)                   \
    CALL(verb##_shared##c, NULL, DATA(Count), &t->status)                \
    CALL(verb##_ordered##c, NULL, DATA(Count), &t->status)               \
    CALL(verb##_at##c, NULL, t->offset, DATA(Count), &t->status)         \
    CALL(verb##_at_all##c, NULL, t->offset, DATA(Count), &t->status)     \
    CALL(i##verb##c, NULL, DATA(Count), &t->request)                     \
    CALL(i##verb##_all##c, NULL, DATA(Count), &t->request)               \
    CALL(i##verb##_shared##c, NULL, DATA(Count), &t->request)            \
    CALL(i##verb##_at##c, NULL, t->offset, DATA(Count), &t->request)     \
    CALL(i##verb##_at_all##c, NULL, t->offset, DATA(Count), &t->request) \
    CALL(verb##_all_begin##c, verb##_all_end, DATA(Count))               \
    CALL(verb##_ordered_begin##c, verb##_ordered_end, DATA(Count))       \
    CALL(verb##_at_all_begin##c, verb##_at_all_end, t->offset, DATA(Count))

#define DATA(Count) t->buffer, (Count)t->count, t->type

static int start_call(const char *call, struct transfer *t)
{
    CALLS(read, , int)
    CALLS(write, , int)
#if MPI_VERSION >= 4
    CALLS(read, _c, MPI_Count)
    CALLS(write, _c, MPI_Count)
#endif
    die("unknown call", call);
}

static int hex_digit(char digit)
{
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

static void load_memory(struct transfer *t, const char *hex)
{
    t->memory_size = strlen(hex) / 2;
    t->memory = allocate(t->memory_size, 1);
    for (size_t i = 0; i < t->memory_size; i++)
        t->memory[i] = (unsigned char)(hex_digit(hex[2 * i]) << 4 | hex_digit(hex[2 * i + 1]));
}

static void put_memory(cJSON *reply, const struct transfer *t)
{
    static const char digits[] = "0123456789abcdef";
    char *hex = allocate(2 * t->memory_size + 1, 1);

    for (size_t i = 0; i < t->memory_size; i++) {
        hex[2 * i] = digits[t->memory[i] >> 4];
        hex[2 * i + 1] = digits[t->memory[i] & 15];
    }
    cJSON_AddStringToObject(reply, "memory", hex);
    free(hex);
}

/* Names the same bytes by their absolute addresses. */
static void rebase_on_bottom(struct transfer *t)
{
    MPI_Datatype relative = t->type;
    MPI_Aint address;
    int count = (int)t->count;

    MPI_Get_address(t->buffer, &address);
    MPI_Type_create_struct(1, &count, &address, &relative, &t->type);
    MPI_Type_commit(&t->type);
    type_release(&relative);
    t->buffer = MPI_BOTTOM;
    t->count = 1;
}

static struct transfer *transfer_create(const cJSON *args)
{
    struct transfer *t = allocate(1, sizeof *t);

    load_memory(t, get_text(args, "memory"));
    t->buffer = (char *)gpu_place(t->memory, t->memory_size) + get_integer(args, "origin");
    t->count = get_integer(args, "count");
    t->type = type_build(member(args, "type"));
    t->offset = get_integer(args, "offset");
    t->request = MPI_REQUEST_NULL;
    /* A call that forgets its status must not pass for one that moved nothing. */
    MPI_Status_set_elements_x(&t->status, MPI_BYTE, INT32_MAX);
    if (get_flag(args, "from_bottom"))
        rebase_on_bottom(t);
    return t;
}

static void release_type(struct transfer *t)
{
    type_release(&t->type);
    t->type = MPI_BYTE;
}

static void drop_newest(void)
{
    struct transfer *t = unfinished;

    unfinished = t->next;
    type_release(&t->type);
    free(t->memory);
    free(t);
}

static int start(const cJSON *args, cJSON *reply)
{
    struct transfer *t = transfer_create(args);

    (void)reply;
    t->next = unfinished;
    unfinished = t;
    syscalls_note_user_memory(t->memory, t->memory_size);

    int code = start_call(get_text(args, "call"), t);
    if (code != MPI_SUCCESS)
        drop_newest();
    else if (t->request != MPI_REQUEST_NULL)
        release_type(t); /* the call must outlive it */
    return code;
}

static struct transfer *newest(void)
{
    if (!unfinished)
        die("nothing is unfinished", "transfer");
    return unfinished;
}

static int finish_newest(const cJSON *args, cJSON *reply)
{
    struct transfer *t = newest();
    int code = t->code;

    (void)args;
    if (t->end_split)
        code = t->end_split(t);
    else if (t->request != MPI_REQUEST_NULL)
        code = MPI_Wait(&t->request, &t->status);
    if (code == MPI_SUCCESS) {
        MPI_Count bytes;

        MPI_Get_elements_x(&t->status, MPI_BYTE, &bytes);
        put_integer(reply, "bytes", bytes);
        put_memory(reply, t);
    }
    drop_newest();
    return code;
}

static int transfer(const cJSON *args, cJSON *reply)
{
    int code = start(args, reply);

    return code == MPI_SUCCESS ? finish_newest(args, reply) : code;
}

/* Only for a request that should not be done. */
static int ask_if_done(const cJSON *args, cJSON *reply)
{
    int by_status, by_test;

    (void)args;
    MPI_Request_get_status(newest()->request, &by_status, MPI_STATUS_IGNORE);
    int code = MPI_Test(&newest()->request, &by_test, &newest()->status);
    put_integer(reply, "value", by_status || by_test);
    return code;
}

/* Completes the requests of all unfinished calls, whose results finish_newest then gives. */
static int complete(const cJSON *args, cJSON *reply)
{
    enum { MOST = 16 };
    MPI_Request requests[MOST];
    MPI_Status statuses[MOST];
    int count = 0;

    (void)reply;
    for (struct transfer *t = unfinished; t && count < MOST; t = t->next)
        requests[count++] = t->request;
    requests_complete(get_text(args, "how"), count, requests, statuses);
    struct transfer *t = unfinished;
    for (int i = 0; i < count; i++, t = t->next) {
        t->request = requests[i];
        t->status = statuses[i];
        t->code = statuses[i].MPI_ERROR;
    }
    return MPI_SUCCESS;
}

static int cancel_newest(const cJSON *args, cJSON *reply)
{
    (void)args, (void)reply;
    return MPI_Cancel(&newest()->request);
}

/* The memory stays until finish_newest. */
static int free_newest_request(const cJSON *args, cJSON *reply)
{
    (void)args, (void)reply;
    return MPI_Request_free(&newest()->request);
}

/* Counts the allocations of a blocking call that has been made once before. */
static int repeat(const cJSON *args, cJSON *reply)
{
    int code = start(args, reply);
    int64_t before = allocations_so_far();

    if (code != MPI_SUCCESS)
        return code;
    for (int i = 0; i < 10 && code == MPI_SUCCESS; i++)
        code = start_call(get_text(args, "call"), newest());
    put_integer(reply, "allocations", allocations_so_far() - before);
    newest()->code = code;
    return finish_newest(args, reply);
}

const struct command transfer_commands[] = {
    {"transfer", transfer},
    {"start", start},
    {"finish_newest", finish_newest},
    {"ask_if_done", ask_if_done},
    {"complete", complete},
    {"cancel_newest", cancel_newest},
    {"free_newest_request", free_newest_request},
    {"repeat", repeat},
    {0},
};

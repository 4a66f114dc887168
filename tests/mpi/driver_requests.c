/* Every way to complete requests, among others that are not the file's. */
#include "driver.h"

#include <stdlib.h>
#include <string.h>

struct batch {
    int count;
    MPI_Request *requests;
    MPI_Status *statuses; /* by request, with MPI_ERROR set */
    MPI_Status *returned;
    int *indices;
};

static void note(struct batch *b, int index, const MPI_Status *status, int code)
{
    b->statuses[index] = *status;
    b->statuses[index].MPI_ERROR = code;
}

static void note_among_many(struct batch *b, int index, const MPI_Status *status, int code)
{
    note(b, index, status, code == MPI_SUCCESS ? code : status->MPI_ERROR);
}

static void complete_one(struct batch *b, const char *how, int index)
{
    int done = strcmp(how, "wait") == 0, code = MPI_SUCCESS;

    while (!done && strcmp(how, "get_status") == 0)
        MPI_Request_get_status(b->requests[index], &done, b->returned);
    if (done)
        code = MPI_Wait(&b->requests[index], b->returned);
    while (!done && code == MPI_SUCCESS)
        code = MPI_Test(&b->requests[index], &done, b->returned);
    note(b, index, b->returned, code);
}

static void complete_any(struct batch *b, bool waits)
{
    int index = MPI_UNDEFINED, done;
    int code = waits ? MPI_Waitany(b->count, b->requests, &index, b->returned)
                     : MPI_Testany(b->count, b->requests, &index, &done, b->returned);

    if (index != MPI_UNDEFINED)
        note(b, index, b->returned, code);
}

static void complete_some(struct batch *b, bool waits)
{
    int done = 0;
    int code = (waits ? MPI_Waitsome : MPI_Testsome)(b->count, b->requests, &done, b->indices,
                                                     b->returned);

    for (int i = 0; i < done; i++)
        note_among_many(b, b->indices[i], &b->returned[i], code);
}

static void complete_all(struct batch *b, bool waits)
{
    for (int i = 0; i < b->count; i++)
        b->indices[i] = b->requests[i] != MPI_REQUEST_NULL;

    int done, code = waits ? MPI_Waitall(b->count, b->requests, b->returned)
                           : MPI_Testall(b->count, b->requests, &done, b->returned);
    for (int i = 0; i < b->count; i++)
        if (b->indices[i] && b->requests[i] == MPI_REQUEST_NULL)
            note_among_many(b, i, &b->returned[i], code);
}

static void complete(struct batch *b, const char *how)
{
    bool waits = strstr(how, "wait") != NULL;

    for (int i = 0; i < b->count; i++) {
        while (b->requests[i] != MPI_REQUEST_NULL) {
            if (strstr(how, "any"))
                complete_any(b, waits);
            else if (strstr(how, "some"))
                complete_some(b, waits);
            else if (strstr(how, "all"))
                complete_all(b, waits);
            else
                complete_one(b, how, i);
        }
    }
}

void requests_complete(const char *how, int count, MPI_Request *requests, MPI_Status *statuses)
{
    size_t total = (size_t)count + 3;
    struct batch b = {(int)total, allocate(total, sizeof(MPI_Request)),
                      allocate(total, sizeof(MPI_Status)), allocate(total, sizeof(MPI_Status)),
                      allocate(total, sizeof(int))};
    int sent = 1, received = 0;

    MPI_Irecv(&received, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &b.requests[0]);
    b.requests[1] = MPI_REQUEST_NULL;
    memcpy(&b.requests[2], requests, count * sizeof(MPI_Request));
    MPI_Isend(&sent, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &b.requests[total - 1]);
    complete(&b, how);
    if (received != sent)
        die("a message was lost in", how);
    memcpy(requests, &b.requests[2], count * sizeof(MPI_Request));
    memcpy(statuses, &b.statuses[2], count * sizeof(MPI_Status));
    free(b.requests);
    free(b.statuses);
    free(b.returned);
    free(b.indices);
}

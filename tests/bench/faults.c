/*
 * An LD_PRELOAD library that makes a sound MPI misbehave. A file opened with the hint `fault`
 * gets the fault of that name, so that one run can hold a good and a bad setting.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HOGGED_BYTES = 8 << 20, HEAP_PIECE = 32 << 10 };

static char fault[MPI_MAX_INFO_VAL + 1];
static char path[4096];
static MPI_Info given = MPI_INFO_NULL;
static int calls;

/* Only the last rank misbehaves, so the others must learn of it. */
static bool has_fault(const char *name)
{
    int rank, ranks;

    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return rank == ranks - 1 && strcmp(fault, name) == 0;
}

/* Takes heap in small pieces and frees all but the last, which keeps malloc from shrinking it. */
static void churn_heap(void)
{
    static void *volatile pieces[HOGGED_BYTES / HEAP_PIECE];
    static void *volatile pin;
    size_t count = sizeof pieces / sizeof *pieces;

    for (size_t i = 0; i < count; i++) {
        pieces[i] = malloc(HEAP_PIECE);
        memset(pieces[i], 1, HEAP_PIECE);
    }
    if (!pin)
        pin = malloc(HEAP_PIECE);
    for (size_t i = 0; i < count; i++)
        free(pieces[i]);
}

static bool first_page_is_cached(void)
{
    int fd = open(path, O_RDONLY);
    void *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);
    unsigned char resident;

    if (page == MAP_FAILED || mincore(page, 1, &resident) != 0)
        abort();
    munmap(page, 1);
    close(fd);
    return resident & 1;
}

int MPI_File_open(MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *file)
{
    int found;

    fault[0] = '\0';
    calls = 0;
    PMPI_Info_get(info, "fault", MPI_MAX_INFO_VAL, fault, &found);
    snprintf(path, sizeof path, "%s", name);
    if (given != MPI_INFO_NULL)
        PMPI_Info_free(&given);
    PMPI_Info_dup(info, &given);
    if (strncmp(fault, "tell", 4) == 0)
        fprintf(stderr, "%s %s\n", fault, first_page_is_cached() ? "warm" : "cold");
    if (strcmp(fault, "refuse-open") == 0)
        return MPI_ERR_INFO_VALUE;
    if (has_fault("hog"))
        churn_heap();
    return PMPI_File_open(comm, name, mode, info, file);
}

int MPI_File_get_info(MPI_File file, MPI_Info *info)
{
    if (strncmp(fault, "echo", 4) == 0)
        PMPI_Info_dup(given, info);
    else if (strcmp(fault, "pose-as-nct") == 0)
        PMPI_Info_create(info);
    else
        return PMPI_File_get_info(file, info);
    if (strcmp(fault, "pose-as-nct") == 0)
        PMPI_Info_set(*info, "nct_ds_method", "adaptive");
    if (strcmp(fault, "echo-under-nct") == 0)
        PMPI_Info_set(*info, "nct_buffer_size", "4194304");
    return MPI_SUCCESS;
}

static void overwrite_byte(off_t offset, int whence)
{
    int fd = open(path, O_WRONLY);

    if (lseek(fd, offset, whence) < 0 || write(fd, "!", 1) != 1)
        abort();
    close(fd);
}

/* Tests that ask for "spoil-hole" use a pattern that starts with a hole. */
int MPI_File_close(MPI_File *file)
{
    int code = PMPI_File_close(file);

    PMPI_Barrier(MPI_COMM_WORLD);
    if (has_fault("spoil-hole"))
        overwrite_byte(0, SEEK_SET);
    if (has_fault("spoil-byte-25") && calls > 0)
        overwrite_byte(25, SEEK_SET);
    if (has_fault("append"))
        overwrite_byte(0, SEEK_END);
    return code;
}

/* The count that really moves. */
static int before_transfer(int count)
{
    calls++;
    if (has_fault("slow"))
        usleep(20000);
    if (has_fault("hog"))
        churn_heap();
    if (has_fault("drop-second-call") && calls == 2)
        return 0;
    return has_fault("drop-last-byte") ? count - 1 : count;
}

static int after_transfer(int code, int count, MPI_Datatype type, MPI_Status *status)
{
    if (strncmp(fault, "drop", 4) == 0)
        PMPI_Status_set_elements(status, type, count);
    if (has_fault("miscount"))
        PMPI_Status_set_elements(status, type, count - 1);
    return has_fault("error") ? MPI_ERR_IO : code;
}

int MPI_File_read_at(MPI_File file, MPI_Offset at, void *buffer, int count, MPI_Datatype type,
                     MPI_Status *status)
{
    int code = PMPI_File_read_at(file, at, buffer, before_transfer(count), type, status);

    return after_transfer(code, count, type, status);
}

int MPI_File_write_at(MPI_File file, MPI_Offset at, const void *buffer, int count,
                      MPI_Datatype type, MPI_Status *status)
{
    int code = PMPI_File_write_at(file, at, buffer, before_transfer(count), type, status);

    return after_transfer(code, count, type, status);
}

int MPI_File_read_at_all(MPI_File file, MPI_Offset at, void *buffer, int count, MPI_Datatype type,
                         MPI_Status *status)
{
    int code = PMPI_File_read_at_all(file, at, buffer, before_transfer(count), type, status);

    if (has_fault("spoil-buffer"))
        *(char *)buffer = '!';
    return after_transfer(code, count, type, status);
}

int MPI_File_write_at_all(MPI_File file, MPI_Offset at, const void *buffer, int count,
                          MPI_Datatype type, MPI_Status *status)
{
    int code = PMPI_File_write_at_all(file, at, buffer, before_transfer(count), type, status);

    return after_transfer(code, count, type, status);
}

int MPI_File_sync(MPI_File file)
{
    if (has_fault("fail-sync")) {
        PMPI_File_sync(file);
        return MPI_ERR_IO;
    }
    return PMPI_File_sync(file);
}

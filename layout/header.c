#define _GNU_SOURCE
#include "layout/header.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "layout/checksum.h"
#include "nct/descriptor.h"
#include "nct/error.h"
#include "nct/os.h"

enum {
    READ_VERSION = 8,
    WRITE_VERSION = 12,
    DATA_FILES = 16,
    ID = 20,
    STRINGS = 52,
    CHECKSUM_SIZE = 8,
    LARGEST_HEADER = 8 << 20,
};

static const char magic[READ_VERSION] = {'\x89', 'N', 'C', 'T', '\r', '\n', '\x1a', '\n'};

void nct_header_free(struct nct_header *header)
{
    free(header->distribution);
    free(header->bytes);
    header->distribution = NULL;
    header->bytes = NULL;
}

void nct_header_data_name(const struct nct_header *header, int data_file,
                          char name[NCT_DATA_NAME_SIZE])
{
    snprintf(name, NCT_DATA_NAME_SIZE, "nct-%s.%u", header->id, (unsigned)data_file);
}

/* With no bytes, it only counts. Returns where the string ends. */
static size_t put_string(char *bytes, size_t at, const char *text)
{
    size_t size = strlen(text) + 1;

    if (bytes)
        memcpy(bytes + at, text, size);
    return at + size;
}

static size_t put_strings(char *bytes, const struct nct_header *draft)
{
    char distribution[NCT_ENCODING_SIZE];

    nct_distribution_encode(draft->distribution, distribution);
    size_t at = put_string(bytes, put_string(bytes, STRINGS, draft->home), distribution);
    for (int i = 0; i < draft->distribution->data_files; i++) {
        at = put_string(bytes, at, draft->addresses[i].host);
        at = put_string(bytes, at, draft->addresses[i].directory);
        at = put_string(bytes, at, draft->addresses[i].way);
    }
    return at;
}

int nct_header_encode(struct nct_header *header, const struct nct_header *draft)
{
    size_t end = put_strings(NULL, draft);
    char *bytes = nct_os.realloc(NULL, end + CHECKSUM_SIZE);

    *header = (struct nct_header){0};
    if (!bytes)
        return nct_fail(-ENOMEM, "no memory for the container's header");
    memcpy(bytes, magic, sizeof magic);
    nct_put_number(bytes + READ_VERSION, 4, NCT_CONTAINER_VERSION);
    nct_put_number(bytes + WRITE_VERSION, 4, NCT_CONTAINER_VERSION);
    nct_put_number(bytes + DATA_FILES, 4, (uint64_t)draft->distribution->data_files);
    memcpy(bytes + ID, draft->id, STRINGS - ID);
    put_strings(bytes, draft);
    nct_put_number(bytes + end, CHECKSUM_SIZE, XXH64(bytes, end, 0));
    return nct_header_decode(header, bytes, end + CHECKSUM_SIZE);
}

static int damaged(const char *how)
{
    return nct_fail(-EIO, "the container's header is damaged: %s", how);
}

/* Returns NULL if no string ends within `most` bytes, and before `end`. */
static const char *take_string(const char **at, const char *end, size_t most)
{
    const char *text = *at;
    const char *zero = text ? memchr(text, '\0', (size_t)(end - text)) : NULL;

    *at = zero && (size_t)(zero - text) < most ? zero + 1 : NULL;
    return *at ? text : NULL;
}

static int decode_strings(struct nct_header *header, int data_files)
{
    const char *at = header->bytes + STRINGS, *end = header->bytes + header->size - CHECKSUM_SIZE;

    header->home = take_string(&at, end, PATH_MAX);
    const char *distribution = take_string(&at, end, NCT_ENCODING_SIZE);
    for (struct nct_address *a = header->addresses; a < header->addresses + data_files; a++) {
        a->host = take_string(&at, end, NCT_HOST_SIZE);
        a->directory = take_string(&at, end, PATH_MAX);
        a->way = take_string(&at, end, PATH_MAX);
    }
    if (!at || (at != end && header->write_version == NCT_CONTAINER_VERSION))
        return damaged("its strings do not fill it");
    int err = nct_distribution_decode(distribution, data_files, &header->distribution);
    return err == -EINVAL ? nct_fail(-EIO, "cannot use the container: %s", nct_error_message())
                          : err;
}

int nct_header_decode(struct nct_header *header, char *bytes, size_t size)
{
    *header = (struct nct_header){.bytes = bytes, .size = size};
    if (size < STRINGS + CHECKSUM_SIZE || memcmp(bytes, magic, sizeof magic) != 0)
        return damaged("it does not start as one does");
    if (nct_get_number(bytes + size - CHECKSUM_SIZE, CHECKSUM_SIZE) !=
        XXH64(bytes, size - CHECKSUM_SIZE, 0))
        return damaged("its checksum is wrong");

    uint64_t version = nct_get_number(bytes + READ_VERSION, 4);
    uint64_t data_files = nct_get_number(bytes + DATA_FILES, 4);
    header->write_version = (uint32_t)nct_get_number(bytes + WRITE_VERSION, 4);
    if (version > NCT_CONTAINER_VERSION)
        return nct_fail(-ENOTSUP, "the container has format %" PRIu64 ", and needs a newer NCT",
                        version);
    memcpy(header->id, bytes + ID, STRINGS - ID);
    if (strspn(header->id, "0123456789abcdef") != STRINGS - ID)
        return damaged("its id is not hexadecimal");
    if (version == 0 || data_files == 0 || data_files > NCT_MOST_DATA_FILES)
        return damaged("its version or its count of data files is out of range");
    return decode_strings(header, (int)data_files);
}

static int read_open_header(struct nct_header *header, const struct nct_descriptor *descriptor)
{
    struct nct_stats uncounted = {0};
    int64_t size = nct_descriptor_size(descriptor);

    if (size < 0 || size > LARGEST_HEADER)
        return size < 0 ? (int)size : damaged("it is too large");
    header->bytes = nct_os.realloc(NULL, (size_t)size + 1);
    if (!header->bytes)
        return nct_fail(-ENOMEM, "no memory for the container's header");
    size = nct_descriptor_move(descriptor, NCT_READ,
                               &(struct iovec){header->bytes, (size_t)size + 1}, 1, 0, &uncounted);
    return size < 0 ? (int)size : nct_header_decode(header, header->bytes, (size_t)size);
}

int nct_header_read(struct nct_header *header, int directory)
{
    struct nct_descriptor descriptor;

    *header = (struct nct_header){0};
    int err = nct_descriptor_open(&descriptor, directory, NCT_HEADER_NAME, O_RDONLY);
    if (err == 0)
        err = read_open_header(header, &descriptor);
    (void)nct_descriptor_close(&descriptor);
    return err;
}

int nct_header_write(const struct nct_header *header, int directory)
{
    char id[NCT_ID_SIZE], name[sizeof NCT_HEADER_NAME + NCT_ID_SIZE];
    struct nct_stats uncounted = {0};
    struct nct_descriptor descriptor;
    int64_t result = nct_random_id(id);

    if (result != 0)
        return (int)result;
    snprintf(name, sizeof name, NCT_HEADER_NAME ".%s", id);
    result = nct_descriptor_open(&descriptor, directory, name, O_WRONLY | O_CREAT | O_EXCL);
    if (result == 0)
        result = nct_descriptor_move(
            &descriptor, NCT_WRITE, &(struct iovec){header->bytes, header->size}, 1, 0, &uncounted);
    int err = result < 0 ? (int)result : nct_descriptor_sync(&descriptor);
    if (err != 0)
        close(descriptor.fd);
    else
        err = nct_descriptor_close(&descriptor);
    if (err == 0 && renameat(directory, name, directory, NCT_HEADER_NAME) != 0)
        err = nct_fail_errno("cannot rename", errno);
    if (err == 0)
        return 0;
    unlinkat(directory, name, 0);
    return nct_fail(err, "cannot store the container's header: %s", nct_error_message());
}

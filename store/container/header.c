/* Encodes and decodes a container's header. Decoding trusts none of its bytes. */
#include "store/container/header.h"

#include "base/checksum.h"
#include "store/container/member.h"

enum {
    READ_VERSION = 8,
    WRITE_VERSION = 12,
    DATA_FILES = 16,
    ID = 20,
    STRINGS = 52,
    CHECKSUM_SIZE = 8,
    NUMBER_SIZE = 24,
    VERSION_WITH_JOURNALS = 3,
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

bool nct_header_has_outsiders(const struct nct_header *header)
{
    bool has = false;

    for (int i = 0; i < header->distribution->data_files; i++)
        has |= nct_address_is_outside(&header->addresses[i]);
    return has;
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
    char distribution[NCT_ENCODING_SIZE], codec[NCT_CODEC_TEXT_SIZE], chunk_size[NUMBER_SIZE];

    nct_distribution_encode(draft->distribution, distribution);
    size_t at = put_string(bytes, put_string(bytes, STRINGS, draft->home),
                           draft->unresolved ? draft->unresolved : distribution);
    for (int i = 0; i < draft->distribution->data_files; i++) {
        at = put_string(bytes, at, draft->addresses[i].host);
        at = put_string(bytes, at, draft->addresses[i].directory);
        at = put_string(bytes, at, draft->addresses[i].way);
    }
    if (draft->compression.codec == NCT_RAW)
        return at;
    snprintf(chunk_size, sizeof chunk_size, "%" PRId64, draft->compression.chunk_size);
    return put_string(bytes, put_string(bytes, at, nct_codec_format(&draft->compression, codec)),
                      chunk_size);
}

int nct_header_encode(struct nct_header *header, const struct nct_header *draft)
{
    size_t end = put_strings(NULL, draft);
    /* Each is as low as it can be, so that older releases still get along. */
    uint64_t to_read = nct_header_is_compressed(draft) ? VERSION_WITH_JOURNALS : 1;
    uint64_t to_write =
        nct_header_tracks_writers(draft) || draft->write_version > 1 ? NCT_CONTAINER_VERSION : 1;
    char *bytes = nct_os.realloc(NULL, end + CHECKSUM_SIZE);

    *header = (struct nct_header){0};
    if (!bytes)
        return nct_fail(-ENOMEM, "no memory for the container's header");
    memcpy(bytes, magic, sizeof magic);
    nct_put_number(bytes + READ_VERSION, 4, to_read);
    nct_put_number(bytes + WRITE_VERSION, 4, to_write);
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

static int decode_compression(struct nct_compression *compression, const char *codec,
                              const char *chunk_size)
{
    if (!nct_codec_parse(compression, codec) || compression->codec == NCT_RAW)
        return nct_fail(-ENOTSUP, "the container's codec %s needs a newer NCT", codec);
    if (!nct_parse_count(chunk_size, &compression->chunk_size) ||
        compression->chunk_size > NCT_LARGEST_LOG_CHUNK)
        return damaged("its chunk size is out of range");
    return 0;
}

static int unusable(int err)
{
    return err == -EINVAL ? nct_fail(-EIO, "cannot use the container: %s", nct_error_message())
                          : err;
}

static int decode_distribution(struct nct_header *header, const char *text, int data_files)
{
    static const struct nct_distribution_kind unresolved = {.name = ""};

    if (!nct_encoding_needs_user(text))
        return unusable(nct_distribution_decode(text, data_files, &header->distribution));
    header->unresolved = text;
    return nct_distribution_make(&(struct nct_distribution_choice){.kind = &unresolved}, data_files,
                                 &header->distribution);
}

int nct_header_resolve(struct nct_header *header)
{
    struct nct_distribution *resolved;

    if (!header->unresolved)
        return 0;
    int err =
        nct_distribution_decode(header->unresolved, header->distribution->data_files, &resolved);
    if (err != 0)
        return unusable(err);
    free(header->distribution);
    header->distribution = resolved;
    header->unresolved = NULL;
    return 0;
}

static int decode_strings(struct nct_header *header, int data_files, bool compressed)
{
    const char *at = header->bytes + STRINGS, *end = header->bytes + header->size - CHECKSUM_SIZE;

    header->home = take_string(&at, end, PATH_MAX);
    const char *distribution = take_string(&at, end, NCT_ENCODING_SIZE);
    for (struct nct_address *a = header->addresses; a < header->addresses + data_files; a++) {
        a->host = take_string(&at, end, NCT_HOST_SIZE);
        a->directory = take_string(&at, end, PATH_MAX);
        a->way = take_string(&at, end, PATH_MAX);
    }
    const char *codec = compressed ? take_string(&at, end, NCT_CODEC_TEXT_SIZE) : NULL;
    const char *chunk_size = compressed ? take_string(&at, end, NUMBER_SIZE) : NULL;
    if (!at || (at != end && header->write_version <= NCT_CONTAINER_VERSION))
        return damaged("its strings do not fill it");
    int err = compressed ? decode_compression(&header->compression, codec, chunk_size) : 0;
    return err ? err : decode_distribution(header, distribution, data_files);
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
    return decode_strings(header, (int)data_files, version > 1);
}

int nct_header_write(const struct nct_header *draft, int directory)
{
    struct nct_header header;
    int err = nct_header_encode(&header, draft);

    if (err == 0)
        err = nct_small_file_replace(directory, NCT_HEADER_NAME, header.bytes, header.size);
    nct_header_free(&header);
    return err;
}

/* The header of a container. docs/contributors/container.md specifies it. */
#ifndef NCT_STORE_CONTAINER_HEADER_H
#define NCT_STORE_CONTAINER_HEADER_H

#include "base/io/path.h"
#include "store/codec/codec.h"
#include "store/placement/placement.h"

#define NCT_HEADER_NAME "nct-header"
#define NCT_SIZES_NAME "nct-sizes"
#define NCT_LOCK_NAME "nct-lock"
#define NCT_WRITERS_NAME "nct-lock-log"
#define NCT_WRITER_PREFIX "nct-writer."
#define NCT_GENERATION_NAME "nct-generation"
#define NCT_MANIFEST_NAME "nct-manifest"
#define NCT_GATHERING_NAME "nct-gathering"
#define NCT_TAG_SUFFIX "-tag"

enum { NCT_CONTAINER_VERSION = 4, NCT_HOST_SIZE = 65, NCT_DATA_NAME_SIZE = 48 };

/* Where a data file was last seen. */
struct nct_address {
    const char *host;
    const char *directory;
    const char *way; /* from the container to the directory */
};

/* Room for the paths of an address that is being made. */
struct nct_address_text {
    char directory[PATH_MAX], way[PATH_MAX];
};

struct nct_header {
    uint32_t write_version; /* the oldest that may change the container */
    char id[NCT_ID_SIZE];
    const char *home; /* where the container was last opened for writing */
    struct nct_distribution *distribution;
    const char *unresolved; /* the text of a registered one, until nct_header_resolve; or NULL */
    struct nct_compression compression; /* the defaults for its writers, but for the memory */
    struct nct_address addresses[NCT_MOST_DATA_FILES];
    char *bytes; /* in which the strings lie */
    size_t size;
};

static inline bool nct_header_is_compressed(const struct nct_header *header)
{
    return header->compression.codec != NCT_RAW;
}

static inline bool nct_header_is_chunked(const struct nct_header *header)
{
    return header->distribution->choice.kind == &nct_chunked_dist;
}

static inline bool nct_address_is_outside(const struct nct_address *address)
{
    return strncmp(address->way, "..", 2) == 0;
}

/* Whether it has data files outside its directory. */
bool nct_header_has_outsiders(const struct nct_header *header);

/* Whether stored bytes may be moved or freed, which needs to know who writes. */
static inline bool nct_header_tracks_writers(const struct nct_header *header)
{
    return nct_header_is_compressed(header) || nct_header_has_outsiders(header);
}

/* Whether a name starts with nct- and an id, as those of data files and gates do. */
static inline bool nct_has_id(const char *name)
{
    return strncmp(name, "nct-", 4) == 0 && strspn(name + 4, "0123456789abcdef") == NCT_ID_SIZE - 1;
}

/* Makes a path absolute: a relative one counts from `base`. Returns 0 or -errno. */
static inline int nct_path_resolve(char whole[PATH_MAX], const char *base, const char *path)
{
    return path[0] == '/' ? nct_path_format(whole, "%s", path)
                          : nct_path_format(whole, "%s/%s", base, path);
}

/* These return 0 or -errno. Free a header even after an error. */
void nct_header_free(struct nct_header *header);

/* Makes a header that owns copies of all that a draft points to. */
int nct_header_encode(struct nct_header *header, const struct nct_header *draft);

/* The header takes over the bytes, which come from malloc. */
int nct_header_decode(struct nct_header *header, char *bytes, size_t size);

/*
 * Until this, a registered distribution has only its count of data files. That is enough to move or
 * remove the container, which must work without the user's code.
 */
int nct_header_resolve(struct nct_header *header);

/* Encodes a draft, and replaces any old header with it in a single step. */
int nct_header_write(const struct nct_header *draft, int directory);

/* No text of the header is part of it, so a header cannot name a file that is no data file. */
void nct_header_data_name(const struct nct_header *header, int data_file,
                          char name[NCT_DATA_NAME_SIZE]);

#endif

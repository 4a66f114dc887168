/*
 * An index: a file of records in the order of their ranges, under a tree of the ranges that they
 * cover. It appears by a rename, and never changes. docs/contributors/log.md specifies it.
 *
 * Functions return 0 or -errno, and -ESTALE if another process has merged the index away.
 */
#ifndef NCT_STORE_LOG_INDEX_H
#define NCT_STORE_LOG_INDEX_H

#include "base/io/descriptor.h"
#include "store/log/record.h"

#define NCT_INDEX_PREFIX "nct-index."
#define NCT_DRAFT_PREFIX NCT_INDEX_PREFIX "draft."

enum {
    NCT_INDEX_VERSION = 2, /* one with no tombstones gets 1 */
    NCT_INDEX_HEADER_SIZE = 80,
    NCT_INDEX_NAME_SIZE = 48,
    NCT_FAN_OUT = 128,
    NCT_INDEX_LEVELS = 6,  /* the records are level 0 */
    NCT_CACHED_PAGES = 16, /* of each level */
};

struct nct_index_name {
    uint64_t newest; /* so that a listing tells the epoch */
    uint64_t id;
};

/* The newest time that the file shrank. A stamp of 0 marks that it never did. */
struct nct_cut {
    uint64_t stamp;
    int64_t size;
};

struct nct_index_header {
    struct nct_index_name name;
    bool has_origin; /* it holds the index that the container was created with */
    bool has_tombstones;
    int64_t count;
    uint64_t oldest;
    struct nct_cut cut;
    int64_t end; /* of the records that are no older than the cut */
};

struct nct_index {
    struct nct_index_header header;
    int directory;
    struct nct_descriptor descriptor; /* or it is opened for each page */
    bool own;                         /* it has only records of this writer */
    struct nct_stats *stats;
    int levels;
    int64_t entries[NCT_INDEX_LEVELS], offsets[NCT_INDEX_LEVELS];
    struct nct_page *pages[NCT_INDEX_LEVELS][NCT_CACHED_PAGES];
};

static inline struct nct_cut nct_later_cut(struct nct_cut a, struct nct_cut b)
{
    return a.stamp > b.stamp || (a.stamp == b.stamp && a.size < b.size) ? a : b;
}

/* Whether the name is that of an index. */
bool nct_index_parse_name(struct nct_index_name *name, const char *text);
const char *nct_index_format_name(struct nct_index_name name, char text[NCT_INDEX_NAME_SIZE]);

/* What the checksum of a record, or of a page of the tree, is seeded with. */
static inline uint64_t nct_index_seed(struct nct_index_name name, int64_t offset)
{
    return name.id + (uint64_t)offset;
}

void nct_index_encode_header(char bytes[NCT_INDEX_HEADER_SIZE],
                             const struct nct_index_header *header);

/* A small index is read at once, and keeps no descriptor. */
int nct_index_open(struct nct_index **index, int directory, struct nct_index_name name,
                   bool may_stay_open, struct nct_stats *stats);
void nct_index_free(struct nct_index *index);

/* The record lasts until the next call on this index. */
int nct_index_record(struct nct_index *index, int64_t number, const struct nct_record **record);

int nct_index_search(struct nct_index *index, const struct nct_search *search);

/* ---- merge.c ---- */

struct nct_merge {
    int directory;
    struct nct_index *const *indexes;
    int index_count;
    const struct nct_record *records;
    int64_t record_count;
    bool is_origin;
    struct nct_stats *stats;
    bool drops_tombstones; /* no record that they void is left anywhere */
};

/* Publishes one durable index with all that is not plainly superseded. It removes nothing. */
int nct_index_merge(const struct nct_merge *merge, struct nct_index_name *name);

#endif

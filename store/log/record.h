/* A record: a write, or its part in one chunk. docs/contributors/log.md specifies it. */
#ifndef NCT_STORE_LOG_RECORD_H
#define NCT_STORE_LOG_RECORD_H

#include "store/log/blocks.h"

enum {
    NCT_RECORD_SIZE = 128,
    NCT_FILTERS = 2,
    NCT_MOST_TUPLES = 1 << 20, /* in a chunk */
};

enum nct_record_kind {
    NCT_DENSE,     /* has all bytes of its range */
    NCT_SPARSE,    /* has those that its tuples name */
    NCT_CUT,       /* the file shrinks to where the range starts; the range has no end */
    NCT_EXTEND,    /* the file is at least this long; the range is empty */
    NCT_TOMBSTONE, /* the older records that name its subfile are void; the range is zeros */
};

/* All of a record's bytes lie in blocks of this width, from `lead` bytes before its start on. */
struct nct_filter {
    int64_t period, width, lead; /* a period of 0 says nothing */
};

/* Packed data, and then its tuples, compressed together. */
struct nct_chunk {
    uint64_t writer;
    int64_t offset; /* in the subfile */
    uint64_t checksum;
    int32_t stored, data, tuples;
    int data_file; /* beside which the subfile lies */
    int codec;
};

struct nct_record {
    struct nct_range range;
    uint64_t stamp;
    enum nct_record_kind kind;
    int32_t first_tuple, tuples;
    struct nct_chunk chunk;
    struct nct_filter filters[NCT_FILTERS];
    bool may_be_torn; /* it is from a journal, so a crash may have spared it and not its chunk */
};

/* Visits each record whose range is wanted. A range that holds a wanted one must be wanted too. */
struct nct_search {
    bool (*wants)(void *context, struct nct_range range);
    int (*visit)(void *context, const struct nct_record *record);
    void *context;
    const uint64_t
        *oldest; /* records with a lower stamp may be left out; it may rise, or be NULL */
};

static inline bool nct_any_range(void *context, struct nct_range range)
{
    (void)context, (void)range;
    return true;
}

static inline bool nct_search_skips(const struct nct_search *search, uint64_t newest)
{
    return search->oldest && newest < *search->oldest;
}

static inline uint64_t nct_later_stamp(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline bool nct_record_has_data(const struct nct_record *record)
{
    return record->kind == NCT_DENSE || record->kind == NCT_SPARSE;
}

static inline int64_t nct_chunk_raw_size(const struct nct_chunk *chunk)
{
    return chunk->data + (int64_t)chunk->tuples * NCT_TUPLE_SIZE;
}

/* Sets the range, the kind and the filters, from tuples that ascend. */
void nct_record_describe(struct nct_record *record, struct nct_block_list tuples);

/* Within its range, these blocks have all of the record's bytes. */
struct nct_blocks nct_record_envelope(const struct nct_record *record, int filter);
bool nct_records_may_overlap(const struct nct_record *a, const struct nct_record *b);

/* Both are for qsort. The second is the order of an index. */
int nct_record_newest_first(const void *first, const void *second);
int nct_record_by_range(const void *first, const void *second);

/* Whether it is newer, and sure to outlast a crash once this writer has committed. */
static inline bool nct_record_may_supersede(const struct nct_record *record,
                                            const struct nct_record *other)
{
    return !record->may_be_torn && nct_record_newest_first(record, other) < 0;
}

/* The seed ties a record to its place. The second tells whether the record is sound. */
void nct_record_encode(char bytes[NCT_RECORD_SIZE], const struct nct_record *record, uint64_t seed);
bool nct_record_decode(struct nct_record *record, const char bytes[NCT_RECORD_SIZE], uint64_t seed);

#endif

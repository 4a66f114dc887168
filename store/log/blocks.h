/* Tuples of equal blocks: where the packed bytes of a chunk, or of a read, lie in the file. */
#ifndef NCT_STORE_LOG_BLOCKS_H
#define NCT_STORE_LOG_BLOCKS_H

#include "nct/shape/cursor.h"

enum { NCT_TUPLE_SIZE = 32 }; /* as stored */

/* The stride is at least the size. In a list that ascends, each starts after the one before. */
struct nct_blocks {
    int64_t offset, size, stride, count;
    int64_t position; /* of the first byte among the packed ones */
};

struct nct_block_list {
    const struct nct_blocks *at;
    int64_t count;
};

struct nct_range {
    int64_t start, end;
};

static inline int64_t nct_blocks_end(const struct nct_blocks *blocks)
{
    return blocks->offset + (blocks->count - 1) * blocks->stride + blocks->size;
}

static inline bool nct_ranges_overlap(struct nct_range a, struct nct_range b)
{
    return a.start < b.end && b.start < a.end;
}

/* Takes the next blocks, or part of one: from 1 to `most` bytes, all before offset `limit`. */
struct nct_blocks nct_blocks_take(struct nct_cursor *cursor, int64_t most, int64_t limit);

/* Makes the first tuple hold the second too, which follows it, if one tuple can. */
bool nct_blocks_absorb(struct nct_blocks *blocks, const struct nct_blocks *next);

/* The first byte from this offset on in a list that ascends, or INT64_MAX. */
int64_t nct_blocks_next_byte(struct nct_block_list list, int64_t offset);

/* Gets the positions of some bytes in both lists. Returns true to stop; NULL always stops. */
typedef bool nct_common_fn(void *context, int64_t in_first, int64_t in_second, int64_t size);

/* Visits what two lists that ascend have in common within a range. Returns whether it stopped. */
bool nct_blocks_intersect(struct nct_block_list first, struct nct_block_list second,
                          struct nct_range range, nct_common_fn *visit, void *context);

void nct_blocks_encode(char *bytes, struct nct_block_list list);

/* Whether the tuples are sound, and hold exactly `data` bytes. */
bool nct_blocks_decode(struct nct_blocks *tuples, int64_t count, const char *bytes, int64_t data);

#endif

/*
 * A rank's outbox: its part of one window, as a segment for each strip that it touches. A segment
 * is a description of blocks, and their packed data. The outbox lies in the node's shared memory,
 * where owners and agents read it, or put the data of a read.
 *
 * A description is a list of numbers of seven bits a byte. For each entry it has the distance from
 * the end of the one before, with its sign in the lowest bit, and the size of a block. If the
 * lowest bit of that is set, a depth follows, and a count and a stride for each level. So a regular
 * view takes a few bytes a strip, and an irregular one about two a block.
 *
 * Nothing here uses MPI.
 */
#ifndef NCT_ADIO_COLLECTIVE_OUTBOX_H
#define NCT_ADIO_COLLECTIVE_OUTBOX_H

#include "adio/collective/plan.h"

#define NCT_NO_WINDOW INT64_MAX

/* Its description follows it. Offsets count from the start of the outbox. */
struct nct_segment {
    int32_t next; /* for the same owner, or 0 */
    int32_t description_size;
    int32_t data, data_size;
    int32_t place; /* of its strip in the tile */
};

/* An outbox starts with the offset of the first segment for each owner, or 0. */
struct nct_outbox_sizes {
    int64_t descriptions, data; /* where these start */
    int64_t whole;
};

struct nct_outbox_sizes nct_outbox_sizes(const struct nct_tiling *tiling);

static inline int32_t nct_outbox_first(const char *outbox, int owner)
{
    return ((const int32_t *)outbox)[owner];
}

/* Segments are not aligned. */
static inline struct nct_segment nct_segment_at(const char *bytes)
{
    struct nct_segment segment;

    memcpy(&segment, bytes, sizeof segment);
    return segment;
}

/* What a rank has yet to send: an ascending request, or pieces. */
struct nct_source {
    nct_direction direction;
    const struct nct_request *request; /* or NULL */
    struct nct_cursor in_file, in_memory;
    int64_t done; /* bytes before the latest outbox, and then those in it */
    int64_t packed;
    struct nct_piece *pieces;
    int count, first, next; /* the latest outbox has those from `first` to `next` */
    int64_t limit;          /* the end of the file, once a read has met it */
};

void nct_source_of_request(struct nct_source *source, const struct nct_request *request);

/* It sorts the pieces. Those of one chunk keep their order. */
void nct_source_of_pieces(struct nct_source *source, const struct nct_tiling *tiling,
                          nct_direction direction, struct nct_piece *pieces, int count);

/* The window of its next byte, or NCT_NO_WINDOW. */
int64_t nct_source_window(const struct nct_source *source, const struct nct_tiling *tiling);

/* Fills the outbox with as much of a window as fits, which is at least one block. */
void nct_source_pack(struct nct_source *source, const struct nct_tiling *tiling, int64_t window,
                     char *outbox);

/* After a read, copies the bytes before the limit from the outbox to where they belong. */
void nct_source_unpack(struct nct_source *source, const struct nct_tiling *tiling, char *outbox);

static inline uint64_t nct_get_number(const char **bytes)
{
    uint64_t number = 0;

    for (int shift = 0;; shift += 7) {
        unsigned char byte = (unsigned char)*(*bytes)++;

        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

/* Reads the entry after the one that ends at `end`, and returns where the next one starts. */
static inline const char *nct_entry_decode(const char *bytes, int64_t *end, struct nct_piece *piece)
{
    uint64_t distance = nct_get_number(&bytes), size = nct_get_number(&bytes);

    piece->offset = *end + (int64_t)(distance & 1 ? ~(distance >> 1) : distance >> 1);
    piece->size = (int64_t)(size >> 1);
    piece->depth = size & 1 ? *bytes++ : 0;
    *end = piece->offset + piece->size;
    for (struct nct_level *level = piece->levels; level < piece->levels + piece->depth; level++) {
        level->count = (int64_t)nct_get_number(&bytes);
        level->in_file = (int64_t)nct_get_number(&bytes);
        *end += (level->count - 1) * level->in_file;
    }
    return bytes;
}

#endif

/*
 * The map of a chunked file: which of its regions are arrays. Nothing here does I/O.
 *
 * Invariants:
 *  - The arrays ascend. A region is one array, or the fields of a record, which leave no gaps.
 *  - Any other byte lies flat: in data file 0, at its logical offset. The chunks of a region keep
 *    within that region's own share of each data file, so a new one moves no stored byte.
 */
#ifndef NCT_STORE_ARRAY_MAP_H
#define NCT_STORE_ARRAY_MAP_H

#include "store/array/geometry.h"

enum {
    NCT_MOST_ARRAYS = 8192,
    NCT_FLAT_CHUNK = 1 << 20, /* flat bytes are cut too, so that no piece is large */
};

struct nct_map {
    int64_t serial;    /* it rises with each change */
    bool is_final;     /* it has one endless array, and never changes */
    bool is_described; /* its arrays come from the file's header */
    int count;
    struct nct_array *arrays;
    int64_t largest_chunk;
};

/*
 * A map is built from the specs of `arrays`, by the second function, which returns as
 * nct_array_init. Free it even after an error.
 */
int nct_map_reserve(struct nct_map *map, int capacity);
int nct_map_finish(struct nct_map *map, int data_files);
void nct_map_free(struct nct_map *map);

/* A range of the file that lies in one array, or in none. */
struct nct_stretch {
    const struct nct_array *array;
    int64_t start, end;
};

struct nct_stretch nct_map_find(const struct nct_map *map, int64_t offset);

/* The first array whose region ends after an offset, or the count. */
int nct_map_first_after(const struct nct_map *map, int64_t offset);

/* The size of a data file that has room for the first `size` logical bytes, or -EFBIG. */
int64_t nct_map_room(const struct nct_map *map, int data_file, int64_t size);

/*
 * The chunks of typed arrays have numbers, which ascend with their slabs. A region takes them from
 * its own logical range, one for each NCT_BYTES_PER_NUMBER, or has none if it would need more.
 */
enum { NCT_BYTES_PER_NUMBER = 256 };

int64_t nct_chunk_number(const struct nct_array *array, const int64_t chunk[NCT_MOST_AXES]);

/* The inverse. Returns NULL if no chunk has the number. */
const struct nct_array *nct_map_find_chunk(const struct nct_map *map, int64_t number,
                                           int64_t chunk[NCT_MOST_AXES]);

/* The lowest number of the chunks that may have bytes from an offset on. */
int64_t nct_map_number_from(const struct nct_map *map, int64_t offset);

/* ---- record.c ---- */

/* Returns the size, or -ENOMEM. The caller frees the bytes. */
int64_t nct_map_encode(const struct nct_map *map, char **bytes);

/* Gives a map that is yet to be finished. Returns 0, -EIO, -ENOTSUP or -ENOMEM. */
int nct_map_decode(struct nct_map *map, const char *bytes, size_t size);

/* ---- boxes.c ---- */

/*
 * Cuts a request into pieces, up to its first byte from `limit` on. Returns the bytes before that,
 * or -errno.
 */
int64_t nct_map_cut(const struct nct_map *map, const struct nct_request *request, int64_t limit,
                    const struct nct_chunk_sink *sink);

/* A range of the file, as if memory were the same range. Returns 0 or -errno. */
int nct_map_cut_range(const struct nct_map *map, int64_t offset, int64_t end, struct nct_sink sink);

#endif

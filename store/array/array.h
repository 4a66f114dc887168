/*
 * The array store: what a container with chunked_dist has on top of its data files or its log.
 *
 * Invariants:
 *  - The map changes only for bytes that read as zeros before and after, and only while no other
 *    process is writing. See sharing.c.
 *  - The data files keep no logical order, so the size is that of a sparse file of its own. A write
 *    raises it only after its chunks are written.
 *  - The bytes of a chunk that lie past the size are zeros, so that a file that grows shows zeros.
 *
 * Functions return 0 or -errno, unless they say otherwise.
 */
#ifndef NCT_STORE_ARRAY_ARRAY_H
#define NCT_STORE_ARRAY_ARRAY_H

#include "store/array/summary.h"

#define NCT_ARRAY_NAME "nct-array"
#define NCT_SERIAL_NAME NCT_ARRAY_NAME "-serial"
#define NCT_LENGTH_NAME "nct-length"

#define NCT_NO_TYPED_ARRAY "it has no array whose type is known; see nct_item_type"

/* The file whose size is that of the store; see length.c. */
struct nct_length {
    struct nct_descriptor descriptor;
    int64_t known; /* the file is at least this long; -1 until it has been asked */
    int64_t extensions;
    bool unsynced;
};

struct nct_sharing {
    struct nct_descriptor serial; /* not open while the container has no such file */
    int64_t first_serial;         /* of the map at the open */
    bool locks_work, is_locked, is_writing;
};

struct nct_array_store {
    struct nct_store store;
    struct nct_container *container;
    struct nct_map map;
    struct nct_length length;
    struct nct_sharing sharing;
    struct nct_array_tally tally;
    struct nct_table table;
    int64_t written_end; /* of this process's writes */

    /* From the latest check. */
    struct nct_array_params hints;
    int ranks;
    bool alone;
};

/* Adds its files to the directory of a new container. */
int nct_array_store_create(int directory);

/* Lays the array on the stack, which must be closed even after an error. */
int nct_array_store_open(struct nct_store **top);

/* ---- sharing.c ---- */

int nct_map_create(int directory);
int nct_map_open(struct nct_array_store *self);

/* Reads the map again if another process has changed it. Returns whether it has, or -errno. */
int nct_map_look(struct nct_array_store *self);

/* Between these the map is up to date, and no other process changes it. */
int nct_writing_begin(struct nct_array_store *self);
int nct_writing_end(struct nct_array_store *self);

bool nct_map_may_change(const struct nct_array_store *self, const struct nct_array_choice *choice);

/*
 * The first never waits, and returns 1 if it has kept all other writers out, 0, or -errno. The
 * second must follow it in any case, and passes `err` on.
 */
int nct_change_begin(struct nct_array_store *self, const struct nct_array_choice *choice);
int nct_change_end(struct nct_array_store *self, int err);

/* Between those. The map need have only its flags and its specs. */
int nct_map_replace(struct nct_array_store *self, struct nct_map *map);

/* ---- choice.c ---- */

enum nct_array_wish nct_array_wish(struct nct_store *store, const struct nct_array_choice *choice);
int nct_array_choose(struct nct_store *store, const struct nct_array_choice *choice);

/* Adds the arrays of a header that this process is about to write. */
int nct_array_learn_header(struct nct_array_store *self, const char *bytes, int64_t size);

/* For a file that has just been emptied. */
int nct_array_forget_all(struct nct_array_store *self);

/* ---- Its other operations, in assembly.c, length.c, summary.c, find.c and inspect.c ---- */

int nct_pieces_move(void *store, nct_direction direction, struct nct_piece *pieces, int count);
int64_t nct_length_get(struct nct_store *store, int64_t wanted);
int nct_length_extend(struct nct_store *store, int64_t end);
int nct_length_sync(struct nct_store *store);
int nct_length_close(struct nct_length *length);

int nct_summaries_join(struct nct_store *store, const struct nct_group *group, bool may_lock);
void nct_summaries_publish(struct nct_array_store *self, const struct nct_group *group);
int nct_summaries_complete(struct nct_store *store, bool forced, nct_progress_fn *progress);
int nct_summaries_verify(struct nct_store *store, const struct nct_output *output);

/* A chunk with items below the size. */
struct nct_array_chunk {
    const struct nct_array *array;
    struct nct_box box;
    int64_t items, number; /* the number is -1 if it has none */
    bool is_known;
    struct nct_values values;
};

static inline int64_t nct_chunk_bytes(const struct nct_array_chunk *chunk)
{
    return chunk->items * chunk->array->spec.item;
}

/* Reads them into the buffer, and gives each box its address there. */
int nct_chunks_read(struct nct_array_store *self, struct nct_array_chunk *chunks, int count,
                    struct nct_buffer *buffer);

/* Visits those of an array, until one gives -errno. */
typedef int nct_array_chunk_fn(struct nct_array_store *self, struct nct_array_chunk *chunk,
                               void *context);
int nct_chunks_visit(struct nct_array_store *self, const struct nct_array *array, int64_t size,
                     nct_array_chunk_fn *visit, void *context);

int nct_array_find(struct nct_store *store, const char *condition, const struct nct_output *output,
                   struct nct_search_cost *cost);
int nct_array_show(struct nct_store *store, enum nct_topic topic, const struct nct_output *output);
int nct_array_locate(struct nct_store *store, int64_t offset, int64_t end,
                     const struct nct_output *output);
int nct_array_locate_slice(struct nct_store *store, const char *slice,
                           const struct nct_output *output);

/* What people call an array: its name, or else its place in the map. Padding has none. */
const char *nct_array_label(const struct nct_map *map, const struct nct_array *array,
                            char label[NCT_ARRAY_NAME_SIZE]);

/* The array with that label, or NULL with a cause. */
const struct nct_array *nct_array_by_label(const struct nct_map *map, const char *label);

#endif

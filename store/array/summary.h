/*
 * The summary of a chunk is the least, the largest and the mean of its items. Each process tallies
 * what it writes, and at the close a group puts its tallies together into the container's table.
 */
#ifndef NCT_STORE_ARRAY_SUMMARY_H
#define NCT_STORE_ARRAY_SUMMARY_H

#include "base/buffer.h"
#include "store/array/map.h"
#include "store/container/container.h"

#include <math.h>

/* ---- values.c ---- */

/* The bounds leave NaNs out, and are widened where a double cannot hold them. */
struct nct_values {
    double least, most, sum;
};

#define NCT_NO_VALUES ((struct nct_values){INFINITY, -INFINITY, 0})

static inline void nct_values_merge(struct nct_values *values, struct nct_values more)
{
    *values = (struct nct_values){nct_smaller(values->least, more.least),
                                  nct_larger(values->most, more.most), values->sum + more.sum};
}

void nct_values_add(struct nct_values *values, enum nct_item_type type, const char *items,
                    int64_t count);
long double nct_item_value(enum nct_item_type type, const char *item);

/* ---- tally.c ---- */

enum { NCT_PAGE_CHUNKS = 1024 };

/*
 * For chunks with consecutive numbers, laid out so that a group can combine each member. A chunk's
 * print is the sum of hash(end) - hash(start) over the blocks written to it. That equals the print
 * of the whole chunk only if each byte has been written just once, by whichever process.
 */
struct nct_page {
    int64_t first;
    double bounds[NCT_PAGE_CHUNKS][2]; /* the least, and the negative of the largest */
    double sums[NCT_PAGE_CHUNKS];
    uint64_t prints[NCT_PAGE_CHUNKS];
};

struct nct_array_tally {
    struct nct_buffer pages; /* pointers, which ascend by the first number */
    int64_t count;
    struct nct_buffer items; /* of one piece */
    int64_t bytes_cut, bytes_moved;
    bool is_off;         /* on all members, since there is no table */
    bool has_failed;     /* so the file may lack what it has tallied */
    bool has_lost_track; /* of which chunks were written */
};

/*
 * The first is the function of a chunk sink. The process that has cut a piece must give it to the
 * second before any of it is stored. That waits until it moves, which packs it anyway.
 */
void nct_tally_number(void *tally, const struct nct_array *array, const int64_t *chunk,
                      struct nct_piece *piece);
void nct_tally_add(struct nct_array_tally *tally, const struct nct_map *map,
                   const struct nct_piece *piece);
void nct_tally_forget_from(struct nct_array_tally *tally, int64_t number);
void nct_tally_free(struct nct_array_tally *tally);

static inline struct nct_page **nct_tally_pages(const struct nct_array_tally *tally)
{
    return tally->pages.bytes;
}

void nct_page_clear(struct nct_page *page, int64_t from);
void nct_page_add(struct nct_page *page, int64_t index, struct nct_values values, uint64_t print);
uint64_t nct_box_print(const struct nct_array *array, const struct nct_box *box);

/* ---- table.c; these return 0 or -errno, unless they say otherwise ---- */

#define NCT_TABLE_NAME "nct-array-summary"

enum { NCT_ENTRY_SIZE = 32 };

struct nct_table {
    struct nct_container *container;
    struct nct_descriptor descriptor;
    int group_size; /* between the join and the leave; else 0 */
    bool is_admitted, is_entered, is_changed, had_entries;
    uint64_t changes;          /* of the table, when this open entered */
    struct nct_buffer entries; /* of one page */
    int64_t first, dirty_size;
};

/* For the one member of a writing group that keeps the table. Without locks it removes that. */
int nct_table_enter(struct nct_table *table, bool may_lock);

/* Makes a table where there is none, and enters it. */
int nct_table_restore(struct nct_table *table);

/* Before any write. It removes the table if the open has not joined, or has left. */
int nct_table_admit(struct nct_table *table);

int nct_table_forget_from(struct nct_table *table, int64_t number);

/* What other opens have done while this one was in. */
enum nct_company { NCT_NOBODY_WROTE, NCT_OTHERS_WROTE, NCT_OTHERS_WRITE };

/*
 * Entries are changed between these two, which keep other opens from coming or going. The first
 * returns the company. The second leaves the table; after an error, nobody trusts that.
 */
int nct_table_begin(struct nct_table *table);
void nct_table_end(struct nct_table *table, int err);

/* For a reader. Returns 1 if it may trust the entries, 0, or -errno. */
int nct_table_consult(struct nct_table *table);

/* An entry holds only for a chunk of this array that has so many items. */
struct nct_entry_key {
    const struct nct_array *array;
    int64_t number, items;
};

/* The first returns whether it is known. The second takes NULL too. Both work page by page. */
int nct_table_get(struct nct_table *table, struct nct_entry_key key, struct nct_values *values);
int nct_table_set(struct nct_table *table, struct nct_entry_key key,
                  const struct nct_values *values);
void nct_table_close(struct nct_table *table);

#endif

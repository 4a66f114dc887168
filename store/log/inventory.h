/* The subfiles that are there, with their sizes. Functions return 0 or -errno. */
#ifndef NCT_STORE_LOG_INVENTORY_H
#define NCT_STORE_LOG_INVENTORY_H

#include "base/buffer.h"
#include "store/container/container.h"
#include "store/log/record.h"

struct nct_stock {
    uint64_t writer;
    int data_file;
    int64_t size;
    double live, live_data; /* left to the caller: its bytes that count, as stored and as written */
    bool is_chosen;         /* likewise */
};

/* Start with zeros and the choice, and free `memory` even after an error. */
struct nct_inventory {
    bool (*takes)(void *context, uint64_t writer); /* NULL for all */
    void *context;
    struct nct_stock *at; /* by writer, and then by data file */
    int64_t count;
    struct nct_buffer memory;
};

/* Adds those beside one data file, or beside all that this process can reach. */
int nct_inventory_add(struct nct_inventory *inventory, const struct nct_container *container,
                      int data_file);
int nct_inventory_add_all(struct nct_inventory *inventory, const struct nct_container *container);

/* The one that has this record's chunk, or NULL. */
struct nct_stock *nct_inventory_find(const struct nct_inventory *inventory,
                                     const struct nct_record *record);

#endif

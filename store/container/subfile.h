/*
 * Subfiles: each holds the chunks of one writer, and lies beside one of the container's data
 * files, which stay empty. Functions return 0 or -errno.
 */
#ifndef NCT_STORE_CONTAINER_SUBFILE_H
#define NCT_STORE_CONTAINER_SUBFILE_H

#include "base/io/descriptor.h"
#include "store/container/small_file.h"

struct nct_container;

enum { NCT_SUBFILE_NAME_SIZE = 72 };

struct nct_subfile {
    struct nct_descriptor descriptor;
    uint64_t writer;
    int data_file;
    int64_t end, flushed_end; /* of what this writer has appended, and other clients can see */
    bool unsynced;            /* it has been written since it was synced */
};

void nct_subfile_name(const struct nct_container *container, int data_file, uint64_t writer,
                      char name[NCT_SUBFILE_NAME_SIZE]);

/* Both take the writer and the data file from the subfile. A missing one gives -ESTALE. */
int nct_subfile_create(const struct nct_container *container, struct nct_subfile *subfile);
int nct_subfile_open(const struct nct_container *container, struct nct_subfile *subfile);

/* Visits the subfiles beside a data file. */
int nct_subfiles_list(const struct nct_container *container, int data_file, nct_entry_fn *visit,
                      void *context);

/* All but the one of this writer, which may be NULL. */
int nct_subfiles_remove(const struct nct_container *container, int data_file, const uint64_t *kept);

#endif

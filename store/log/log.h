/*
 * The compressed log of a container, which stands for one flat file. Each writer appends chunks to
 * subfiles of its own, and publishes their records in a journal, which a sync turns into an index.
 * Where records overlap, the one with the later stamp counts. docs/users/compression.md has the
 * design.
 *
 * Functions return 0 or -errno, unless they say otherwise. One thread calls at a time.
 */
#ifndef NCT_STORE_LOG_LOG_H
#define NCT_STORE_LOG_LOG_H

#include "store/store.h"

/* Adds its files to the directory of a new container. */
int nct_log_create(int directory);

/* Lays the log on a container, and reads nothing yet. Close the stack even after an error. */
int nct_log_open(struct nct_store **top);

/* Tries a sync on each log that the process has open. Any thread may call it. */
void nct_log_sync_all(void);

#endif

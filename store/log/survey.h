/*
 * Finds out what is still live in some subfiles, and copies that. A byte is dead only once a record
 * that no crash can take has replaced it. Functions return 0 or -errno, and need the log's mutex.
 */
#ifndef NCT_STORE_LOG_SURVEY_H
#define NCT_STORE_LOG_SURVEY_H

#include "store/log/inventory.h"
#include "store/log/state.h"

/* Estimates the live bytes of each subfile, from a sample of its chunks. */
int nct_survey_estimate(struct nct_log *log, struct nct_inventory *inventory);

/* Has the writer copy each live byte of the chosen subfiles, with its stamp, subfile by subfile. */
typedef int nct_before_copy_fn(void *context, const struct nct_record *record);
int nct_survey_copy(struct nct_log *log, struct nct_inventory *inventory,
                    nct_before_copy_fn *before, void *context);

#endif

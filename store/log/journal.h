/*
 * A journal: the records that one writer has published since its last sync, appended in a row.
 * Neither they nor their chunks are durable. docs/contributors/log.md specifies it.
 *
 * Functions return 0 or -errno.
 */
#ifndef NCT_STORE_LOG_JOURNAL_H
#define NCT_STORE_LOG_JOURNAL_H

#include "base/buffer.h"
#include "base/io/descriptor.h"
#include "store/log/record.h"

#define NCT_JOURNAL_PREFIX "nct-journal."

struct nct_journal {
    uint64_t name;
    struct nct_descriptor descriptor; /* its writer's, or closed */
    struct nct_buffer records;
    struct nct_buffer pages; /* what each run of them covers, so that a search can skip it */
    int64_t count, stored;   /* the file has the first `stored` of them */
    uint64_t newest;         /* of their stamps */
};

static inline struct nct_journal nct_empty_journal(uint64_t name)
{
    return (struct nct_journal){.name = name, .descriptor.fd = -1};
}

/* Whether the name is that of a journal. */
bool nct_journal_parse_name(uint64_t *name, const char *text);

/* Adds all of the records or none, and only to memory. */
int nct_journal_add(struct nct_journal *journal, const struct nct_record *records, int64_t count);

/* Visits the latest first. */
int nct_journal_search(const struct nct_journal *journal, const struct nct_search *search);

/* Its writer calls these. The first appends what the file lacks, and the second empties it. */
int nct_journal_store(struct nct_journal *journal, int directory, struct nct_stats *stats);
void nct_journal_discard(struct nct_journal *journal, int directory);

/* The others call this. It adds what has been appended, or gives -ESTALE if the file is gone. */
int nct_journal_follow(struct nct_journal *journal, int directory, struct nct_stats *stats);

/* For one whose writer is dead. */
void nct_journal_remove(const struct nct_journal *journal, int directory);

void nct_journal_free(struct nct_journal *journal);

#endif

/*
 * What an open has written, and so when it is worth looking for dead space. A survey reads all
 * records, so each must be paid for by writes that may have replaced a share of the data.
 */
#ifndef NCT_STORE_LOG_CHURN_H
#define NCT_STORE_LOG_CHURN_H

#include "store/log/record.h"

struct nct_tally {
    int64_t suspect;  /* bytes that may have replaced others */
    int64_t rewrites; /* the tuples that they came in */
    int64_t stored;   /* all bytes that have been appended */
};

/* All counts since the open, or since the group last cleaned. */
struct nct_churn {
    int64_t high_water; /* nothing that this open knows of lies past it */
    int64_t written, cut;
    int64_t found; /* the bytes that its subfiles had before */
    struct nct_tally all;
    struct nct_tally surveyed, wait; /* `all` at its own last survey, and the way to the next */
    int64_t records;                 /* that this survey has read */
    double lot;                      /* 0 until it is drawn */
};

static inline void nct_churn_note_write(struct nct_churn *churn, const struct nct_blocks *tuple)
{
    churn->written += tuple->size * tuple->count;
    if (tuple->offset < churn->high_water) {
        churn->all.suspect += tuple->size * tuple->count;
        churn->all.rewrites++;
    }
    churn->high_water = nct_max(churn->high_water, nct_blocks_end(tuple));
}

void nct_churn_note_stored(struct nct_churn *churn, const struct nct_record *records,
                           int64_t count);
void nct_churn_note_found(struct nct_churn *churn, int64_t bytes);

/* What a survey has left of this open's subfiles. */
struct nct_findings {
    double live, live_data, dead;
    int64_t records;
};
void nct_churn_note_survey(struct nct_churn *churn, const struct nct_findings *findings);
void nct_churn_restart(struct nct_churn *churn, const struct nct_findings *findings);

/* Whether a writer that is at work should survey its subfiles. */
bool nct_churn_is_due(const struct nct_churn *churn, bool has_synced);

/* Whether the group should, at a cut or the close. The log has at most `data` live bytes. */
bool nct_churn_wants_cleaning(struct nct_churn *churn, int64_t data, int ranks, uint64_t seed);

/* A number from 0 to below 1, which looks random. */
double nct_draw(uint64_t seed);

#endif

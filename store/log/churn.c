/* Decides when to survey. It does no I/O, and keeps nothing from one open to the next. */
#include "store/log/churn.h"

#include "base/checksum.h"

enum {
    LEAST_EFFORT = 16 << 20,       /* bytes; a cleaning syncs several times */
    LEAST_SYNCED_EFFORT = 1 << 20, /* for a program that syncs anyway */
    EFFORT_PER_REWRITE = 512,
    EFFORT_PER_RECORD = 256, /* that a survey reads */
    SHARE = 8, /* the group cleans once that part of the data may have been replaced */
};

double nct_draw(uint64_t seed)
{
    return (double)(XXH64(&seed, sizeof seed, 0) >> 11) / (double)((uint64_t)1 << 53);
}

void nct_churn_note_stored(struct nct_churn *churn, const struct nct_record *records, int64_t count)
{
    for (const struct nct_record *record = records; record < records + count; record++)
        churn->all.stored += record->first_tuple == 0 ? record->chunk.stored : 0;
}

void nct_churn_note_found(struct nct_churn *churn, int64_t bytes)
{
    churn->found += bytes;
    churn->wait.suspect += bytes;
    churn->wait.stored += bytes;
}

/* A writer at work cleans once as much is dead as is live, which cannot be sooner than this. */
void nct_churn_note_survey(struct nct_churn *churn, const struct nct_findings *findings)
{
    double share = findings->live > 0 ? nct_larger(1 - findings->dead / findings->live, 0.25) : 0;

    churn->surveyed = churn->all;
    churn->wait = (struct nct_tally){.suspect = (int64_t)(share * findings->live_data),
                                     .stored = (int64_t)(share * findings->live)};
    churn->records = findings->records;
}

void nct_churn_restart(struct nct_churn *churn, const struct nct_findings *findings)
{
    *churn = (struct nct_churn){.high_water = churn->high_water,
                                .found = (int64_t)(findings->live + findings->dead)};
    nct_churn_note_survey(churn, findings);
}

/* Both measures count, since what replaces data may compress far better or worse than that. */
bool nct_churn_is_due(const struct nct_churn *churn, bool has_synced)
{
    const struct nct_tally *all = &churn->all, *surveyed = &churn->surveyed;
    int64_t suspect = all->suspect - surveyed->suspect;
    int64_t effort = suspect + (all->rewrites - surveyed->rewrites) * EFFORT_PER_REWRITE;

    return effort >= (has_synced ? LEAST_SYNCED_EFFORT : LEAST_EFFORT) &&
           effort >= churn->records * EFFORT_PER_RECORD &&
           (suspect >= churn->wait.suspect || all->stored - surveyed->stored >= churn->wait.stored);
}

/* Keeps the four highest bits, and so changes with each growth by an eighth. */
static int64_t round_down(int64_t size)
{
    int shift = size < 16 ? 0 : 60 - __builtin_clzll((uint64_t)size);

    return size >> shift << shift;
}

/*
 * Many opens may each change a little. One of them sees the subfiles pass a round size, and one
 * draws the lot, with a chance in proportion to what it may have replaced.
 */
bool nct_churn_wants_cleaning(struct nct_churn *churn, int64_t data, int ranks, uint64_t seed)
{
    const int64_t suspect = churn->all.suspect, found = churn->found;

    if (churn->lot == 0)
        churn->lot = nct_draw(seed);
    if (suspect > 0 && found > 0 && round_down(found) != round_down(found + churn->all.stored))
        return true;
    /* In a new file, it has replaced its own data, or else that of its peers. */
    if (churn->high_water < INT64_MAX && found == 0 && churn->written > 0 &&
        (suspect >= churn->written / SHARE + 1 ||
         (double)churn->written * ranks >= 1.25 * (double)data))
        return true;
    return SHARE * ((double)suspect + (double)churn->cut) > churn->lot * (double)data;
}

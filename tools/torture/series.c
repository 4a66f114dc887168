/* Series of small calls, which NCT may hold or read ahead of, and what must end either. */
#include "tools/torture/torture.h"

enum { MOST_TURNS = 6, MOST_RECORDS = 1000, LARGEST_RECORD = 2048 };

/* Records at a constant stride, which start again at the front when they reach the end. */
struct records {
    int64_t length, stride, count;
};

static void call_record(struct actor *actor, bool writes, const struct records *records,
                        int64_t index)
{
    actor_call_at(actor, writes, index % records->count * records->stride, records->length);
}

/* The writers take the records in turn. Some are left out, read back, or written again later. */
static void write_records(struct actor *actor, const struct records *records, int64_t first)
{
    struct random *script = &actor->round->script;
    const int64_t writers = random_size(script, job.ranks);
    const int64_t seat = (job.rank + random_below(script, job.ranks)) % job.ranks;
    const int64_t count = random_size(script, min64(MOST_RECORDS, records->count));
    const int64_t odds = random_size(script, 16 * MOST_RECORDS);

    for (int64_t i = seat; seat < writers && i < count; i += writers) {
        if (!random_one_in(&actor->random, odds))
            call_record(actor, true, records, first + i);
        if (random_one_in(&actor->random, odds))
            call_record(actor, random_one_in(&actor->random, 2), records,
                        first + i - writers * random_below(&actor->random, i / writers + 1));
    }
}

/* Nobody writes meanwhile, so each rank reads the records of all. Returns how many. */
static int64_t read_records(struct actor *actor, const struct records *records, int64_t first)
{
    const int64_t count = random_size(&actor->round->script, MOST_RECORDS);

    for (int64_t i = 0; i < count; i++)
        call_record(actor, false, records, first + i);
    return count;
}

/* Each turn changes the file just where the reads have stopped, so a stale buffer would show. */
void phase_of_series(struct round *round)
{
    struct random *script = &round->script;
    struct records records;

    round_set_view(round, true);
    const int64_t unit = round->view.unit, units = round->view.room / unit;
    records.length = unit * random_size(script, min64(units, LARGEST_RECORD / unit));
    records.stride = records.length * (random_one_in(script, 2) ? 1 : random_size(script, 8));
    records.count = (round->view.room - records.length) / records.stride + 1;

    int64_t next = random_below(script, records.count);
    for (int64_t turns = 1 + random_size(script, MOST_TURNS); turns > 0; turns--) {
        struct actor writer = actor_make(round, 0, 1, true);
        if (random_one_in(script, 4)) {
            round_resize(round);
        } else {
            write_records(&writer, &records, next);
            actor_dismiss(round, &writer);
        }
        round_sync(round);
        round_merge(round);

        struct actor reader = actor_make(round, 0, 1, false);
        next += read_records(&reader, &records, next);
        actor_dismiss(round, &reader);
        round_merge(round);
    }
}

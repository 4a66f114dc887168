/* Series of small calls, which NCT may hold or read ahead of, and what must end either. */
#include "tools/torture/torture.h"

enum {
    MOST_TURNS = 6,
    MOST_RECORDS = 1000,
    MOST_REMOTE_RECORDS = 50,
    LARGEST_RECORD = 2048,
    MOST_BLOCKS_IN_RECORD = 8,
};

/* Records at a constant stride, which start again at the front when they reach the end. */
struct records {
    int64_t length, stride, count;
    int64_t most; /* in one series */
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
    const int64_t count = random_size(script, min64(records->most, records->count));
    const int64_t odds = random_size(script, 16 * records->most);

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
    const int64_t count = random_size(&actor->round->script, records->most);

    for (int64_t i = 0; i < count; i++)
        call_record(actor, false, records, first + i);
    return count;
}

/* It counts as one operation, or a short run would have little else. */
static void end_series(struct actor *actor)
{
    actor->operations = 1;
    actor_dismiss(actor->round, actor);
}

/* Each turn changes the file just where the reads have stopped, so a stale buffer would show. */
void phase_of_series(struct round *round)
{
    struct random *script = &round->script;
    struct records records = {.most = round_is_local(round) ? MOST_RECORDS : MOST_REMOTE_RECORDS};

    round_set_view(round, true);
    const int64_t unit = round->view.unit, units = round->view.room / unit;
    const int64_t largest =
        min64(LARGEST_RECORD, MOST_BLOCKS_IN_RECORD * round->view.data / round->view.count);
    records.length = unit * random_size(script, min64(units, max64(largest / unit, 1)));
    records.stride = records.length * (random_one_in(script, 2) ? 1 : random_size(script, 8));
    records.count = (round->view.room - records.length) / records.stride + 1;

    int64_t next = random_below(script, records.count);
    for (int64_t turns = 1 + random_size(script, MOST_TURNS); turns > 0; turns--) {
        struct actor writer = actor_make(round, 0, 1, true);
        if (random_one_in(script, 4)) {
            round_resize(round);
        } else {
            write_records(&writer, &records, next);
            end_series(&writer);
        }
        round_sync(round);
        round_merge(round);

        struct actor reader = actor_make(round, 0, 1, false);
        next += read_records(&reader, &records, next);
        end_series(&reader);
        round_merge(round);
    }
}

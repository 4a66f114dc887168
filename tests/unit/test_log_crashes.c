/* The power fails while several write and clean a compressed log, or while it is being compacted.
 */
#define _GNU_SOURCE
#include <stdio.h>

#include "base/arith.h"
#include "base/error.h"
#include "tests/unit/disk_double.h"
#include "tests/unit/log_support.h"

enum { CRASHES = 1000, WRITERS = 2, MOST_CHANGES = 24, RANGE = 1 << 15 };

struct entry {
    struct change change;
    int writer;
    bool is_synced;
};

static const char *const directories[] = {"file", "a", "b", NULL};
static struct entry history[MOST_CHANGES];
static int entries;
static struct flat_file survivor;

static void settle(int writer, int err)
{
    for (struct entry *entry = history; entry < history + entries; entry++) {
        entry->is_synced |= entry->writer == writer && err == 0;
    }
}

static bool sync_writer(struct nct_store **writers, int writer)
{
    int err = nct_store_sync(writers[writer]);

    settle(writer, err);
    return err == 0;
}

static void make_change(struct nct_store **writers)
{
    int writer = (int)random_below(WRITERS);
    bool resizes = random_below(10) == 0;

    if (resizes && !(sync_writer(writers, 0) && sync_writer(writers, 1)))
        return;
    struct entry *entry = &history[entries++];
    entry->writer = writer;
    entry->is_synced = false;
    draw_blocks(&entry->change, RANGE);
    entry->change.offset = resizes && random_below(3) == 0 ? 0 : entry->change.offset;
    entry->change.count = resizes ? 0 : entry->change.count;
    int64_t result = move_blocks(writers[writer], NCT_WRITE, &entry->change);
    if (resizes)
        settle(writer, result < 0);
    else if (result >= 0 && random_below(3) == 0)
        sync_writer(writers, writer);
    if (random_below(8) == 0)
        clean_now(writers[random_below(WRITERS)], random_below(2));
}

static struct nct_store *open_writer(void)
{
    struct nct_store *store = open_stranger(true);

    configure(store, (struct nct_compression){.memory = SMALL_MEMORY}, 1 + (int)random_below(2));
    return store;
}

static void write_until_power_fails(void)
{
    struct nct_store *writers[WRITERS] = {open_writer(), open_writer()};

    for (int writer = 0; writer < WRITERS; writer++)
        assert_true(nct_store_join(writers[writer], &nct_alone, true) == 0 || !disk_has_power());
    for (entries = 0; entries < MOST_CHANGES && disk_has_power();)
        make_change(writers);
    for (int writer = WRITERS - 1; writer >= 0; writer--) {
        bool had_power = disk_has_power();
        int err = nct_store_close(writers[writer]);
        if (had_power)
            settle(writer, err);
    }
}

static bool covers(const struct change *change, int64_t at, char *byte)
{
    int64_t into = at - change->offset;

    *byte = 0;
    if (into < 0 || change->count == 0)
        return into >= 0;
    if (into / change->stride >= change->count || into % change->stride >= change->size)
        return false;
    *byte = change->bytes[into / change->stride * change->size + into % change->stride];
    return true;
}

/* As in a plain file, it is from the last change that was synced, or from a later one. */
static bool is_possible(int64_t at, char found)
{
    for (const struct entry *entry = history + entries; entry-- > history;) {
        char byte;
        if (covers(&entry->change, at, &byte) && (byte == found || entry->is_synced))
            return byte == found;
    }
    return found == survivor.bytes[at];
}

static bool is_outcome(const struct flat_file *found)
{
    int64_t least = survivor.size, most = survivor.size;

    for (const struct entry *entry = history; entry < history + entries; entry++) {
        const struct change *change = &entry->change;
        int64_t end = change->offset +
                      (change->count ? (change->count - 1) * change->stride + change->size : 0);
        most = change->count == 0 && entry->is_synced ? end : nct_max(most, end);
        if (change->count == 0)
            least = entry->is_synced ? end : nct_min(least, end);
        else if (entry->is_synced)
            least = nct_max(least, end);
    }
    for (int64_t at = 0; at < RANGE; at++) {
        if (!is_possible(at, found->bytes[at]))
            return false;
    }
    return least <= found->size && found->size <= most;
}

static void check_survivor(int crash)
{
    static struct flat_file found;
    struct nct_store *store = open_stranger(false);

    found = (struct flat_file){0};
    if (nct_store_join(store, &nct_alone, true) != 0 || read_flat(store, &found) != 0)
        fail_msg("crash %d: %s", crash, nct_error_message());
    if (!is_outcome(&found))
        fail_msg("crash %d has lost bytes", crash);
    assert_int_equal(verify_log(store), 0);
    assert_int_equal(nct_store_close(store), 0);
    survivor = found;
    entries = 0;
}

static void compact_until_power_fails(void)
{
    struct nct_store *store = open_writer();
    int err = nct_store_compact(store, true, ignore_progress);

    assert_true((nct_store_close(store) | err) == 0 || !disk_has_power());
}

static void clean_until_power_fails(void)
{
    struct nct_store *store = open_writer();
    int err = nct_store_join(store, &nct_alone, true);

    if (err == 0)
        clean_now(store, true);
    assert_true((nct_store_close(store) | err) == 0 || !disk_has_power());
}

/* Each container goes through several crashes of each kind, and so starts from their debris. */
static void no_crash_loses_a_synced_byte(void **state)
{
    enum { WRITES, CLEANS, COMPACTS, KINDS, PER_CONTAINER = 10 };
    const int turns[] = {WRITES, CLEANS, COMPACTS, WRITES, COMPACTS};
    void (*const work[KINDS])(void) = {write_until_power_fails, clean_until_power_fails,
                                       compact_until_power_fails};
    const int most_changes[KINDS] = {150, 40, 44};
    int interrupted[KINDS] = {0}, torn = 0;

    (void)state;
    for (int run = 0;
         run % PER_CONTAINER || interrupted[WRITES] < CRASHES || interrupted[COMPACTS] < CRASHES;) {
        const int kind = turns[(size_t)run % COUNT(turns)];
        seed_random((uint64_t)run);
        if (run % PER_CONTAINER == 0) {
            survivor = (struct flat_file){0};
            create_log(1 + (int)random_below(NCT_CODECS - 1), 2048, random_below(2) ? "a:b" : "");
        }
        disk_start(directories, 1 + (int)random_below(most_changes[kind]));
        work[kind]();
        interrupted[kind] += !disk_has_power();
        torn += disk_crash() > 0;
        check_survivor(run);
        if (++run % PER_CONTAINER == 0)
            remove_log();
    }
    assert_true(torn > CRASHES && interrupted[CLEANS] > CRASHES / 3);
    print_message("%d crashes of writers, %d of cleanings, %d of compactions; %d changed files\n",
                  interrupted[WRITES], interrupted[CLEANS], interrupted[COMPACTS], torn);
}

int main(void)
{
    const struct CMUnitTest tests[] = {IN_SCRATCH(no_crash_loses_a_synced_byte)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}

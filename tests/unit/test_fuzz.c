/*
 * Hostile text and sizes. Each input is accepted and means something sane, or is refused with a
 * cause; the sanitizers see the rest. NCT_FUZZ_ROUNDS sets a longer run.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "hints/hints.h"
#include "hints/text_file.h"
#include "tests/unit/support.h"
#include "tools/explain.h"

int64_t benchmark_pattern_extent(const char *text);

enum { LONGEST = 20000, MOST_MEMORY = 2 * NCT_TEXT_FILE_SIZE, SECONDS_FOR_ONE = 20 };

static const char *const words[] = {
    "=",
    " ",
    ",",
    ";",
    "\n",
    "\r\n",
    "\"",
    "'",
    "[",
    "]",
    "*",
    "/",
    "\\",
    "#",
    ":",
    "-",
    ".",
    "e",
    "0",
    "9",
    "1e999",
    "1e-999",
    "nan",
    "inf",
    "K",
    "TiB",
    "GB/s",
    "us",
    "auto",
    "off",
    "\xef\xbb\xbf",
    "\xc2\xa0",
    "\xff",
    "%s%n",
    "4611686018427387903",
    "9223372036854775808",
    "2147483648",
};

static char text[LONGEST + 1];
static int64_t rounds = 4000;

static void insert(const char *piece, size_t size, int64_t copies)
{
    size_t length = strlen(text), at = (size_t)random_below((int64_t)length + 1);
    size_t added = size * (size_t)copies;

    if (length + added > LONGEST)
        return;
    memmove(text + at + added, text + at, length - at + 1);
    for (size_t i = 0; i < added; i++)
        text[at + i] = piece[i % size];
}

static void mutate(const char *seed)
{
    size_t length = strlen(text), at = (size_t)random_below((int64_t)length + 1);
    const char *word = words[random_below(COUNT(words))];
    const char *key = nct_hint_table[random_below(NCT_HINTS)].name;
    int64_t copies = random_below(8) ? 1 : (int64_t)1 << random_below(13);
    size_t from = (size_t)random_below((int64_t)strlen(seed));

    switch (random_below(5)) {
    case 0:
        memmove(text + at, text + at + (at < length), length - at);
        break;
    case 1:
        insert(&(char){(char)(1 + random_below(255))}, 1, copies);
        break;
    case 2:
        insert(key, strlen(key), copies);
        break;
    case 3:
        insert(seed + from, 1 + (size_t)random_below((int64_t)(strlen(seed) - from)), copies);
        break;
    default:
        insert(word, strlen(word), copies);
    }
}

static void *capped_realloc(void *memory, size_t size)
{
    assert_true(size <= MOST_MEMORY);
    return realloc(memory, size);
}

/* `accepts` tries the text. Both outcomes must be common, or the inputs teach nothing. */
static void fuzz(const char *seed, int64_t count, bool (*accepts)(void))
{
    int64_t accepted = 0;

    nct_os.realloc = capped_realloc;
    for (int64_t round = 0; round < count; round++) {
        seed_random((uint64_t)round);
        snprintf(text, sizeof text, "%s", seed);
        for (int64_t changes = 1 + random_below(3); changes > 0; changes--)
            mutate(seed);
        nct_explain("%s", "");
        alarm(SECONDS_FOR_ONE);
        accepted += accepts();
    }
    alarm(0);
    assert_in_range(accepted, count / 100, count - count / 100);
}

static bool refused(int err)
{
    assert_true(err <= 0 && (err == 0 || nct_error_message()[0]));
    return err != 0;
}

/* Good hints mean the same after a trip through their canonical text. */
static bool parses(const struct nct_hint_list *list)
{
    static struct nct_hint_list canonical, again;
    struct nct_settings settings;
    struct nct_hints hints;

    if (refused(nct_hints_parse(&hints, list)))
        return false;
    canonical.used = again.used = 0;
    assert_int_equal(nct_hints_encode(&hints, &canonical), 0);
    assert_int_equal(nct_hints_parse(&hints, &canonical), 0);
    assert_int_equal(nct_hints_encode(&hints, &again), 0);
    assert_null(nct_list_find_difference(&canonical, &again));
    nct_hints_to_settings(&hints, &settings);
    assert_in_range(settings.buffer_size[NCT_WRITE], 1, NCT_MAX_BUFFER_SIZE);
    return true;
}

static bool accepts_hints(void)
{
    static struct nct_hint_list list;
    static char formatted[NCT_LIST_SIZE];

    list.used = 0;
    return !refused(nct_list_parse(&list, text)) && !refused(nct_list_format(&list, formatted)) &&
           parses(&list);
}

static void hints(void **state)
{
    (void)state;
    fuzz("nct_ds_method=romio nct_buffer_size = 1.5 MiB, nct_latency_fs=80us; nct_stats='a b' "
         "nct_bandwidth=2e3MB/s\nstriping_factor=-1",
         rounds, accepts_hints);
}

static bool accepts_site_file(void)
{
    static struct nct_hint_list list;
    int fd = scratch_file(text, strlen(text));
    char path[64];

    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    list.used = 0;
    (void)refused(nct_site_read(&list, path, NULL));
    bool accepted = !refused(nct_site_read(&list, path, "/tmp/aaaaaaaaaaaaaaaaaaaaaaaa/out.h5"));
    close(fd);
    return accepted && parses(&list);
}

static void site_files(void **state)
{
    (void)state;
    fuzz(
        "nct_locking = always ; all\n[/tmp/*a]\nnct_max_hole=4K\n[*.h[45]]\n nct_stats = \"x;y\"\n",
        rounds, accepts_site_file);
}

static bool accepts_profile(void)
{
    int fd = scratch_file(text, strlen(text));
    struct nct_profile profile;
    struct nct_hints hints;

    assert_int_equal(nct_hints_parse(&hints, &(struct nct_hint_list){0}), 0);
    snprintf(hints.profile, sizeof hints.profile, "/proc/self/fd/%d", fd);
    bool accepted = !refused(nct_profile_read(&profile, hints.profile));
    if (accepted)
        assert_int_equal(explain(&(struct question){"64/4K", "1M", "disk"}, &hints), 0);
    close(fd);
    return accepted;
}

static bool accepts_pattern(void)
{
    struct nct_hints hints;
    int64_t extent = benchmark_pattern_extent(text);

    assert_true(extent == -1 || extent > 0);
    assert_int_equal(nct_hints_parse(&hints, &(struct nct_hint_list){0}), 0);
    return !refused(explain(&(struct question){text, "1M", NULL}, &hints));
}

static void fuzz_silently(const char *seed, int64_t count, bool (*accepts)(void))
{
    int output = dup(STDOUT_FILENO);

    assert_non_null(freopen("/dev/null", "w", stdout));
    fuzz(seed, count, accepts);
    fflush(stdout);
    dup2(output, STDOUT_FILENO);
    close(output);
}

static void patterns(void **state)
{
    (void)state;
    fuzz_silently("0-1024,3K-100,12", rounds / 8, accepts_pattern);
    fuzz_silently("640/4K", rounds / 8, accepts_pattern);
}

static void profiles(void **state)
{
    (void)state;
    fuzz_silently("version=1\nlock=1us\nblock_size=4096\n[warm read]\nlatency=1e-6\nbandwidth=100\n"
                  "[warm write]\nlatency=2\nbandwidth=1e9\n[cold write]\nlatency=1\nbandwidth=10\n"
                  "[cold read]\nlatency=80 us\nbandwidth=2 GB/s\nlatency_gain=12.5\n"
                  "[rule 1]\nwhen=cold read\nholes=1K to 8K\nnct_buffer_size=10000\n",
                  rounds, accepts_profile);
}

/* Small, or next to a power of two. */
static uint64_t hostile_size(void)
{
    if (random_below(3))
        return (uint64_t)random_below(40);
    return ((uint64_t)2 << random_below(64)) + (uint64_t)random_below(3) - 1;
}

static nct_info hostile_info(void)
{
    static const double times[] = {0, 0, 0, 0, 1e-320, 1e-320, 1e-9, 1, 1000, 1000, 1000, 1e308};
    static const double rates[] = {0, 0, 0, 0, 1, 1, 1e9, 1e15, 1e15, 1e15, 1e-320, 1e308};
    nct_info info = {.dsMethod = method_names[random_below(COUNT(method_names))]};

    info.latencyFS = times[random_below(COUNT(times))];
    info.bandwidth = rates[random_below(COUNT(rates))];
    info.nodeBandwidth = rates[random_below(COUNT(rates))];
    info.misalignmentPenalty = times[random_below(COUNT(times))];
    info.numNodes = hostile_size();
    info.stripeSize = hostile_size();
    info.blocksize = hostile_size();
    info.maxHole = hostile_size();
    return info;
}

/* Where a visible byte lies, in arithmetic that cannot overflow. */
static unsigned __int128 offset_of(const nct_tuple tuples[2], uint64_t origin, uint64_t position)
{
    const unsigned __int128 first = tuples[0].size, second = tuples[1].size;
    const unsigned __int128 extent = first + second + tuples[0].deltaOffset + tuples[1].deltaOffset;
    const unsigned __int128 rest = position % (first + second);

    return origin + position / (first + second) * extent + rest +
           (rest >= first ? tuples[0].deltaOffset : 0);
}

static void views(void **state)
{
    enum { FILE_SIZE = 3000, WANTED = 100 };
    char contents[FILE_SIZE], found[WANTED];
    int64_t with_data = 0;

    (void)state;
    fill_random(contents, FILE_SIZE);
    int fd = scratch_file(contents, FILE_SIZE);
    nct_os.fstatfs = remote_fstatfs;
    for (int64_t round = 0; round < 5 * rounds; round++) {
        seed_random((uint64_t)round);
        uint64_t sizes[6];
        for (size_t i = 0; i < COUNT(sizes); i++)
            sizes[i] = hostile_size();
        const nct_tuple tuples[] = {{sizes[0], sizes[1]}, {sizes[2], sizes[3]}};
        const uint64_t origin = sizes[4], position = sizes[5];
        const nct_info info = hostile_info();

        if (round == 4 * rounds)
            restore_os(NULL);
        alarm(SECONDS_FOR_ONE);
        nct_view view = nct_create_view(origin, (size_t)random_below(5000), NULL, 2, tuples, &info);
        int64_t got = view ? nct_read(fd, found, position, WANTED, view) : -errno;
        assert_true(got >= 0 || got == -EOVERFLOW || (got == -EINVAL && !view));
        for (int64_t i = 0; i < got; i++)
            assert_int_equal(found[i], contents[offset_of(tuples, origin, position + i)]);
        if (got >= 0 && got < WANTED && tuples[0].size + tuples[1].size > 0)
            assert_true(offset_of(tuples, origin, position + got) >= FILE_SIZE);
        with_data += got > 0;
        nct_destroy_view(view);
    }
    alarm(0);
    assert_true(with_data > rounds / 2);
    close(fd);
}

static int allocations;

static void *counted_realloc(void *memory, size_t size)
{
    allocations++;
    return capped_realloc(memory, size);
}

/* The list has one tuple, so a look at any other would be caught. */
static void too_many_tuples_are_refused_before_any_work(void **state)
{
    (void)state;
    nct_os.realloc = counted_realloc;
    assert_null(nct_create_view(0, 0, NULL, NCT_MAX_TUPLES + 1, &(nct_tuple){1, 1}, NULL));
    assert_int_equal(errno, E2BIG);
    assert_int_equal(allocations, 1);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_teardown(name, restore_os)
    const struct CMUnitTest tests[] = {
        TEST(hints),    TEST(site_files), TEST(patterns),
        TEST(profiles), TEST(views),      TEST(too_many_tuples_are_refused_before_any_work),
    };

    rounds = fuzz_rounds(rounds);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

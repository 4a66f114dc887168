/* Distributions: Eberle's worked examples, and each mapping against strips dealt out one by one. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "hints/hints.h"
#include "tests/unit/support.h"

#define M (INT64_C(1) << 20)

enum { MOST_FILES = 5, MOST_STRIPS = 7, SPAN = 1500 };

/* How many bytes from this offset of a data file on are in a row in the logical file too. */
static int64_t contiguous_length(const struct nct_distribution *distribution, int data_file,
                                 int64_t offset)
{
    int64_t logical = nct_distribution_to_logical(distribution, data_file, offset);

    return logical < 0 ? 0 : nct_distribution_locate(distribution, logical).length;
}

static int parse(struct nct_hints *hints, const char *text)
{
    struct nct_hint_list list = {0};

    assert_int_equal(nct_list_parse(&list, text), 0);
    return nct_hints_parse(hints, &list);
}

static struct nct_distribution *from_hints(const char *text)
{
    struct nct_distribution *distribution = NULL;
    struct nct_hints hints;

    if (parse(&hints, text) != 0 || nct_placement_distribute(&hints.placement, &distribution) != 0)
        fail_msg("%s: %s", text, nct_error_message());
    return distribution;
}

static void assert_place(const struct nct_distribution *distribution, int64_t offset,
                         struct nct_place expected)
{
    const struct nct_place found = nct_distribution_locate(distribution, offset);

    assert_int_equal(found.data_file, expected.data_file);
    assert_int_equal(found.offset, expected.offset);
    assert_int_equal(found.length, expected.length);
}

static void the_reports_contiguous_lengths(void **state)
{
    struct nct_distribution *distribution = from_hints("striping_factor=4");

    (void)state;
    assert_int_equal(contiguous_length(distribution, 2, 30000), 35536);
    assert_int_equal(contiguous_length(distribution, 2, 65535), 1);
    free(distribution);
}

static void the_reports_strips(void **state)
{
    static const int64_t starts[] = {0, 100 * M, 300 * M, 350 * M, 500 * M, 600 * M};
    struct nct_distribution *distribution =
        from_hints("distribution_name=varstrip_dist "
                   "varstrip_dist:string:strips=0:100M;1:200M;2:52428800;3:150M;4:102400K");

    (void)state;
    assert_int_equal(distribution->data_files, 5);
    for (int i = 0; i < 5; i++) {
        int64_t size = starts[i + 1] - starts[i];
        assert_place(distribution, starts[i], (struct nct_place){i, 0, size});
        assert_place(distribution, 600 * M + starts[i + 1] - 1,
                     (struct nct_place){i, 2 * size - 1, 1});
    }
    free(distribution);

    distribution = from_hints("distribution_name=varstrip_dist nct_strips=0:100000;1:200000");
    assert_place(distribution, 450000, (struct nct_place){1, 250000, 150000});
    free(distribution);
}

static void the_reports_strip_size_has_many_spellings(void **state)
{
    static const char *const spellings[] = {
        "striping_unit=8388608",
        "distribution_name=simple_stripe simple_stripe:int64:strip_size=8388608",
        "simple_stripe:int:strip_size=8M",
        "simple_stripe:unsigned int:strip_size=8 MiB",
        "Simple_Stripe:Unsigned Int64:Strip_Size = 8192k",
        "simple_stripe:uint64:strip_size=8M striping_unit=1",
        "simple_stripe:int64:strip_size=1 nct_strip_size=8M",
        "nct_strip_size=1 simple_stripe:int64:strip_size=8M",
        "nct_strip_size=8M varstrip_dist:char:nonsense=for_another",
    };
    char text[256];

    (void)state;
    for (size_t i = 0; i < COUNT(spellings); i++) {
        snprintf(text, sizeof text, "striping_factor=2 %s", spellings[i]);
        struct nct_distribution *distribution = from_hints(text);
        assert_place(distribution, 25 * M, (struct nct_place){1, 9 * M, 7 * M});
        free(distribution);
    }
}

static void mistakes_are_named(void **state)
{
#define VARSTRIP "distribution_name=varstrip_dist "
    static const char *const cases[][2] = {
        {"distribution_name=twod", "must be basic_dist, simple_stripe"},
        {"simple_stripe:string:strip_size=1", "the type of strip_size is int64, not string"},
        {"simple_stripe:float:strip_size=1", "simple_stripe:float:strip_size: the type must be"},
        {"simple_stripe:strip_size=1", "not DISTRIBUTION:TYPE:PARAMETER"},
        {"simple_stripe:int64:stripe_size=1", "no such parameter; it has strip_size"},
        {"simple_stripe:int:strip_size=4G", "\"4G\" is no int"},
        {"simple_stripe:uint:strip_size=-1", "is no unsigned int"},
        {"nct_strip_size=0", "nct_strip_size: a strip has 1 byte"},
        {VARSTRIP, "needs varstrip_dist:string:strips"},
        {VARSTRIP "nct_strips=0:1M;1", "strip 2, \"1\", is not DATAFILE:SIZE"},
        {VARSTRIP "nct_strips=0:1M;;1:1M", "strip 2, \"\""},
        {VARSTRIP "nct_strips=0:1M,1:1M", "strip 1, \"0:1M,1:1M\", needs a size"},
        {VARSTRIP "nct_strips=0:0", "strip 1, \"0:0\", needs a size"},
        {VARSTRIP "nct_strips=-1:5", "strip 1"},
        {VARSTRIP "nct_strips=99999999999:5", "names a data file past"},
        {VARSTRIP "nct_strips=0:2000T", "needs a size from 1 byte to 1024 TiB"},
        {"nct_strip_size=2000T", "a strip has 1 byte to 1024 TiB"},
        {"simple_stripe:int64:strip_size=big", "\"big\" is no int64"},
        {"distribution_name=basic_dist basic_dist:uint64:strip_size=1",
         "basic_dist has no such parameter"},
        {VARSTRIP "nct_strips=0:1;2:1 striping_factor=2",
         "strip 2 of varstrip_dist names data file 2"},
        {VARSTRIP "nct_strips=0:1;2:1 nct_datafile_dirs=a:b", "names data file 2, of 0 to 1"},
        {"nct_datafile_dirs=a:b start_iodevice=2", "start_iodevice is 2, of 0 to 1"},
        {"nct_datafile_dirs=a::b", "nct_datafile_dirs cannot be \"a::b\""},
        {"nct_datafile_dirs=true", "nct_datafile_dirs cannot be"},
    };
    struct nct_hints hints;

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_true(parse(&hints, cases[i][0]) != 0 || nct_placement_check(&hints.placement) != 0);
        assert_error_says(cases[i][1]);
    }
}

struct dealt {
    int file[SPAN];
    int64_t physical[SPAN], left_in_strip[SPAN];
    int64_t sizes[MOST_FILES];
};

/* What the registered distribution "listed" gives. */
static struct listed {
    nct_strip strips[MOST_STRIPS];
    uint64_t leading, repeated;
    int data_files; /* or 0 for all */
    const char *refusal;
    int64_t drift; /* of the first size, from one set-up to the next */
} listed;

static const char *set_up_listed(nct_distribution_setup *setup)
{
    struct listed *list = setup->arg;

    list->strips[0].size += list->drift;
    setup->dataFiles = list->data_files ? list->data_files : setup->dataFiles;
    setup->leadingStrips = list->leading;
    setup->repeatedStrips = list->repeated;
    return list->refusal;
}

static nct_strip listed_strip(const nct_distribution_setup *setup, uint64_t index)
{
    return ((const struct listed *)setup->arg)->strips[index % MOST_STRIPS];
}

static const nct_distribution_table listed_table = {.version = NCT_DISTRIBUTION_VERSION,
                                                    .name = "Listed",
                                                    .setUp = set_up_listed,
                                                    .strip = listed_strip,
                                                    .arg = &listed};

static int register_listed(void **state)
{
    (void)state;
    return nct_register_distribution(&listed_table);
}

/* Draws a distribution as hints, and deals its strips out. */
static void draw(char *text, size_t capacity, struct dealt *dealt)
{
    int kind = (int)random_below(7), count = kind == 0 ? 1 : 1 + (int)random_below(MOST_FILES);
    int files[MOST_STRIPS] = {0, 1, 2, 3, 4};
    int64_t size = 1 + random_below(40), sizes[MOST_STRIPS] = {size, size, size, size, size};
    int used = snprintf(text, capacity, "striping_factor=%d striping_unit=%" PRId64 " %s",
                        MOST_FILES, size, kind == 0 ? "distribution_name=basic_dist" : "");

    if (kind == 1)
        snprintf(text + used, capacity - (size_t)used, "striping_factor=%d", count);
    if (kind > 1) {
        count = 1 + (int)random_below(MOST_STRIPS);
        used += snprintf(text + used, capacity - (size_t)used,
                         "%s nct_strips=", kind < 4 ? VARSTRIP : "distribution_name=listed");
    }
    const int leading = kind < 4 ? 0 : (int)random_below(count);
    listed = (struct listed){.leading = (uint64_t)leading, .repeated = (uint64_t)(count - leading)};
    for (int i = 0; kind > 1 && i < count; i++) {
        files[i] = (int)random_below(MOST_FILES);
        sizes[i] = 1 + random_below(40);
        listed.strips[i] = (nct_strip){files[i], sizes[i]};
        used +=
            snprintf(text + used, capacity - (size_t)used, "%d:%" PRId64 ";", files[i], sizes[i]);
    }
    memset(dealt, 0, sizeof *dealt);
    for (int at = 0, i = 0; at < SPAN; i = i + 1 < count ? i + 1 : leading) {
        for (int64_t left = sizes[i]; left > 0 && at < SPAN; left--, at++) {
            dealt->file[at] = files[i];
            dealt->physical[at] = dealt->sizes[files[i]]++;
            dealt->left_in_strip[at] = left;
        }
    }
}

static void check_mappings(const struct nct_distribution *distribution, const struct dealt *dealt)
{
    int64_t before[MOST_FILES] = {0};

    for (int at = 0; at < SPAN / 2; at++) {
        int file = dealt->file[at];
        int64_t length =
            distribution->data_files > 1 ? dealt->left_in_strip[at] : NCT_MAX_OFFSET + 1 - at;
        assert_place(distribution, at, (struct nct_place){file, dealt->physical[at], length});
        assert_int_equal(nct_distribution_to_logical(distribution, file, dealt->physical[at]), at);
        assert_int_equal(contiguous_length(distribution, file, dealt->physical[at]), length);
        assert_int_equal(nct_distribution_logical_size(distribution, before), at);
        for (int i = 0; i < distribution->data_files; i++) {
            int next = at;
            while (next < SPAN && dealt->file[next] != i)
                next++;
            assert_int_equal(nct_distribution_next_mapped(distribution, i, at),
                             next < SPAN ? next : -1);
            assert_int_equal(nct_distribution_bytes_before(distribution, i, at), before[i]);
        }
        before[file]++;
    }
}

static void check_far_offsets(const struct nct_distribution *distribution)
{
    for (int i = 0; i < 100; i++) {
        int64_t offset = NCT_MAX_OFFSET - (random_below(1 << 30) << random_below(32));
        const struct nct_place place = nct_distribution_locate(distribution, offset);
        assert_int_equal(nct_distribution_to_logical(distribution, place.data_file, place.offset),
                         offset);
        assert_int_equal(nct_distribution_bytes_before(distribution, place.data_file, offset),
                         place.offset);
    }
}

static void the_mappings_invert_each_other(void **state)
{
    static struct dealt dealt;
    char text[NCT_ENCODING_SIZE];

    (void)state;
    for (int seed = 0; seed < 300; seed++) {
        seed_random((uint64_t)seed);
        draw(text, sizeof text, &dealt);
        struct nct_distribution *made = from_hints(text), *decoded;
        nct_distribution_encode(made, text);
        assert_int_equal(nct_distribution_decode(text, made->data_files, &decoded), 0);
        check_mappings(decoded, &dealt);
        check_far_offsets(decoded);
        free(made);
        free(decoded);
    }
}

static char values_seen[256];

static const char *note_values(nct_distribution_setup *setup)
{
    const nct_value *v = setup->values;

    snprintf(values_seen, sizeof values_seen, "%s %g %" PRId64 " %s %" PRId64, v[0].text, v[1].real,
             v[2].integer, v[3].text, v[4].integer);
    setup->repeatedStrips = 1;
    return NULL;
}

static nct_strip as_long_as_the_word(const nct_distribution_setup *setup, uint64_t index)
{
    return (nct_strip){(int)index, (int64_t)strlen(setup->values[3].text)};
}

static void a_registered_distribution_takes_every_type(void **state)
{
    char fallback[] = "1 MiB", text[NCT_ENCODING_SIZE];
    const nct_distribution_table own = {NCT_DISTRIBUTION_VERSION,
                                        "own",
                                        {{"letter", NCT_PARAMETER_CHAR, NULL},
                                         {"share", NCT_PARAMETER_DOUBLE, "1"},
                                         {"Shift", NCT_PARAMETER_INT, "0"},
                                         {"word", NCT_PARAMETER_STRING, "none"},
                                         {"size", NCT_PARAMETER_UNSIGNED_INT64, fallback}},
                                        note_values,
                                        as_long_as_the_word,
                                        NULL};
    static const char *const mistakes[][2] = {
        {"own:char:letter=xy", "\"xy\" is no char"},
        {"own:double:share=half", "\"half\" is no double"},
        {"own:int64:shift=2G", "\"2G\" is out of range"},
        {"own:int:shiift=2", "it has letter, share, shift, word, size"},
        {"own:int:shift=2", "own needs own:char:letter"},
        {"own:char:letter=x nct_codec=zstd", "nct_codec"},
    };
    struct nct_hints hints;

    (void)state;
    assert_int_equal(nct_register_distribution(&own), 0);
    fallback[0] = '2';
    struct nct_distribution *distribution =
        from_hints("distribution_name=Own own:char:letter=x own:double:share=-0.50 "
                   "own:int64:shift=-2K own:string:word='a = B'");
    assert_string_equal(values_seen, "x -0.5 -2048 a = B 1048576");
    assert_int_equal(distribution->period, 5);
    nct_distribution_encode(distribution, text);
    *strrchr(text, ':') = '\0';
    assert_string_equal(
        text, "own\nletter=x\nshare=-0.5\nshift=-2048\nword=a = B\nsize=1048576\nchecksum");
    free(distribution);
    for (size_t i = 0; i < COUNT(mistakes); i++) {
        snprintf(text, sizeof text, "distribution_name=own %s", mistakes[i][0]);
        assert_true(parse(&hints, text) != 0 || nct_placement_check(&hints.placement) != 0);
        assert_error_says(mistakes[i][1]);
    }
}

static void a_malformed_table_is_refused(void **state)
{
    nct_distribution_table tables[7], taken = listed_table;

    (void)state;
    for (size_t i = 0; i < COUNT(tables); i++)
        tables[i] = listed_table;
    tables[0].name = NULL;
    tables[1].name = "a:b";
    tables[2].setUp = NULL;
    tables[3].strip = NULL;
    tables[4].parameters[0].name = "a=b";
    tables[5].parameters[0] = (nct_distribution_parameter){"a", (nct_parameter_type)7, NULL};
    tables[6].parameters[0].name = "a";
    tables[6].parameters[1].name = "A";
    for (size_t i = 0; i < COUNT(tables); i++)
        assert_int_equal(nct_register_distribution(&tables[i]), -EINVAL);
    assert_int_equal(nct_register_distribution(NULL), -EINVAL);

    assert_int_equal(nct_register_distribution(&taken), 0);
    taken.arg = NULL;
    assert_int_equal(nct_register_distribution(&taken), -EEXIST);
    for (int i = 0; nct_builtin_kinds[i]; i++) {
        taken.name = nct_builtin_kinds[i]->name;
        assert_int_equal(nct_register_distribution(&taken), -EEXIST);
    }
    taken.version++;
    assert_int_equal(nct_register_distribution(&taken), -ENOTSUP);
    assert_ptr_equal(nct_find_registered_distribution(" LISTED")->arg, &listed);
    assert_null(nct_find_registered_distribution("basic_dist"));
}

static void faulty_strips_are_refused(void **state)
{
#define HUGE_STRIP           \
    {                        \
        0, NCT_LARGEST_STRIP \
    }
    static const struct {
        struct listed list;
        const char *cause;
    } cases[] = {
        {{{{0, 1}, {2, 1}}, .repeated = 2}, "index 1 in data file 2, of 0 to 1"},
        {{{{-1, 1}}, .repeated = 1}, "index 0 in data file -1"},
        {{{{0, 1}, {1, 1}}, .repeated = 2, .data_files = 1}, "in data file 1, of 0 to 0"},
        {{{{0, 1}, {1, 0}}, .repeated = 2}, "index 1 a size of 0"},
        {{{{0, -5}}, .repeated = 1}, "a size of -5"},
        {{{{0, INT64_MAX}}, .repeated = 1}, "and not 1 byte to 1024 TiB"},
        {{{HUGE_STRIP, HUGE_STRIP, HUGE_STRIP, HUGE_STRIP, HUGE_STRIP, HUGE_STRIP, HUGE_STRIP},
          .repeated = 9000},
         "add up to more than 2^62"},
        {{{{0, 1}}, .leading = 1}, "no strips that repeat"},
        {{.leading = UINT64_MAX, .repeated = 2}, "more than 1048576 strips"},
        {{.repeated = UINT64_MAX}, "more than 1048576 strips"},
        {{.repeated = 1, .data_files = 3}, "wants 3 data files, and may have 1 to 2"},
        {{.repeated = 1, .data_files = -1}, "wants -1 data files"},
        {{.refusal = "not today"}, "listed: not today"},
        {{{{0, 1}}, .repeated = 1, .drift = 1},
         "set up again, the distribution listed gives other"},
    };
    struct nct_hints hints;

    (void)state;
    assert_int_equal(parse(&hints, "distribution_name=listed striping_factor=2"), 0);
    for (size_t i = 0; i < COUNT(cases); i++) {
        listed = cases[i].list;
        assert_int_equal(nct_placement_check(&hints.placement), -NCT_EPLACEMENT);
        assert_error_says(cases[i].cause);
    }
}

static void any_change_of_the_strips_is_noticed(void **state)
{
    static const struct listed first = {{{0, 5}, {1, 6}, {0, 7}}, .leading = 1, .repeated = 2};
    static const struct listed later[] = {
        {{{0, 5}, {1, 6}, {0, 8}}, .leading = 1, .repeated = 2},
        {{{0, 5}, {1, 6}, {1, 7}}, .leading = 1, .repeated = 2},
        {{{0, 5}, {0, 7}, {1, 6}}, .leading = 1, .repeated = 2},
        {{{0, 5}, {1, 6}, {0, 7}}, .leading = 0, .repeated = 3},
        {{{0, 5}, {1, 6}, {0, 7}}, .leading = 1, .repeated = 1},
    };
    char text[NCT_ENCODING_SIZE];

    (void)state;
    listed = first;
    struct nct_distribution *made = from_hints("distribution_name=listed striping_factor=2");
    nct_distribution_encode(made, text);
    free(made);
    for (size_t i = 0; i < COUNT(later); i++) {
        listed = later[i];
        assert_int_equal(nct_distribution_decode(text, 2, &made), -EINVAL);
        assert_error_says("listed gives other strips");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reports_contiguous_lengths),
        cmocka_unit_test(the_reports_strips),
        cmocka_unit_test(the_reports_strip_size_has_many_spellings),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(the_mappings_invert_each_other),
        cmocka_unit_test(a_registered_distribution_takes_every_type),
        cmocka_unit_test(a_malformed_table_is_refused),
        cmocka_unit_test(faulty_strips_are_refused),
        cmocka_unit_test(any_change_of_the_strips_is_noticed),
    };

    return cmocka_run_group_tests(tests, register_listed, NULL);
}

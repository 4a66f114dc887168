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

/* Draws a distribution as hints, and deals its strips out. */
static void draw(char *text, size_t capacity, struct dealt *dealt)
{
    int kind = (int)random_below(5), count = kind == 0 ? 1 : 1 + (int)random_below(MOST_FILES);
    int files[MOST_STRIPS] = {0, 1, 2, 3, 4};
    int64_t size = 1 + random_below(40), sizes[MOST_STRIPS] = {size, size, size, size, size};
    int used = snprintf(text, capacity, "striping_factor=%d striping_unit=%" PRId64 " %s",
                        MOST_FILES, size, kind == 0 ? "distribution_name=basic_dist" : "");

    if (kind == 1)
        snprintf(text + used, capacity - (size_t)used, "striping_factor=%d", count);
    if (kind > 1) {
        count = 1 + (int)random_below(MOST_STRIPS);
        used += snprintf(text + used, capacity - (size_t)used, VARSTRIP "nct_strips=");
    }
    for (int i = 0; kind > 1 && i < count; i++) {
        files[i] = (int)random_below(MOST_FILES);
        sizes[i] = 1 + random_below(40);
        used +=
            snprintf(text + used, capacity - (size_t)used, "%d:%" PRId64 ";", files[i], sizes[i]);
    }
    memset(dealt, 0, sizeof *dealt);
    for (int at = 0, i = 0; at < SPAN; i = (i + 1) % count) {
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
    for (int seed = 0; seed < 200; seed++) {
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

static void a_registered_distribution_takes_every_type(void **state)
{
    static struct nct_distribution_kind own;
    struct nct_distribution *distribution;
    char text[NCT_ENCODING_SIZE];
    struct nct_hints hints;

    (void)state;
    own = nct_basic_dist;
    own.name = "own";
    own.parameters[0] = (struct nct_parameter){"letter", NCT_CHAR, NULL};
    own.parameters[1] = (struct nct_parameter){"share", NCT_DOUBLE, NULL};
    own.parameters[2] = (struct nct_parameter){"shift", NCT_INT, NULL};
    assert_int_equal(nct_distribution_register(&own), 0);
    assert_int_equal(nct_distribution_register(&own), -EEXIST);

    distribution = from_hints(
        "distribution_name=own own:char:letter=x own:double:share=-0.50 own:int64:shift=-2K");
    nct_distribution_encode(distribution, text);
    assert_string_equal(text, "own\nletter=x\nshare=-0.5\nshift=-2048");
    free(distribution);
    assert_int_equal(parse(&hints, "distribution_name=own own:char:letter=xy"), -EINVAL);
    assert_int_equal(parse(&hints, "distribution_name=own own:double:share=half"), -EINVAL);
    assert_int_equal(parse(&hints, "distribution_name=own own:int64:shift=2G"), -EINVAL);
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
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

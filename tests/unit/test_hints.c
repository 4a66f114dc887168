/* Hints as people type them. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "hints/hints.h"
#include "hints/spelling.h"
#include "tests/unit/support.h"

/* Returns NULL if the value is refused. */
static const char *canonical(const char *key, const char *value)
{
    static struct nct_hint_list encoded;
    struct nct_hint_list given = {0};
    struct nct_hints hints;

    encoded.used = 0;
    assert_int_equal(nct_list_set(&given, key, value), 0);
    if (nct_hints_parse(&hints, &given) != 0)
        return NULL;
    assert_int_equal(nct_hints_encode(&hints, &encoded), 0);
    return encoded.used ? nct_list_value(encoded.text) : "auto";
}

static void spellings_of_one_value_agree(void **state)
{
    static const char *const rows[][12] = {
        {"nct_buffer_size", "4194304", "4M", "4m", "4 MiB", " 4mib\r\n", "4096K", "4Mi", "4.0M"},
        {"NCT_Buffer_Size ", "4000000", "4MB", "4 mb", "4000kB", "4e6", "4000000 bytes"},
        {"nct_max_hole", "1100", "1.1kB"},
        {"nct_max_hole", "auto", "Auto"},
        {"nct_bandwidth", "123731968", "118MiB/s", "118 M", "118 mib / s", "118M/sec"},
        {"nct_bandwidth", "1500000000", "1.5 GB/s", "12 Gbit/s", "1.5e9"},
        {"nct_latency_fs", "8e-05", "80us", "0.08 ms", "80 \xc2\xb5s", "80000NS", ".00008",
         "8E-5 s"},
        {"nct_ds_method", "scanfile", "ScanFile", " SCANFILE\t"},
        {"nct_locking", "always", "Always"},
        {"nct_stats", "stderr", "STDERR"},
        {"nct_stats", "Out/My Stats.json", " Out/My Stats.json "},
        {"striping_factor", "-1", " -1"},
    };

    (void)state;
    for (size_t row = 0; row < COUNT(rows); row++) {
        for (const char *const *value = rows[row] + 1; *value; value++) {
            const char *found = canonical(rows[row][0], *value);
            assert_string_equal(found ? found : nct_last_error(), rows[row][1]);
        }
    }
}

static void bad_values_name_the_key_and_the_value(void **state)
{
    static const char *const rows[][16] = {
        {"nct_buffer_size", "", "0", "-1", "4X", "M", "1,5M", "1.5", "4M 4M", "0x10", "nan", "inf",
         "2T", "1e999", "99999999999999999999"},
        {"ind_rd_buffer_size", "0", "auto"},
        {"nct_bandwidth", "0", "fast", "1 MB/h", "10ms"},
        {"nct_latency_network", "-1us", "4M", "1 fortnight"},
        {"nct_io_nodes", "0", "1.5", "4K", "-2"},
        {"striping_factor", "-2", "-"},
        {"nct_ds_method", "", "quick", "enable"},
        {"nct_locking", "yes"},
        {"nct_stats", "", "1", "True", "stdout"},
    };

    (void)state;
    for (size_t row = 0; row < COUNT(rows); row++) {
        for (const char *const *value = rows[row] + 1; *value; value++) {
            char words[128];
            assert_null(canonical(rows[row][0], *value));
            snprintf(words, sizeof words, "%s cannot be \"%s\": it must be ", rows[row][0], *value);
            assert_error_says(words);
        }
    }
}

static void lists_split_where_people_expect(void **state)
{
    static const char *const rows[][2] = {
        {"", ""},
        {"a=1 b=2", "a=1|b=2|"},
        {"\r\n A = 4 MiB ,b=1.5 GB/s;\r\n\r\nc=x;", "a=4 MiB|b=1.5 GB/s|c=x|"},
        {"a=1 b=2 a=3", "b=2|a=3|"},
        {"a=/run=1/x.json b=0:1M;1:2M", "a=/run=1/x.json|b=0:1M;1:2M|"},
        {"a='x y=z' b=\"\" c= d=1", "a=x y=z|b=|c=|d=1|"},
        {"; nct_locking=trusted", ""},
        {"a=1\r\n  ;b=2\r\n# c=3\r\nd=4 # e=5\r\nf=x#y", "a=1|d=4|f=x#y|"},
        {"nct_stats=job.stats\nnct_locking always\nromio_no_indep_rw\ttrue",
         "nct_stats=job.stats|nct_locking=always|romio_no_indep_rw=true|"},
        {"nct_stats=my job.stats NCT_Locking always", "nct_stats=my job.stats|nct_locking=always|"},
        {"a=0:1M ; 1:2M ; b=1", "a=0:1M ; 1:2M|b=1|"},
        {"\xef\xbb\xbf"
         "a=1",
         "a=1|"},
    };

    (void)state;
    for (size_t row = 0; row < COUNT(rows); row++) {
        struct nct_hint_list list = {0};
        char found[256] = "";
        assert_int_equal(nct_list_parse(&list, rows[row][0]), 0);
        for (const char *key = NULL; (key = nct_list_next(&list, key));)
            snprintf(found + strlen(found), 64, "%s=%s|", key, nct_list_value(key));
        assert_string_equal(found, rows[row][1]);
    }
}

static void malformed_and_overlong_lists_are_refused(void **state)
{
    struct nct_hint_list list = {0};
    char text[2 * NCT_LIST_SIZE] = "", key[2] = "a";

    (void)state;
    assert_int_equal(nct_list_parse(&list, "adaptive"), -EINVAL);
    assert_error_says("expected key=value at \"adaptive\"");
    assert_int_equal(nct_list_parse(&list, "=1"), -EINVAL);
    assert_int_equal(nct_list_parse(&list, "nct_stats=job.stats\nalways"), -EINVAL);
    assert_int_equal(nct_list_parse(&list, "nct_stats=job.stats ; for this run"), -EINVAL);
    assert_int_equal(nct_list_parse(&list, ";nct_locking=trusted"), -EINVAL);
    assert_error_says("may be a comment or a hint");
    list.used = 0;

    memset(text, 'x', sizeof text - 1);
    assert_int_equal(nct_list_parse(&list, text), -E2BIG);
    assert_int_equal(nct_list_set(&list, text, "1"), -E2BIG);
    assert_int_equal(nct_list_set(&list, key, text), -E2BIG);
    text[NCT_VALUE_SIZE - 1] = '\0';
    for (; key[0] < 'h'; key[0]++)
        assert_int_equal(nct_list_set(&list, key, text), 0);
    assert_int_equal(nct_list_set(&list, key, text), -E2BIG);
}

static struct nct_settings settings_for(const char *text)
{
    struct nct_hint_list list = {0};
    struct nct_hints hints;
    struct nct_settings settings;

    assert_int_equal(nct_list_parse(&list, text), 0);
    assert_int_equal(nct_hints_parse(&hints, &list), 0);
    nct_hints_to_settings(&hints, &settings);
    return settings;
}

static void romio_hints_count_within_ours(void **state)
{
    (void)state;
    struct nct_settings s = settings_for("ind_rd_buffer_size=100M romio_ds_write=disable");
    assert_true(s.buffer_size[NCT_READ] == 100 << 20 && s.buffer_size[NCT_WRITE] == 4 << 20);
    assert_true(s.sieve[NCT_READ] && !s.sieve[NCT_WRITE]);

    s = settings_for("ind_rd_buffer_size=100M ind_wr_buffer_size=10 nct_buffer_size=1K");
    assert_true(s.buffer_size[NCT_READ] == 1024 && s.buffer_size[NCT_WRITE] == 10);
    assert_int_equal(settings_for("striping_factor=4").machine.io_nodes, 4);
    assert_int_equal(settings_for("striping_factor=4 nct_io_nodes=2").machine.io_nodes, 2);
}

static void a_mistyped_key_finds_its_hint(void **state)
{
    (void)state;
    assert_string_equal(nct_key_meant("nct_method"), "nct_ds_method");
    assert_string_equal(nct_key_meant("nct_bufsize"), "nct_buffer_size");
    assert_string_equal(nct_key_meant("nct_bandwith"), "nct_bandwidth");
    assert_string_equal(nct_key_meant("nct_stat"), "nct_stats");
    assert_string_equal(nct_key_meant("nct.codec"), "nct_codec");
    assert_string_equal(nct_key_meant("ds_write"), "romio_ds_write");
    for (const char *const *key =
             (const char *const[]){"nct_codec", "cb_config_list", "nc_ibuf_size", "access_style",
                                   "nc_header_align_size", "no_locks", "wdir", "", NULL};
         *key; key++)
        assert_null(nct_key_meant(*key));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_value_agree),
        cmocka_unit_test(bad_values_name_the_key_and_the_value),
        cmocka_unit_test(lists_split_where_people_expect),
        cmocka_unit_test(malformed_and_overlong_lists_are_refused),
        cmocka_unit_test(romio_hints_count_within_ours),
        cmocka_unit_test(a_mistyped_key_finds_its_hint),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

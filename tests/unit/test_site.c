/* Site files: which paths a section covers, and files as people save them. */
#define _GNU_SOURCE
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hints/hints.h"
#include "hints/text_file.h"
#include "tests/unit/support.h"

#define FIFTY "01234567890123456789012345678901234567890123456789"

static char home[PATH_MAX];
static struct nct_hint_list hints;

static int read_bytes(const char *text, size_t size, const char *path)
{
    FILE *file = fopen("site.ini", "w");

    assert_non_null(file);
    assert_int_equal(fwrite(text, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    hints.used = 0;
    return nct_site_read(&hints, "site.ini", path);
}

static int read_site(const char *text, const char *path)
{
    return read_bytes(text, strlen(text), path);
}

static const char *hints_for(const char *text, const char *path)
{
    static char formatted[NCT_LIST_SIZE];

    assert_int_equal(read_site(text, path), 0);
    assert_int_equal(nct_list_format(&hints, formatted), 0);
    return formatted;
}

static void expect_match(const char *root, const char *pattern, const char *path, bool expected)
{
    char text[2 * PATH_MAX];

    snprintf(text, sizeof text, "[%s%s]\nk=v\n", root, pattern);
    if ((hints_for(text, path)[0] != '\0') != expected)
        fail_msg("[%s] should %smatch %s", pattern, expected ? "" : "not ", path);
}

static void patterns_cover_what_an_administrator_expects(void **state)
{
    static const char *const rows[][3] = {
        /* The pattern, a path that matches, and one that does not. */
        {"/nct-none/*.nc", "/nct-none/a.nc", "/nct-none2/a.nc"},
        {"/nct-none/*.nc", "/nct-none/user/run/.a.nc", "/nct-none/a.nc/log"},
        {"/nct-none", "/nct-none/user/a", "/nct-none2/a"},
        {"/nct-none/", "/nct-none/user/a", "/nct-none2/a"},
        {"/nct-none/*/out/", "/nct-none/user/out/a/b", "/nct-none/user/outer/a"},
        {"*/restart/*", "/nct-none/restart/a", "/nct-none/restart"},
        {"out*", "/nct-none/out.1", "/nct-none/output/a"},
        {" *.h[45] ", "a.h5", "a.H5"},
        {"a[0-9]", "a1", "a[0-9"},
        {"my run;1#.nc", "my run;1#.nc", "my run"},
        {"/" FIFTY "/a*", "/" FIFTY "/a", "/" FIFTY "/b"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT(rows); i++) {
        expect_match("", rows[i][0], rows[i][1], true);
        expect_match("", rows[i][0], rows[i][2], false);
    }
    expect_match("", "/", "anything", true);
}

static void a_file_matches_where_it_really_is(void **state)
{
    (void)state;
    assert_int_equal(mkdir("fast", 0700) | mkdir("slow", 0700) | symlink("fast", "scratch") |
                         symlink("../slow/new.nc", "fast/away.nc") | symlink("loop", "loop"),
                     0);
    expect_match(home, "/fast/*.nc", "scratch/new.nc", true);
    expect_match(home, "/scratch/*.nc", "./slow/..//fast/new.nc", true);
    expect_match(home, "/scratch", "fast/no/such/folder", true);
    expect_match(home, "/scratch", "fastest", false);
    expect_match(home, "/scratch/*.nc", "scratch/../slow/new.nc", false);
    expect_match(home, "/fast/*.nc", "fast/away.nc", false);
    expect_match(home, "/slow/*.nc", "fast/away.nc", true);
    expect_match(home, "/loop", "loop", true);
    expect_match("", "away.nc", "fast/away.nc", true);
    expect_match("", "new.nc", "fast/away.nc", true);
}

static void later_sections_win(void **state)
{
    const char *text = "a=1\nb=1\n[*.nc]\nb=2\nc=2\n[*.h5]\na=3\n[x*]\nc=4\n";

    (void)state;
    assert_string_equal(hints_for(text, "x.nc"), "a=1 b=2 c=4");
    assert_string_equal(hints_for(text, "y"), "a=1 b=1");
}

static void lines_mean_what_they_seem_to(void **state)
{
    static const char *const rows[][2] = {
        {"", ""},
        {"\xef\xbb\xbf[*]\r\nA = 1\r\nb = 2", "a=1 b=2"},
        {"[*]\ra=1\rb=2\r", "a=1 b=2"},
        {"  [*] ; see [x]\n  a = 1\n\t\tb = 2\n", "a=1 b=2"},
        {"# x\n; y\na = 1 ; one\nb = 2\t# two\n", "a=1 b=2"},
        {"a = 0:1;1:2#3\n", "a=\"0:1;1:2#3\""},
        {"a = \"x ; y # z\" ; why\nb='it\"s'\n", "a=\"x ; y # z\" b='it\"s'"},
        {"stripe:int64:size = 64\n", "stripe:int64:size=64"},
        {"#" FIFTY FIFTY FIFTY FIFTY FIFTY "a=1\nb=2 ;" FIFTY FIFTY FIFTY FIFTY "\n", "b=2"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT(rows); i++)
        assert_string_equal(hints_for(rows[i][0], "data"), rows[i][1]);
}

static void errors_name_the_first_bad_line(void **state)
{
    static const char *const rows[][2] = {
        {"\r\n\r\nnct_locking = maybe\r\nworse", "site.ini:3: nct_locking cannot be \"maybe\""},
        {"[other]\nnct_locking off\n", "site.ini:2: expected key = value"},
        {"a=1\n[*.nc\n", "site.ini:2: expected [pattern]"},
        {"[*] a=1\n", "site.ini:1: expected [pattern]"},
        {"[]\n", "site.ini:1: [] is neither"},
        {"[~ann/run/*]\n", "site.ini:1: [~ann/run/*] is neither"},
        {"[\"*.nc\"]\n", "site.ini:1: [\"*.nc\"] is neither"},
        {"export a=1\n", "site.ini:1: \"export a\" is not a key"},
        {"=1\n", "site.ini:1: \"\" is not a key"},
        {"a = \"x\n", "site.ini:1: the value does not end"},
        {"a =\xc2\xa0x\n", "site.ini:1: the line holds a no-break space"},
        {"a = \x01\n", "site.ini:1: the line holds a control character"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT(rows); i++) {
        assert_int_equal(read_site(rows[i][0], "data"), -EINVAL);
        assert_error_says(rows[i][1]);
    }
}

static void a_bad_value_fails_only_its_own_files(void **state)
{
    const char *text = "[*.nc]\nnct_ds_method = private\n";

    (void)state;
    assert_string_equal(hints_for(text, "a.h5"), "");
    assert_int_equal(read_site(text, "a.nc"), -EINVAL);
    assert_int_equal(read_site(text, NULL), -EINVAL);
    assert_string_equal(hints_for("nct_method=naive", "a"), "nct_method=naive");
    assert_int_equal(read_site("nct_method=naive", NULL), -EINVAL);
    assert_error_says("site.ini:1: nct_method is not a hint");
}

/* How long a hint may be depends on how inih was built, but none is ever cut. */
static void a_long_hint_is_whole_or_refused(void **state)
{
    char text[NCT_VALUE_SIZE + 8] = "k=";

    (void)state;
    for (size_t length = 3; length < sizeof text; length++) {
        text[length - 1] = 'x';
        if (length > 190 && read_site(text, "data") == -E2BIG) {
            assert_error_says("site.ini:1: the hint is longer than");
            return;
        }
        assert_string_equal(hints_for(text, "data"), text);
    }
    fail();
}

static void files_that_cannot_be_read_are_refused(void **state)
{
    static char large[NCT_TEXT_FILE_SIZE + 1];

    (void)state;
    memset(large, '\n', sizeof large);
    assert_int_equal(read_bytes(large, sizeof large - 1, "data"), 0);
    assert_int_equal(read_bytes(large, sizeof large, "data"), -E2BIG);
    assert_int_equal(read_bytes("\xff\xfek\0=\0v\0", 8, "data"), -EINVAL);
    assert_error_says("UTF-16");
    assert_int_equal(nct_site_read(&hints, "missing.ini", "data"), -ENOENT);
    assert_int_equal(mkfifo("fifo", 0600), 0);
    assert_int_equal(nct_site_read(&hints, "fifo", "data"), -EINVAL);
    assert_error_says("fifo: not a regular file");
}

static int enter_scratch_folder(void **state)
{
    const char *parent = getenv("TMPDIR");

    (void)state;
    snprintf(home, sizeof home, "%s/nct-site-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(home) && chdir(home) == 0 && getcwd(home, sizeof home) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static int remove_scratch_folder(void **state)
{
    (void)state;
    return nftw(home, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_cover_what_an_administrator_expects),
        cmocka_unit_test(a_file_matches_where_it_really_is),
        cmocka_unit_test(later_sections_win),
        cmocka_unit_test(lines_mean_what_they_seem_to),
        cmocka_unit_test(errors_name_the_first_bad_line),
        cmocka_unit_test(a_bad_value_fails_only_its_own_files),
        cmocka_unit_test(a_long_hint_is_whole_or_refused),
        cmocka_unit_test(files_that_cannot_be_read_are_refused),
    };

    return cmocka_run_group_tests(tests, enter_scratch_folder, remove_scratch_folder);
}

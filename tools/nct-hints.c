/* nct-hints: lists the hints, and checks a set of them without running a job. */
#include "hints/hints.h"
#include "hints/spelling.h"
#include "tools/arguments.h"
#include "tools/explain.h"

#include <getopt.h>

enum { EXIT_USAGE = 2 };

static const char usage[] =
    "Usage: nct-hints                         list the hints\n"
    "       nct-hints [--check] KEY=VALUE...  check these and NCT_HINTS, which overrules them,\n"
    "                                         and print the values as NCT reads them\n"
    "       nct-hints --site FILE             check every section of a site file\n"
    "       nct-hints [--site FILE] --path PATH [KEY=VALUE...]\n"
    "                                         print the hints that PATH gets\n"
    "       nct-hints --explain PATTERN [--on cache|disk|network] [--size SIZE] [KEY=VALUE...]\n"
    "                                         print each method's plan and its predicted cost, "
    "for\n"
    "                                         a pattern DATA/HOLE or GAP-SIZE,GAP-SIZE,...[,HOLE]\n"
    "       nct-hints --markdown              list the hints as a Markdown table\n"
    "       nct-hints --help | --version\n"
    "The site file defaults to NCT_HINTS_FILE. It loads the plugins in NCT_PLUGINS.\n"
    "The exit status is 1 if a value is bad or an nct_ key is unknown.\n";

static int list_hints(bool markdown)
{
    char allowed[NCT_MESSAGE_SIZE];

    if (markdown)
        puts("| Hint | Meaning | Values | Default |\n|---|---|---|---|");
    for (const struct nct_hint *hint = nct_hint_table; hint < nct_hint_table + NCT_HINTS; hint++) {
        nct_hint_describe_values(hint, allowed, sizeof allowed);
        printf(markdown ? "| `%s` | %s | %s | %s |\n"
                        : "%s\n    %s\n    Values:  %s\n    Default: %s\n",
               hint->name, hint->help, allowed, hint->fallback);
    }
    return EXIT_SUCCESS;
}

static int complain(void)
{
    fprintf(stderr, "nct-hints: %s\n", nct_error_message());
    return EXIT_FAILURE;
}

static int check_hint(const char *key, const char *value)
{
    const char *meant = nct_key_meant(key);
    char normal[NCT_VALUE_SIZE];

    if (nct_hint_check_key(key) != 0 || nct_hint_normalize(key, value, normal) != 0)
        return complain();
    if (meant)
        fprintf(stderr, "nct-hints: %s is left to the MPI; did you mean %s?\n", key, meant);
    else if (!nct_key_is_known(key))
        fprintf(stderr, "nct-hints: %s is left to the MPI, unchecked\n", key);
    printf("%s=%s\n", key, nct_key_is_known(key) ? normal : value);
    return EXIT_SUCCESS;
}

static int check_together(const struct nct_hint_list *list)
{
    struct nct_profile profile;
    struct nct_hints hints;

    if (nct_hints_parse(&hints, list) != 0 || nct_placement_check(&hints.placement) != 0 ||
        nct_profile_read(&profile, hints.profile) != 0)
        return complain();
    for (const char *key = NULL; (key = nct_list_next(list, key));) {
        const struct nct_distribution_kind *kind = nct_key_distribution(key);
        if (kind && kind != hints.placement.choice.kind)
            fprintf(stderr, "nct-hints: %s is ignored without distribution_name=%s\n", key,
                    kind->name);
    }
    return EXIT_SUCCESS;
}

static int explain_with_hints(const struct question *question, const char *site_file,
                              const char *path, char **arguments)
{
    struct nct_hint_list list = {0};
    struct nct_hints hints;
    int err = gather_hints(&list, site_file, path, arguments);

    for (const char *key = NULL; err == 0 && (key = nct_list_next(&list, key));)
        err = nct_hint_check_key(key);
    if (err != 0 || nct_hints_parse(&hints, &list) != 0 || explain(question, &hints) != 0)
        return complain();
    return EXIT_SUCCESS;
}

static int check_hints(const char *site_file, const char *path, char **arguments)
{
    struct nct_hint_list list = {0};
    int status = EXIT_SUCCESS;
    bool opts_in = false;

    if (gather_hints(&list, site_file, path, arguments) != 0)
        return complain();
    for (const char *key = NULL; (key = nct_list_next(&list, key));) {
        opts_in |= nct_key_opts_in(key);
        status |= check_hint(key, nct_list_value(key));
    }
    if (status == EXIT_SUCCESS)
        status = check_together(&list);
    if (site_file && !path)
        fprintf(stderr, "nct-hints: %s is valid; --path shows what a file gets\n", site_file);
    else if (!opts_in)
        fputs("nct-hints: with no nct_ key, these hints do not switch NCT on\n", stderr);
    return status;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"check", no_argument, NULL, 'c'},      {"site", required_argument, NULL, 's'},
        {"path", required_argument, NULL, 'p'}, {"explain", required_argument, NULL, 'e'},
        {"on", required_argument, NULL, 'o'},   {"size", required_argument, NULL, 'z'},
        {"markdown", no_argument, NULL, 'm'},   {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},    {0},
    };
    const char *site_file = nct_site_file(), *path = NULL;
    struct question question = {0};
    bool check = false;

    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'c':
            check = true;
            break;
        case 's':
            site_file = optarg;
            check = true;
            break;
        case 'p':
            path = optarg;
            check = true;
            break;
        case 'e':
            question.pattern = optarg;
            break;
        case 'o':
            question.medium = optarg;
            break;
        case 'z':
            question.size = optarg;
            break;
        case 'm':
            return list_hints(true);
        case 'h':
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        case 'V':
            puts("nct-hints " PACKAGE_VERSION);
            return EXIT_SUCCESS;
        default:
            fputs(usage, stderr);
            return EXIT_USAGE;
        }
    }
    if (question.pattern)
        return explain_with_hints(&question, site_file, path, argv + optind);
    if (question.medium || question.size) {
        fputs("nct-hints: --on and --size go with --explain\n", stderr);
        return EXIT_USAGE;
    }
    return check || optind < argc ? check_hints(site_file, path, argv + optind) : list_hints(false);
}

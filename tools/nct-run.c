/* nct-run: runs a command with libnct-mpi preloaded, and every file opted in. */
#include "hints/hints.h"
#include "tools/program.h"

#include <getopt.h>

/* As env(1) and the shells have them. */
enum { EXIT_REFUSED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* The Makefile gives both. */
#ifndef LIBDIR
#define LIBDIR "/usr/local/lib"
#define LIBDIR_FROM_BINDIR "../lib"
#endif

#define LIBRARY_STEM "libnct-mpi.so"
#define LIBRARY LIBRARY_STEM ".0"
#define PRELOAD_SEPARATORS " :"

static const char usage[] =
    "Usage: nct-run [--hint KEY=VALUE]... [--stats] COMMAND [ARGUMENT]...\n"
    "Runs COMMAND with its MPI-IO served by NCT: mpiexec -n 64 nct-run ./app\n"
    "  --hint KEY=VALUE  set a hint, over NCT_HINTS and the program's own; nct-hints lists them\n"
    "  --stats           report on the first files, and end with a verdict on the whole job\n"
    "  --help, --version\n";

static int set_variable(const char *name, const char *value)
{
    return setenv(name, value, 1) == 0 ? 0 : nct_fail_errno(name, errno);
}

static bool holds_library(const char *directory, char path[PATH_MAX])
{
    char real[PATH_MAX];

    return realpath(directory, real) && snprintf(path, PATH_MAX, "%s/" LIBRARY, real) < PATH_MAX &&
           access(path, R_OK) == 0;
}

/* An installation may be staged or moved, so the place that configure was given comes last. */
static int find_library(char path[PATH_MAX])
{
    static const char *const places[] = {LIBDIR_FROM_BINDIR, "../lib", "../lib64"};
    char self[PATH_MAX], directory[2 * PATH_MAX];
    char *slash = realpath("/proc/self/exe", self) ? strrchr(self, '/') : NULL;

    for (size_t i = 0; slash && i < sizeof places / sizeof *places; i++) {
        snprintf(directory, sizeof directory, "%.*s/%s", (int)(slash - self), self, places[i]);
        if (holds_library(directory, path))
            return 0;
    }
    if (holds_library(LIBDIR, path))
        return 0;
    return nct_fail(-ENOENT, "found no %s in %s from this program, or in %s", LIBRARY,
                    LIBDIR_FROM_BINDIR, LIBDIR);
}

/* Any copy counts: two would each serve the file. */
static bool names_library(const char *list)
{
    for (const char *name = list; (name = strstr(name, LIBRARY_STEM)); name++) {
        if (name == list || strchr("/" PRELOAD_SEPARATORS, name[-1]))
            return true;
    }
    return false;
}

/* The library goes last, so that a profiler still sees the program's own calls. */
static int preload_library(void)
{
    const char *others = getenv("LD_PRELOAD");
    char path[PATH_MAX], *list;

    if (others && names_library(others))
        return 0;
    int err = find_library(path);
    if (err)
        return err;
    if (strpbrk(path, PRELOAD_SEPARATORS))
        return nct_fail(-EINVAL, "LD_PRELOAD cannot hold a path with a space or a colon: %s", path);
    if (asprintf(&list, "%s%s%s", others ? others : "", others && *others ? ":" : "", path) < 0)
        return nct_fail_errno("LD_PRELOAD", ENOMEM);
    err = set_variable("LD_PRELOAD", list);
    free(list);
    return err;
}

static int check_options(const struct nct_hint_list *options)
{
    for (const char *key = NULL; (key = nct_list_next(options, key));) {
        if (nct_hint_check_key(key) != 0 || nct_hint_check_value(key, nct_list_value(key)) != 0)
            return -EINVAL;
    }
    return 0;
}

/* A method or a distribution in NCT_HINTS passes, since the program itself may register it. */
static int check_merged(const struct nct_hint_list *merged)
{
    const char *key = nct_hint_table[NCT_HINT_DISTRIBUTION].name;
    const char *distribution = nct_list_get(merged, key);
    struct nct_hint_list checked;
    struct nct_hints parsed;

    nct_list_copy(&checked, merged);
    nct_list_remove(&checked, nct_hint_table[NCT_HINT_METHOD].name);
    if (distribution && nct_hint_check_value(key, distribution) != 0)
        nct_list_remove(&checked, key);
    int err = nct_hints_parse(&parsed, &checked);
    return err ? nct_fail(err, "NCT_HINTS: %s", nct_error_message()) : 0;
}

static int export_hints(const struct nct_hint_list *options)
{
    struct nct_hint_list merged = {0};
    char text[NCT_LIST_SIZE];

    if (check_options(options) != 0 || nct_list_read_environment(&merged) != 0 ||
        nct_list_merge(&merged, options) != 0 || check_merged(&merged) != 0)
        return -EINVAL;
    if (options->used == 0)
        return 0;
    int err = nct_list_format(&merged, text);
    return err ? err : set_variable("NCT_HINTS", text);
}

/* Names the job for adio/report/tally.c. The ranks of a node have their launcher in common. */
static int ask_for_verdict(void)
{
    bool is_rank = getenv("PMI_RANK") || getenv("PMI_ID") || getenv("PMIX_RANK");
    char job[24];

    snprintf(job, sizeof job, "%ld", (long)(is_rank ? getppid() : getpid()));
    return set_variable("NCT_VERDICT", job);
}

static int refuse(void)
{
    fprintf(stderr, "nct-run: %s\n", nct_error_message());
    return EXIT_REFUSED;
}

static int run(char **command, const struct nct_hint_list *options)
{
    if (export_hints(options) != 0 || preload_library() != 0 || set_variable("NCT_RUN", "1") != 0)
        return refuse();

    const char *obstacle = program_obstacle(command[0]);
    if (obstacle)
        fprintf(stderr, "nct-run: running %s without NCT: %s\n", command[0], obstacle);
    execvp(command[0], command);
    int cause = errno;
    fprintf(stderr, "nct-run: %s: %s\n", command[0], strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"hint", required_argument, NULL, 'i'},
        {"stats", no_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    struct nct_hint_list hints = {0};

    for (int option; (option = getopt_long(argc, argv, "+h", options, NULL)) != -1;) {
        switch (option) {
        case 'i':
            if (nct_list_parse(&hints, optarg) != 0)
                return refuse();
            break;
        case 's':
            if (nct_list_parse(&hints, "nct_stats=stderr") != 0 || ask_for_verdict() != 0)
                return refuse();
            break;
        case 'h':
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        case 'V':
            puts("nct-run " PACKAGE_VERSION);
            return EXIT_SUCCESS;
        default:
            fputs(usage, stderr);
            return EXIT_REFUSED;
        }
    }
    if (optind < argc)
        return run(argv + optind, &hints);
    fputs(usage, stderr);
    return EXIT_REFUSED;
}

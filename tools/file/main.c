/* nct-file: looks into containers, copies them to and from plain files, and removes them. */
#include "tools/arguments.h"
#include "tools/file/file.h"

#include <getopt.h>

enum { EXIT_USAGE = 2 };

static const char usage[] =
    "Usage: nct-file info [--range OFFSET[+LENGTH]] PATH\n"
    "                                      the layout of a container or of a file on Lustre, or\n"
    "                                      which data file or server holds a range, such as 1G+4M\n"
    "       nct-file info --slice INDEX|FROM:TO|:,... CONTAINER\n"
    "                                      what a slice of a chunked array touches, such as :,:,7\n"
    "       nct-file find --where CONDITION CONTAINER\n"
    "                                      the items of its arrays for which, say, 'T > 300'\n"
    "       nct-file summarize [--force] CONTAINER\n"
    "                                      read the chunks whose least and largest are unknown\n"
    "       nct-file cat CONTAINER         write its bytes to standard output\n"
    "       nct-file mount [--foreground] DIRECTORY MOUNTPOINT\n"
    "                                      show its containers as files; fusermount3 -u ends it\n"
    "       nct-file export [--force] CONTAINER FILE\n"
    "                                      copy it to a plain file; --force replaces one\n"
    "       nct-file import FILE CONTAINER KEY=VALUE...\n"
    "                                      make a container from a file, or from - (standard "
    "input),\n"
    "                                      with nct_codec, nct_datafile_dirs or\n"
    "                                      distribution_name=chunked_dist\n"
    "       nct-file compact [--force] CONTAINER [KEY=VALUE...]\n"
    "                                      free the dead space of a compressed one; --force "
    "vouches\n"
    "                                      that no job writes it, where locks cannot tell\n"
    "       nct-file verify CONTAINER      check its records, and read all of its data files\n"
    "       nct-file gather [--force] CONTAINER\n"
    "                                      bring its data files into it, so that it stands alone\n"
    "       nct-file orphans DIRECTORY...  list data files that seem to have no container\n"
    "       nct-file rm [--force] CONTAINER|ORPHAN...\n"
    "                                      remove it and its data files; --force leaves behind\n"
    "                                      those that this host cannot reach\n"
    "       nct-file --help | --version\n"
    "--quiet turns progress off. The exit status is 1 after an error, and 2 for wrong usage.\n";

static const struct command {
    const char *name;
    command_fn *run;
    int fewest, most; /* arguments */
    bool opens;       /* its first argument is a container to read */
    bool takes_range, takes_force, takes_where;
} commands[] = {
    {"info", info_command, 1, 1, .takes_range = true},
    {"find", find_command, 1, 1, .opens = true, .takes_where = true},
    {"summarize", summarize_command, 1, 1, .takes_force = true},
    {"cat", cat_command, 1, 1, .opens = true},
    {"mount", mount_command, 2, 2, .opens = false},
    {"export", export_command, 2, 2, .opens = true, .takes_force = true},
    {"import", import_command, 2, INT_MAX, .opens = false},
    {"compact", compact_command, 1, INT_MAX, .takes_force = true},
    {"verify", verify_command, 1, 1, .opens = true},
    {"gather", gather_command, 1, 1, .takes_force = true},
    {"orphans", orphans_command, 1, INT_MAX, .opens = false},
    {"rm", rm_command, 1, INT_MAX, .takes_force = true},
    {0},
};

int error_in(const char *path, int err)
{
    return err < 0 ? nct_fail(err, "%s: %s", nct_path_tail(path), nct_error_message()) : err;
}

int open_store(struct call *call, bool takes_any)
{
    const char *path = call->arguments[0];
    int err = nct_plugins_load_environment();

    if (err != 0)
        return err;
    err = takes_any ? 0 : nct_store_check_path(path);
    if (err == 0)
        err = nct_store_open_any(path, &call->store);
    return error_in(path, err ? err : nct_store_join(call->store, &nct_alone, false));
}

int read_hints(struct nct_hints *hints, const char *path, char **arguments)
{
    struct nct_hint_list list = {0};
    int err = gather_hints(&list, nct_site_file(), path, arguments);

    for (const char *key = NULL; err == 0 && (key = nct_list_next(&list, key));)
        err = nct_hint_check_key(key);
    return err ? err : nct_hints_parse(hints, &list);
}

int make_settings(struct nct_settings *settings, const struct nct_hints *hints)
{
    struct nct_profile profile;
    int err = nct_profile_read(&profile, hints->profile);

    nct_hints_to_settings(hints, settings);
    if (err == 0)
        nct_profile_apply(&profile, hints, NULL, settings);
    return err;
}

/* Text from a header may be anyone's, so its control characters are masked. */
static void put_safely(const char *text, FILE *stream)
{
    for (; *text; text++)
        fputc((unsigned char)*text < ' ' || *text == '\x7f' ? '?' : *text, stream);
}

void print_line(const char *text)
{
    progress_end();
    put_safely(text, stdout);
    putchar('\n');
}

void complain(void)
{
    progress_end();
    fputs("nct-file: ", stderr);
    put_safely(nct_error_message(), stderr);
    fputc('\n', stderr);
}

struct nct_output output_for(struct nct_store *store)
{
    return (struct nct_output){print_line, complain, progress_note,
                               nct_store_size(store, INT64_MAX)};
}

static int misuse(const char *command, const char *how)
{
    fprintf(stderr, "nct-file: %s%s\n%s", command, how, usage);
    return EXIT_USAGE;
}

static int run(char **arguments, int count, struct call *call)
{
    const struct command *command = commands;

    if (count-- == 0)
        return misuse("", "name a command");
    while (command->name && strcmp(command->name, arguments[0]) != 0)
        command++;
    if (!command->name)
        return misuse(arguments[0], " is no command");
    if (count < command->fewest || count > command->most)
        return misuse(command->name, " needs another number of arguments");
    if (((call->range || call->slice) && !command->takes_range) ||
        (call->force && !command->takes_force) || (call->where && !command->takes_where) ||
        (call->foreground && command->run != mount_command))
        return misuse(command->name, " does not take that option");
    if (command->takes_where && !call->where)
        return misuse(command->name, " needs --where");

    call->arguments = arguments + 1;
    int err = command->opens ? open_store(call, false) : 0;
    if (err == 0)
        err = command->run(call);
    nct_store_discard(call->store);
    progress_end();
    if (err == 0 && (fflush(stdout) != 0 || ferror(stdout)))
        err = nct_fail_errno("cannot write the output", errno);
    if (err != 0)
        complain();
    return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    static const struct option known[] = {
        {"range", required_argument, NULL, 'r'},
        {"force", no_argument, NULL, 'f'},
        {"foreground", no_argument, NULL, 'F'},
        {"quiet", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {"slice", required_argument, NULL, 's'},
        {"where", required_argument, NULL, 'w'},
        {0},
    };
    struct call call = {0};

    for (int option; (option = getopt_long(argc, argv, "fqh", known, NULL)) != -1;) {
        switch (option) {
        case 'r':
            call.range = optarg;
            break;
        case 's':
            call.slice = optarg;
            break;
        case 'w':
            if (call.where)
                return misuse("", "give --where once, as in '> 280 and < 300'");
            call.where = optarg;
            break;
        case 'f':
            call.force = true;
            break;
        case 'F':
            call.foreground = true;
            break;
        case 'q':
            progress_is_quiet = true;
            break;
        case 'h':
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        case 'V':
            puts("nct-file " PACKAGE_VERSION);
            return EXIT_SUCCESS;
        default:
            fputs(usage, stderr);
            return EXIT_USAGE;
        }
    }
    return run(argv + optind, argc - optind, &call);
}

/* nct-torture's command line, and its run of rounds. See docs/users/guarantees.md. */
#define _GNU_SOURCE
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "benchmarks/common/argument.h"
#include "tools/torture/torture.h"

enum { EXIT_FAULT = 1, LARGEST_SIZE = 256 << 20, SECONDS_BETWEEN_NEWS = 10 };

static const char help[] =
    "Usage: mpiexec -n N nct-run nct-torture [OPTION]... [DIRECTORY]...\n"
    "\n"
    "Checks that NCT loses no byte on a file system: it makes random MPI-IO calls from several\n"
    "ranks and threads, and compares every result with a model. Put the ranks on several nodes.\n"
    "Several directories must be mounts of the same one; the ranks take them in turn.\n"
    "\n"
    "  --time TIME        stop after this long (50s, unless another limit is given)\n"
    "  --operations N     stop after this many calls, or series of small ones\n"
    "  --rounds N         stop after this many files\n"
    "  --seed N           of the first round; each round takes the next (from the clock)\n"
    "  --threads N        the most threads that call in one rank (3)\n"
    "  --size SIZE        of the largest files (8M)\n"
    "  --hint KEY=VALUE   a fixed hint in place of a random one; repeatable\n"
    "  --container DIRS   use containers, with random layouts over DIR:DIR:...\n"
    "  --timeout TIME     a round that takes longer counts as a hang (300s)\n"
    "  --help, --version\n"
    "\n"
    "Exit status: 0 no fault; 1 a wrong result, a failed call or a hang; 2 could not run.\n";

enum {
    TIME = FIRST_OPTION,
    OPERATIONS,
    ROUNDS,
    SEED,
    THREADS,
    SIZE,
    HINT,
    CONTAINER,
    TIMEOUT,
    HELP,
    SHOW_VERSION
};

static const struct option table[] = {
    {"time", required_argument, NULL, TIME},
    {"operations", required_argument, NULL, OPERATIONS},
    {"rounds", required_argument, NULL, ROUNDS},
    {"seed", required_argument, NULL, SEED},
    {"threads", required_argument, NULL, THREADS},
    {"size", required_argument, NULL, SIZE},
    {"hint", required_argument, NULL, HINT},
    {"container", required_argument, NULL, CONTAINER},
    {"timeout", required_argument, NULL, TIMEOUT},
    {"help", no_argument, NULL, HELP},
    {"version", no_argument, NULL, SHOW_VERSION},
    {0},
};

static void apply(struct options *options, int code, struct argument argument)
{
    switch (code) {
    case TIME:
        options->seconds = argument_time(argument);
        break;
    case OPERATIONS:
        options->operations = argument_count(argument, 1, INT64_MAX);
        break;
    case ROUNDS:
        options->rounds = argument_count(argument, 1, INT64_MAX);
        break;
    case SEED:
        options->seed = argument_count(argument, 0, INT64_MAX / 2);
        break;
    case THREADS:
        options->threads = (int)argument_count(argument, 1, MOST_THREADS);
        break;
    case SIZE:
        if ((options->size = argument_size(argument, 1)) > LARGEST_SIZE)
            job_fail("--size: '%s' is more than %dM", argument.text, LARGEST_SIZE >> 20);
        break;
    case HINT:
        hints_parse(options->hints, argument.text);
        break;
    case CONTAINER:
        options->container = argument.text;
        break;
    case TIMEOUT:
        options->timeout = argument_time(argument);
        break;
    default:
        if (job.rank == 0)
            fputs(code == HELP ? help : "nct-torture " PACKAGE_VERSION "\n", stdout);
        job_exit(EXIT_SUCCESS);
    }
}

static void parse(struct options *options, int argc, char **argv)
{
    static char *here[] = {"."};

    *options = (struct options){
        .seed = time(NULL) * 1000, .seconds = -1, .timeout = 300, .size = 8 << 20, .threads = 3};
    MPI_Bcast(&options->seed, 1, MPI_INT64_T, 0, MPI_COMM_WORLD);
    MPI_Info_create(&options->hints);
    for (int code; (code = getopt_long(argc, argv, ":", table, NULL)) != -1;) {
        char option[32];
        if (code < FIRST_OPTION)
            argument_reject(code, argv[optind - 1]);
        snprintf(option, sizeof option, "--%s", table[code - FIRST_OPTION].name);
        apply(options, code, (struct argument){option, optarg});
    }
    if (options->seconds < 0 && options->operations == 0 && options->rounds == 0)
        options->seconds = 50;
    options->directories = optind < argc ? argv + optind : here;
    options->directory_count = optind < argc ? argc - optind : 1;
}

static char replay[192];

static void report_hang(int signal)
{
    static const char hang[] = "nct-torture: a round hangs; ";

    (void)signal;
    (void)!write(STDERR_FILENO, hang, sizeof hang - 1);
    (void)!write(STDERR_FILENO, replay, strlen(replay));
    _exit(EXIT_FAULT);
}

static void watch_round(const struct round *round)
{
    const struct options *options = round->options;

    alarm(0);
    snprintf(replay, sizeof replay,
             "to replay it, run %d rank%s with the same hints%s and --seed %" PRId64
             " --rounds 1 --threads %d --size %" PRId64 "\n",
             job.ranks, job.ranks == 1 ? "" : "s", options->container ? ", --container" : "",
             round->seed, options->threads, options->size);
    signal(SIGALRM, report_hang);
    if (job.rank == 0)
        alarm(options->timeout < INT_MAX ? (unsigned)options->timeout + 1 : 0);
}

struct progress {
    int64_t rounds, operations;
    double seconds;
};

static bool is_done(const struct options *options, const struct progress *done)
{
    return (options->seconds >= 0 && done->seconds >= options->seconds) ||
           (options->operations > 0 && done->operations >= options->operations) ||
           (options->rounds > 0 && done->rounds >= options->rounds);
}

/* Collective. */
static void count_round(struct progress *done, const struct round *round, double started)
{
    double before = done->seconds;
    int64_t operations;

    MPI_Allreduce(&round->operations, &operations, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    *done =
        (struct progress){done->rounds + 1, done->operations + operations, MPI_Wtime() - started};
    MPI_Bcast(&done->seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    if (job.rank == 0 &&
        (int64_t)done->seconds / SECONDS_BETWEEN_NEWS > (int64_t)before / SECONDS_BETWEEN_NEWS)
        fprintf(stderr, "%.0f s: %" PRId64 " operations\n", done->seconds, done->operations);
}

/* Collective. The process id keeps runs in one directory out of each other's files. */
static void name_file(struct round *round, char path[PATH_MAX])
{
    const struct options *options = round->options;
    const char *directory = options->directories[job.rank % options->directory_count];
    long id = getpid();

    MPI_Bcast(&id, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    if (snprintf(path, PATH_MAX, "%s/nct-torture.%ld.%" PRId64, directory, id, round->seed) >=
        PATH_MAX)
        problem_note(&round->problem, VERDICT_FAILED, "the directory's path is too long");
    job_require(&round->problem);
    round->path = path;
}

static int run(const struct options *options)
{
    struct progress done = {0};
    double started = MPI_Wtime();
    char path[PATH_MAX];

    do {
        struct round round = {.options = options, .seed = options->seed + done.rounds};
        name_file(&round, path);
        watch_round(&round);
        round_run(&round);
        if (round.problem.verdict != VERDICT_OK) {
            if (job.rank == 0)
                printf("FAULT in phase %d (%s): %s\nThe file is %s; %s", round.phase, round.kind,
                       round.problem.text, path, replay);
            return EXIT_FAULT;
        }
        count_round(&done, &round, started);
    } while (!is_done(options, &done));

    if (job.rank == 0)
        printf("No fault in %" PRId64 " operations on %d rank%s: seeds %" PRId64 " to %" PRId64
               ", %.0f s\n",
               done.operations, job.ranks, job.ranks == 1 ? "" : "s", options->seed,
               options->seed + done.rounds - 1, done.seconds);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    struct options options;
    int thread_level = job_start("nct-torture", MPI_THREAD_MULTIPLE, &argc, &argv);

    parse(&options, argc, argv);
    if (options.threads > 1 && thread_level < MPI_THREAD_MULTIPLE)
        job_fail("the MPI does not provide MPI_THREAD_MULTIPLE; run with --threads 1");
    int status = run(&options);
    alarm(0);
    MPI_Info_free(&options.hints);
    job_exit(status);
}

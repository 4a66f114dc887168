/* Progress on standard error, once a command has taken a while. */
#include "tools/file/file.h"

#include <signal.h>

#define SECOND INT64_C(1000000000)
#define MIB 0x1p20

bool progress_is_quiet;

static volatile sig_atomic_t interrupted;
static int64_t started, next_report;
static bool line_is_open;

static void interrupt(int number)
{
    (void)number;
    interrupted = 1;
}

void progress_catch_signals(void)
{
    const struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESETHAND};
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction before;

    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) /* nohup */
            sigaction(numbers[i], &action, NULL);
    }
}

static void report(int64_t done, int64_t total, int64_t now)
{
    line_is_open = isatty(STDERR_FILENO);
    next_report = now + (line_is_open ? SECOND / 4 : 10 * SECOND);
    fprintf(stderr, "%snct-file: %.0f MiB", line_is_open ? "\r" : "", (double)done / MIB);
    if (total > 0)
        fprintf(stderr, " of %.0f (%.0f%%)", (double)total / MIB,
                100 * (double)done / (double)total);
    fprintf(stderr, ", %.0f MiB/s%s", (double)done / MIB * SECOND / (double)(now - started),
            line_is_open ? "   " : "\n");
}

int progress_note(int64_t done, int64_t total)
{
    int64_t now = nct_nanoseconds();

    if (started == 0) {
        started = now;
        next_report = now + SECOND;
    }
    if (now >= next_report && !progress_is_quiet)
        report(done, total, now);
    return interrupted ? nct_fail(-EINTR, "interrupted") : 0;
}

void progress_end(void)
{
    if (line_is_open)
        fputc('\n', stderr);
    line_is_open = false;
}

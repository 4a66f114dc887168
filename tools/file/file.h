/* The commands of nct-file. They return 0 or -errno, with the cause in nct_error_message(). */
#ifndef NCT_TOOLS_FILE_FILE_H
#define NCT_TOOLS_FILE_FILE_H

#include "hints/hints.h"
#include "store/stack/stack.h"

enum { CHUNK_SIZE = 16 << 20 };

/* One run of a command. */
struct call {
    char **arguments;
    const char *range, *slice, *where; /* or NULL */
    bool force, foreground;
    struct nct_store *store; /* of the first argument, once it is open; main.c closes it */
};

typedef int command_fn(struct call *call);

command_fn info_command, cat_command, export_command, import_command, compact_command,
    verify_command, gather_command, orphans_command, rm_command, find_command, summarize_command;

/* In the background, it returns only when the mount ends. */
command_fn mount_command;

/* Opens the call's store for reading. It fails for an ordinary file, unless it `takes_any`. */
int open_store(struct call *call, bool takes_any);

/* Reads the hints as a job would get them, with these KEY=VALUE on top. */
int read_hints(struct nct_hints *hints, const char *path, char **arguments);
int make_settings(struct nct_settings *settings, const struct nct_hints *hints);

/* Puts the path before the cause of an error. */
int error_in(const char *path, int err);

/* Prints a line, with its control characters masked. */
void print_line(const char *text);

/* Prints nct_error_message(). */
void complain(void);

/* The terminal, for a store to report to. */
struct nct_output output_for(struct nct_store *store);

/* ---- progress.c ---- */

extern bool progress_is_quiet;

/* From then on, a signal to end makes progress_note fail, so that the command can clean up. */
void progress_catch_signals(void);

/* `total` is negative if it is not known. Returns 0 or -EINTR. */
int progress_note(int64_t done, int64_t total);
void progress_end(void);

#endif

/* The value of one option on the command line. */
#ifndef BENCH_ARGUMENT_H
#define BENCH_ARGUMENT_H

#include <stdbool.h>
#include <stdint.h>

enum { FIRST_OPTION = 256 }; /* above every code of getopt's own */

/* An option as it was typed. */
struct argument {
    const char *option; /* for messages, such as "--size" */
    const char *text;
};

/* These end the job on a bad value. */
int64_t argument_size(struct argument argument, int64_t least);
int64_t argument_count(struct argument argument, int64_t least, int64_t most);
double argument_time(struct argument argument);

/* Only checks that no comma in it is meant to group digits. */
void argument_list(struct argument argument);

/* Accepts one of two words, and tells whether it is the second. */
bool argument_choice(struct argument argument, const char *first, const char *second);

/* Ends the job over getopt's ':' or '?'. */
_Noreturn void argument_reject(int code, const char *typed);

#endif

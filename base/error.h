/* The cause of this thread's latest failure, in words. */
#ifndef NCT_BASE_ERROR_H
#define NCT_BASE_ERROR_H

#include <stdint.h>

enum { NCT_MESSAGE_SIZE = 512 };

/* Records the cause. The arguments may include nct_error_message(), to add context to it. */
void nct_explain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Records "<what>: <the text of errnum>". */
void nct_explain_errno(const char *what, int errnum);

const char *nct_error_message(void);

/* This lets a function fail in one statement: `return nct_fail(-EINVAL, "...")`. */
#define nct_fail(code, ...) (nct_explain(__VA_ARGS__), (code))

static inline int nct_fail_errno(const char *what, int errnum)
{
    nct_explain_errno(what, errnum);
    return -errnum;
}

/* Picks the error to report from two steps that both had to run. */
static inline int nct_first_error(int first, int second)
{
    return first != 0 ? first : second;
}

/* Turns a result that is a count or -errno into 0 or -errno. */
static inline int nct_error_of(int64_t result)
{
    return result < 0 ? (int)result : 0;
}

#endif

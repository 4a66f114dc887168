#include "benchmarks/common/argument.h"

#include <getopt.h>
#include <inttypes.h>
#include <strings.h>

#include "base/units.h"
#include "benchmarks/common/job.h"

int64_t argument_size(struct argument argument, int64_t least)
{
    int64_t bytes;

    if (!nct_parse_size(argument.text, &bytes))
        job_fail("%s: '%s' is not a size such as 4096, 64K or 30MB", argument.option,
                 argument.text);
    if (bytes < least)
        job_fail("%s: '%s' is too small; the least is %" PRId64, argument.option, argument.text,
                 least);
    return bytes;
}

int64_t argument_count(struct argument argument, int64_t least, int64_t most)
{
    int64_t count;

    if (!nct_parse_count(argument.text, &count) || count < least || count > most)
        job_fail("%s: '%s' is not a whole number from %" PRId64 " to %" PRId64, argument.option,
                 argument.text, least, most);
    return count;
}

void argument_list(struct argument argument)
{
    if (nct_has_digit_groups(argument.text))
        job_fail("%s: '%s': " NCT_NO_DIGIT_GROUPS, argument.option, argument.text);
}

double argument_time(struct argument argument)
{
    double seconds;

    if (!nct_parse_time(argument.text, &seconds))
        job_fail("%s: '%s' is not a time such as 2, 0.5s or 50ms", argument.option, argument.text);
    return seconds;
}

bool argument_choice(struct argument argument, const char *first, const char *second)
{
    if (strcasecmp(argument.text, first) != 0 && strcasecmp(argument.text, second) != 0)
        job_fail("%s: '%s' is neither '%s' nor '%s'", argument.option, argument.text, first,
                 second);
    return strcasecmp(argument.text, second) == 0;
}

void argument_reject(int code, const char *typed)
{
    if (code == ':')
        job_fail("option '%s' needs a value", typed);
    if (optopt >= FIRST_OPTION)
        job_fail("option '%s' takes no value", typed);
    job_fail("unknown or ambiguous option '%s'; see --help", typed);
}

/* Each thread has its own message. It is formatted aside first, since it may quote the old one. */
#include "base/base.h"

#include <stdarg.h>

static _Thread_local char message[NCT_MESSAGE_SIZE];

void nct_explain(const char *format, ...)
{
    char text[NCT_MESSAGE_SIZE] = "";
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, sizeof message);
}

void nct_explain_errno(const char *what, int errnum)
{
    char text[128];

    nct_explain("%s: %s", what, strerror_r(errnum, text, sizeof text));
}

const char *nct_error_message(void)
{
    return message;
}

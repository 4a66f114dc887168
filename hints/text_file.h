/* Small text files of settings, read whole. */
#ifndef NCT_HINTS_TEXT_FILE_H
#define NCT_HINTS_TEXT_FILE_H

#include "base/base.h"

enum { NCT_TEXT_FILE_SIZE = 1 << 20 };

/*
 * Gives the text, without a byte order mark. The caller frees it, even after an error. Returns 0 or
 * -errno, which is -EINVAL or -E2BIG if the file could be opened but is no such text.
 */
int nct_text_file_read(const char *file, char **text);

#endif

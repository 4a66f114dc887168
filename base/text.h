/* Words as people type them. <ctype.h> would follow the program's locale. */
#ifndef NCT_BASE_TEXT_H
#define NCT_BASE_TEXT_H

#include "base/base.h"

#define NCT_SPACES " \t\r\n"

/* Both copy text without the space around it, and return false if it was cut to fit. */
bool nct_trim(char *to, size_t capacity, const char *text);
bool nct_fold_word(char *to, size_t capacity, const char *text); /* into lower case too */

/* Returns the index of a word in a list that ends with NULL, or -1. */
int nct_find_word(const char *const *words, const char *word);

/* Returns the end of a long path. MPIs cut messages short, and the cause must still show. */
const char *nct_path_tail(const char *path);

#endif

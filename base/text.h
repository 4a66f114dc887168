/* Words as people type them. <ctype.h> would follow the program's locale. */
#ifndef NCT_BASE_TEXT_H
#define NCT_BASE_TEXT_H

#include "base/base.h"

#define NCT_SPACES " \t\r\n"

/* Both copy text without the space around it, and return false if it was cut to fit. */
bool nct_trim(char *to, size_t capacity, const char *text);
bool nct_fold_word(char *to, size_t capacity, const char *text); /* into lower case too */

/* Folds a name that a user registers. Returns false unless it is letters, digits, '_' and '-'. */
enum { NCT_NAME_SIZE = 32 };
bool nct_fold_name(char name[NCT_NAME_SIZE], const char *typed);

/* Returns the index of a word in a list that ends with NULL, or -1. */
int nct_find_word(const char *const *words, const char *word);

/* Returns the end of a long path. MPIs cut messages short, and the cause must still show. */
const char *nct_path_tail(const char *path);

#endif

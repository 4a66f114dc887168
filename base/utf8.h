/* File names are bytes, and JSON is UTF-8. */
#ifndef NCT_BASE_UTF8_H
#define NCT_BASE_UTF8_H

/* Returns a copy to free, in which each byte that is not UTF-8 is read as Latin-1; or NULL. */
char *nct_as_utf8(const char *text);

#endif

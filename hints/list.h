/* Hints as text: a bounded list of keys and values, flat so that it can be sent between ranks. */
#ifndef NCT_HINTS_LIST_H
#define NCT_HINTS_LIST_H

#include "base/base.h"

/* MPICH's limits on an MPI_Info, with the terminator. */
enum { NCT_KEY_SIZE = 256, NCT_VALUE_SIZE = 1025, NCT_LIST_SIZE = 8192 };

struct nct_hint_list {
    int used;
    char text[NCT_LIST_SIZE]; /* key, NUL, value, NUL, ... */
};

/* Keys are stored in lower case, and both are trimmed. Returns 0 or -E2BIG. */
int nct_list_set(struct nct_hint_list *list, const char *key, const char *value);
void nct_list_remove(struct nct_hint_list *list, const char *key);
int nct_list_merge(struct nct_hint_list *list, const struct nct_hint_list *overrides);
void nct_list_copy(struct nct_hint_list *to, const struct nct_hint_list *from);

/* Returns NULL if the key is not there. */
const char *nct_list_get(const struct nct_hint_list *list, const char *key);

/* The key after `key`, or the first if that is NULL. Returns NULL at the end. */
const char *nct_list_next(const struct nct_hint_list *list, const char *key);
const char *nct_list_value(const char *key);

/* A key of `part` that `whole` lacks or gives another value, or NULL. */
const char *nct_list_find_difference(const struct nct_hint_list *part,
                                     const struct nct_hint_list *whole);

/*
 * Adds "key=value key=value". Commas, semicolons and line ends also separate hints, and a value
 * may hold spaces or be quoted. The text may be a file's, with comments, and with ROMIO's lines of
 * "key value". Returns 0, -EINVAL or -E2BIG.
 */
int nct_list_parse(struct nct_hint_list *list, const char *text);

/* Returns 3 if the text starts with the byte order mark of UTF-8, or else 0. */
size_t nct_byte_order_mark_size(const char *text);

/* Writes text that nct_list_parse reads back. Returns 0, -EINVAL or -E2BIG. */
int nct_list_format(const struct nct_hint_list *list, char text[NCT_LIST_SIZE]);

/* Adds the hints in NCT_HINTS. */
int nct_list_read_environment(struct nct_hint_list *list);

#endif

/* Hints on a command line. */
#ifndef NCT_TOOLS_ARGUMENTS_H
#define NCT_TOOLS_ARGUMENTS_H

#include "hints/list.h"

/*
 * Adds the site's hints for `path`, the arguments and NCT_HINTS, each over the one before. The
 * first two may be NULL, as for nct_site_read. Returns 0 or -errno.
 */
int gather_hints(struct nct_hint_list *list, const char *site_file, const char *path,
                 char **arguments);

#endif

/* INI files as people save them: site files and profiles. */
#ifndef NCT_HINTS_CONFIG_FILE_H
#define NCT_HINTS_CONFIG_FILE_H

#include "base/base.h"

/* Each function returns 0, or -errno to stop the reading. */
struct nct_config_handler {
    const char *section_word; /* what stands between brackets, for messages */
    int (*take_section)(struct nct_config_handler *handler, char *name);
    /* The key is in lower case, and both are trimmed. */
    int (*take_entry)(struct nct_config_handler *handler, const char *key, const char *value);
    int line; /* that is being read */
};

/* Returns 0 or -errno. The message starts with the file, and with the line if one is to blame. */
int nct_config_read(const char *file, struct nct_config_handler *handler);

#endif

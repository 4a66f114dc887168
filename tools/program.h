/* Whether the dynamic linker will preload a library into a program. */
#ifndef NCT_TOOLS_PROGRAM_H
#define NCT_TOOLS_PROGRAM_H

#include "base/base.h"

/* Finds the command as execvp does. Returns why LD_PRELOAD cannot reach it, or NULL. */
const char *program_obstacle(const char *command);

#endif

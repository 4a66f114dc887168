/*
 * A disk with a volatile cache, behind nct_os. What no sync has covered may be gone after a crash:
 * any sector of a file, its size, a new name, or the removal of one.
 */
#ifndef NCT_TESTS_DISK_DOUBLE_H
#define NCT_TESTS_DISK_DOUBLE_H

#include <stdbool.h>

/* All that is in the directories now is durable. The power fails at that many changes from now. */
void disk_start(const char *const *directories, int changes);
bool disk_has_power(void);

/* Leaves the files as a crash may, and restores nct_os. Returns how many that has changed. */
int disk_crash(void);

#endif

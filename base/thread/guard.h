/*
 * A guard against SIGBUS, which a store into a mapping raises if the file has been cut, the disk is
 * full or a read fails.
 *
 * NCT's handler is installed only while some thread is armed, so a handler that the program
 * installs between calls simply takes its place. It passes on every signal but a fault in the range
 * that its thread is running on.
 *
 * Arming takes five system calls. For small calls, a guard can instead be posted: the handler then
 * stays until it is dismissed. That needs a count of the program's changes to handlers and masks.
 */
#ifndef NCT_BASE_THREAD_GUARD_H
#define NCT_BASE_THREAD_GUARD_H

#include "base/base.h"

struct nct_guard;

/*
 * Arms the calling thread. Returns NULL if the guard could not be relied on: too many threads are
 * armed, or another handler has been installed over NCT's, and may lead back to it.
 */
struct nct_guard *nct_guard_arm(void);

/* The thread that armed the guard must disarm it. NULL is ignored. */
void nct_guard_disarm(struct nct_guard *guard);

/* Returns false if `work` was abandoned at a fault in the range. It must hold no lock or memory. */
bool nct_guard_run(struct nct_guard *guard, const char *range, size_t size,
                   void (*work)(void *context), void *context);

/* Before the first guard is posted. The count is used only if a change is seen to move it. */
void nct_guard_follow(const _Atomic uint64_t *signal_changes);

/* Returns NULL as nct_guard_arm does, or if there is no count. Any thread may use the guard, one at
 * a time, and dismiss it. NULL is ignored. */
struct nct_guard *nct_guard_post(void);
void nct_guard_dismiss(struct nct_guard *guard);

/* As nct_guard_run. It also returns false, with no work done, if a fault would not reach NCT. */
bool nct_guard_run_posted(struct nct_guard *guard, const char *range, size_t size,
                          void (*work)(void *context), void *context);

#endif

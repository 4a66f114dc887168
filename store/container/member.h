/*
 * The members of a container: its files, and the directories that hold its data files. `container`
 * is the container's own directory, from which relative paths count.
 */
#ifndef NCT_STORE_CONTAINER_MEMBER_H
#define NCT_STORE_CONTAINER_MEMBER_H

#include "store/container/header.h"

/* ---- member.c ---- */

/*
 * A member has the owner and the group of the container's directory, and the permissions that both
 * the directory and the header give. So it is as private as a plain file, whoever adds it, and
 * under whatever umask.
 */

/* Whether it lies directly in the container's directory. */
static inline bool nct_is_in_container(const char *path)
{
    return !strchr(path + (strncmp(path, "./", 2) == 0 ? 2 : 0), '/');
}

/* Creates a member, and opens it for writing. Returns 0 or -errno. */
int nct_member_create(struct nct_descriptor *member, int container, const char *path);

/*
 * Has a file or directory follow the container, as far as this process and the file system can.
 * Returns whether it has changed.
 */
bool nct_member_inherit(int container, const char *path);

/* What the container permits, in the bits of a plain file's mode. */
mode_t nct_member_mode(int container);

/* For R_OK or W_OK, returns 0, or the -errno that opening a plain file would give. */
int nct_member_check_access(int container, int access);

/* ---- small_file.c ---- */

/* The files in a container's own directory, which are read and replaced whole. */

/* Returns the size or -errno. Free the bytes even after an error. */
int64_t nct_small_file_read(int directory, const char *name, char **bytes);

/* Both return 0 or -errno. The second takes a single step, through a file NAME.ID. */
int nct_small_file_create_empty(int directory, const char *name);
int nct_small_file_replace(int directory, const char *name, const char *bytes, size_t size);

/*
 * Syncing a file does not make its name durable. The first returns 0, also where the file system
 * cannot do that, or -errno. The second only tries.
 */
int nct_sync_names(int from, const char *directory);
void nct_sync_directory(const char *path);

/* Visits the entries whose names start so, but for "." and "..", until one gives -errno. */
typedef int nct_entry_fn(void *context, int directory, const char *name);
int nct_list_directory(int from, const char *directory, const char *prefix, nct_entry_fn *visit,
                       void *context);

/* Removes those files. Returns 0 or -errno. */
int nct_remove_files(int directory, const char *prefix);

/* ---- gate.c ---- */

/*
 * A data file outside its container lies behind a gate: a directory that nobody else can list, with
 * one inside it whose name is secret. Only the header tells that name, so whoever cannot reach the
 * container cannot reach its data, whatever becomes of the directories above it.
 */

/* Extends a directory's path to the place behind its gate. Returns 0 or -errno. */
int nct_gate_extend(char directory[PATH_MAX], const struct nct_header *header, int data_file,
                    const char *secret);

/* The length of such a path without the gate; all of it, if it has none. */
int nct_gate_start(const char *directory, const struct nct_header *header, int data_file);

/* These take an extended path. The last does nothing to any other. */
int nct_gate_create(int container, const char *directory);
void nct_gate_inherit(int container, const char *directory);
int nct_gate_remove(int container, const char *directory, const struct nct_header *header,
                    int data_file);

/*
 * The container has a link to each such directory, so that a tool which follows links makes a whole
 * copy. In that copy, the link's name is a directory. The first returns false if there is no gate.
 */
bool nct_gate_name_link(char name[NCT_DATA_NAME_SIZE], const struct nct_header *header,
                        int data_file);
void nct_gate_link(int container, const struct nct_header *header, int data_file);
void nct_gate_unlink(int container, const struct nct_header *header, int data_file);

/* The directory that the user has named for a data file. */
const char *nct_gate_site(const struct nct_header *header, int data_file, char site[PATH_MAX]);

#endif

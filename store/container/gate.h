/*
 * A data file outside its container lies behind a gate: a directory that nobody else can list, with
 * one inside it whose name is secret. Only the header tells that name, so whoever cannot reach the
 * container cannot reach its data, whatever becomes of the directories above it.
 */
#ifndef NCT_STORE_CONTAINER_GATE_H
#define NCT_STORE_CONTAINER_GATE_H

#include "store/container/header.h"

/* Extends a directory's path to the place behind its gate. Returns 0 or -errno. */
int nct_gate_extend(char directory[PATH_MAX], const struct nct_header *header, int data_file,
                    const char *secret);

/* The length of such a path without the gate; all of it, if it has none. */
int nct_gate_start(const char *directory, const struct nct_header *header, int data_file);

/* These take an extended path. The last does nothing to any other. */
int nct_gate_create(int container, const char *directory);
void nct_gate_conform(int container, const char *directory);
int nct_gate_remove(int container, const char *directory, const struct nct_header *header,
                    int data_file);

/* The directory that the user has named for a data file. */
const char *nct_gate_site(const struct nct_header *header, int data_file, char site[PATH_MAX]);

#endif

/*
 * The directory that nct-file mount shows, as nodes: one for each file that the kernel knows.
 * Functions return 0 or -errno, and any thread may call them.
 */
#ifndef NCT_TOOLS_FILE_TREE_H
#define NCT_TOOLS_FILE_TREE_H

#include "store/stack/stack.h"

struct node;

/* Returns the root, or NULL with the cause. */
struct node *tree_open(const char *directory);

/* Leaves the mount itself out of the tree. Call it before any request is served. */
int tree_hide_mount(const char *mount_point);

/* Whether an entry of a directory is left out. */
bool tree_hides(int directory, const char *name);

/* Each success adds a reference to the node. */
int node_look_up(struct node *parent, const char *name, struct node **node, struct stat *status);
void node_forget(struct node *node, uint64_t references);

/* Both fail with -ESTALE if another file has taken the node's name. The second gives an O_PATH
 * descriptor. */
int node_stat(struct node *node, struct stat *status);
int node_reach(struct node *node);

/* For a file or a container. An open node keeps its file, whatever becomes of the name. */
int node_open(struct node *node);
int64_t node_read(struct node *node, void *bytes, int64_t size, int64_t offset);
void node_close(struct node *node);

#endif

/* Names, creates and removes the gates of data files that lie outside their container. */
#include "store/container/member.h"

enum { GATE_SIZE = NCT_DATA_NAME_SIZE + 2, SECRET_LENGTH = NCT_ID_SIZE - 1 };

/* With a slash on each side. Returns its length. */
static int name_gate(char gate[GATE_SIZE], const struct nct_header *header, int data_file)
{
    return snprintf(gate, GATE_SIZE, "/nct-%s-%u/", header->id, (unsigned)data_file);
}

int nct_gate_extend(char directory[PATH_MAX], const struct nct_header *header, int data_file,
                    const char *secret)
{
    char site[PATH_MAX], gate[GATE_SIZE];

    memcpy(site, directory, sizeof site);
    name_gate(gate, header, data_file);
    return nct_path_format(directory, "%s%s%s", site, gate, secret);
}

int nct_gate_start(const char *directory, const struct nct_header *header, int data_file)
{
    char gate[GATE_SIZE];
    int all = (int)strlen(directory), length = name_gate(gate, header, data_file);
    int start = all - SECRET_LENGTH - length;

    return start >= 0 && memcmp(directory + start, gate, (size_t)length) == 0 ? start : all;
}

const char *nct_gate_site(const struct nct_header *header, int data_file, char site[PATH_MAX])
{
    const char *directory = header->addresses[data_file].directory;

    snprintf(site, PATH_MAX, "%.*s", nct_gate_start(directory, header, data_file), directory);
    return site;
}

/* With the secret in its name, only those who can list the container learn where it leads. */
bool nct_gate_name_link(char name[NCT_DATA_NAME_SIZE], const struct nct_header *header,
                        int data_file)
{
    const char *directory = header->addresses[data_file].directory;

    snprintf(name, NCT_DATA_NAME_SIZE, "nct-%.32s-%u", nct_path_name(directory),
             (unsigned)data_file % NCT_MOST_DATA_FILES);
    return directory[nct_gate_start(directory, header, data_file)] && nct_has_id(name);
}

/* Not every file system has links, and NCT itself needs none. */
void nct_gate_link(int container, const struct nct_header *header, int data_file)
{
    char name[NCT_DATA_NAME_SIZE];

    if (nct_gate_name_link(name, header, data_file))
        (void)!symlinkat(header->addresses[data_file].directory, container, name);
}

void nct_gate_unlink(int container, const struct nct_header *header, int data_file)
{
    char name[NCT_DATA_NAME_SIZE];

    if (nct_gate_name_link(name, header, data_file) && unlinkat(container, name, 0) != 0)
        unlinkat(container, name, AT_REMOVEDIR); /* only if it is empty */
}

static const char *cut_secret(char gate[PATH_MAX], const char *directory)
{
    snprintf(gate, PATH_MAX, "%.*s", (int)strlen(directory) - SECRET_LENGTH - 1, directory);
    return gate;
}

void nct_gate_inherit(int container, const char *directory)
{
    char gate[PATH_MAX];
    struct stat inside;

    if (!nct_member_inherit(container, directory) || fstatat(container, directory, &inside, 0) != 0)
        return;
    int fd = openat(container, cut_secret(gate, directory),
                    O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return;
    (void)fchmod(fd, S_IRWXU | (inside.st_mode & (S_IXGRP | S_IXOTH)));
    close(fd);
}

int nct_gate_create(int container, const char *directory)
{
    char gate[PATH_MAX];

    if (mkdir(cut_secret(gate, directory), S_IRWXU) != 0 || mkdir(directory, S_IRWXU) != 0)
        return nct_fail_errno(nct_path_tail(gate), errno);
    nct_gate_inherit(container, directory);
    nct_sync_directory(gate);
    *strrchr(gate, '/') = '\0';
    nct_sync_directory(gate);
    return 0;
}

/* A gate stays if it has other files, or if it is another user's. */
static int remove_directory(int container, const char *path)
{
    if (unlinkat(container, path, AT_REMOVEDIR) == 0 || errno == ENOENT || errno == ENOTEMPTY ||
        errno == EACCES || errno == EPERM)
        return 0;
    return nct_fail_errno("cannot remove the directory of a data file", errno);
}

int nct_gate_remove(int container, const char *directory, const struct nct_header *header,
                    int data_file)
{
    char gate[PATH_MAX];

    if (!directory[nct_gate_start(directory, header, data_file)])
        return 0;
    int err = remove_directory(container, directory);
    return err ? err : remove_directory(container, cut_secret(gate, directory));
}

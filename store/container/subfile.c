/* Names, creates, opens, lists and removes the subfiles of a compressed container. */
#include "store/container/container.h"

#include "store/placement/native.h"

void nct_subfile_name(const struct nct_container *container, int data_file, uint64_t writer,
                      char name[NCT_SUBFILE_NAME_SIZE])
{
    char beside[NCT_DATA_NAME_SIZE];

    nct_header_data_name(&container->header, data_file, beside);
    snprintf(name, NCT_SUBFILE_NAME_SIZE, "%s.%016" PRIx64, beside, writer);
}

/* A relative path counts from the container. */
static int find_directory(const struct nct_container *container, int data_file,
                          char directory[PATH_MAX])
{
    struct stat status;
    int err = nct_container_find(container, data_file, directory, &status);

    if (err == 0)
        *strrchr(directory, '/') = '\0';
    return err;
}

static int find_path(const struct nct_container *container, const struct nct_subfile *subfile,
                     char directory[PATH_MAX], char path[PATH_MAX])
{
    char name[NCT_SUBFILE_NAME_SIZE];
    int err = find_directory(container, subfile->data_file, directory);

    nct_subfile_name(container, subfile->data_file, subfile->writer, name);
    return err ? err : nct_path_format(path, "%s/%s", directory, name);
}

/* On Lustre, it gets the OST of its data file. Returns as nct_native_create. */
static int create_beside(const struct nct_container *container, const char *path)
{
    char whole[PATH_MAX], beside[PATH_MAX];
    int err = nct_path_resolve(whole, container->path, path);

    if (err != 0)
        return err;
    snprintf(beside, sizeof beside, "%.*s", (int)(strrchr(whole, '.') - whole), whole);
    return nct_native_create_like(whole, beside);
}

static int update_tag(const struct nct_container *container, int data_file)
{
    char path[PATH_MAX];
    struct stat status;
    int err = nct_container_find(container, data_file, path, &status);

    return err ? err : nct_tag_update(container, path);
}

int nct_subfile_create(const struct nct_container *container, struct nct_subfile *subfile)
{
    char directory[PATH_MAX], path[PATH_MAX];
    int err = update_tag(container, subfile->data_file);

    if (err == 0)
        err = find_path(container, subfile, directory, path);
    int created = err ? err : create_beside(container, path);

    subfile->descriptor.fd = -1;
    if (created < 0)
        return created;
    if (created) {
        (void)nct_member_inherit(container->directory, path);
        err = nct_descriptor_open(&subfile->descriptor, container->directory, path, O_WRONLY);
    } else {
        err = nct_member_create(&subfile->descriptor, container->directory, path);
    }
    if (err != 0)
        return err;
    err = nct_sync_names(container->directory, directory);
    if (err != 0) {
        (void)nct_descriptor_close(&subfile->descriptor);
        nct_os.unlink(container->directory, path);
    }
    return err;
}

int nct_subfile_open(const struct nct_container *container, struct nct_subfile *subfile)
{
    char directory[PATH_MAX], path[PATH_MAX];
    int err = find_path(container, subfile, directory, path);

    subfile->descriptor.fd = -1;
    if (err != 0)
        return err;
    err = nct_descriptor_open(&subfile->descriptor, container->directory, path, O_RDONLY);
    return err == -ENOENT ? nct_fail(-ESTALE, "it is missing") : err;
}

int nct_subfiles_list(const struct nct_container *container, int data_file, nct_entry_fn *visit,
                      void *context)
{
    char directory[PATH_MAX], prefix[NCT_SUBFILE_NAME_SIZE];
    int err = find_directory(container, data_file, directory);

    nct_subfile_name(container, data_file, 0, prefix);
    strrchr(prefix, '.')[1] = '\0';
    return err ? err : nct_list_directory(container->directory, directory, prefix, visit, context);
}

static int remove_unless_kept(void *kept, int directory, const char *name)
{
    if (strcmp(name, kept) == 0 || nct_os.unlink(directory, name) == 0 || errno == ENOENT)
        return 0;
    return nct_fail_errno(name, errno);
}

int nct_subfiles_remove(const struct nct_container *container, int data_file, uint64_t kept)
{
    char name[NCT_SUBFILE_NAME_SIZE];

    nct_subfile_name(container, data_file, kept, name);
    return nct_subfiles_list(container, data_file, remove_unless_kept, name);
}

int nct_subfile_remove(const struct nct_container *container, int data_file, uint64_t writer)
{
    const struct nct_subfile subfile = {.writer = writer, .data_file = data_file};
    char directory[PATH_MAX], path[PATH_MAX];
    int err = find_path(container, &subfile, directory, path);

    return err ? err : remove_unless_kept("", container->directory, path);
}

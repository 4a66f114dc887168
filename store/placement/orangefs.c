/*
 * Creating a file on OrangeFS, which takes its distribution from its directory's attributes.
 *
 * The user's directory is shared with other jobs, so the file is made in one of its own, and moved
 * out. OrangeFS has no link and no rename that refuses to replace, so that directory, which is
 * named after the file, also keeps two jobs from creating the file at once.
 */
#include "base/checksum.h"
#include "store/placement/native.h"

#include <sys/xattr.h>

enum { PARAMETERS_SIZE = 1024, PAUSE_MICROSECONDS = 10000, MOST_PAUSES = 1000 };

/* A new directory has inherited its parent's attributes, so an empty value removes one. */
static int set_attribute(const char *directory, const char *name, const char *value)
{
    if (value[0] ? setxattr(directory, name, value, strlen(value), 0) == 0
                 : removexattr(directory, name) == 0 || errno == ENODATA || errno == ENOENT)
        return 0;
    nct_explain_errno(name, errno);
    return nct_fail(-NCT_EPLACEMENT, "OrangeFS refuses %s", nct_error_message());
}

static int set_distribution(const char *directory, const struct nct_distribution_choice *choice)
{
    char parameters[PARAMETERS_SIZE] = "";
    int used = 0;

    for (int i = 0; i < NCT_MAX_PARAMETERS && used < PARAMETERS_SIZE; i++) {
        if (choice->values[i][0])
            used += snprintf(parameters + used, (size_t)(PARAMETERS_SIZE - used), "%s%s:%s",
                             used ? "," : "", choice->kind->parameters[i].name, choice->values[i]);
    }
    if (used >= PARAMETERS_SIZE)
        return nct_fail(-NCT_EPLACEMENT, "OrangeFS takes at most %d characters of parameters",
                        PARAMETERS_SIZE - 1);
    int err = set_attribute(directory, "user.pvfs2.dist_name", choice->kind->name);
    return err ? err : set_attribute(directory, "user.pvfs2.dist_params", parameters);
}

static int set_attributes(const char *directory, const struct nct_placement *placement)
{
    int servers = placement->servers, err = 0;
    char count[16] = "";

    if (placement->choice.kind != &nct_simple_stripe) {
        struct nct_distribution *distribution;
        err = nct_placement_distribute(placement, &distribution);
        if (err != 0)
            return err;
        servers = distribution->data_files;
        free(distribution);
    }
    if (servers > 0)
        snprintf(count, sizeof count, "%d", servers);
    if (servers != 0)
        err = set_attribute(directory, "user.pvfs2.num_dfiles", count);
    if (err == 0 && (placement->named || placement->choice.values[0][0]))
        err = set_distribution(directory, &placement->choice);
    return err;
}

static int check_free(const char *path)
{
    struct stat status;

    if (lstat(path, &status) == 0)
        return nct_fail_errno("cannot create", EEXIST);
    return errno == ENOENT ? 0 : nct_fail_errno("cannot create", errno);
}

static int make_directory(const char *directory, const char *path)
{
    for (int pauses = 0; mkdir(directory, 0700) != 0; pauses++) {
        int err = errno == EEXIST ? check_free(path) : nct_fail_errno("cannot create", errno);
        if (err != 0)
            return err;
        if (pauses == MOST_PAUSES)
            return nct_fail(-EBUSY, "unless another job is creating it, remove %s",
                            nct_path_tail(directory));
        usleep(PAUSE_MICROSECONDS);
    }
    return 0;
}

static int create_and_move(const char *staging, const char *path)
{
    struct nct_descriptor created;
    int err = nct_descriptor_create(&created, AT_FDCWD, staging, DEFFILEMODE);

    if (err == -EINVAL)
        return nct_fail(-NCT_EPLACEMENT, "OrangeFS refuses the distribution");
    if (err == 0)
        err = nct_descriptor_close(&created);
    if (err == 0)
        err = check_free(path);
    if (err == 0 && rename(staging, path) != 0)
        err = nct_fail_errno("cannot create", errno);
    return err;
}

int nct_orangefs_create(const char *path, const struct nct_placement *placement)
{
    char directory[PATH_MAX], staging[PATH_MAX];
    const char *name = nct_path_name(path);
    int err = nct_path_format(directory, "%.*s.nct-new-%016" PRIx64, (int)(name - path), path,
                              (uint64_t)XXH64(name, strlen(name), 0));

    if (err == 0)
        err = nct_path_format(staging, "%s/file", directory);
    if (err == 0)
        err = make_directory(directory, path);
    if (err != 0)
        return err;
    err = set_attributes(directory, placement);
    if (err == 0)
        err = create_and_move(staging, path);
    if (err != 0)
        unlink(staging);
    rmdir(directory);
    return nct_native_result(placement, err);
}

/* Which GlusterFS clients may rewrite holes. A folder and a mount table stand for the client. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/io/filesystem.h"
#include "base/os.h"
#include "tests/unit/support.h"

#define CLIENT "volume a\n    type protocol/client\n    option transport-type socket\nend-volume\n"

static const char *const folders[] = {"my mount", "my mount/.meta", "my mount/.meta/graphs",
                                      "my mount/.meta/graphs/active"};
static const char graph_path[] = "my mount/.meta/graphs/active/volfile";

static int fuse_statfs(int fd, struct statfs *status)
{
    (void)fd;
    status->f_type = 0x65735546;
    return 0;
}

static void *refused_mmap(void *address, size_t size, int protection, int flags, int fd,
                          off_t offset)
{
    (void)address, (void)size, (void)protection, (void)flags, (void)fd, (void)offset;
    errno = ENODEV;
    return MAP_FAILED;
}

static void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");

    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static struct nct_filesystem mounted(const char *type, const char *graph, bool page_cache)
{
    char home[] = "/tmp/nct-test-XXXXXX", line[256];
    int fd = scratch_file("x", 1);
    struct stat status;

    assert_true(mkdtemp(home) && chdir(home) == 0 && fstat(fd, &status) == 0);
    for (size_t i = 0; i < COUNT(folders); i++)
        assert_int_equal(mkdir(folders[i], 0700), 0);
    if (graph)
        write_text(graph_path, graph);
    snprintf(line, sizeof line, "50 32 %u:%u / %s/my\\040mount rw shared:1 - %s host:/v rw\n",
             major(status.st_dev), minor(status.st_dev), home, type);
    write_text("mounts", line);
    nct_os.mount_table = "mounts";
    nct_os.fstatfs = fuse_statfs;
    nct_os.mmap = page_cache ? mmap : refused_mmap;

    const struct nct_filesystem found = nct_filesystem_of(fd, status.st_dev);
    unlink(graph_path);
    unlink("mounts");
    for (size_t i = COUNT(folders); i-- > 0;)
        rmdir(folders[i]);
    rmdir(home);
    close(fd);
    return found;
}

static bool is_safe(const char *type, const char *graph, bool page_cache)
{
    const struct nct_filesystem found = mounted(type, graph, page_cache);

    assert_int_equal(found.needs_direct, found.known_safe && page_cache);
    return found.known_safe;
}

static void only_a_client_with_no_cache_of_its_own_is_safe(void **state)
{
    (void)state;
    assert_true(is_safe("fuse.glusterfs", CLIENT, false));
    assert_true(is_safe("fuse.glusterfs", CLIENT, true));
    assert_false(is_safe("fuse.glusterfs", CLIENT "    type performance/write-behind\n", false));
    assert_false(is_safe("fuse.glusterfs", CLIENT "    type features/unheard-of\n", false));
    assert_false(is_safe("fuse.glusterfs", "", false));
    assert_false(is_safe("fuse.glusterfs", NULL, false));
    assert_false(is_safe("fuse.sshfs", CLIENT, false));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(only_a_client_with_no_cache_of_its_own_is_safe, restore_os),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

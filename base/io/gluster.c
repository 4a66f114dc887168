/*
 * A client is trusted only if every translator in its graph is on a list of harmless ones. One that
 * is unknown, or a graph that cannot be read, counts as a cache.
 */
#include "base/io/gluster.h"

#include "base/text.h"

#include <sys/mman.h>

/* The translators that are known to hold back no write, and to keep no data and no size. */
static const char *const plain_translators[] = {
    "protocol/client",        "cluster/distribute",
    "cluster/replicate",      "features/utime",
    "debug/io-stats",         "meta",
    "performance/io-threads", NULL,
};

/* FUSE refuses a shared mapping of a file that bypasses the page cache. */
bool nct_fuse_caches_pages(int fd)
{
    void *mapping = nct_os.mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);

    if (mapping == MAP_FAILED)
        return errno != ENODEV;
    nct_os.munmap(mapping, 1);
    return true;
}

static bool has_only_plain_translators(FILE *graph)
{
    char *line = NULL, type[64];
    size_t capacity = 0;
    bool any = false, all = true;

    while (getline(&line, &capacity, graph) > 0) {
        if (sscanf(line, " type %63s", type) == 1) {
            any = true;
            all &= nct_find_word(plain_translators, type) >= 0;
        }
    }
    free(line);
    return any && all && feof(graph);
}

bool nct_gluster_client_is_plain(dev_t device, const char *mount_point)
{
    char path[PATH_MAX];
    struct stat status;

    /* The client shows its own configuration in this hidden folder. */
    snprintf(path, sizeof path, "%s/.meta/graphs/active/volfile", mount_point);
    FILE *graph = fopen(path, "re");
    if (!graph)
        return false;
    bool is_plain = nct_os.fstat(fileno(graph), &status) == 0 && status.st_dev == device &&
                    has_only_plain_translators(graph);
    fclose(graph);
    return is_plain;
}

/* Turns the placement hints into a distribution, and refuses those that do not fit together. */
#include "store/placement/placement.h"

#include "store/codec/codec.h"

enum { MOST_SERVERS = 65536 }; /* of a parallel file system */

int nct_split_directories(char *list, char *directories[NCT_MOST_DATA_FILES])
{
    int count = 0;

    while (list && list[strspn(list, NCT_SPACES)]) {
        char *directory = strsep(&list, ":");
        directory += strspn(directory, NCT_SPACES);
        for (size_t end = strlen(directory); end > 0 && strchr(NCT_SPACES, directory[end - 1]);)
            directory[--end] = '\0';
        if (!directory[0])
            return nct_fail(-EINVAL, "directory %d of the list is empty", count + 1);
        directories[count++] = directory;
    }
    return count;
}

int nct_placement_distribute(const struct nct_placement *placement,
                             struct nct_distribution **distribution)
{
    char list[NCT_PARAMETER_SIZE], *directories[NCT_MOST_DATA_FILES];

    memcpy(list, placement->directories, sizeof list);
    int available = list[0] ? nct_split_directories(list, directories) : MOST_SERVERS;
    if (available <= 0)
        return -NCT_EPLACEMENT;
    if (placement->first_server >= available)
        return nct_fail(-NCT_EPLACEMENT, "start_iodevice is %d, of 0 to %d",
                        placement->first_server, available - 1);
    if (placement->compression.codec != NCT_RAW && placement->choice.kind == &nct_varstrip_dist)
        return nct_fail(-NCT_EPLACEMENT, "nct_codec does not go with varstrip_dist: each rank "
                                         "writes to the directory that pairs off with it");
    /* Chunks may have several data files in one directory, as on the OSTs of Lustre. */
    if (nct_placement_needs_container(placement) && (placement->servers > 0 || !list[0]))
        available = (int)nct_min(nct_max(placement->servers, 1), NCT_MOST_DATA_FILES);
    else if (placement->servers > 0)
        available = (int)nct_min(available, placement->servers);
    int err = nct_distribution_make(&placement->choice, available, distribution);
    return err == -EINVAL ? -NCT_EPLACEMENT : err;
}

int nct_placement_check(const struct nct_placement *placement)
{
    struct nct_distribution *distribution = NULL;

    if (!placement->named && !nct_placement_is_container(placement))
        return 0;
    int err = nct_placement_distribute(placement, &distribution);
    free(distribution);
    return err;
}

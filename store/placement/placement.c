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

/* Or else the new container could never be opened. */
static int check_repeatable(struct nct_distribution **distribution)
{
    struct nct_distribution *again;
    char text[NCT_ENCODING_SIZE];

    nct_distribution_encode(*distribution, text);
    int err = nct_distribution_decode(text, (*distribution)->data_files, &again);
    free(again);
    if (err == 0)
        return 0;
    free(*distribution);
    *distribution = NULL;
    return nct_fail(err, "when it is set up again, %s", nct_error_message());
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
    if (placement->compression.codec != NCT_RAW &&
        (placement->choice.kind == &nct_varstrip_dist || nct_placement_is_registered(placement)))
        return nct_fail(-NCT_EPLACEMENT,
                        "nct_codec does not go with %s: each rank writes to the directory that "
                        "pairs off with it",
                        placement->choice.kind->name);
    /* Chunks may have several data files in one directory, as on the OSTs of Lustre. */
    if (nct_placement_needs_container(placement) && (placement->servers > 0 || !list[0]))
        available = (int)nct_min(nct_max(placement->servers, 1), NCT_MOST_DATA_FILES);
    else if (placement->servers > 0)
        available = (int)nct_min(available, placement->servers);
    int err = nct_distribution_make(&placement->choice, available, distribution);
    if (err == 0 && nct_placement_is_registered(placement))
        err = check_repeatable(distribution);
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

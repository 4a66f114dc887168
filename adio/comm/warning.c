/* Warnings of keys that neither NCT nor the MPI will read. */
#include "adio/comm/warning.h"

#include "base/checksum.h"
#include "hints/spelling.h"

bool nct_is_first_warning(const char *text)
{
    enum { MOST_WARNINGS = 256 };
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static uint64_t given[MOST_WARNINGS];
    static int count;
    const uint64_t hash = XXH64(text, strlen(text), 0);
    int index = 0;

    pthread_mutex_lock(&mutex);
    while (index < count && given[index] != hash)
        index++;
    bool is_first = index == count && count < MOST_WARNINGS;
    if (is_first)
        given[count++] = hash;
    pthread_mutex_unlock(&mutex);
    return is_first;
}

void nct_warn_of_misspelt_keys(const struct nct_hint_list *list)
{
    for (const char *key = NULL; (key = nct_list_next(list, key));) {
        const char *meant = nct_key_meant(key);

        if (meant && nct_is_first_warning(key))
            fprintf(stderr, "nct: ignoring the unknown hint %s; did you mean %s?\n", key, meant);
    }
}

void nct_mpi_warn_of_misspelt_keys(const struct nct_comm *comm, const struct nct_hint_list *list,
                                   MPI_Info info)
{
    struct nct_hint_list keys;
    char name[MPI_MAX_INFO_KEY + 1];
    int count = 0, speaker = INT_MAX;

    nct_list_copy(&keys, list);
    if (info != MPI_INFO_NULL)
        PMPI_Info_get_nkeys(info, &count);
    for (int i = 0; i < count; i++) {
        PMPI_Info_get_nthkey(info, i, name);
        (void)nct_list_set(&keys, name, "");
    }
    for (const char *key = NULL; (key = nct_list_next(&keys, key));)
        speaker = nct_key_meant(key) ? comm->rank : speaker;
    nct_comm_reduce_spinning(comm, &speaker, 1, MPI_INT, MPI_MIN);
    if (speaker == comm->rank)
        nct_warn_of_misspelt_keys(&keys);
}

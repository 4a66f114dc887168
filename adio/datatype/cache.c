/* The keys of the caches. A key ends with the MPI, and nothing is cached once that end has begun.
 */
#include "adio/datatype/cache.h"

#include "adio/comm/finalize.h"

/* Also keeps a thread from replacing a value between another's finding and retaining it. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct nct_type_cache *caches;

static int forget(MPI_Datatype datatype, int key, void *value, void *cache)
{
    (void)datatype, (void)key;
    ((struct nct_type_cache *)cache)->release(value);
    return MPI_SUCCESS;
}

static void free_keys(void)
{
    pthread_mutex_lock(&mutex);
    for (; caches; caches = caches->next) {
        caches->has_key = false;
        PMPI_Type_free_keyval(&caches->key);
    }
    pthread_mutex_unlock(&mutex);
}

void *nct_type_cache_find(struct nct_type_cache *cache, MPI_Datatype datatype)
{
    void *value = NULL;
    int found = false;

    pthread_mutex_lock(&mutex);
    if (cache->has_key)
        PMPI_Type_get_attr(datatype, cache->key, (void *)&value, &found);
    if (found)
        cache->retain(value);
    pthread_mutex_unlock(&mutex);
    return found ? value : NULL;
}

void nct_type_cache_add(struct nct_type_cache *cache, MPI_Datatype datatype, void *value)
{
    pthread_mutex_lock(&mutex);
    if (!cache->has_key && nct_mpi_at_finalize(free_keys) &&
        PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, forget, &cache->key, cache) == MPI_SUCCESS) {
        cache->has_key = true;
        cache->next = caches;
        caches = cache;
    }
    if (cache->has_key && PMPI_Type_set_attr(datatype, cache->key, value) == MPI_SUCCESS)
        cache->retain(value);
    pthread_mutex_unlock(&mutex);
}

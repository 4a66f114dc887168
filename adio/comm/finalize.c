/* The functions that wait for the end of the MPI. None is called under the mutex. */
#include "adio/comm/finalize.h"

enum { MOST_FUNCTIONS = 16 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void (*functions[MOST_FUNCTIONS])(void);
static int function_count;
static atomic_int sessions;
static atomic_bool world_has_ended;

bool nct_mpi_has_world(void)
{
    int has_begun = false, has_ended = false;

    PMPI_Initialized(&has_begun);
    PMPI_Finalized(&has_ended);
    return has_begun && !has_ended;
}

bool nct_mpi_has_several_sessions(void)
{
    return sessions + nct_mpi_has_world() > 1;
}

int nct_mpi_thread_level(void)
{
    int level = -1;

    if (sessions == 0 && nct_mpi_has_world())
        PMPI_Query_thread(&level);
    return level;
}

static void call_functions(void)
{
    for (;;) {
        pthread_mutex_lock(&mutex);
        void (*function)(void) = function_count > 0 ? functions[--function_count] : NULL;
        pthread_mutex_unlock(&mutex);
        if (!function)
            return;
        function();
    }
}

static int end_world(MPI_Comm comm, int key, void *value, void *unused)
{
    (void)comm, (void)value, (void)unused;
    world_has_ended = true;
    if (sessions == 0)
        call_functions();
    return PMPI_Comm_free_keyval(&key);
}

/* MPI_Finalize deletes the attributes of MPI_COMM_SELF first. */
static void set_attribute(void)
{
    int key;

    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_world, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

/* Returns whether the world's end is yet to come. */
static bool watch_world(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (world_has_ended || !nct_mpi_has_world())
        return false;
    pthread_once(&once, set_attribute);
    return true;
}

bool nct_mpi_at_finalize(void (*function)(void))
{
    int index = 0;

    if (!watch_world() && sessions == 0)
        return false;
    pthread_mutex_lock(&mutex);
    while (index < function_count && functions[index] != function)
        index++;
    nct_assert(index < MOST_FUNCTIONS);
    functions[index] = function;
    function_count += index == function_count;
    pthread_mutex_unlock(&mutex);
    return true;
}

void nct_mpi_begin_session(void)
{
    sessions++;
}

void nct_mpi_end_session(void)
{
    if (--sessions == 0 && !watch_world())
        call_functions();
}

/*
 * The registry of distributions, and all that follows from a kind's three mappings.
 *
 * Invariants:
 *  - The registry has no gaps, and no two kinds with one name.
 *  - A kind is never removed or replaced, so only those who add one take the mutex.
 */
#include "store/placement/distribution.h"

enum { MOST_KINDS = 16 };

/* This kind is only a name, with no functions. Its mapping is in store/array/geometry.h. */
const struct nct_distribution_kind nct_chunked_dist = {.name = "chunked_dist"};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static const struct nct_distribution_kind *_Atomic kinds[MOST_KINDS] = {
    &nct_basic_dist, &nct_simple_stripe, &nct_varstrip_dist, &nct_chunked_dist};

const struct nct_distribution_kind *nct_distribution_kind_at(int index)
{
    return index < MOST_KINDS ? kinds[index] : NULL;
}

const struct nct_distribution_kind *nct_distribution_find(const char *name)
{
    for (int i = 0; i < MOST_KINDS && kinds[i]; i++) {
        if (strcmp(kinds[i]->name, name) == 0)
            return kinds[i];
    }
    return NULL;
}

int nct_distribution_register(const struct nct_distribution_kind *kind)
{
    int count = 0, err = 0;

    pthread_mutex_lock(&mutex);
    while (nct_distribution_kind_at(count))
        count++;
    if (nct_distribution_find(kind->name))
        err = nct_fail(-EEXIST, "the distribution %s exists already", kind->name);
    else if (count == MOST_KINDS)
        err = nct_fail(-ENOSPC, "there are %d distributions already", MOST_KINDS);
    else
        kinds[count] = kind;
    pthread_mutex_unlock(&mutex);
    return err;
}

int nct_distribution_make(const struct nct_distribution_choice *choice, int servers,
                          struct nct_distribution **made)
{
    struct nct_distribution *distribution =
        nct_os.realloc(NULL, sizeof *distribution + choice->kind->state_size);

    *made = NULL;
    if (!distribution)
        return nct_fail(-ENOMEM, "no memory for a distribution");
    distribution->choice = *choice;
    distribution->data_files = servers;
    distribution->period = 0;
    int err = choice->kind->set_up ? choice->kind->set_up(distribution) : 0;
    if (err != 0)
        free(distribution);
    else
        *made = distribution;
    return err;
}

struct nct_place nct_distribution_locate(const struct nct_distribution *distribution,
                                         int64_t offset)
{
    if (distribution->data_files == 1)
        return (struct nct_place){0, offset, NCT_MAX_OFFSET + 1 - offset};
    return distribution->choice.kind->locate(distribution, offset);
}

int64_t nct_distribution_next_mapped(const struct nct_distribution *distribution, int data_file,
                                     int64_t offset)
{
    return nct_distribution_to_logical(
        distribution, data_file, nct_distribution_bytes_before(distribution, data_file, offset));
}

int64_t nct_distribution_logical_size(const struct nct_distribution *distribution,
                                      const int64_t *sizes)
{
    int64_t size = 0;

    for (int i = 0; i < distribution->data_files; i++) {
        if (sizes[i] == 0)
            continue;
        int64_t last = nct_distribution_to_logical(distribution, i, sizes[i] - 1);
        if (last < 0 || last >= NCT_MAX_OFFSET)
            return nct_fail(-EINVAL, "data file %d cannot hold %" PRId64 " bytes", i, sizes[i]);
        size = nct_max(size, last + 1);
    }
    return size;
}

void nct_distribution_encode(const struct nct_distribution *distribution,
                             char text[NCT_ENCODING_SIZE])
{
    const struct nct_distribution_choice *choice = &distribution->choice;
    int used = snprintf(text, NCT_ENCODING_SIZE, "%.63s", choice->kind->name);

    for (int i = 0; i < NCT_MOST_PARAMETERS; i++) {
        if (choice->values[i][0])
            used += snprintf(text + used, (size_t)(NCT_ENCODING_SIZE - used), "\n%.62s=%s",
                             choice->kind->parameters[i].name, choice->values[i]);
    }
}

int nct_distribution_decode(const char *text, int data_files,
                            struct nct_distribution **distribution)
{
    struct nct_distribution_choice choice = {0};
    char copy[NCT_ENCODING_SIZE], *rest = copy;

    *distribution = NULL;
    if (snprintf(copy, sizeof copy, "%s", text) >= NCT_ENCODING_SIZE)
        return nct_fail(-EINVAL, "the distribution is too long");
    choice.kind = nct_distribution_find(strsep(&rest, "\n"));
    if (!choice.kind)
        return nct_fail(-EINVAL, "this NCT does not know the distribution \"%.64s\"", copy);
    int err = 0;
    while (rest && err == 0) {
        char *value = strsep(&rest, "\n"), *name = strsep(&value, "=");
        const struct nct_parameter *parameter = nct_parameter_find(choice.kind, name);

        if (!parameter || !value)
            return nct_fail(-EINVAL, "%s has no parameter \"%.64s\"", choice.kind->name, name);
        err = nct_distribution_choose(&choice, parameter, parameter->type, value);
    }
    if (err == 0)
        err = nct_distribution_make(&choice, data_files, distribution);
    if (err != 0 || (*distribution)->data_files == data_files)
        return err;
    free(*distribution);
    *distribution = NULL;
    return nct_fail(-EINVAL, "%s does not spread over %d data files", copy, data_files);
}

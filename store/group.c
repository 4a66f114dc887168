/* Agreement within a group, and the sharing out of data files among its members. */
#include "store/group.h"

/* NOLINTNEXTLINE(readability-non-const-parameter): the group fixes the signature */
static void keep_values(const struct nct_group *group, int *values, int count)
{
    (void)group, (void)values, (void)count;
}

static void keep_bytes(const struct nct_group *group, void *bytes, size_t size)
{
    (void)group, (void)bytes, (void)size;
}

static void keep_numbers(const struct nct_group *group, enum nct_combining how, void *values,
                         int count)
{
    (void)group, (void)how, (void)values, (void)count;
}

const struct nct_group nct_alone = {
    .size = 1, .least = keep_values, .merge = keep_bytes, .combine = keep_numbers};

void nct_group_broadcast(const struct nct_group *group, int from, void *bytes, size_t size)
{
    if (group->rank != from)
        memset(bytes, 0, size);
    group->merge(group, bytes, size);
}

int nct_group_agree(const struct nct_group *group, int err)
{
    struct {
        int err;
        char cause[NCT_MESSAGE_SIZE];
    } failure = {err, ""};
    int first = err ? group->rank : INT_MAX;

    group->least(group, &first, 1);
    if (first == INT_MAX)
        return err;
    snprintf(failure.cause, sizeof failure.cause, "%s", nct_error_message());
    nct_group_broadcast(group, first, &failure, sizeof failure);
    return nct_fail(failure.err, "%s", failure.cause);
}

int nct_group_find_owners(const struct nct_group *group, int count, nct_data_file_fn *probe,
                          void *context, int *owners)
{
    int err = 0;

    for (int i = 0; i < count; i++) {
        bool is_paired = (long long)i * group->size / count == group->rank;
        owners[i] = is_paired && probe(context, i) == 0 ? group->rank : INT_MAX;
    }
    group->least(group, owners, count);
    for (int i = 0; i < count; i++) {
        if (owners[i] == INT_MAX && probe(context, i) == 0)
            owners[i] = group->rank;
    }
    group->least(group, owners, count);
    for (int i = count - 1; i >= 0; i--) {
        if (owners[i] == INT_MAX) {
            owners[i] = -1;
            err = probe(context, i); /* for its cause */
            err = err ? err : nct_fail(-EAGAIN, "data file %d comes and goes", i);
        }
    }
    return nct_group_agree(group, err);
}

int nct_group_act(const struct nct_group *group, int count, const int *owners,
                  nct_data_file_fn *action, void *context)
{
    int err = 0;

    for (int i = 0; i < count && err == 0; i++) {
        if (owners[i] == group->rank)
            err = action(context, i);
    }
    return nct_group_agree(group, err);
}

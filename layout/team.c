#include "layout/team.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "nct/error.h"

/* NOLINTNEXTLINE(readability-non-const-parameter): the team fixes the signature */
static void keep_values(const struct nct_team *team, int *values, int count)
{
    (void)team, (void)values, (void)count;
}

static void keep_bytes(const struct nct_team *team, void *bytes, size_t size)
{
    (void)team, (void)bytes, (void)size;
}

const struct nct_team nct_alone = {.size = 1, .least = keep_values, .merge = keep_bytes};

void nct_team_broadcast(const struct nct_team *team, int from, void *bytes, size_t size)
{
    if (team->rank != from)
        memset(bytes, 0, size);
    team->merge(team, bytes, size);
}

int nct_team_agree(const struct nct_team *team, int err)
{
    struct {
        int err;
        char cause[NCT_MESSAGE_SIZE];
    } failure = {err, ""};
    int first = err ? team->rank : INT_MAX;

    team->least(team, &first, 1);
    if (first == INT_MAX)
        return err;
    snprintf(failure.cause, sizeof failure.cause, "%s", nct_error_message());
    nct_team_broadcast(team, first, &failure, sizeof failure);
    return nct_fail(failure.err, "%s", failure.cause);
}

int nct_team_find_keepers(const struct nct_team *team, int count, nct_data_file_fn *probe,
                          void *context, int *keepers)
{
    int err = 0;

    for (int i = 0; i < count; i++) {
        bool is_paired = (long long)i * team->size / count == team->rank;
        keepers[i] = is_paired && probe(context, i) == 0 ? team->rank : INT_MAX;
    }
    team->least(team, keepers, count);
    for (int i = 0; i < count; i++) {
        if (keepers[i] == INT_MAX && probe(context, i) == 0)
            keepers[i] = team->rank;
    }
    team->least(team, keepers, count);
    for (int i = count - 1; i >= 0; i--) {
        if (keepers[i] == INT_MAX) {
            keepers[i] = -1;
            err = probe(context, i); /* for its cause */
            err = err ? err : nct_fail(-EAGAIN, "data file %d comes and goes", i);
        }
    }
    return nct_team_agree(team, err);
}

int nct_team_act(const struct nct_team *team, int count, const int *keepers,
                 nct_data_file_fn *action, void *context)
{
    int err = 0;

    for (int i = 0; i < count && err == 0; i++) {
        if (keepers[i] == team->rank)
            err = action(context, i);
    }
    return nct_team_agree(team, err);
}

/* Random hints. None of them may cost a byte, on any file system. */
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "tools/torture/torture.h"

#define CHOOSE(info, key, ...)                                    \
    choose(script, info, key, (const char *const[]){__VA_ARGS__}, \
           LENGTH(((const char *const[]){__VA_ARGS__})))

static void choose(struct random *script, MPI_Info info, const char *key, const char *const *values,
                   int count)
{
    MPI_Info_set(info, key, values[random_below(script, count)]);
}

void hints_set_number(MPI_Info info, const char *key, int64_t number)
{
    char text[24];

    snprintf(text, sizeof text, "%" PRId64, number);
    MPI_Info_set(info, key, text);
}

static bool is_given_as(MPI_Info hints, const char *key, const char *wanted)
{
    char value[MPI_MAX_INFO_VAL + 1];

    return hints_find(hints, key, value) && strcasecmp(value, wanted) == 0;
}

bool hints_keep_holes(MPI_Info hints)
{
    char value[MPI_MAX_INFO_VAL + 1];

    return !hints_find(hints, "romio_ds_write", value) &&
           !is_given_as(hints, "nct_locking", "trusted") &&
           (!hints_find(hints, "nct_ds_method", value) ||
            is_given_as(hints, "nct_ds_method", "adaptive"));
}

MPI_Info hints_draw(struct round *round, bool for_open)
{
    struct random *script = &round->script;
    int64_t capacity = round->model.capacity;
    struct hint given;
    MPI_Info info;

    MPI_Info_create(&info);
    if (round->has_outsiders) {
        CHOOSE(info, "nct_ds_method", "adaptive", "adaptive", "adaptive", "naive");
    } else {
        CHOOSE(info, "nct_ds_method", "adaptive", "adaptive", "adaptive", "naive", "romio",
               "simple", "extent", "scanfile");
        CHOOSE(info, "romio_ds_write", "automatic", "enable", "enable");
    }
    CHOOSE(info, "nct_locking", "auto", "auto", "auto", "always");
    CHOOSE(info, "nct_queue_depth", "auto", "auto", "1", "3");
    CHOOSE(info, "nct_max_hole", "auto", "auto", "auto", "100", "1M");
    CHOOSE(info, "nct_latency_fs", "auto", "auto", "1ms");
    CHOOSE(info, "romio_cb_read", "automatic", "enable", "disable");
    CHOOSE(info, "romio_cb_write", "automatic", "enable", "disable");
    /* One node, or up to four, of which the last may be smaller. */
    int64_t nodes = random_one_in(script, 2) ? 1 : 2 + random_below(script, 3);
    hints_set_number(info, "nct_ranks_per_node", (job.ranks + nodes - 1) / nodes);
    hints_set_number(info, "cb_nodes", random_size(script, job.ranks));
    hints_set_number(info, "cb_buffer_size", capacity / random_size(script, 32));
    int64_t small = capacity / 64 + random_size(script, capacity);
    hints_set_number(info, "nct_buffer_size", random_one_in(script, 2) ? small : 4 << 20);
    int64_t hold = random_one_in(script, 2) ? 4 << 20 : random_size(script, 2 * capacity);
    hints_set_number(info, "nct_hold_size", random_one_in(script, 2) ? hold : 0);
    if (round->options->container)
        CHOOSE(info, "nct_codec_memory", "64K", "1M", "32M");
    if (for_open)
        CHOOSE(info, "cb_config_list", "*:1", "*:*");
    for (int i = 0; hints_get(round->options->hints, i, &given); i++)
        MPI_Info_set(info, given.key, given.value);
    return info;
}

#define _GNU_SOURCE
#include "benchmarks/common/setting.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "benchmarks/common/datafile.h"

static const char method_key[] = "nct_ds_method";

/* No MPI knows this hint. One that reports it as in force, as Open MPI does, echoes any hint. */
static const char echo_key[] = "bench_echo_probe";

const char *direction_name(enum direction direction)
{
    return direction == DIRECTION_READ ? "read" : "write";
}

struct setting setting_create(const char *name)
{
    struct setting setting;

    if (!*name || strlen(name) > SETTING_NAME_MAX)
        job_fail("setting '%s': a name has 1 to %d characters", name, SETTING_NAME_MAX);
    snprintf(setting.name, sizeof setting.name, "%s", name);
    MPI_Info_create(&setting.hints);
    return setting;
}

struct setting setting_parse(const char *text)
{
    char *copy = job_copy(text);
    char *rest = copy;
    char *name = strsep(&rest, ":");

    if (!rest || strchr(name, '='))
        job_fail("setting '%s' is not of the form NAME:KEY=VALUE,... or NAME:", text);
    struct setting setting = setting_create(trim(name));
    while (rest && *trim(rest))
        hints_parse(setting.hints, strsep(&rest, ","));
    free(copy);
    return setting;
}

void setting_inherit(struct setting *setting, MPI_Info common)
{
    struct hint hint;
    char own[MPI_MAX_INFO_VAL + 1];

    for (int i = 0; hints_get(common, i, &hint); i++) {
        if (!hints_find(setting->hints, hint.key, own))
            MPI_Info_set(setting->hints, hint.key, hint.value);
    }
}

static bool is_nct_key(const char *key)
{
    return strncmp(key, "nct_", 4) == 0;
}

bool setting_asks_for_nct(const struct setting *setting)
{
    struct hint hint;

    if (hints_find(setting->hints, method_key, hint.value))
        return strcasecmp(hint.value, "off") != 0;
    for (int i = 0; hints_get(setting->hints, i, &hint); i++) {
        if (is_nct_key(hint.key) || strcmp(hint.key, "distribution_name") == 0)
            return true;
    }
    return false;
}

bool setting_asks_for_striping(const struct setting *setting)
{
    char value[MPI_MAX_INFO_VAL + 1];

    return hints_find(setting->hints, "striping_factor", value) ||
           hints_find(setting->hints, "striping_unit", value) ||
           hints_find(setting->hints, "distribution_name", value);
}

bool setting_asks_for_container(const struct setting *setting)
{
    char value[MPI_MAX_INFO_VAL + 1];

    return (hints_find(setting->hints, "nct_datafile_dirs", value) &&
            strcasecmp(value, "off") != 0) ||
           (hints_find(setting->hints, "nct_codec", value) && strcasecmp(value, "off") != 0) ||
           (hints_find(setting->hints, "distribution_name", value) &&
            strcasecmp(value, "chunked_dist") == 0);
}

static bool shows_nct(MPI_Info in_force, MPI_Info given)
{
    struct hint hint;

    if (!hints_find(in_force, method_key, hint.value) || strcasecmp(hint.value, "off") == 0)
        return false;
    if (!hints_find(in_force, echo_key, hint.value))
        return true;
    /* NCT also reports its defaults, which no echo can. */
    for (int i = 0; hints_get(in_force, i, &hint); i++) {
        if (is_nct_key(hint.key) && !hints_find(given, hint.key, hint.value))
            return true;
    }
    return false;
}

static bool is_served_by_nct(MPI_File file, const struct setting *setting)
{
    MPI_Info in_force;
    int served = false;

    if (MPI_File_get_info(file, &in_force) == MPI_SUCCESS) {
        served = shows_nct(in_force, setting->hints);
        MPI_Info_free(&in_force);
    }
    MPI_Allreduce(MPI_IN_PLACE, &served, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return served;
}

static bool succeeded_everywhere(struct problem *problem, const char *call, int code)
{
    problem_note_mpi(problem, call, code);
    problem_agree(problem);
    return problem->verdict != VERDICT_FAILED;
}

MPI_File setting_open_path(const struct setting *setting, const char *path, int mode,
                           struct outcome *outcome)
{
    MPI_Info hints;
    MPI_File file;

    MPI_Info_dup(setting->hints, &hints);
    MPI_Info_set(hints, echo_key, "true");
    outcome->seconds -= MPI_Wtime();
    int code = MPI_File_open(MPI_COMM_WORLD, path, mode, hints, &file);
    outcome->seconds += MPI_Wtime();
    MPI_Info_free(&hints);
    if (!succeeded_everywhere(&outcome->problem, "MPI_File_open", code))
        return MPI_FILE_NULL;
    outcome->opened = true;
    outcome->served_by_nct = is_served_by_nct(file, setting);
    return file;
}

MPI_File setting_open(const struct setting *setting, enum direction direction, int64_t displacement,
                      MPI_Datatype filetype, struct outcome *outcome)
{
    int mode = direction == DIRECTION_READ ? MPI_MODE_RDONLY : MPI_MODE_RDWR;
    MPI_File file = setting_open_path(setting, datafile_path(), mode, outcome);

    if (file == MPI_FILE_NULL)
        return file;
    if (direction == DIRECTION_WRITE)
        datafile_mark_changed();
    outcome->seconds -= MPI_Wtime();
    int code = MPI_File_set_view(file, displacement, MPI_BYTE, filetype, "native", MPI_INFO_NULL);
    outcome->seconds += MPI_Wtime();
    if (!succeeded_everywhere(&outcome->problem, "MPI_File_set_view", code)) {
        MPI_File_close(&file);
        outcome->opened = false;
        return MPI_FILE_NULL;
    }
    return file;
}

void setting_close(MPI_File *file, struct outcome *outcome)
{
    outcome->seconds -= MPI_Wtime();
    int code = MPI_File_close(file);
    outcome->seconds += MPI_Wtime();
    problem_note_mpi(&outcome->problem, "MPI_File_close", code);
    problem_agree(&outcome->problem);
}

void outcome_merge(struct outcome *total, const struct outcome *sample)
{
    problem_note(&total->problem, sample->problem.verdict, "%s", sample->problem.text);
    if (sample->opened) {
        total->served_by_nct = sample->served_by_nct && (total->served_by_nct || !total->opened);
        total->opened = true;
    }
}

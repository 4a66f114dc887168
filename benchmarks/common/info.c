#define _GNU_SOURCE
#include "benchmarks/common/info.h"

#include <stdlib.h>
#include <string.h>

char *trim(char *text)
{
    text += strspn(text, " \t");
    for (size_t length = strlen(text); length > 0 && strchr(" \t", text[length - 1]);)
        text[--length] = '\0';
    return text;
}

void hints_set(MPI_Info hints, const char *key, const char *value)
{
    if (!*key || strlen(key) >= MPI_MAX_INFO_KEY)
        job_fail("hint '%s': this MPI takes keys of 1 to %d characters", key, MPI_MAX_INFO_KEY - 1);
    if (!*value || strlen(value) >= MPI_MAX_INFO_VAL)
        job_fail("hint '%s': this MPI takes values of 1 to %d characters", key,
                 MPI_MAX_INFO_VAL - 1);
    MPI_Info_set(hints, key, value);
}

void hints_parse(MPI_Info hints, const char *assignment)
{
    char *copy = job_copy(assignment);
    char *value = copy;
    char *key = strsep(&value, "=");

    if (!value)
        job_fail("hint '%s' is not of the form KEY=VALUE", assignment);
    hints_set(hints, trim(key), trim(value));
    free(copy);
}

bool hints_find(MPI_Info hints, const char *key, char value[MPI_MAX_INFO_VAL + 1])
{
    int found;

    MPI_Info_get(hints, key, MPI_MAX_INFO_VAL, value, &found);
    return found;
}

bool hints_get(MPI_Info hints, int index, struct hint *hint)
{
    int count;

    MPI_Info_get_nkeys(hints, &count);
    if (index >= count)
        return false;
    MPI_Info_get_nthkey(hints, index, hint->key);
    return hints_find(hints, hint->key, hint->value);
}

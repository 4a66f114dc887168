#include "benchmarks/common/report.h"

#include "base/utf8.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { JSON_FORMAT_VERSION = 1 };

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

struct statistics statistics_of(const double *values, int count)
{
    if (count == 0)
        return (struct statistics){NAN, NAN};

    double *sorted = job_alloc(count, sizeof *sorted);
    memcpy(sorted, values, (size_t)count * sizeof *sorted);
    qsort(sorted, (size_t)count, sizeof *sorted, compare_doubles);
    double median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    double range = count > 1 ? sorted[count - 1] - sorted[0] : NAN;
    free(sorted);
    return (struct statistics){median, range / median};
}

static const char *mpi_library(void)
{
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;

    MPI_Get_library_version(version, &length);
    return version;
}

void table_print_title(void)
{
    const char *library = mpi_library();

    printf("%s %s on ", job.program, PACKAGE_VERSION);
    for (size_t i = 0; i < strcspn(library, ",\n"); i++)
        putchar(library[i] == '\t' ? ' ' : library[i]);
    putchar('\n');
}

int table_setting_width(const struct common_options *common)
{
    int64_t width = (int64_t)strlen("setting");

    for (int i = 0; i < common->setting_count; i++)
        width = max64(width, (int64_t)strlen(common->settings[i].name));
    return (int)width;
}

void table_print_figure(int width, int decimals, double figure, const char *unit)
{
    if (isfinite(figure))
        printf(" %*.*f%s", width - 1 - (int)strlen(unit), decimals, figure, unit);
    else
        printf("%*s", width, "-");
}

static const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"ok", "wrong", "failed"};

    return names[verdict];
}

void table_print_outcome(const struct outcome *outcome)
{
    static const char *const verdicts[] = {"ok", "WRONG", "FAILED"};
    const char *served = outcome->served_by_nct ? "yes" : "no";

    printf("  %-3s  %s\n", outcome->opened ? served : "-", verdicts[outcome->problem.verdict]);
    if (outcome->problem.verdict != VERDICT_OK)
        printf("    ^ %s\n", outcome->problem.text);
    fflush(stdout);
}

void report_if_unserved(const struct common_options *common, int setting,
                        const struct outcome *outcome)
{
    static bool *warned;

    if (!warned)
        warned = job_alloc(common->setting_count, sizeof *warned);
    if (warned[setting] || !outcome->opened || outcome->served_by_nct ||
        !setting_asks_for_nct(&common->settings[setting]))
        return;
    warned[setting] = true;
    fprintf(stderr, "%s: setting '%s' asks for NCT, but NCT did not serve the file\n", job.program,
            common->settings[setting].name);
}

cJSON *json_append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();

    cJSON_AddItemToArray(array, object);
    return object;
}

/* cJSON's own numbers are doubles, which it may print with an exponent. */
void json_add_integer(cJSON *object, const char *key, int64_t value)
{
    char digits[24];

    snprintf(digits, sizeof digits, "%" PRId64, value);
    cJSON_AddRawToObject(object, key, digits);
}

static void add_setting(cJSON *settings, const struct setting *setting)
{
    cJSON *object = json_append_object(settings);
    struct hint hint;

    cJSON_AddStringToObject(object, "name", setting->name);
    cJSON *hints = cJSON_AddObjectToObject(object, "hints");
    for (int i = 0; hints_get(setting->hints, i, &hint); i++)
        cJSON_AddStringToObject(hints, hint.key, hint.value);
    cJSON_AddBoolToObject(object, "asks_for_nct", setting_asks_for_nct(setting));
}

/* With this allocator, no call of cJSON can fail. */
static void *allocate_for_json(size_t size)
{
    return job_alloc((int64_t)size, 1);
}

cJSON *json_begin(const struct common_options *common)
{
    cJSON_InitHooks(&(cJSON_Hooks){allocate_for_json, free});
    cJSON *document = cJSON_CreateObject();

    json_add_integer(document, "version", JSON_FORMAT_VERSION);
    cJSON_AddStringToObject(document, "program", job.program);
    cJSON_AddStringToObject(document, "program_version", PACKAGE_VERSION);
    cJSON_AddStringToObject(document, "mpi_library", mpi_library());
    json_add_integer(document, "rank_count", job.ranks);

    cJSON *options = cJSON_AddObjectToObject(document, "options");
    cJSON_AddStringToObject(options, "file", common->path);
    cJSON_AddBoolToObject(options, "read", common->directions[DIRECTION_READ]);
    cJSON_AddBoolToObject(options, "write", common->directions[DIRECTION_WRITE]);
    json_add_integer(options, "repeats", common->repeats);
    cJSON_AddNumberToObject(options, "min_time", common->min_time);

    cJSON *settings = cJSON_AddArrayToObject(document, "settings");
    for (int i = 0; i < common->setting_count; i++)
        add_setting(settings, &common->settings[i]);
    return document;
}

void json_add_outcome(cJSON *object, const struct outcome *outcome)
{
    const struct problem *problem = &outcome->problem;

    cJSON_AddBoolToObject(object, "served_by_nct", outcome->served_by_nct);
    cJSON_AddStringToObject(object, "verdict", verdict_name(problem->verdict));
    if (problem->verdict == VERDICT_OK)
        cJSON_AddNullToObject(object, "problem");
    else
        cJSON_AddStringToObject(object, "problem", problem->text);
}

void json_finish(cJSON *document)
{
    char *bytes = cJSON_Print(document), *text = nct_as_utf8(bytes);

    if (!text)
        job_fail("no memory for the report");
    puts(text);
    free(text);
    free(bytes);
    cJSON_Delete(document);
}

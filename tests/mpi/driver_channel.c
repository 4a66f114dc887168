/* The line to pytest, and reading and writing the values that travel on it. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "driver.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static FILE *commands, *replies;

void die(const char *problem, const char *subject)
{
    fprintf(stderr, "driver: %s: %s\n", problem, subject);
    abort();
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);

    if (!memory)
        die("out of memory", "calloc");
    return memory;
}

static FILE *open_stream(const char *directory, const char *name, int rank, const char *mode)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s.%d", directory, name, rank);
    FILE *stream = fopen(path, mode);
    if (!stream)
        die("cannot open", path);
    return stream;
}

void channel_open(const char *directory, int rank)
{
    /* Launchers forward stderr when they please; a file is complete once the reply is there. */
    FILE *log = open_stream(directory, "stderr", rank, "a");

    dup2(fileno(log), STDERR_FILENO);
    fclose(log);
    commands = open_stream(directory, "commands", rank, "r");
    replies = open_stream(directory, "replies", rank, "w");
}

void channel_close(void)
{
    fclose(commands);
    fclose(replies);
}

cJSON *channel_receive(void)
{
    char *line = NULL;
    size_t capacity = 0;
    cJSON *message = NULL;

    if (getline(&line, &capacity, commands) > 0) {
        message = cJSON_Parse(line);
        if (!message)
            die("not JSON", line);
    }
    free(line);
    return message;
}

void channel_send(cJSON *message)
{
    char *line = cJSON_PrintUnformatted(message);

    if (!line || fprintf(replies, "%s\n", line) < 0 || fflush(replies) != 0)
        die("cannot send", "reply");
    cJSON_free(line);
    cJSON_Delete(message);
}

void channel_announce(const char *event)
{
    cJSON *message = cJSON_CreateObject();

    cJSON_AddStringToObject(message, "event", event);
    channel_send(message);
}

const cJSON *member(const cJSON *object, const char *key)
{
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, key);

    return cJSON_IsNull(item) ? NULL : item;
}

/* cJSON keeps numbers as doubles, so those past 2^53 arrive as strings. */
int64_t as_integer(const cJSON *item)
{
    if (!item)
        return 0;
    return cJSON_IsString(item) ? strtoll(item->valuestring, NULL, 10) : (int64_t)item->valuedouble;
}

int64_t get_integer(const cJSON *object, const char *key)
{
    return as_integer(member(object, key));
}

bool get_flag(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(member(object, key));
}

const char *get_text(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(member(object, key));

    return text ? text : "";
}

bool text_is(const cJSON *object, const char *key, const char *text)
{
    return strcmp(get_text(object, key), text) == 0;
}

void put_integer(cJSON *object, const char *key, int64_t value)
{
    char digits[24];

    snprintf(digits, sizeof digits, "%" PRId64, value);
    cJSON_AddRawToObject(object, key, digits);
}

int constant_named(const struct constant *table, const char *name)
{
    for (; table->name; table++)
        if (strcmp(table->name, name) == 0)
            return table->value;
    die("unknown constant", name);
}

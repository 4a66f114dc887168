/* The bytes of --input. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "benchmarks/layout/contender.h"

/* Returns the cause of a failure, or NULL. */
static const char *read_repeated(FILE *file, unsigned char *content, int64_t start, int64_t size)
{
    long length = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;

    if (length <= 0)
        return length < 0 ? strerror(errno) : "it is empty";
    for (int64_t at = 0, part; at < size; at += part) {
        part = min64(size - at, length - (start + at) % length);
        if (fseek(file, (start + at) % length, SEEK_SET) != 0 ||
            fread(content + at, (size_t)part, 1, file) != 1)
            return feof(file) ? "it ends early" : strerror(errno);
    }
    return NULL;
}

unsigned char *load_input(const struct options *options)
{
    const int64_t size = useful_bytes(options);
    unsigned char *content = job_alloc(size, 1);
    struct problem problem = {0};
    FILE *file = fopen(options->input, "rb");
    const char *cause =
        file ? read_repeated(file, content, job.rank * size, size) : strerror(errno);

    if (cause)
        problem_note(&problem, VERDICT_FAILED, "--input: cannot read %s: %s", options->input,
                     cause);
    if (file)
        fclose(file);
    job_require(&problem);
    return content;
}

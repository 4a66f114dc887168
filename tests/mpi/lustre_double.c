/*
 * A double of liblustreapi.so.1, for a file system of eight OSTs with a default of two stripes of
 * 1 MiB. It has the real library's quirks, which the comments name.
 *
 * A file's layout lies in $NCT_TEST_LAYOUTS/<inode>, with a line for each component:
 * "start end size count pattern target...".
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DEFAULT UINT64_C(0x1000000000000002)
#define WIDE UINT64_C(0x1000000000000003)

enum { TARGETS = 8, MOST_STRIPES = 2000, MOST_COMPONENTS = 300, OVERSTRIPING = 4 };

struct component {
    uint64_t start, end, size, count, pattern;
    uint64_t listed; /* with one, it is only the first target */
    uint16_t targets[MOST_STRIPES];
};

struct llapi_layout {
    int count;
    struct component *at, components[MOST_COMPONENTS];
};

static const struct component fresh = {0, UINT64_MAX, DEFAULT, DEFAULT, 0, 0, {0}};

/* Loading it seeds the program's random numbers. */
__attribute__((constructor)) static void start(void)
{
    srandom((unsigned)getpid());
}

/* Only where the double is preloaded does this take the C library's place. */
int fstatfs(int fd, struct statfs *status)
{
    int result = (int)syscall(SYS_fstatfs, fd, status);

    status->f_type = 0x0BD00BD0;
    return result;
}

static bool never(void)
{
    return false;
}

/* A test that links the double in may set this, to have any call fail. */
bool (*lustre_double_fails)(void) = never;

static int unless(bool valid)
{
    valid &= !lustre_double_fails();
    errno = EINVAL;
    return valid ? 0 : -1;
}

struct llapi_layout *llapi_layout_alloc(void)
{
    struct llapi_layout *layout = unless(true) == 0 ? calloc(1, sizeof *layout) : NULL;

    if (!layout)
        return NULL;
    layout->at = &layout->components[layout->count++];
    *layout->at = fresh;
    return layout;
}

void llapi_layout_free(struct llapi_layout *layout)
{
    free(layout);
}

int llapi_layout_stripe_size_get(const struct llapi_layout *layout, uint64_t *size)
{
    *size = layout->at->size;
    return unless(true);
}

int llapi_layout_stripe_size_set(struct llapi_layout *layout, uint64_t size)
{
    layout->at->size = size;
    return unless(size == DEFAULT || (size > 0 && size % 65536 == 0 && size >> 32 == 0));
}

int llapi_layout_stripe_count_get(const struct llapi_layout *layout, uint64_t *count)
{
    *count = layout->at->count;
    return unless(true);
}

/* 0 and -1 are no counts. */
int llapi_layout_stripe_count_set(struct llapi_layout *layout, uint64_t count)
{
    layout->at->count = count;
    return unless(count == DEFAULT || count == WIDE || (count > 0 && count <= MOST_STRIPES));
}

int llapi_layout_pattern_set(struct llapi_layout *layout, uint64_t pattern)
{
    layout->at->pattern = pattern;
    return unless(pattern == 0 || pattern == OVERSTRIPING);
}

/* A target that is not chosen yet is a sentinel. */
int llapi_layout_ost_index_get(const struct llapi_layout *layout, uint64_t stripe, uint64_t *index)
{
    *index = stripe < layout->at->listed ? layout->at->targets[stripe] : DEFAULT;
    return unless(stripe < layout->at->count);
}

/* A first target with no count gives one stripe. */
int llapi_layout_ost_index_set(struct llapi_layout *layout, int stripe, uint64_t index)
{
    struct component *at = layout->at;

    if (stripe < 0 || stripe >= MOST_STRIPES || index > UINT16_MAX)
        return unless(false);
    at->targets[stripe] = (uint16_t)index;
    at->listed = (uint64_t)stripe + 1;
    if (at->count == DEFAULT || at->count < at->listed)
        at->count = at->listed;
    return unless(true);
}

/* Past the last component it returns 1. */
int llapi_layout_comp_use(struct llapi_layout *layout, int where)
{
    if (where == 3 && layout->at == &layout->components[layout->count - 1])
        return 1;
    layout->at = where == 3 ? layout->at + 1 : layout->components;
    return unless(where == 1 || where == 3);
}

int llapi_layout_comp_add(struct llapi_layout *layout)
{
    uint64_t end = layout->components[layout->count - 1].end;

    if (end == UINT64_MAX || layout->count == MOST_COMPONENTS)
        return unless(false);
    layout->at = &layout->components[layout->count++];
    *layout->at = fresh;
    layout->at->start = end;
    return unless(true);
}

int llapi_layout_comp_extent_get(const struct llapi_layout *layout, uint64_t *start, uint64_t *end)
{
    *start = layout->at->start;
    *end = layout->at->end;
    return unless(true);
}

int llapi_layout_comp_extent_set(struct llapi_layout *layout, uint64_t start, uint64_t end)
{
    layout->at->end = end;
    return unless(start == layout->at->start && start < end);
}

static FILE *open_record(int fd, const char *mode)
{
    char path[PATH_MAX];
    struct stat status = {0};

    fstat(fd, &status);
    snprintf(path, sizeof path, "%s/%ju", getenv("NCT_TEST_LAYOUTS"), (uintmax_t)status.st_ino);
    return fopen(path, mode);
}

static void parse(struct component *component, char *line)
{
    uint64_t *const fields[] = {&component->start, &component->end, &component->size,
                                &component->count, &component->pattern};

    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        *fields[i] = strtoull(line, &line, 10);
    while (*line == ' ')
        component->targets[component->listed++] = (uint16_t)strtoul(line, &line, 10);
}

/* The cursor starts on the last component. A file with no layout yet gives sentinels. */
struct llapi_layout *llapi_layout_get_by_fd(int fd, uint32_t flags)
{
    struct llapi_layout *layout = llapi_layout_alloc();
    FILE *record = layout ? open_record(fd, "r") : NULL;
    char line[8 * MOST_STRIPES];

    (void)flags;
    for (int i = 0; record && fgets(line, sizeof line, record); layout->count = ++i)
        parse(layout->at = &layout->components[i], line);
    if (record)
        fclose(record);
    return layout;
}

/* As the server does. It cuts a count down in silence. */
static bool choose_targets(struct component *c)
{
    unsigned used = 0;

    c->size = c->size == DEFAULT ? 1 << 20 : c->size;
    c->count = c->count == DEFAULT ? 2 : c->listed <= 1 && c->count > TARGETS ? TARGETS : c->count;
    if (c->listed == 0)
        c->targets[0] = 3;
    for (uint64_t i = 0; i < c->count; i++) {
        if (i > 0 && c->listed <= 1)
            c->targets[i] = (c->targets[i - 1] + 1) % TARGETS;
        if (c->targets[i] >= TARGETS || (used >> c->targets[i] & 1 && c->pattern != OVERSTRIPING))
            return false;
        used |= 1U << c->targets[i];
    }
    return (c->listed <= 1 || c->listed == c->count) && c->start % c->size == 0 &&
           (c->end == UINT64_MAX || c->end % c->size == 0);
}

/* A create that fails leaves an empty file. */
int llapi_layout_file_create(const char *path, int flags, int mode, struct llapi_layout *layout)
{
    struct component *end = layout->components + layout->count;
    int fd = lustre_double_fails() ? -1 : open(path, flags | O_CREAT | O_EXCL, mode);

    for (struct component *c = layout->components; fd >= 0 && c < end; c++) {
        if (!choose_targets(c))
            return close(fd), unless(false);
    }
    FILE *record = fd >= 0 ? open_record(fd, "w") : NULL;
    for (const struct component *c = layout->components; record && c < end; c++) {
        fprintf(record, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, c->start,
                c->end, c->size, c->count, c->pattern);
        for (uint64_t i = 0; i < c->count; i++)
            fprintf(record, " %u", c->targets[i]);
        fputc('\n', record);
    }
    if (record)
        fclose(record);
    return fd;
}

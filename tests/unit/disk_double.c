#define _GNU_SOURCE
#include "tests/unit/disk_double.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/path.h"
#include "store/container/member.h"
#include "tests/unit/support.h"

enum { MOST_FILES = 512, SECTOR = 512, PATH_SIZE = 256 };

struct image {
    char *bytes; /* NULL if there is no such file */
    size_t size;
};

struct file {
    char path[PATH_SIZE];
    struct image synced;
    bool has_durable_name;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct file files[MOST_FILES];
static int file_count, changes_left;
static const char *const *watched;
static struct nct_os before;

static struct image load(const char *path)
{
    struct stat status;
    int fd = open(path, O_RDONLY);

    if (fd < 0 || fstat(fd, &status) != 0)
        return (struct image){0};
    struct image image = {malloc((size_t)status.st_size + 1), (size_t)status.st_size};
    assert_int_equal(read(fd, image.bytes, image.size), image.size);
    close(fd);
    return image;
}

/* An empty name stands for the descriptor's own file. */
static struct file *find(int fd, const char *name)
{
    char link[32], target[PATH_SIZE] = "", path[PATH_SIZE];

    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    assert_in_range(readlink(link, target, sizeof target - 1), 1, sizeof target - 2);
    assert_in_range(snprintf(path, sizeof path, "%s%s%s", target, *name ? "/" : "", name), 1,
                    sizeof path - 1);
    for (int i = 0; i < file_count; i++) {
        if (strcmp(files[i].path, path) == 0)
            return &files[i];
    }
    assert_true(file_count < MOST_FILES);
    files[file_count] = (struct file){0};
    memcpy(files[file_count].path, path, sizeof path);
    return &files[file_count++];
}

static void keep_content(struct file *file)
{
    free(file->synced.bytes);
    file->synced = load(file->path);
}

static int note(void *is_durable, int directory, const char *name)
{
    struct stat status;

    /* The gates of data files were synced when they were made. */
    if (fstatat(directory, name, &status, 0) == 0 && S_ISDIR(status.st_mode))
        return name[0] == '.' ? 0 : nct_list_directory(directory, name, "", note, is_durable);
    struct file *file = find(directory, name);
    file->has_durable_name |= is_durable != NULL;
    if (is_durable)
        keep_content(file);
    return 0;
}

static void keep_names(int directory)
{
    char link[32], target[PATH_SIZE] = "";

    snprintf(link, sizeof link, "/proc/self/fd/%d", directory);
    ssize_t length = readlink(link, target, sizeof target - 1);
    assert_int_equal(nct_list_directory(directory, ".", "nct-", note, NULL), 0);
    for (struct file *file = files; file < files + file_count; file++) {
        if (strrchr(file->path, '/') == file->path + length &&
            strncmp(file->path, target, (size_t)length) == 0)
            file->has_durable_name = access(file->path, F_OK) == 0;
    }
}

/* Always follow it with `end`. */
static bool begin(void)
{
    pthread_mutex_lock(&mutex);
    errno = EIO;
    return --changes_left > 0;
}

static int end(int result)
{
    pthread_mutex_unlock(&mutex);
    return result;
}

static ssize_t disk_pwrite(int fd, const void *data, size_t size, off_t offset)
{
    return end(begin() ? (int)pwrite(fd, data, size, offset) : -1);
}

static int disk_sync(int fd)
{
    struct stat status;

    if (!begin() || fstat(fd, &status) != 0)
        return end(-1);
    if (S_ISDIR(status.st_mode))
        keep_names(fd);
    else
        keep_content(find(fd, ""));
    return end(0);
}

static int disk_rename(int directory, const char *from, const char *to)
{
    if (!begin())
        return end(-1);
    const struct image *old = &find(directory, from)->synced;
    find(directory, to)->synced = (struct image){
        memcpy(malloc(old->size + 1), old->size ? old->bytes : "", old->size), old->size};
    return end(renameat(directory, from, directory, to));
}

static int disk_unlink(int directory, const char *name)
{
    return end(begin() ? unlinkat(directory, name, 0) : -1);
}

static void note_all(bool is_durable)
{
    for (const char *const *directory = watched; *directory; directory++)
        assert_int_equal(
            nct_list_directory(AT_FDCWD, *directory, "nct-", note, is_durable ? files : NULL), 0);
}

void disk_start(const char *const *directories, int changes)
{
    watched = directories;
    changes_left = changes;
    note_all(true);
    before = nct_os;
    nct_os.pwrite = disk_pwrite;
    nct_os.sync = disk_sync;
    nct_os.rename = disk_rename;
    nct_os.unlink = disk_unlink;
}

bool disk_has_power(void)
{
    pthread_mutex_lock(&mutex);
    return end(changes_left > 0);
}

static void store(const char *path, struct image image)
{
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(write(fd, image.size ? image.bytes : "", image.size), image.size);
    close(fd);
}

/* A sector that was not synced is new, as it was, or whatever the disk had there. */
static void tear(struct image *now, const struct image *synced)
{
    bool loses_all = random_below(2);

    if (now->size > synced->size && random_below(2))
        now->size = synced->size + (size_t)random_below((int64_t)(now->size - synced->size));
    for (size_t at = 0, size; at < now->size; at += size) {
        size_t limit = at < synced->size && synced->size < now->size ? synced->size : now->size;
        size = limit - at < SECTOR ? limit - at : SECTOR;
        if (!loses_all && random_below(2))
            continue;
        if (at < synced->size)
            memcpy(now->bytes + at, synced->bytes + at, size);
        else
            memset(now->bytes + at, (int)(random_below(2) * random_below(256)), size);
    }
}

static bool crash_file(const struct file *file)
{
    struct image now = load(file->path);
    bool exists = now.bytes != NULL;
    bool stays = exists == file->has_durable_name ? exists : random_below(2);
    bool is_synced = exists && now.size == file->synced.size &&
                     (now.size == 0 || memcmp(now.bytes, file->synced.bytes, now.size) == 0);

    if (!stays) {
        unlink(file->path);
    } else if (!exists) {
        store(file->path, file->synced);
    } else if (!is_synced) {
        tear(&now, &file->synced);
        store(file->path, now);
    }
    free(now.bytes);
    return stays != exists || (stays && !is_synced);
}

int disk_crash(void)
{
    int changed = 0;

    nct_os = before;
    note_all(false);
    for (; file_count > 0; free(files[file_count].synced.bytes))
        changed += crash_file(&files[--file_count]);
    return changed;
}

#define _GNU_SOURCE
#include "tests/unit/log_support.h"

#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "base/arith.h"

static char scratch[32];

static int skip_sync(int fd)
{
    (void)fd;
    return 0;
}

int enter_scratch(void **state)
{
    (void)state;
    nct_os.sync = skip_sync;
    snprintf(scratch, sizeof scratch, "/tmp/nct-test-XXXXXX");
    return !mkdtemp(scratch) || chdir(scratch) || mkdir("a", 0700) || mkdir("b", 0700);
}

int leave_scratch(void **state)
{
    restore_os(state);
    return rmdir("a") || rmdir("b") || chdir("/") || rmdir(scratch);
}

void create_log(int codec, int64_t chunk_size, const char *directories)
{
    struct nct_placement placement = {.choice = {&nct_simple_stripe, {"65536"}},
                                      .first_server = -1,
                                      .compression = {codec, 1, chunk_size, 0}};

    snprintf(placement.directories, sizeof placement.directories, "%s", directories);
    assert_int_equal(nct_store_create(&nct_alone, "file", &placement, NULL), 0);
}

void remove_log(void)
{
    assert_int_equal(nct_store_remove(&nct_alone, "file", NULL), 0);
}

void configure(struct nct_store *store, struct nct_compression compression, int depth)
{
    struct nct_settings settings = store->anchor->settings;

    settings.compression = compression;
    settings.queue_depth = depth;
    settings.among_other_opens = true;
    nct_store_configure(store, &settings);
}

void hold_writes(struct nct_store *store, int64_t size)
{
    store->anchor->settings.hold_size = size;
    nct_store_reconfigure(store);
}

struct nct_store *open_log(bool writable)
{
    struct nct_store *store;

    assert_int_equal(nct_store_open("file", writable, &store), 0);
    assert_int_equal(writable ? nct_writers_join(nct_container_of(store), true) : 0, 0);
    store->anchor->settings.among_other_opens = true;
    nct_store_reconfigure(store);
    return store;
}

struct nct_log *log_of(struct nct_store *store)
{
    while (!(store->ops->traits & NCT_STORE_APPENDS))
        store = store->lower;
    return (struct nct_log *)store;
}

static void say_nothing(void)
{
}

int verify_log(struct nct_store *store)
{
    return nct_log_verify(&log_of(store)->store,
                          &(struct nct_output){.fault = say_nothing, .progress = ignore_progress});
}

struct nct_store *open_stranger(bool writable)
{
    struct nct_store *store = open_log(writable);

    nct_open_logs_remove(log_of(store));
    log_of(store)->has_other_opens = false;
    return store;
}

struct nct_store *open_job(void)
{
    struct nct_store *store = open_stranger(true);

    assert_int_equal(nct_store_join(store, &nct_alone, true), 0);
    return store;
}

void clean_now(struct nct_store *store, bool is_thorough)
{
    struct nct_log *log = log_of(store);

    log->churn.all.suspect += (int64_t)1 << 40;
    if (is_thorough) {
        nct_log_clean_together(log, &nct_alone, true);
        return;
    }
    pthread_mutex_lock(&log->mutex);
    nct_log_clean_own(log, false);
    pthread_mutex_unlock(&log->mutex);
}

int64_t count_files(const char *pattern, int64_t *bytes)
{
    struct stat status;
    glob_t found = {0};
    int64_t count = glob(pattern, 0, NULL, &found) == 0 ? (int64_t)found.gl_pathc : 0, sum = 0;

    for (int64_t i = 0; i < count; i++)
        sum += stat(found.gl_pathv[i], &status) == 0 ? status.st_size : 0;
    globfree(&found);
    if (bytes)
        *bytes = sum;
    return count;
}

void fill_compressible(char *bytes, int64_t size)
{
    int64_t period = nct_min(size, 1 + random_below(40));

    fill_random(bytes, (size_t)period);
    for (int64_t i = period; i < size; i++)
        bytes[i] = bytes[i - period];
}

void draw_blocks(struct change *change, int64_t capacity)
{
    change->offset = random_below(capacity);
    int64_t room = capacity - change->offset;
    change->size = 1 + random_below(nct_min(room, 1 << random_below(15)));
    change->stride = change->size + random_below(1 << random_below(12));
    change->count = 1 + random_below(2) * random_below((room - change->size) / change->stride + 1);
    if (random_below(4))
        fill_compressible(change->bytes, change->size * change->count);
    else
        fill_random(change->bytes, (size_t)(change->size * change->count));
}

void apply_change(struct flat_file *file, const struct change *change)
{
    if (change->count == 0) {
        memset(file->bytes + change->offset, 0, (size_t)(CAPACITY - change->offset));
        file->size = change->offset;
    }
    for (int64_t i = 0, at = change->offset; i < change->count; i++, at += change->stride) {
        memcpy(file->bytes + at, change->bytes + i * change->size, (size_t)change->size);
        file->size = nct_max(file->size, at + change->size);
    }
}

int64_t move_blocks(struct nct_store *store, nct_direction direction, struct change *change)
{
    int64_t length = change->size * change->count;
    struct nct_layout in_file, in_memory;
    struct nct_shape *block;

    if (change->count == 0)
        return set_size(store, change->offset);
    int err = nct_shape_create(&block);
    if (err != 0 || (err = nct_shape_append_blocks(block, 0, 1, 0, change->size)) != 0) {
        nct_shape_release(block);
        return err;
    }
    nct_shape_finish(block);
    assert_int_equal(nct_layout_cover(&in_file, block, change->offset, change->stride, 0, length),
                     0);
    assert_int_equal(nct_layout_block(&in_memory, 0, length), 0);
    int64_t moved =
        nct_store_transfer(store, &(struct nct_request){direction, &in_file, 0, length, &in_memory,
                                                        .address = (uintptr_t)change->bytes});
    nct_shape_release(block);
    return moved;
}

int read_flat(struct nct_store *store, struct flat_file *file)
{
    file->size = nct_store_size(store, INT64_MAX);
    if (file->size < 0)
        return (int)file->size;
    memset(file->bytes, 0xee, (size_t)nct_min(file->size, CAPACITY));
    int64_t got = nct_store_move_range(store, NCT_READ, 0, file->bytes, CAPACITY);
    assert_true(got < 0 || got == nct_min(file->size, CAPACITY));
    return (int)nct_min(got, 0);
}

int ignore_progress(int64_t done, int64_t total)
{
    assert_true(0 <= done && (done <= total || total < 0));
    return 0;
}

bool are_equal(const struct flat_file *a, const struct flat_file *b)
{
    return a->size == b->size && memcmp(a->bytes, b->bytes, (size_t)a->size) == 0;
}

void assert_holds(struct nct_store *store, const struct flat_file *expected)
{
    static struct flat_file found;

    if (read_flat(store, &found) != 0)
        fail_msg("%s", nct_error_message());
    assert_int_equal(found.size, expected->size);
    assert_true(are_equal(&found, expected));
}

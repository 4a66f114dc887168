/* Parses a pattern, runs the planner on it with each method, and prints the totals. */
#include "tools/explain.h"

#include "base/text.h"
#include "base/units.h"
#include "nct/plan/method.h"

enum { USUAL_SIZE = 64 << 20, FEWEST_TILES = 16, MOST_WINDOWS = 1000000, WINDOWS_SHOWN = 2 };
enum { MAPPED = NCT_WINDOW_KINDS };

static const char *const kind_names[] = {"direct", "vectored", "sieved", "mapped"};
static const char *const medium_names[] = {
    [NCT_CACHE] = "cache", [NCT_NETWORK] = "network", [NCT_DISK] = "disk"};

struct tile {
    struct nct_shape *shape;
    int64_t extent;
};

struct total {
    int64_t windows[NCT_WINDOW_KINDS + 1], count;
    int64_t data;
    struct nct_work work;
    double seconds;
    struct nct_window first[WINDOWS_SHOWN];
};

static int add_to_tile(struct tile *tile, const char *text, bool is_data)
{
    int64_t size, offset = tile->extent;

    if (!nct_parse_size(text, &size) || (is_data && size == 0))
        return nct_fail(-EINVAL,
                        "\"%.64s\" is not the size of a %s; a pattern is DATA/HOLE, such as 64/4K, "
                        "or GAP-SIZE,GAP-SIZE,...[,HOLE]",
                        text, is_data ? "block" : "hole");
    if (size > NCT_MAX_OFFSET - offset)
        return nct_fail(-EOVERFLOW, "the pattern is longer than any file");
    tile->extent += size;
    return is_data ? nct_shape_append_blocks(tile->shape, offset, 1, 0, size) : 0;
}

/* The two forms are those of mpi-pattern-bench. */
static int parse_pattern(struct tile *tile, char *text)
{
    int err = 0;

    if (nct_has_digit_groups(text))
        return nct_fail(-EINVAL, "\"%.64s\": " NCT_NO_DIGIT_GROUPS, text);
    if (strchr(text, '/')) {
        err = add_to_tile(tile, strsep(&text, "/"), true);
        return err ? err : add_to_tile(tile, text, false);
    }
    while (err == 0 && text) {
        char *size = strsep(&text, ",");
        err = add_to_tile(tile, strsep(&size, "-"), false);
        if (err == 0 && (size || text || tile->shape->summary.size == 0))
            err = add_to_tile(tile, size ? size : "", true);
    }
    return err;
}

static int make_tile(struct tile *tile, const char *pattern)
{
    char *text = strdup(pattern);
    int err = text ? nct_shape_create(&tile->shape) : nct_fail_errno("the pattern", ENOMEM);

    if (err == 0)
        err = parse_pattern(tile, text);
    if (err == 0)
        nct_shape_finish(tile->shape);
    free(text);
    return err;
}

static int parse_medium(const char *text, enum nct_medium *medium)
{
    char word[16];

    nct_fold_word(word, sizeof word, text ? text : medium_names[NCT_CACHE]);
    for (*medium = NCT_CACHE; *medium <= NCT_DISK; (*medium)++) {
        if (strcmp(word, medium_names[*medium]) == 0)
            return 0;
    }
    return nct_fail(-EINVAL, "--on takes cache, disk or network, not \"%.64s\"", text);
}

static int count_tiles(const char *text, const struct tile *tile, int64_t *tiles)
{
    int64_t size;

    *tiles = nct_max(USUAL_SIZE / tile->extent, FEWEST_TILES);
    if (!text)
        return 0;
    if (!nct_parse_size(text, &size) || size < tile->extent)
        return nct_fail(-EINVAL,
                        "--size takes at least the pattern's %" PRId64 " bytes, not \"%.64s\"",
                        tile->extent, text);
    *tiles = size / tile->extent;
    return 0;
}

static int kind_of(const struct nct_window *window)
{
    return window->mapped ? MAPPED : (int)window->kind;
}

static void add_batch(struct total *total, const struct nct_batch *batch)
{
    for (const struct nct_window *w = batch->windows; w < batch->windows + batch->count; w++) {
        if (total->count < WINDOWS_SHOWN)
            total->first[total->count] = *w;
        total->windows[kind_of(w)]++;
        total->count++;
    }
    total->data += batch->data;
    total->work.requests += batch->work.requests;
    total->work.bytes += batch->work.bytes;
    total->seconds += batch->seconds;
}

/* A fixed rule plans alike for the cache and the disk, but pays the disk's price. */
static void reprice(struct nct_batch *batch, struct nct_plan plan, const struct nct_model *model)
{
    plan.model = model;
    batch->seconds = 0;
    for (const struct nct_window *w = batch->windows; w < batch->windows + batch->count; w++)
        batch->seconds += nct_window_cost(&plan, w, w->kind);
}

/* Plans as the first call on a file would, before it has learned anything. */
static struct total plan_all(const struct nct_request *request, const struct nct_method *method,
                             const struct nct_settings *settings, enum nct_medium medium)
{
    int64_t buffer_size = settings->buffer_size[request->direction];
    int depth = nct_depth(settings, medium == NCT_NETWORK);
    struct nct_batch_limits limits = nct_no_batch_limits;
    const struct nct_filesystem filesystem = {.remote = medium == NCT_NETWORK};
    struct nct_estimator estimator;
    struct total total = {0};
    struct nct_model model;
    struct nct_plan plan;
    struct nct_batch batch;

    nct_estimator_init(&estimator, request->direction, &filesystem, &settings->machine, depth > 1);
    estimator.is_uncached = medium != NCT_CACHE;
    nct_model_init(&model, &settings->machine, medium == NCT_NETWORK ? NCT_NETWORK : NCT_CACHE);
    bool is_exact = !settings->sieve[request->direction] ||
                    (request->direction == NCT_WRITE && !nct_settings_grant_holes(settings));
    if (is_exact)
        method = nct_exact_method(method, request->direction);
    nct_plan_start(&plan, request, method, &model, buffer_size);
    if (is_exact)
        plan.widest_hole = 0;
    if (method->paced)
        limits = nct_estimator_pace(&estimator, &plan, depth, buffer_size);
    while (total.data < request->length && total.count < MOST_WINDOWS) {
        nct_batch_plan(&batch, &plan, &limits);
        if (!method->paced && medium == NCT_DISK)
            reprice(&batch, plan, &estimator.uncached);
        add_batch(&total, &batch);
    }
    return total;
}

static void print_plan(const char *name, const struct total *total, int64_t length)
{
    const char *separator = "";

    printf("  %-10s %10" PRId64 " %13" PRId64 " %11.6f %10.4g  ", name, total->work.requests,
           total->work.bytes, total->seconds, (double)total->data / total->seconds / 1e6);
    for (int kind = 0; kind <= MAPPED; kind++) {
        if (total->windows[kind] > 0) {
            printf("%s%" PRId64 " %s", separator, total->windows[kind], kind_names[kind]);
            separator = ", ";
        }
    }
    if (total->data < length)
        printf(", for the first %" PRId64 " bytes", total->data);
    printf("\n  %10s", "");
    for (int i = 0; i < nct_min(total->count, WINDOWS_SHOWN); i++) {
        const struct nct_window *w = &total->first[i];
        printf(" %s %" PRId64 "-%" PRId64 " with %" PRId64 " piece%s;", kind_names[kind_of(w)],
               w->offset, w->end, w->pieces, w->pieces == 1 ? "" : "s");
    }
    puts(total->count > WINDOWS_SHOWN ? " ..." : " the end");
}

static void print_method(const struct nct_request *request, const struct nct_method *method,
                         const struct nct_settings *settings, enum nct_medium medium)
{
    const struct nct_tuning *rule = &settings->ruled[request->direction][medium != NCT_CACHE];
    struct nct_settings tuned = *settings;

    if (rule->buffer_size > 0 && method == &nct_adaptive_method) {
        printf("  A rule of the profile sets the figures of adaptive.\n");
        tuned.buffer_size[request->direction] = rule->buffer_size;
        tuned.machine.max_hole = rule->max_hole;
        tuned.queue_depth = rule->queue_depth;
    }
    tuned.method = *method;
    const struct total total = plan_all(request, method, &tuned, medium);
    print_plan(method->name, &total, request->length);
}

static void print_direction(const struct nct_request *request, const struct nct_settings *settings,
                            enum nct_medium medium)
{
    printf("\n%-12s %10s %13s %11s %10s  %s\n", request->direction == NCT_READ ? "read" : "write",
           "requests", "file bytes", "seconds", "MB/s", "windows");
    for (const struct nct_method *const *method = nct_builtin_methods; *method; method++)
        print_method(request, *method, settings, medium);
    if (settings->method.aggregate)
        print_method(request, &settings->method, settings, medium);
}

static int explain_tile(const struct question *question, const struct tile *tile,
                        const struct nct_settings *settings)
{
    struct nct_layout in_file, in_memory;
    struct nct_request request = {.file = &in_file, .memory = &in_memory};
    enum nct_medium medium;
    int64_t tiles;
    int err = parse_medium(question->medium, &medium);

    if (err == 0)
        err = count_tiles(question->size, tile, &tiles);
    if (err == 0)
        err = nct_layout_repeat(&in_file, tile->shape, 0, tile->extent, tiles);
    if (err == 0)
        err = nct_layout_block(&in_memory, 0, in_file.summary.size);
    if (err != 0)
        return err;

    request.length = in_file.summary.size;
    printf(
        "One call for %" PRId64 " bytes in a span of %" PRId64 ", on the %s.\n"
        "The seconds are the model's first guess, for one thread with its requests overlapped.\n",
        request.length, in_file.summary.high - in_file.summary.low, medium_names[medium]);
    for (request.direction = NCT_READ; request.direction <= NCT_WRITE; request.direction++)
        print_direction(&request, settings, medium);
    return 0;
}

int explain(const struct question *question, const struct nct_hints *hints)
{
    struct nct_settings settings;
    struct nct_profile profile;
    struct nct_layout view;
    struct tile tile = {0};
    int err = make_tile(&tile, question->pattern);

    nct_hints_to_settings(hints, &settings);
    settings.sieve[NCT_WRITE] &= settings.locking != NCT_LOCKING_OFF;
    if (err == 0)
        err = nct_profile_read(&profile, hints->profile);
    if (err == 0) {
        bool fits = nct_layout_repeat(&view, tile.shape, 0, tile.extent, 2) == 0;
        nct_profile_apply(&profile, hints, fits ? &view : NULL, &settings);
        err = explain_tile(question, &tile, &settings);
    }
    nct_shape_release(tile.shape);
    return err;
}

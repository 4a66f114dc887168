/*
 * The estimator keeps one model for cached data and one for uncached data, and `is_uncached` picks
 * the one for the next batch. A probe of the page cache sets that flag. Where no probe is possible,
 * the time of the latest batch does.
 *
 * Invariants:
 * - A figure that the user stated is never corrected.
 * - `uncached` follows from `stated` and `correction`, and is rebuilt when either changes.
 * - Each correction stays between LEAST_CORRECTION and MOST_CORRECTION.
 * - Both write paths have a ratio above 0, so one can be divided by the other.
 * - An estimate changes only how bytes move, so a wrong one costs time and never data.
 * - It has no lock. The threads of a call use it under the call's mutex.
 */
#include "nct/plan/estimator.h"

#include "base/io/ring.h"

/* Lengths of time, as multiples of what one request is expected to take. */
#define CACHED_BATCH 100
#define UNSURE_BATCH 32 /* where only a slow batch can tell that the data is not cached */
#define UNCACHED_BATCH 256
#define FIRST_PROBE 3
#define LONGEST_PROBE_INTERVAL 400

/* The buffer holds at least this many queued windows. */
#define FEWEST_QUEUED_WINDOWS 4
#define LONGEST_REQUEST ((int64_t)16 << 20)

/* A ring takes as long to set up as it saves on this many reads, which must be small to gain. */
#define READS_PER_RING 256
#define FEWEST_FOR_RING 4
#define LARGEST_FOR_RING (32 << 10)

/* A batch is slow if it takes this many times longer than it would from the page cache. */
#define SLOW 4
#define QUEUED_REQUEST 5e-6 /* what the hand-over to another thread adds, in seconds */

/* Of each error, this share is corrected at once, and one stall counts for no more than that. */
#define GAIN 0.5
#define WORST_RATIO 8.0
/* A figure that nothing tests comes down slowly, so that one stall cannot keep it high for good. */
#define CORRECTION_DECAY 0.02
#define LEAST_CORRECTION (1.0 / 256)
#define MOST_CORRECTION 4096.0

#define LEAST_SHARE 0.05 /* of a batch that a write path must take, to be timed by it */
#define PATH_DECAY 0.005
#define LEAST_PATH_RATIO 0.5

static void rebuild(struct nct_estimator *estimator)
{
    struct nct_model *model = &estimator->uncached;

    nct_model_init(model, &estimator->stated, estimator->remote ? NCT_NETWORK : NCT_DISK);
    double first_guess = nct_larger(model->request[NCT_READ], model->lock / 2);
    nct_model_correct(model, &estimator->stated, &estimator->correction);
    /* A quick network must not shorten a batch, since its lock stays as slow. */
    estimator->batch_seconds = UNCACHED_BATCH * nct_larger(first_guess, model->request[NCT_READ]);
    if (estimator->remote)
        model->lock = 0; /* a batch shares one */
    else                 /* only large reads get read-ahead up to speed */
        model->window = nct_max(estimator->cached.window, NCT_HUGE_PAGE);
    /* Where long requests are cut up anyway, more of them in flight beat longer ones. */
    if (estimator->largest_request > 0 && estimator->correction.overlaps)
        model->window = nct_max(2 * estimator->largest_request, estimator->stated.stripe_size);
}

void nct_estimator_configure(struct nct_estimator *estimator, const struct nct_machine *stated,
                             bool overlaps)
{
    estimator->stated = *stated;
    estimator->correction.overlaps = overlaps;
    double ring_gain = overlaps ? estimator->cached.ring_gain : 0;
    nct_model_init(&estimator->cached, stated, NCT_CACHE);
    estimator->cached.ring_gain = ring_gain;
    rebuild(estimator);
}

void nct_estimator_init(struct nct_estimator *estimator, nct_direction direction,
                        const struct nct_filesystem *filesystem, const struct nct_machine *stated,
                        bool overlaps)
{
    *estimator = (struct nct_estimator){
        .direction = direction,
        .remote = filesystem->remote,
        .largest_request = filesystem->largest_request,
        .correction = {.request = 1, .byte = 1},
        .stores.ratio = 1,
        .calls.ratio = 1,
        .is_uncached = filesystem->remote,
        .can_probe = !filesystem->remote,
        .disk_reads = -1,
    };
    nct_model_init(&estimator->page_cache, &nct_unknown_machine, NCT_CACHE);
    nct_estimator_configure(estimator, stated, overlaps);
}

static struct nct_batch_limits limits(const struct nct_estimator *estimator, int depth)
{
    double request = estimator->cached.request[estimator->direction];
    int length = estimator->remote ? UNSURE_BATCH : CACHED_BATCH;

    if (!estimator->is_uncached)
        return (struct nct_batch_limits){request * length, 2 * CACHED_BATCH, !estimator->remote};
    if (estimator->remote)
        return (struct nct_batch_limits){estimator->batch_seconds, UNCACHED_BATCH, false};
    /* All of such a batch is in flight at once. Disks differ a thousandfold, so it starts short. */
    int64_t requests = nct_min(depth, (int64_t)UNSURE_BATCH << nct_min(estimator->samples, 8));
    return (struct nct_batch_limits){estimator->batch_seconds, requests, false};
}

struct nct_batch_limits nct_estimator_pace(const struct nct_estimator *estimator,
                                           struct nct_plan *plan, int depth, int64_t buffer_size)
{
    const struct nct_model *model =
        estimator->is_uncached ? &estimator->uncached : &estimator->cached;
    const struct nct_batch_limits next = limits(estimator, depth);
    bool queues = estimator->remote && estimator->is_uncached && depth > 1;
    int64_t capacity =
        queues ? nct_divide_up(buffer_size, nct_min(depth, FEWEST_QUEUED_WINDOWS)) : buffer_size;

    nct_plan_use(plan, model, nct_min(capacity, model->window));
    /* The kernel keeps more of a long read in flight than its read-ahead does. */
    plan->boundary =
        estimator->remote || (estimator->is_uncached && estimator->direction == NCT_READ)
            ? LONGEST_REQUEST
            : NCT_HUGE_PAGE;
    plan->most_pieces =
        nct_min(next.requests, (int64_t)(next.seconds / model->request[NCT_READ])) + 1;
    plan->scatters = !queues;
    plan->maps = plan->method->maps && !estimator->remote && estimator->mapping.pause == 0;
    if (estimator->direction == NCT_READ)
        plan->maps &= !estimator->is_uncached && model->window + NCT_HUGE_PAGE <= buffer_size;
    nct_assert(estimator->stores.ratio > 0 && estimator->calls.ratio > 0);
    plan->store_price = estimator->stores.ratio / estimator->calls.ratio;
    return next;
}

bool nct_estimator_expects_uncached(const struct nct_estimator *estimator, int fd, int64_t end)
{
    if (estimator->has_learned || !estimator->can_probe)
        return estimator->is_uncached;
    /* The probe asks for the last byte, since a miss starts read-ahead. */
    return nct_os.read_if_cached(fd, end - 1) < 0 && errno == EAGAIN;
}

static bool is_time_to_probe(struct nct_estimator *estimator, const struct nct_batch *batch)
{
    if (!estimator->can_probe)
        return false;
    estimator->unprobed += batch->seconds;
    return estimator->was_slow || estimator->is_uncached ||
           (batch->seconds >= FIRST_PROBE * estimator->page_cache.request[NCT_READ] &&
            estimator->unprobed >= estimator->probe_interval);
}

/* A probe that misses upsets read-ahead, so none is made while the disk is seen to be working. */
static bool disk_has_worked(struct nct_estimator *estimator)
{
    int64_t before = estimator->disk_reads;

    if (!estimator->was_slow && !estimator->is_uncached && before >= 0)
        return false;
    estimator->disk_reads = nct_os.disk_reads();
    return before >= 0 && estimator->disk_reads != before;
}

bool nct_estimator_confirms(struct nct_estimator *estimator, int fd, const struct nct_batch *batch)
{
    if (!is_time_to_probe(estimator, batch))
        return true;

    bool missing = disk_has_worked(estimator);
    /* Read-ahead may have fetched the first byte, and a miss there keeps it from huge pages. */
    if (!missing && nct_os.read_if_cached(fd, nct_batch_end(batch) - 1) < 0) {
        missing = errno == EAGAIN;
        estimator->can_probe = missing || errno == EINTR;
    }
    double longest = LONGEST_PROBE_INTERVAL * estimator->page_cache.request[NCT_READ];
    estimator->probe_interval =
        missing ? 0 : nct_smaller(2 * (estimator->probe_interval + batch->seconds), longest);
    estimator->unprobed = 0;
    estimator->is_uncached = missing;
    return missing == batch->uncached;
}

static double corrected(double figure, double share, double ratio, double other)
{
    figure *= 1 + GAIN * share * (ratio - 1);
    if (figure > other)
        figure -= CORRECTION_DECAY * (1 - share) * (figure - other);
    return nct_smaller(nct_larger(figure, LEAST_CORRECTION), MOST_CORRECTION);
}

/* One batch cannot tell latency from bandwidth, so the larger part of its cost takes most blame. */
static void correct(struct nct_estimator *estimator, const struct nct_batch *batch, double seconds)
{
    const struct nct_model *model = &estimator->uncached;
    const struct nct_correction before = estimator->correction;
    double waiting = (double)batch->work.requests * model->request[NCT_READ];
    double odds = waiting / ((double)batch->work.bytes * model->byte[NCT_READ]);
    double share = 1 - 1 / (1 + odds * odds * odds);
    double ratio = nct_smaller(seconds / batch->seconds, WORST_RATIO);

    estimator->correction.request = corrected(before.request, share, ratio, before.byte);
    estimator->correction.byte = corrected(before.byte, 1 - share, ratio, before.request);
    estimator->samples += estimator->samples < INT16_MAX;
    rebuild(estimator);
}

/* A file system that cannot tell what is cached would send each request to a kernel thread. */
static bool suits_ring(const struct nct_estimator *estimator, const struct nct_batch *batch)
{
    return estimator->direction == NCT_READ && estimator->can_probe && !batch->uncached &&
           batch->all_direct && batch->work.requests >= FEWEST_FOR_RING &&
           batch->data <= batch->work.requests * LARGEST_FOR_RING;
}

bool nct_estimator_wants_ring(const struct nct_estimator *estimator, const struct nct_batch *batch)
{
    return estimator->cached.ring_gain > 0 && suits_ring(estimator, batch);
}

static void consider_ring(struct nct_estimator *estimator, const struct nct_batch *batch)
{
    if (!estimator->correction.overlaps || estimator->small_reads >= READS_PER_RING ||
        !suits_ring(estimator, batch))
        return;
    estimator->small_reads += batch->work.requests;
    if (estimator->small_reads >= READS_PER_RING && nct_ring_gain() > 0 && nct_ring_exists())
        estimator->cached.ring_gain = nct_ring_gain();
}

static bool is_slow(const struct nct_estimator *estimator, const struct nct_batch *batch,
                    double seconds)
{
    const struct nct_model *cache = &estimator->page_cache;
    double requests = (double)batch->work.requests;
    double cached = requests * cache->request[estimator->direction] +
                    (double)batch->work.bytes * cache->byte[NCT_READ];

    return seconds >
           SLOW * cached + (estimator->remote && batch->uncached ? QUEUED_REQUEST * requests : 0);
}

/* The ratio of an unused path decays, so that one stall cannot rule the path out for good. */
static void time_path(struct nct_write_path *path, double share, double ratio)
{
    if (share < LEAST_SHARE) {
        path->ratio -= PATH_DECAY * nct_larger(path->ratio - 1, 0);
    } else {
        ratio = nct_smaller(nct_larger(ratio, LEAST_PATH_RATIO), path->ratio * WORST_RATIO);
        /* A stall only makes a path look slow, so a quick sample after a pause counts in full. */
        path->ratio += (path->is_recent || ratio > path->ratio ? GAIN : 1) * (ratio - path->ratio);
    }
    path->is_recent = share >= LEAST_SHARE;
}

/*
 * A store costs ten times more in small pages than in huge ones, and a pwrite half as much. The
 * kernel does not tell which it has, so both paths are timed.
 */
static void compare_paths(struct nct_estimator *estimator, const struct nct_batch *batch,
                          const struct nct_sample *sample)
{
    double price = estimator->stores.ratio / estimator->calls.ratio;
    double share = batch->mapped_seconds / batch->seconds;
    double setup = nct_store_setup_cost(&estimator->cached);

    /* A batch that does little but map would blame its pages for any stall. */
    if (batch->mapped_seconds >= 2 * setup)
        time_path(&estimator->stores, share,
                  price * (sample->mapped_seconds - setup) / (batch->mapped_seconds - setup));
    else
        time_path(&estimator->stores, 0, 0);
    time_path(&estimator->calls, 1 - share,
              (sample->seconds - sample->mapped_seconds) /
                  (batch->seconds - batch->mapped_seconds));
}

void nct_estimator_learn(struct nct_estimator *estimator, const struct nct_batch *batch,
                         const struct nct_sample *sample)
{
    const enum nct_mapping_outcome mapping = sample->mapping;
    const double seconds = sample->seconds;

    nct_assert(batch->seconds > 0 && batch->mapped_seconds <= batch->seconds);
    estimator->has_learned = true;
    estimator->was_slow = is_slow(estimator, batch, seconds);
    consider_ring(estimator, batch);
    if (mapping == NCT_MAPPING_FAILED)
        nct_backoff_fail(&estimator->mapping);
    else if (!nct_backoff_skips(&estimator->mapping) && mapping == NCT_MAPPED)
        estimator->mapping.length = 0;

    if (estimator->direction == NCT_WRITE && !estimator->remote && mapping != NCT_MAPPING_FAILED)
        compare_paths(estimator, batch, sample);

    /* Writes over a network wait for their locks, whatever the client caches. */
    bool stays_uncached = estimator->remote && estimator->direction == NCT_WRITE;
    if (batch->uncached && batch->mapped_seconds == 0 && (estimator->was_slow || stays_uncached))
        correct(estimator, batch, seconds);
    if (!estimator->can_probe && !stays_uncached)
        estimator->is_uncached = estimator->was_slow;
}

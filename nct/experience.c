#include "nct/experience.h"

#include <errno.h>

#include "nct/arith.h"
#include "nct/os.h"
#include "nct/ring.h"

/* Lengths of time, as multiples of what one request is expected to take. */
#define CACHED_LEG 100
#define UNSURE_LEG 32 /* where only a slow leg can tell that the data is not cached */
#define UNCACHED_LEG 256
#define FIRST_PROBE 3
#define LONGEST_PROBE_INTERVAL 400

/* The buffer holds at least this many queued windows. */
#define FEWEST_CELLS 4
#define LONGEST_REMOTE_REQUEST ((int64_t)16 << 20)

/* A ring takes as long to set up as it saves on this many reads, which must be small to gain. */
#define READS_PER_RING 256
#define FEWEST_BATCHED 4
#define LARGEST_BATCHED (32 << 10)

/* A leg is slow if it takes this many times longer than it would from the page cache. */
#define SLOW 4
#define QUEUED_REQUEST 5e-6 /* what the hand-over to another thread adds, in seconds */

/* Of each error, this share is corrected at once, and one stall counts for no more than that. */
#define GAIN 0.5
#define WORST_RATIO 8.0
/* A figure that nothing tests comes down slowly, so that a stall cannot rule a way out for good. */
#define FORGETTING 0.02
#define LEAST_CORRECTION (1.0 / 256)
#define MOST_CORRECTION 4096.0

#define LEAST_SHARE 0.05 /* of a leg, for a way to learn from it */
#define FORGIVING 0.005
#define LEAST_WAY_RATIO 0.5

static void rebuild(struct nct_experience *experience)
{
    struct nct_model *model = &experience->uncached;

    nct_model_init(model, &experience->stated, experience->remote ? NCT_NETWORK : NCT_DISK);
    double first_guess = nct_larger(model->request[NCT_READ], model->lock / 2);
    nct_model_correct(model, &experience->stated, &experience->correction);
    /* A quick network must not shorten a leg, since its lock stays as slow. */
    experience->leg_seconds = UNCACHED_LEG * nct_larger(first_guess, model->request[NCT_READ]);
    if (experience->remote)
        model->lock = 0; /* a leg shares one */
    else                 /* only large reads get read-ahead up to speed */
        model->window = nct_max(experience->cached.window, NCT_HUGE_PAGE);
    /* Where long requests are cut up anyway, more of them in flight beat longer ones. */
    if (experience->largest_request > 0 && experience->correction.overlaps)
        model->window = nct_max(2 * experience->largest_request, experience->stated.stripe_size);
}

void nct_experience_restate(struct nct_experience *experience, const struct nct_machine *stated,
                            bool overlaps)
{
    experience->stated = *stated;
    experience->correction.overlaps = overlaps;
    double batching = overlaps ? experience->cached.batching : 0;
    nct_model_init(&experience->cached, stated, NCT_CACHE);
    experience->cached.batching = batching;
    rebuild(experience);
}

void nct_experience_init(struct nct_experience *experience, nct_direction direction,
                         const struct nct_filesystem *filesystem, const struct nct_machine *stated,
                         bool overlaps)
{
    *experience = (struct nct_experience){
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
    nct_model_init(&experience->page_cache, &nct_unknown_machine, NCT_CACHE);
    nct_experience_restate(experience, stated, overlaps);
}

static struct nct_leg_limits limits(const struct nct_experience *experience, int depth)
{
    double request = experience->cached.request[experience->direction];

    if (!experience->is_uncached)
        return (struct nct_leg_limits){request * (experience->remote ? UNSURE_LEG : CACHED_LEG),
                                       2 * CACHED_LEG, !experience->remote};
    if (experience->remote)
        return (struct nct_leg_limits){experience->leg_seconds, UNCACHED_LEG, false};
    /* All of such a leg is in flight at once. The first are short, as disks differ a thousandfold.
     */
    int64_t requests = nct_min(depth, (int64_t)UNSURE_LEG << nct_min(experience->lessons, 8));
    return (struct nct_leg_limits){experience->leg_seconds, requests, false};
}

struct nct_leg_limits nct_experience_pace(const struct nct_experience *experience,
                                          struct nct_plan *plan, int depth, int64_t buffer_size)
{
    const struct nct_model *model = nct_experience_model(experience);
    const struct nct_leg_limits next = limits(experience, depth);
    bool queues = experience->remote && experience->is_uncached && depth > 1;
    int64_t capacity =
        queues ? nct_divide_up(buffer_size, nct_min(depth, FEWEST_CELLS)) : buffer_size;

    nct_plan_use(plan, model, nct_min(capacity, model->window));
    plan->boundary = experience->remote ? LONGEST_REMOTE_REQUEST : NCT_HUGE_PAGE;
    plan->most_pieces =
        nct_min(next.requests, (int64_t)(next.seconds / model->request[NCT_READ])) + 1;
    plan->scatters = !queues;
    plan->maps = plan->method->maps && !experience->remote && experience->mapping.pause == 0;
    if (experience->direction == NCT_READ)
        plan->maps &= !experience->is_uncached && model->window + NCT_HUGE_PAGE <= buffer_size;
    plan->store_price = experience->stores.ratio / experience->calls.ratio;
    return next;
}

bool nct_experience_expects_uncached(const struct nct_experience *experience, int fd, int64_t end)
{
    if (experience->has_learned || !experience->can_probe)
        return experience->is_uncached;
    /* The last byte, since a miss starts read-ahead. */
    return nct_os.read_if_cached(fd, end - 1) < 0 && errno == EAGAIN;
}

static bool is_time_to_probe(struct nct_experience *experience, const struct nct_leg *leg)
{
    if (!experience->can_probe)
        return false;
    experience->unprobed += leg->seconds;
    return experience->was_slow || experience->is_uncached ||
           (leg->seconds >= FIRST_PROBE * experience->page_cache.request[NCT_READ] &&
            experience->unprobed >= experience->probe_interval);
}

/* A probe that misses upsets read-ahead, so none is made while the disk is seen to be working. */
static bool disk_has_worked(struct nct_experience *experience)
{
    int64_t before = experience->disk_reads;

    if (!experience->was_slow && !experience->is_uncached && before >= 0)
        return false;
    experience->disk_reads = nct_os.disk_reads();
    return before >= 0 && experience->disk_reads != before;
}

bool nct_experience_confirms(struct nct_experience *experience, int fd, const struct nct_leg *leg)
{
    if (!is_time_to_probe(experience, leg))
        return true;

    bool missing = disk_has_worked(experience);
    /* Of scattered pieces the last, since read-ahead may have fetched the first. */
    if (!missing &&
        nct_os.read_if_cached(fd, leg->streams ? nct_leg_offset(leg) : nct_leg_end(leg) - 1) < 0) {
        missing = errno == EAGAIN;
        experience->can_probe = missing || errno == EINTR;
    }
    double longest = LONGEST_PROBE_INTERVAL * experience->page_cache.request[NCT_READ];
    experience->probe_interval =
        missing ? 0 : nct_smaller(2 * (experience->probe_interval + leg->seconds), longest);
    experience->unprobed = 0;
    experience->is_uncached = missing;
    return missing == leg->uncached;
}

static double corrected(double figure, double share, double ratio, double other)
{
    figure *= 1 + GAIN * share * (ratio - 1);
    if (figure > other)
        figure -= FORGETTING * (1 - share) * (figure - other);
    return nct_smaller(nct_larger(figure, LEAST_CORRECTION), MOST_CORRECTION);
}

/* One leg cannot tell latency from bandwidth, so the larger part of its cost takes most blame. */
static void correct(struct nct_experience *experience, const struct nct_leg *leg, double seconds)
{
    const struct nct_model *model = &experience->uncached;
    const struct nct_correction before = experience->correction;
    double waiting = (double)leg->work.requests * model->request[NCT_READ];
    double odds = waiting / ((double)leg->work.bytes * model->byte[NCT_READ]);
    double share = 1 - 1 / (1 + odds * odds * odds);
    double ratio = nct_smaller(seconds / leg->seconds, WORST_RATIO);

    experience->correction.request = corrected(before.request, share, ratio, before.byte);
    experience->correction.byte = corrected(before.byte, 1 - share, ratio, before.request);
    experience->lessons += experience->lessons < INT16_MAX;
    rebuild(experience);
}

/* A file system that cannot tell what is cached would send each request to a kernel thread. */
static bool is_batchable(const struct nct_experience *experience, const struct nct_leg *leg)
{
    return experience->direction == NCT_READ && experience->can_probe && !leg->uncached &&
           leg->all_direct && leg->work.requests >= FEWEST_BATCHED &&
           leg->data <= leg->work.requests * LARGEST_BATCHED;
}

bool nct_experience_batches(const struct nct_experience *experience, const struct nct_leg *leg)
{
    return experience->cached.batching > 0 && is_batchable(experience, leg);
}

static void consider_batching(struct nct_experience *experience, const struct nct_leg *leg)
{
    if (!experience->correction.overlaps || experience->small_reads >= READS_PER_RING ||
        !is_batchable(experience, leg))
        return;
    experience->small_reads += leg->work.requests;
    if (experience->small_reads >= READS_PER_RING && nct_batching_gain() > 0 && nct_ring_exists())
        experience->cached.batching = nct_batching_gain();
}

static bool is_slow(const struct nct_experience *experience, const struct nct_leg *leg,
                    double seconds)
{
    const struct nct_model *cache = &experience->page_cache;
    double requests = (double)leg->work.requests;
    double cached = requests * cache->request[experience->direction] +
                    (double)leg->work.bytes * cache->byte[NCT_READ];

    return seconds >
           SLOW * cached + (experience->remote && leg->uncached ? QUEUED_REQUEST * requests : 0);
}

/* A way that rests is slowly forgiven, so that one stall cannot rule it out for good. */
static void time_way(struct nct_way *way, double share, double ratio)
{
    if (share < LEAST_SHARE) {
        way->ratio -= FORGIVING * nct_larger(way->ratio - 1, 0);
    } else {
        ratio = nct_smaller(nct_larger(ratio, LEAST_WAY_RATIO), way->ratio * WORST_RATIO);
        /* A stall only ever makes a way look slow, so good news after a rest counts in full. */
        way->ratio += (way->is_recent || ratio > way->ratio ? GAIN : 1) * (ratio - way->ratio);
    }
    way->is_recent = share >= LEAST_SHARE;
}

/*
 * A store costs ten times more in small pages than in huge ones, and a pwrite half as much. The
 * kernel does not tell which it has, so both ways are timed.
 */
static void compare_ways(struct nct_experience *experience, const struct nct_leg *leg,
                         const struct nct_lesson *lesson)
{
    double price = experience->stores.ratio / experience->calls.ratio;
    double share = leg->mapped_seconds / leg->seconds;
    double setup = nct_store_setup_cost(&experience->cached);

    /* A leg that does little but map would blame its pages for any stall. */
    if (leg->mapped_seconds >= 2 * setup)
        time_way(&experience->stores, share,
                 price * (lesson->mapped_seconds - setup) / (leg->mapped_seconds - setup));
    else
        time_way(&experience->stores, 0, 0);
    time_way(&experience->calls, 1 - share,
             (lesson->seconds - lesson->mapped_seconds) / (leg->seconds - leg->mapped_seconds));
}

void nct_experience_learn(struct nct_experience *experience, const struct nct_leg *leg,
                          const struct nct_lesson *lesson)
{
    const enum nct_mapping_outcome mapping = lesson->mapping;
    const double seconds = lesson->seconds;

    experience->has_learned = true;
    experience->was_slow = is_slow(experience, leg, seconds);
    consider_batching(experience, leg);
    if (mapping == NCT_MAPPING_FAILED)
        nct_backoff_fail(&experience->mapping);
    else if (!nct_backoff_skips(&experience->mapping) && mapping == NCT_MAPPED)
        experience->mapping.length = 0;

    if (experience->direction == NCT_WRITE && !experience->remote && mapping != NCT_MAPPING_FAILED)
        compare_ways(experience, leg, lesson);

    /* Writes over a network wait for their locks, whatever the client caches. */
    bool stays_uncached = experience->remote && experience->direction == NCT_WRITE;
    if (leg->uncached && leg->mapped_seconds == 0 && (experience->was_slow || stays_uncached))
        correct(experience, leg, seconds);
    if (!experience->can_probe && !stays_uncached)
        experience->is_uncached = experience->was_slow;
}

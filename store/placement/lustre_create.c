/* Creating a file on Lustre, with the layout that a distribution comes to. */
#include "store/placement/lustre_api.h"
#include "store/placement/native.h"

/* A layout must fit into one extended attribute, which every open fetches. */
enum { USUAL_COMPONENTS = 64 };

struct draft {
    const struct nct_lustre_api *api;
    struct llapi_layout *layout;
    const struct nct_placement *placement;
};

static int check(int result)
{
    if (result == 0)
        return 0;
    nct_explain_errno("Lustre refuses the layout", errno);
    return -NCT_EPLACEMENT;
}

/* Hints that ROMIO has always taken loosely come as near as Lustre allows. */
static int set_stripes(const struct draft *draft, int64_t size, int count)
{
    const struct nct_lustre_api *api = draft->api;
    int first = draft->placement->first_server, err = 0;
    int64_t valid_size =
        nct_min(nct_divide_up(size, NCT_LUSTRE_UNIT) * NCT_LUSTRE_UNIT, NCT_LUSTRE_LARGEST_STRIPE);

    if (draft->placement->named && size != valid_size)
        return nct_fail(-NCT_EPLACEMENT,
                        "Lustre cannot make strips of %" PRId64
                        " bytes: it needs a multiple of 64 KiB under 4 GiB",
                        size);
    if (size > 0)
        err = check(api->stripe_size_set(draft->layout, (uint64_t)valid_size));
    /* Setting a target also sets the count, so it goes first. */
    if (err == 0 && first >= 0)
        err = check(api->ost_index_set(draft->layout, 0, (uint64_t)first));
    uint64_t stripes = count ? (uint64_t)count : NCT_LUSTRE_DEFAULT;
    if (count < 0 || count > NCT_LUSTRE_MOST_STRIPES)
        stripes = NCT_LUSTRE_WIDE;
    return err ? err : check(api->stripe_count_set(draft->layout, stripes));
}

static int set_target(const struct draft *draft, int stripe, int data_file)
{
    uint64_t target = (uint64_t)(nct_max(draft->placement->first_server, 0) + data_file);

    return check(draft->api->ost_index_set(draft->layout, stripe, target));
}

static struct nct_place strip_at(const struct nct_distribution *distribution, int64_t offset)
{
    return distribution->choice.kind->locate(distribution, offset);
}

static int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

/* The largest stripe size into which every strip divides, or -errno. */
static int64_t common_stripe_size(const struct nct_distribution *distribution, int *strips)
{
    int64_t units = 0, offset = 0;

    for (*strips = 0; offset < distribution->period; ++*strips) {
        int64_t length = strip_at(distribution, offset).length;
        if (length % NCT_LUSTRE_UNIT != 0)
            return nct_fail(-NCT_EPLACEMENT,
                            "Lustre cannot make strip %d, of %" PRId64
                            " bytes: it needs a multiple of 64 KiB. nct_datafile_dirs can",
                            *strips + 1, length);
        units = greatest_common_divisor(units, length / NCT_LUSTRE_UNIT);
        offset += length;
    }
    int64_t divisor = nct_min(units, NCT_LUSTRE_LARGEST_STRIPE / NCT_LUSTRE_UNIT);
    while (divisor > 1 && units % divisor != 0)
        divisor--;
    return nct_max(divisor, 1) * NCT_LUSTRE_UNIT;
}

/* One stripe for each `size` bytes of the period, on the target of its strip. */
static int list_targets(const struct draft *draft, const struct nct_distribution *distribution,
                        int64_t size)
{
    bool repeats = false;
    int err = check(draft->api->stripe_size_set(draft->layout, (uint64_t)size));

    for (int stripe = 0; err == 0 && stripe < distribution->period / size; stripe++) {
        const struct nct_place place = strip_at(distribution, stripe * size);
        repeats |= place.offset > 0;
        err = set_target(draft, stripe, place.data_file);
    }
    if (err == 0 && repeats)
        err = check(draft->api->pattern_set(draft->layout, NCT_LUSTRE_OVERSTRIPING));
    return err;
}

static int start_component(const struct draft *draft, int64_t start, uint64_t end, int64_t size)
{
    int err = start > 0 ? check(draft->api->comp_add(draft->layout)) : 0;

    if (err == 0)
        err = check(draft->api->comp_extent_set(draft->layout, (uint64_t)start, end));
    return err ? err : check(draft->api->stripe_size_set(draft->layout, (uint64_t)size));
}

/* A component for each strip. Components cannot repeat, so the last stripes the rest evenly. */
static int list_components(const struct draft *draft, const struct nct_distribution *distribution,
                           int64_t size, int strips)
{
    int64_t offset = 0;
    int err = 0;

    for (int64_t left = nct_max(USUAL_COMPONENTS / nct_max(strips, 1), 1) * strips;
         err == 0 && left > 0; left--) {
        const struct nct_place place = strip_at(distribution, offset);
        err = start_component(draft, offset, (uint64_t)(offset + place.length), size);
        if (err == 0)
            err = set_target(draft, 0, place.data_file);
        offset += place.length;
    }
    if (err == 0)
        err = start_component(draft, offset, NCT_LUSTRE_EOF, size);
    return err ? err : set_stripes(draft, 0, distribution->data_files);
}

static int set_strips(const struct draft *draft)
{
    struct nct_distribution *distribution;
    int strips, err = nct_placement_distribute(draft->placement, &distribution);

    if (err != 0)
        return err;
    int64_t size = common_stripe_size(distribution, &strips);
    if (size < 0)
        err = (int)size;
    else if (distribution->period / size <= NCT_LUSTRE_MOST_STRIPES)
        err = list_targets(draft, distribution, size);
    else
        err = list_components(draft, distribution, size, strips);
    free(distribution);
    return err;
}

static int fill(const struct draft *draft)
{
    const struct nct_distribution_choice *choice = &draft->placement->choice;

    if (choice->kind == &nct_basic_dist)
        return set_stripes(draft, 0, 1);
    if (choice->kind == &nct_simple_stripe)
        return set_stripes(draft, strtoll(choice->values[0], NULL, 10), draft->placement->servers);
    return set_strips(draft);
}

/* A create that fails leaves an empty file, so it goes under another name. */
static int create(const struct draft *draft, const char *path)
{
    char staging[PATH_MAX];
    int err = nct_path_staging(staging, path);

    if (err != 0)
        return err;
    int fd = draft->api->file_create(staging, O_WRONLY | O_CLOEXEC, 0666, draft->layout);
    if (fd < 0 && errno != EACCES && errno != EROFS && errno != ENOSPC && errno != EDQUOT)
        err = check(fd);
    else if (fd < 0 || close(fd) != 0 || link(staging, path) != 0)
        err = nct_fail_errno("cannot create", errno);
    unlink(staging);
    return err;
}

int nct_lustre_create(const char *path, const struct nct_placement *placement)
{
    const struct nct_lustre_api *api = nct_lustre_api();

    if (!api)
        return nct_native_result(placement, -NCT_EPLACEMENT);
    const struct draft draft = {api, api->alloc(), placement};
    if (!draft.layout)
        return nct_fail(-ENOMEM, "no memory for a layout");
    int err = fill(&draft);
    if (err == 0)
        err = create(&draft, path);
    api->free(draft.layout);
    return nct_native_result(placement, err);
}

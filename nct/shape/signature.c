/* A run of equal blocks is counted in one step, so a long vector costs no more than a short one. */
#include "nct/shape/signature.h"

static void add(struct nct_histogram *histogram, int64_t size, int64_t count)
{
    if (size <= 0 || count <= 0)
        return;
    histogram->count[63 - __builtin_clzll((uint64_t)size)] += count;
    histogram->bytes += nct_min(size * count, NCT_MAX_OFFSET - histogram->bytes);
}

void nct_signature_add(struct nct_signature *signature, const struct nct_layout *layout,
                       int64_t position, int64_t length, int64_t most_runs)
{
    struct nct_cursor cursor;
    const struct nct_run *run = &cursor.run;

    if (length <= 0)
        return;
    nct_cursor_start(&cursor, layout, position, length);
    int64_t block = 0, end = run->offset; /* the latest block, which the next may lengthen */
    for (; run->count > 0 && most_runs > 0; most_runs--, nct_cursor_next_run(&cursor)) {
        if (run->offset != end) {
            add(&signature->data, block, 1);
            add(&signature->holes, run->offset - end, 1);
            block = 0;
        }
        if (run->count == 1 || run->stride == run->size) {
            block += run->count * run->size;
        } else {
            add(&signature->data, block + run->size, 1);
            add(&signature->data, run->size, run->count - 2);
            add(&signature->holes, run->stride - run->size, run->count - 1);
            block = run->size;
        }
        end = nct_run_end(run);
    }
    add(&signature->data, block, 1);
}

/* Returns 0 if the histogram is empty. */
static int64_t median(const struct nct_histogram *histogram, bool by_bytes)
{
    double weights[NCT_BINS], left = 0;

    for (int bin = 0; bin < NCT_BINS; bin++) {
        weights[bin] = (double)histogram->count[bin] * (by_bytes ? (double)((int64_t)1 << bin) : 1);
        left += weights[bin] / 2;
    }
    for (int bin = 0; bin < NCT_BINS && left > 0; bin++) {
        left -= weights[bin];
        if (left <= 0)
            return (int64_t)1 << bin;
    }
    return 0;
}

bool nct_histogram_fits(const struct nct_histogram *histogram, struct nct_size_range range)
{
    int64_t by_count = median(histogram, false);

    return by_count > 0 && by_count >= range.least && median(histogram, true) < range.past;
}

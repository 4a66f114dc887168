/* The text of an array's extents and chunk order. */
#include "store/placement/array_params.h"

#include "store/placement/distribution.h"

const char *const nct_chunk_order_names[] = {"lattice", "hilbert", "row_major", NULL};

bool nct_extents_parse(struct nct_extents *extents, const char *text)
{
    char copy[NCT_PARAMETER_SIZE];

    extents->count = 0;
    if (!nct_fold_word(copy, sizeof copy, text) || nct_has_digit_groups(text))
        return false;
    for (char *rest = copy; rest; extents->count++) {
        int64_t *extent = &extents->at[extents->count];
        if (extents->count == NCT_MOST_DIMENSIONS ||
            !nct_parse_count(strsep(&rest, ",x"), extent) || *extent < 1)
            return false;
    }
    return true;
}

const char *nct_extents_format(const struct nct_extents *extents, char text[NCT_EXTENTS_TEXT_SIZE])
{
    int used = 0;

    text[0] = '\0';
    for (int i = 0; i < extents->count; i++)
        used += snprintf(text + used, (size_t)(NCT_EXTENTS_TEXT_SIZE - used), "%s%" PRId64,
                         i ? "," : "", extents->at[i]);
    return text;
}

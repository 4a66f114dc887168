#include "benchmarks/view/twins.h"

#include "benchmarks/common/content.h"

const char *shape_name(enum shape shape)
{
    return shape == SHAPE_IRREGULAR ? "irregular" : "vector";
}

/* Random lengths from half to one and a half times the mean. Each in the second half of a group
 * makes up for one in the first, so that all groups add up alike. */
static int64_t random_length(int block, bool of_hole)
{
    bool makes_up = block % SMALL_VIEW_BLOCKS >= SMALL_VIEW_BLOCKS / 2;
    uint64_t drawn_for = (uint64_t)(makes_up ? block - SMALL_VIEW_BLOCKS / 2 : block);
    int64_t excess =
        (int64_t)(content_hash(2 * drawn_for + of_hole) % (MEAN_BLOCK + 1)) - MEAN_BLOCK / 2;

    return MEAN_BLOCK + (makes_up ? -excess : excess);
}

static MPI_Datatype vector_filetype(const struct pattern *pattern)
{
    MPI_Datatype vector, filetype;

    MPI_Type_vector(pattern->count, MEAN_BLOCK, 2 * MEAN_BLOCK, MPI_BYTE, &vector);
    MPI_Type_create_resized(vector, 0, pattern->extent, &filetype);
    MPI_Type_free(&vector);
    MPI_Type_commit(&filetype);
    return filetype;
}

struct view view_create(enum shape shape, int blocks)
{
    bool irregular = shape == SHAPE_IRREGULAR;
    struct pattern pattern = pattern_create(shape_name(shape), blocks);

    for (int i = 0; i < blocks; i++) {
        pattern_add_block(&pattern, irregular ? random_length(i, false) : MEAN_BLOCK);
        pattern_add_hole(&pattern, irregular ? random_length(i, true) : MEAN_BLOCK);
    }
    return (struct view){pattern, irregular ? pattern_filetype(&pattern, pattern.extent)
                                            : vector_filetype(&pattern)};
}

void view_free(struct view *view)
{
    MPI_Type_free(&view->filetype);
    pattern_free(&view->pattern);
}

void view_locate(const struct view *view, int64_t position, int64_t offsets[SMALL_CALL_BYTES])
{
    const struct pattern *pattern = &view->pattern;
    int64_t block = position / GROUP_DATA * SMALL_VIEW_BLOCKS;
    int64_t skip = position % GROUP_DATA;

    for (int found = 0; found < SMALL_CALL_BYTES; block++) {
        int64_t i = block % pattern->count;
        int64_t start = block / pattern->count * pattern->extent + pattern->offsets[i];

        for (; skip < pattern->lengths[i] && found < SMALL_CALL_BYTES; skip++)
            offsets[found++] = start + skip;
        skip -= pattern->lengths[i];
    }
}

/*
 * The list of blocks for a file that goes back to ROMIO.
 *
 * ROMIO's own flattening misplaces some nested and resized types, and aborts on large counts. It
 * keeps its result for each type, so the device puts the right list there first.
 */
#include "ad_nct/device.h"

static MPI_Count list_blocks(struct nct_shape *shape, ADIO_Offset *offsets, ADIO_Offset *lengths)
{
    struct nct_layout layout;
    struct nct_cursor cursor;
    MPI_Count count = 0;

    if (nct_layout_repeat(&layout, shape, 0, 0, 1) != 0)
        return 0;
    nct_cursor_start(&cursor, &layout, 0, layout.summary.size);
    for (; cursor.run.count > 0; nct_cursor_skip_blocks(&cursor, 1)) {
        if (count == 0 || offsets[count - 1] + lengths[count - 1] != cursor.run.offset)
            offsets[count++] = cursor.run.offset;
        lengths[count - 1] += cursor.run.size;
    }
    return count;
}

static bool flatten(MPI_Datatype datatype, struct nct_shape *shape)
{
    ADIOI_Flatlist_node *list = nct_romio_new_list((size_t)shape->summary.blocks + 1);

    if (!list)
        return false;
    MPI_Count count = list_blocks(shape, list->indices, list->blocklens);
    if (count > 0)
        list->count = count;
    nct_romio_keep_list(datatype, list);
    return true;
}

bool nct_device_flatten_filetype(struct nct_device *device)
{
    return nct_type_is_named(device->filetype) ||
           flatten(device->filetype, device->file->view.filetype.shape);
}

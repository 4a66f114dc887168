/* MPI_File_get_info: the hints that have taken effect. */
#include "adio/report/report.h"
#include "base/text.h"
#include "store/codec/codec.h"

static bool is_echo(const struct nct_mpi_file *file, const char *key)
{
    const struct nct_hint *hint = nct_hint_find(key);

    if (nct_key_is_own(key) || !file->served || !nct_key_places(key))
        return nct_key_is_own(key);
    /* Where ROMIO may have striped the file, it knows best. */
    return !hint || hint->type == NCT_TYPE_DISTRIBUTION || !nct_mpi_is_flat(file) ||
           file->store->anchor->striping.count > 0 ||
           !file->store->anchor->descriptor.filesystem.stripes;
}

/* The MPIs hand back keys that they were given, as they were typed. */
static void delete_echoes(const struct nct_mpi_file *file, MPI_Info info)
{
    char key[MPI_MAX_INFO_KEY + 1], word[MPI_MAX_INFO_KEY + 1];
    int count = 0;

    PMPI_Info_get_nkeys(info, &count);
    while (count-- > 0) {
        PMPI_Info_get_nthkey(info, count, key);
        nct_fold_word(word, sizeof word, key);
        if (is_echo(file, word) || strcmp(key, NCT_FRONT_KEY) == 0)
            PMPI_Info_delete(info, key);
    }
}

/* A list has room for all that is set here. */
static void set(struct nct_hint_list *list, enum nct_hint_id id, const char *value)
{
    (void)nct_list_set(list, nct_hint_table[id].name, value);
}

static void set_number(struct nct_hint_list *list, enum nct_hint_id id, int64_t number)
{
    char digits[24];

    snprintf(digits, sizeof digits, "%" PRId64, number);
    set(list, id, digits);
}

static void describe_array(const struct nct_array_params *array, struct nct_hint_list *list)
{
    char text[NCT_EXTENTS_TEXT_SIZE];

    set(list, NCT_HINT_ARRAY, nct_extents_format(&array->sizes, text));
    set_number(list, NCT_HINT_ITEM, array->item);
    set_number(list, NCT_HINT_ARRAY_OFFSET, array->offset);
    set(list, NCT_HINT_CHUNK_SHAPE, nct_extents_format(&array->shape, text));
    set(list, NCT_HINT_CHUNK_ORDER, nct_chunk_order_names[array->order]);
    if (array->type != NCT_UNTYPED)
        set(list, NCT_HINT_ITEM_TYPE, nct_item_type_names[array->type]);
    if (array->steps > 0)
        set_number(list, NCT_HINT_CHUNK_STEPS, array->steps);
}

static void describe_compression(const struct nct_compression *compression,
                                 struct nct_hint_list *list)
{
    char text[NCT_CODEC_TEXT_SIZE];

    set(list, NCT_HINT_CODEC, nct_codec_format(compression, text));
    if (compression->memory > 0)
        set_number(list, NCT_HINT_CODEC_MEMORY, compression->memory);
    if (compression->chunk_size > 0)
        set_number(list, NCT_HINT_CHUNK_SIZE, compression->chunk_size);
}

static void describe_store(struct nct_mpi_file *file, struct nct_hint_list *list)
{
    struct nct_description description;
    const struct nct_placement *placement = &description.placement;

    nct_store_describe(nct_mpi_acquire(file), &description);
    nct_mpi_release(file);

    describe_compression(&placement->compression, list);
    if (placement->array.sizes.count > 0)
        describe_array(&placement->array, list);
    if (placement->directories[0] || description.data_files == 0)
        set(list, NCT_HINT_DIRECTORIES, placement->directories[0] ? placement->directories : "off");
    if (placement->choice.kind)
        (void)nct_hints_describe_choice(&placement->choice, list);
    if (description.stripe_size > 0 && description.data_files == 0) /* else the choice has it */
        set_number(list, NCT_HINT_STRIPING_UNIT, description.stripe_size);
    if (placement->servers > 0)
        set_number(list, NCT_HINT_STRIPING_FACTOR, placement->servers);
    if (placement->first_server >= 0)
        set_number(list, NCT_HINT_FIRST_SERVER, placement->first_server);
    if (description.holds_writes && !nct_mpi_publishes_for_hdf5(file))
        (void)nct_list_set(list, "romio_visibility_immediate", "false");
}

void nct_mpi_file_describe(struct nct_mpi_file *file, MPI_Info info)
{
    const struct nct_file *anchor = file->store->anchor;
    struct nct_hint_list in_force = {0};
    struct nct_hints hints = file->hints.parsed;

    delete_echoes(file, info);
    if (!file->hints.agreed)
        return;
    hints.off = !file->served;
    if (anchor->settings.buffer_size[NCT_READ] > 0) /* it has been served */
        (void)nct_hints_in_force(&hints, anchor, &in_force);
    else
        set(&in_force, NCT_HINT_METHOD, "off");
    if (file->served) {
        nct_mpi_disable_file_realms(info);
        describe_store(file, &in_force);
    }
    for (const char *key = NULL; (key = nct_list_next(&in_force, key));)
        nct_mpi_info_set(info, key, nct_list_value(key));
}

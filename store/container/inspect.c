/* What nct-file info and verify do with a container's header and data files. */
#include "store/container/container.h"

enum { READ_SIZE = 16 << 20 };

static void show_layout(const struct nct_header *header, const struct nct_output *output)
{
    const struct nct_distribution_choice *choice = &header->distribution->choice;

    nct_print(output, "kind: container");
    nct_print(output, "id: %s", header->id);
    if (output->size >= 0)
        nct_print(output, "size: %" PRId64, output->size);
    if (nct_header_is_compressed(header) && !nct_header_is_chunked(header))
        return;
    nct_print(output, "distribution: %s", choice->kind->name);
    for (int i = 0; i < NCT_MAX_PARAMETERS; i++) {
        if (choice->values[i][0])
            nct_print(output, "%s: %s", choice->kind->parameters[i].name, choice->values[i]);
    }
}

static void show_data_file(const struct nct_container *container, int index,
                           const struct nct_output *output)
{
    char found[PATH_MAX], path[PATH_MAX], directory[PATH_MAX], size[32] = "";
    struct stat status;

    if (nct_container_find(container, index, found, &status) != 0 ||
        nct_path_resolve(path, container->path, found) != 0 ||
        nct_path_parent(directory, path) != 0) {
        nct_print(output, "data file %d: %s", index, nct_error_message());
        return;
    }
    if (!nct_header_is_compressed(&container->header))
        snprintf(size, sizeof size, "%" PRId64 " bytes, ", (int64_t)status.st_size);
    nct_print(output, "data file %d: %smade on host %s, at %s/%s", index, size,
              container->header.addresses[index].host, directory, nct_path_name(path));
}

int nct_container_show(struct nct_store *store, enum nct_topic topic,
                       const struct nct_output *output)
{
    const struct nct_container *container = nct_container_of(store);

    if (topic == NCT_TOPIC_LAYOUT) {
        show_layout(&container->header, output);
        return 0;
    }
    nct_print(output, "data files: %d", nct_container_count(container));
    for (int i = 0; i < nct_container_count(container); i++)
        show_data_file(container, i, output);
    return output->size < 0 ? nct_fail((int)output->size, "cannot tell the container's size") : 0;
}

/* Each data file holds one range of its own, however many strips that is. */
int nct_container_locate(struct nct_store *store, int64_t offset, int64_t end,
                         const struct nct_output *output)
{
    const struct nct_header *header = &nct_container_of(store)->header;
    const struct nct_distribution *distribution = header->distribution;
    char site[PATH_MAX];

    for (int i = 0; i < distribution->data_files; i++) {
        int64_t start = nct_distribution_bytes_before(distribution, i, offset);
        int64_t size = nct_distribution_bytes_before(distribution, i, end) - start;

        if (size > 0)
            nct_print(output,
                      "data file %d: %" PRId64 " bytes at %" PRId64
                      ", the first from offset %" PRId64 "; made on host %s in %s",
                      i, size, start, nct_distribution_next_mapped(distribution, i, offset),
                      header->addresses[i].host, nct_gate_site(header, i, site));
    }
    return 0;
}

static int read_data_file(const struct nct_container *container, int index, char *buffer,
                          int64_t *done, const struct nct_output *output)
{
    const struct nct_descriptor *descriptor = &container->data_files[index]->engine.descriptor;
    int64_t got = READ_SIZE;

    for (int64_t offset = 0; got == READ_SIZE; offset += READ_SIZE) {
        got = output->progress(*done, output->size);
        if (got == 0)
            got = nct_descriptor_read(descriptor, buffer, READ_SIZE, offset, NCT_UNCOUNTED);
        *done += nct_max(got, 0);
    }
    return nct_data_file_error(container, index, nct_error_of(got));
}

int nct_container_verify(struct nct_store *store, const struct nct_output *output)
{
    struct nct_container *container = nct_container_of(store);
    int faults = 0, count = nct_container_count(container);
    char *buffer = nct_os.realloc(NULL, READ_SIZE);
    int64_t done = 0;

    if (!buffer)
        return nct_fail(-ENOMEM, "no memory to read the data files");
    for (int i = 0; i < count; i++) {
        if (nct_container_check_size(container, i, INT64_MAX) == 0 &&
            read_data_file(container, i, buffer, &done, output) == 0)
            continue;
        output->fault();
        faults++;
    }
    free(buffer);
    return faults ? nct_fail(-EIO, "%d of %d data files failed", faults, count) : 0;
}

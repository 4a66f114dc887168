/* nct-file verify. */
#include "tools/file/file.h"

static int read_data_file(const struct nct_container *container, int index, int64_t *done,
                          int64_t total)
{
    static char chunk[CHUNK_SIZE];
    const struct nct_descriptor *descriptor = &container->data_files[index]->engine.descriptor;
    int64_t got = CHUNK_SIZE;

    for (int64_t offset = 0; got == CHUNK_SIZE; offset += CHUNK_SIZE) {
        int err = progress_note(*done, total);
        got = err ? err
                  : nct_descriptor_move(descriptor, NCT_READ, &(struct iovec){chunk, CHUNK_SIZE}, 1,
                                        offset, NCT_UNCOUNTED);
        *done += nct_max(got, 0);
    }
    return nct_data_file_blame(container, index, nct_error_of(got));
}

/* Returns how many have faults, each of which it reports. */
static int verify_data_files(struct nct_container *container, int64_t size)
{
    int64_t done = 0;
    int faults = 0;

    for (int i = 0; i < nct_container_count(container); i++) {
        if (nct_container_reach(container, i) == 0 && nct_container_check_size(container, i) == 0 &&
            read_data_file(container, i, &done, size) == 0)
            continue;
        complain();
        faults++;
    }
    return faults;
}

static int note_if_copy(const struct nct_container *container)
{
    struct nct_container *original;
    int err = nct_container_original(container, &original);

    for (int i = 0; original && i < nct_container_count(container); i++) {
        if (!nct_container_borrows(container, original, i))
            continue;
        printf("data file %d is no copy: it belongs to ", i);
        print_safely(original->path);
        putchar('\n');
    }
    (void)nct_container_close(original);
    return err;
}

static int verify(struct nct_container *container)
{
    int64_t size = nct_container_size(container);

    if (size < 0)
        return (int)size;
    int faults = verify_data_files(container, size);
    if (faults > 0)
        return nct_fail(-EIO, "%d of %d data files failed", faults, nct_container_count(container));
    int64_t damaged = container->log ? nct_log_verify(container->log, complain, progress_note) : 0;
    if (damaged != 0)
        return damaged < 0 ? (int)damaged
                           : nct_fail(-EIO, "the chunks of %" PRId64 " records failed", damaged);
    progress_end();
    int err = note_if_copy(container);
    if (err == 0)
        printf("ok: %" PRId64 " bytes in %d data file%s\n", size, nct_container_count(container),
               nct_container_count(container) == 1 ? "" : "s");
    return err;
}

int verify_command(char **arguments, const struct options *options)
{
    struct nct_container *container;
    int err = open_container(arguments[0], &container);

    (void)options;
    if (err == 0)
        err = blame(arguments[0], verify(container));
    (void)nct_container_close(container);
    return err;
}

/* An open container: its opening, settings, syncing and closing. */
#include "store/container/container.h"

#include "base/thread/pool.h"
#include "nct/plan/method.h"
#include "store/codec/codec.h"
#include "store/container/member.h"

bool nct_is_container(const char *path)
{
    char header[PATH_MAX];
    struct stat status;

    return path[0] && nct_path_format(header, "%s/" NCT_HEADER_NAME, path) == 0 &&
           lstat(header, &status) == 0;
}

static int read_directory(struct nct_container *container, const char *path)
{
    struct stat status;

    if (!realpath(path, container->path) ||
        (container->directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0 ||
        fstat(container->directory, &status) != 0)
        return nct_fail_errno("cannot open the container", errno);
    container->owner = status.st_uid;

    int err = nct_header_read(&container->header, container->directory);
    if (err != 0 || (err = nct_member_check_access(container->directory, R_OK)) != 0)
        return err;
    if (container->writable && container->header.write_version > NCT_CONTAINER_VERSION)
        return nct_fail(-EROFS, "changing this container needs a newer NCT");
    container->shares =
        nct_os.realloc(NULL, (size_t)nct_container_count(container) * sizeof *container->shares);
    if (!container->shares)
        return nct_fail(-ENOMEM, "no memory for a container");
    if (container->header.compression.codec != NCT_RAW && (err = nct_log_open(container)) != 0)
        return err;
    return container->header.distribution->choice.kind == &nct_chunked_dist
               ? nct_chunked_open(container)
               : 0;
}

int nct_container_open(const char *path, bool writable, struct nct_container **opened)
{
    const struct nct_settings alone = {
        .method = nct_adaptive_method,
        .machine = nct_unknown_machine,
        .buffer_size = {NCT_DEFAULT_BUFFER_SIZE, NCT_DEFAULT_BUFFER_SIZE},
        .sieve[NCT_READ] = true,
    };
    struct nct_container *container = nct_os.realloc(NULL, sizeof *container);

    *opened = NULL;
    if (!container)
        return nct_fail(-ENOMEM, "no memory for a container");
    *container = (struct nct_container){
        .directory = -1, .writable = writable, .sizes.descriptor.fd = -1, .lock_file.fd = -1};
    int err = read_directory(container, path);
    if (err != 0) {
        (void)nct_container_close(container);
        return err;
    }
    nct_container_configure(container, &alone, false);
    *opened = container;
    return 0;
}

int nct_container_close(struct nct_container *container)
{
    if (!container)
        return 0;

    int err = nct_hold_flush(container);
    int log_err = nct_log_close(container->log);
    err = nct_first_error(err, log_err);
    if (err == 0 && container->header.distribution)
        err = nct_container_record_sizes(container);
    for (int i = 0; i < NCT_MOST_DATA_FILES; i++) {
        struct nct_data_file *file = container->data_files[i];
        if (!file)
            continue;
        /* A network file system may report a failed write only now. */
        if (err == 0)
            err = nct_data_file_blame(container, i, nct_descriptor_close(&file->engine.descriptor));
        else
            close(file->engine.descriptor.fd);
        nct_file_destroy(&file->engine);
        free(file);
    }
    int sizes_err = nct_descriptor_close(&container->sizes.descriptor);
    int length_err = nct_chunked_close(container);
    (void)nct_descriptor_close(&container->lock_file);
    if (container->directory >= 0)
        close(container->directory);
    nct_header_free(&container->header);
    free(container->shares);
    free(container);
    return err ? err : sizes_err ? sizes_err : length_err;
}

void nct_container_discard(struct nct_container *container)
{
    char cause[NCT_MESSAGE_SIZE];

    snprintf(cause, sizeof cause, "%s", nct_error_message());
    (void)nct_container_close(container);
    nct_explain("%s", cause);
}

void nct_container_configure(struct nct_container *container, const struct nct_settings *settings,
                             bool among_other_opens)
{
    struct nct_settings *own = &container->settings;
    int64_t smaller = nct_min(settings->buffer_size[NCT_READ], settings->buffer_size[NCT_WRITE]);
    int64_t most = nct_min(nct_depth(settings, true), nct_min(NCT_MOST_THREADS, smaller));

    container->lanes = (int)nct_min(nct_container_width(container), most);
    container->among_other_opens = among_other_opens;
    container->stats[NCT_READ].timed = container->stats[NCT_WRITE].timed = settings->timed;
    *own = *settings;
    own->grants_holes = true; /* only NCT writes the data files */
    own->buffer_size[NCT_READ] /= container->lanes;
    own->buffer_size[NCT_WRITE] /= container->lanes;
    /* The striping hints speak of the container, not of a data file. */
    own->machine.stripe_size = -1;
    own->machine.io_nodes = own->states_io_nodes ? own->machine.io_nodes : -1;
    for (int i = 0; i < nct_container_count(container); i++) {
        if (container->data_files[i])
            nct_data_file_configure(container->data_files[i], container);
    }
    if (container->log)
        nct_log_configure(container->log);
}

int nct_container_sync(struct nct_container *container)
{
    struct nct_sizes *sizes = &container->sizes;
    int err = nct_hold_flush(container);

    if (err == 0 && container->log)
        err = nct_log_sync(container->log);
    for (int i = 0; err == 0 && i < nct_container_count(container); i++) {
        const struct nct_data_file *file = container->data_files[i];
        if (file && file->engine.written)
            err = nct_data_file_blame(container, i, nct_descriptor_sync(&file->engine.descriptor));
    }
    if (err == 0)
        err = nct_container_record_sizes(container);
    if (err == 0 && sizes->unsynced && (err = nct_descriptor_sync(&sizes->descriptor)) == 0)
        sizes->unsynced = false;
    return err == 0 && container->chunked ? nct_length_sync(&container->chunked->length) : err;
}

void nct_container_count_work(const struct nct_container *container, nct_direction direction,
                              int64_t count[NCT_COUNTERS])
{
    struct nct_stats own = container->stats[direction];

    if (container->log)
        nct_log_count_work(container->log, direction, &own);
    for (enum nct_counter counter = 0; counter < NCT_COUNTERS; counter++) {
        count[counter] = own.count[counter];
        for (int i = 0; counter > NCT_BYTES_MOVED && i < nct_container_count(container); i++) {
            if (container->data_files[i])
                count[counter] += container->data_files[i]->engine.stats[direction].count[counter];
        }
    }
}

/* nct-file info. */
#include "base/units.h"
#include "store/container/gate.h"
#include "store/placement/lustre_api.h"
#include "store/placement/native.h"
#include "tools/file/file.h"

struct range {
    int64_t offset, end;
};

static int parse_range(const char *text, struct range *range)
{
    char copy[128], *length = copy;
    int64_t size = 1;

    if (snprintf(copy, sizeof copy, "%s", text) >= (int)sizeof copy ||
        !nct_parse_size(strsep(&length, "+"), &range->offset) ||
        (length && !nct_parse_size(length, &size)) || size < 1 ||
        !nct_add(range->offset, size, &range->end) || range->end > NCT_MAX_OFFSET)
        return nct_fail(-EINVAL,
                        "the range \"%.64s\" is not OFFSET or OFFSET+LENGTH, such as 1G+4M, "
                        "within 2^62 bytes",
                        text);
    return 0;
}

/* Each data file holds one range of its own, however many strips that is. */
static void locate_in_container(const struct nct_container *container, struct range range)
{
    const struct nct_distribution *distribution = container->header.distribution;
    char site[PATH_MAX];

    for (int i = 0; i < distribution->data_files; i++) {
        int64_t start = nct_distribution_bytes_before(distribution, i, range.offset);
        int64_t size = nct_distribution_bytes_before(distribution, i, range.end) - start;
        if (size == 0)
            continue;
        printf("data file %d: %" PRId64 " bytes at %" PRId64 ", the first from offset %" PRId64
               "; made on host ",
               i, size, start, nct_distribution_next_mapped(distribution, i, range.offset));
        print_safely(container->header.addresses[i].host);
        fputs(" in ", stdout);
        print_safely(nct_gate_site(&container->header, i, site));
        putchar('\n');
    }
}

static void describe_data_file(const struct nct_container *container, int index)
{
    char found[PATH_MAX], path[PATH_MAX], directory[PATH_MAX];
    struct stat status;

    printf("data file %d: ", index);
    if (nct_container_find(container, index, found, &status) != 0 ||
        nct_path_format(path, "%s/%s", found[0] == '/' ? "" : container->path, found) != 0 ||
        nct_path_parent(directory, path) != 0) {
        print_safely(nct_error_message());
    } else {
        if (!container->log)
            printf("%" PRId64 " bytes, ", (int64_t)status.st_size);
        fputs("made on host ", stdout);
        print_safely(container->header.addresses[index].host);
        fputs(", at ", stdout);
        print_safely(directory);
        printf("/%s", nct_path_name(path));
    }
    putchar('\n');
}

static int describe_container(struct nct_container *container)
{
    const struct nct_distribution_choice *choice = &container->header.distribution->choice;
    int64_t size = nct_container_size(container);

    printf("kind: container\nid: %s\n", container->header.id);
    if (size >= 0)
        printf("size: %" PRId64 "\n", size);
    else
        complain();
    if (container->chunked || !container->log)
        printf("distribution: %s\n", choice->kind->name);
    for (int i = 0; !container->log && i < NCT_MOST_PARAMETERS; i++) {
        if (choice->values[i][0])
            printf("%s: %s\n", choice->kind->parameters[i].name, choice->values[i]);
    }
    if (container->chunked)
        describe_array(&container->chunked->array);
    printf("data files: %d\n", nct_container_count(container));
    for (int i = 0; i < nct_container_count(container); i++)
        describe_data_file(container, i);
    if (size < 0)
        return nct_fail((int)size, "cannot tell the container's size");
    return container->log ? describe_log(container) : 0;
}

static void print_target(const struct nct_component *component, int stripe)
{
    if (component->targets)
        printf("OST %d", component->targets[stripe]);
    else
        printf("an OST to be chosen");
}

static void describe_striping(const struct nct_striping *striping)
{
    int64_t start = 0;

    for (int i = 0; i < striping->count; start = striping->components[i++].end) {
        const struct nct_component *component = &striping->components[i];
        printf("from offset %" PRId64 ": stripes of %" PRId64 " bytes on", start,
               component->stripe_size);
        fputs(component->targets ? " OSTs" : " OSTs to be chosen", stdout);
        for (int stripe = 0; component->targets && stripe < component->stripe_count; stripe++)
            printf(" %d", component->targets[stripe]);
        putchar('\n');
    }
}

static int64_t stripe_bytes_before(const struct nct_component *component, int stripe,
                                   int64_t offset)
{
    int64_t size = component->stripe_size, period = size * component->stripe_count;

    return offset / period * size + nct_min(nct_max(offset % period - stripe * size, 0), size);
}

static void locate_in_striping(const struct nct_striping *striping, struct range range)
{
    for (int64_t start = range.offset, end; start < range.end; start = end) {
        const struct nct_component *component = nct_striping_at(striping, start);
        end = nct_min(range.end, component->end);
        for (int stripe = 0; stripe < component->stripe_count; stripe++) {
            int64_t size = stripe_bytes_before(component, stripe, end) -
                           stripe_bytes_before(component, stripe, start);
            if (size == 0)
                continue;
            print_target(component, stripe);
            printf(": %" PRId64 " bytes, in stripe %d of component %d\n", size, stripe,
                   (int)(component - striping->components));
        }
    }
}

static int show_engine(const struct nct_file *engine, const struct range *range)
{
    const char *filesystem = engine->descriptor.filesystem.name;

    if (engine->striping.count == 0 && strcmp(filesystem, "lustre") == 0)
        return nct_lustre_api() ? nct_fail(-EIO, "Lustre does not tell its layout") : -ENOTSUP;
    if (range && engine->striping.count == 0)
        return nct_fail(-ENOTSUP, "a plain file on %s does not tell which server holds a range%s",
                        filesystem, strcmp(filesystem, "orangefs") ? "" : "; try pvfs2-viewdist");
    if (range) {
        locate_in_striping(&engine->striping, *range);
        return 0;
    }
    printf("kind: plain file\nfile system: %s\nsize: %" PRId64 "\n", filesystem,
           nct_descriptor_size(&engine->descriptor));
    describe_striping(&engine->striping);
    return 0;
}

static int show_plain_file(const char *path, const struct range *range)
{
    struct nct_file engine;
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return nct_fail_errno("cannot open", errno);
    nct_file_init(&engine);
    int err = nct_native_attach(&engine, fd);
    if (err == 0)
        err = show_engine(&engine, range);
    nct_file_destroy(&engine);
    close(fd);
    return err;
}

int info_command(char **arguments, const struct options *options)
{
    const char *path = arguments[0];
    struct nct_container *container;
    struct range range = {0};
    struct stat status;
    int err = options->range ? parse_range(options->range, &range) : 0;

    if (options->range && options->slice)
        return nct_fail(-EINVAL, "give --range or --slice, and not both");
    if (err == 0 && !options->slice && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        return blame(path, show_plain_file(path, options->range ? &range : NULL));
    if (err != 0 || (err = open_container(path, &container)) != 0)
        return err;
    if (options->slice)
        err = locate_slice(container, options->slice, nct_container_size(container));
    else if (options->range && container->log)
        err = nct_fail(-ENOTSUP, "a compressed container keeps a range wherever its writers were");
    else if (options->range && container->chunked)
        err = locate_range_in_array(&container->chunked->array, range.offset, range.end);
    else if (options->range)
        locate_in_container(container, range);
    else
        err = describe_container(container);
    (void)nct_container_close(container);
    return blame(path, err);
}

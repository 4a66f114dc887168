/* The kinds of distribution by name, all that follows from their mappings, and their text. */
#include "store/placement/distribution.h"

#define CHECKSUM_LINE "\nchecksum:"

/* This kind is only a name, with no functions. Its mapping is in store/array/geometry.h. */
const struct nct_distribution_kind nct_chunked_dist = {.name = "chunked_dist"};

const struct nct_distribution_kind *const nct_builtin_kinds[] = {
    &nct_basic_dist, &nct_simple_stripe, &nct_varstrip_dist, &nct_chunked_dist, NULL};

static const struct nct_distribution_kind *find_builtin(const char *name)
{
    const struct nct_distribution_kind *const *kind = nct_builtin_kinds;

    while (*kind && strcmp((*kind)->name, name) != 0)
        kind++;
    return *kind;
}

const struct nct_distribution_kind *nct_distribution_find(const char *name)
{
    const struct nct_distribution_kind *kind = find_builtin(name);

    return kind ? kind : nct_registered_kind(name);
}

int nct_distribution_make(const struct nct_distribution_choice *choice, int servers,
                          struct nct_distribution **made)
{
    struct nct_distribution *distribution = nct_os.realloc(NULL, sizeof *distribution);

    *made = NULL;
    if (!distribution)
        return nct_fail(-ENOMEM, "no memory for a distribution");
    *distribution = (struct nct_distribution){.choice = *choice, .data_files = servers};
    int err = choice->kind->set_up ? choice->kind->set_up(&distribution) : 0;
    if (err != 0)
        free(distribution);
    else
        *made = distribution;
    return err;
}

struct nct_place nct_distribution_locate(const struct nct_distribution *distribution,
                                         int64_t offset)
{
    if (distribution->data_files == 1)
        return (struct nct_place){0, offset, NCT_MAX_OFFSET + 1 - offset};
    return distribution->choice.kind->locate(distribution, offset);
}

int64_t nct_distribution_next_mapped(const struct nct_distribution *distribution, int data_file,
                                     int64_t offset)
{
    return nct_distribution_to_logical(
        distribution, data_file, nct_distribution_bytes_before(distribution, data_file, offset));
}

int64_t nct_distribution_logical_size(const struct nct_distribution *distribution,
                                      const int64_t *sizes)
{
    int64_t size = 0;

    for (int i = 0; i < distribution->data_files; i++) {
        if (sizes[i] == 0)
            continue;
        int64_t last = nct_distribution_to_logical(distribution, i, sizes[i] - 1);
        if (last < 0 || last >= NCT_MAX_OFFSET)
            return nct_fail(-EINVAL, "data file %d cannot hold %" PRId64 " bytes", i, sizes[i]);
        size = nct_max(size, last + 1);
    }
    return size;
}

void nct_distribution_encode(const struct nct_distribution *distribution,
                             char text[NCT_ENCODING_SIZE])
{
    const struct nct_distribution_choice *choice = &distribution->choice;
    int used = snprintf(text, NCT_ENCODING_SIZE, "%.63s", choice->kind->name);

    for (int i = 0; i < NCT_MAX_PARAMETERS; i++) {
        if (choice->values[i][0])
            used += snprintf(text + used, (size_t)(NCT_ENCODING_SIZE - used), "\n%.62s=%s",
                             choice->kind->parameters[i].name, choice->values[i]);
    }
    if (choice->kind->table)
        snprintf(text + used, (size_t)(NCT_ENCODING_SIZE - used), CHECKSUM_LINE "%016" PRIx64,
                 distribution->checksum);
}

bool nct_encoding_needs_user(const char *text)
{
    return strstr(text, CHECKSUM_LINE) != NULL;
}

static int decode_choice(struct nct_distribution_choice *choice, char *rest, bool needs_user)
{
    const char *kind = strsep(&rest, "\n");
    int err = 0;

    choice->kind = needs_user ? nct_registered_kind(kind) : find_builtin(kind);
    if (!choice->kind && needs_user)
        return nct_fail(-EINVAL,
                        "the distribution \"%.64s\" is not registered; name its plugin in "
                        "NCT_PLUGINS",
                        kind);
    if (!choice->kind)
        return nct_fail(-EINVAL, "this NCT does not know the distribution \"%.64s\"", kind);
    while (rest && err == 0) {
        char *value = strsep(&rest, "\n"), *name = strsep(&value, "=");
        const struct nct_parameter *parameter = nct_parameter_find(choice->kind, name);

        if (!parameter || !value)
            return nct_fail(-EINVAL, "%s has no parameter \"%.64s\"", choice->kind->name, name);
        err = nct_distribution_choose(choice, parameter, parameter->type, value);
        if (err != 0)
            nct_explain("%s of %s: %s", parameter->name, choice->kind->name, nct_error_message());
    }
    return err;
}

static int check_decoded(const struct nct_distribution *distribution, int data_files,
                         const char *checksum)
{
    const char *name = distribution->choice.kind->name;

    if (distribution->data_files != data_files)
        return nct_fail(-EINVAL, "%s does not spread over %d data files", name, data_files);
    if (checksum && strtoull(checksum, NULL, 16) != distribution->checksum)
        return nct_fail(-EINVAL, "the distribution %s gives other strips than it did before", name);
    return 0;
}

int nct_distribution_decode(const char *text, int data_files,
                            struct nct_distribution **distribution)
{
    struct nct_distribution_choice choice = {0};
    char copy[NCT_ENCODING_SIZE];

    *distribution = NULL;
    if (snprintf(copy, sizeof copy, "%s", text) >= NCT_ENCODING_SIZE)
        return nct_fail(-EINVAL, "the distribution is too long");
    char *checksum = strstr(copy, CHECKSUM_LINE);
    if (checksum) {
        *checksum = '\0';
        checksum += strlen(CHECKSUM_LINE);
    }
    int err = decode_choice(&choice, copy, checksum != NULL);
    if (err == 0)
        err = nct_distribution_make(&choice, data_files, distribution);
    if (err == 0)
        err = check_decoded(*distribution, data_files, checksum);
    if (err != 0) {
        free(*distribution);
        *distribution = NULL;
    }
    return err;
}

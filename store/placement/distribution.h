/*
 * Distributions: which data file holds each byte of a logical file, and where.
 *
 * Every data file keeps its bytes in their logical order, with no gaps. So a range of the logical
 * file is one range in each data file, and a size gives the size of each. Only chunked_dist does
 * not: it has none of these mappings, and those of store/array/geometry.h instead.
 */
#ifndef NCT_STORE_PLACEMENT_DISTRIBUTION_H
#define NCT_STORE_PLACEMENT_DISTRIBUTION_H

#include "base/text.h"
#include "base/units.h"
#include "nct/distributions.h"
#include "nct/shape/shape.h"

#define NCT_DEFAULT_STRIP_SIZE 65536
#define NCT_LARGEST_STRIP ((int64_t)1 << 50)
#define NCT_PARAMETER_TYPES (NCT_PARAMETER_DOUBLE + 1)

extern const char *const nct_parameter_type_names[NCT_PARAMETER_TYPES];

struct nct_parameter {
    const char *name;
    nct_parameter_type type;
    /* Optional. Checks a value of the right type, and may rewrite it in its canonical form. */
    int (*check)(char value[NCT_PARAMETER_SIZE]);
};

/* Where a logical byte lies, and how many bytes lie there in a row from it on. */
struct nct_place {
    int data_file;
    int64_t offset, length;
};

struct nct_distribution;

struct nct_distribution_kind {
    const char *name;
    struct nct_parameter parameters[NCT_MAX_PARAMETERS];
    const nct_distribution_table *table; /* of one that a user has registered, or NULL */
    /* Optional. May lower the count of data files, and reallocate the distribution to add a state.
     * Sets the period and any default value. */
    int (*set_up)(struct nct_distribution **distribution);
    /* A kind that always has one data file needs none. */
    struct nct_place (*locate)(const struct nct_distribution *distribution, int64_t offset);
    /* The inverse. Returns -1 if no logical byte lies there. */
    int64_t (*to_logical)(const struct nct_distribution *distribution, int data_file,
                          int64_t offset);
    /* How many of the bytes before a logical offset the data file holds. */
    int64_t (*bytes_before)(const struct nct_distribution *distribution, int data_file,
                            int64_t offset);
};

/* A kind, and its parameters as canonical text. One that is not set is empty. */
struct nct_distribution_choice {
    const struct nct_distribution_kind *kind;
    char values[NCT_MAX_PARAMETERS][NCT_PARAMETER_SIZE];
};

struct nct_distribution {
    struct nct_distribution_choice choice;
    int data_files;
    int64_t period;    /* the logical bytes after which it repeats */
    uint64_t checksum; /* of a list of strips */
    max_align_t state[];
};

extern const struct nct_distribution_kind nct_basic_dist, nct_simple_stripe, nct_varstrip_dist,
    nct_chunked_dist;

/* Ends with NULL. */
extern const struct nct_distribution_kind *const nct_builtin_kinds[];

/* Both return NULL for an unknown name. The first finds built-in kinds and registered ones. */
const struct nct_distribution_kind *nct_distribution_find(const char *name);
const struct nct_distribution_kind *nct_registered_kind(const char *name);

const struct nct_parameter *nct_parameter_find(const struct nct_distribution_kind *kind,
                                               const char *name);

/* Sets a parameter from text that is said to have this type. Returns 0 or -EINVAL. */
int nct_distribution_choose(struct nct_distribution_choice *choice,
                            const struct nct_parameter *parameter, nct_parameter_type type,
                            const char *text);

/* What canonical text stands for. A string points into the text. */
nct_value nct_parameter_value(nct_parameter_type type, const char *text);

/* Spreads over at most `servers` data files. Returns 0, -EINVAL or -ENOMEM; free() ends it. */
int nct_distribution_make(const struct nct_distribution_choice *choice, int servers,
                          struct nct_distribution **distribution);

struct nct_place nct_distribution_locate(const struct nct_distribution *distribution,
                                         int64_t offset);

static inline int64_t nct_distribution_to_logical(const struct nct_distribution *distribution,
                                                  int data_file, int64_t offset)
{
    return distribution->choice.kind->to_logical(distribution, data_file, offset);
}

static inline int64_t nct_distribution_bytes_before(const struct nct_distribution *distribution,
                                                    int data_file, int64_t offset)
{
    return distribution->choice.kind->bytes_before(distribution, data_file, offset);
}

/* The first logical offset from this one on that the data file holds, or -1. */
int64_t nct_distribution_next_mapped(const struct nct_distribution *distribution, int data_file,
                                     int64_t offset);

/* From the size of each data file. Returns -EINVAL if one is longer than it can be. */
int64_t nct_distribution_logical_size(const struct nct_distribution *distribution,
                                      const int64_t *sizes);

/*
 * As lines of text: the name, "parameter=value" for each one that is set, and for a registered kind
 * the checksum. Decoding fails with -EINVAL if that kind is missing, or now gives other strips.
 */
enum { NCT_ENCODING_SIZE = (NCT_MAX_PARAMETERS + 1) * (NCT_PARAMETER_SIZE + 64) };
void nct_distribution_encode(const struct nct_distribution *distribution,
                             char text[NCT_ENCODING_SIZE]);
int nct_distribution_decode(const char *text, int data_files,
                            struct nct_distribution **distribution);

/* Whether decoding the text would need a registered kind. */
bool nct_encoding_needs_user(const char *text);

#endif

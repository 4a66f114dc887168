/* Hints as values: parsing, their canonical text, and what they mean for the engine. */
#ifndef NCT_HINTS_HINTS_H
#define NCT_HINTS_HINTS_H

#include "hints/list.h"
#include "hints/profile.h"
#include "hints/table.h"
#include "nct/move/file.h"
#include "store/placement/placement.h"

struct nct_hints {
    bool set[NCT_HINTS];
    double
        number[NCT_HINTS]; /* or the index of a choice; every allowed size is exact in a double */
    bool off;              /* nct_ds_method=off */
    struct nct_method method;
    char stats[NCT_VALUE_SIZE];   /* "off", "stderr" or a path */
    char profile[NCT_VALUE_SIZE]; /* "off" or a path */
    struct nct_placement placement;
};

/* The known distribution that a key such as simple_stripe:int64:strip_size is for, or NULL. */
const struct nct_distribution_kind *nct_key_distribution(const char *key);

/* Whether the key has the form of one, for a distribution that a plugin may yet add. */
bool nct_key_may_be_parameter(const char *key);

/* Whether NCT reads the key. */
static inline bool nct_key_is_known(const char *key)
{
    return nct_hint_find(key) || nct_key_distribution(key);
}

/* Whether the key says where a new file's bytes go. */
bool nct_key_places(const char *key);

/* Parses the known keys, and passes over others. Returns 0, or -EINVAL for a bad value. */
int nct_hints_parse(struct nct_hints *hints, const struct nct_hint_list *list);

/* Both return 0 or -errno. The first refuses an unknown nct_ key; the second may load plugins. */
int nct_hint_check_key(const char *key);
int nct_hint_check_value(const char *key, const char *value);

/* Checks a known key's value, and gives it as NCT reads it. */
int nct_hint_normalize(const char *key, const char *value, char normal[NCT_VALUE_SIZE]);

/* The parts of parsing and encoding that concern the distribution's parameters. */
int nct_hints_parse_parameters(struct nct_hints *hints, const struct nct_hint_list *list);
int nct_hints_encode_parameters(const struct nct_distribution_choice *choice,
                                struct nct_hint_list *list);

/* Adds the hints that would give this distribution. Returns 0 or -E2BIG. */
int nct_hints_describe_choice(const struct nct_distribution_choice *choice,
                              struct nct_hint_list *list);

/* Adds the hints that are set, so that equal values give equal text. Returns 0 or -E2BIG. */
int nct_hints_encode(const struct nct_hints *hints, struct nct_hint_list *list);

/* Writes what a hint may be, for people. */
void nct_hint_describe_values(const struct nct_hint *hint, char *text, size_t capacity);

/* Settings before the file system and the other ranks have had their say on holes and locks. */
void nct_hints_to_settings(const struct nct_hints *hints, struct nct_settings *settings);

/*
 * Puts a profile under those settings. Its rules go by the signature of `view`, which may be NULL,
 * and yield to the hints.
 */
void nct_profile_apply(const struct nct_profile *profile, const struct nct_hints *hints,
                       const struct nct_layout *view, struct nct_settings *settings);

/* Adds NCT's own hints but for the placement, with the values in force on this file. Returns 0 or
 * -E2BIG. */
int nct_hints_in_force(const struct nct_hints *hints, const struct nct_file *file,
                       struct nct_hint_list *list);

enum { NCT_PLUGINS_SIZE = 4096 };

/* What NCT_HINTS_FILE names, or NULL. */
const char *nct_site_file(void);

/*
 * Adds the hints that a site file gives to `path`, which need not exist. If `path` is NULL, it adds
 * none, and checks every key and value instead. Returns 0 or -errno.
 */
int nct_site_read(struct nct_hint_list *list, const char *site_file, const char *path);

/*
 * Adds those that NCT reads of the hints that the MPI itself takes from its surroundings: ROMIO's
 * hints file, and over it Cray's MPICH_MPIIO_HINTS. Returns 0 or -errno.
 */
int nct_read_mpi_defaults(struct nct_hint_list *list, const char *path);

/* Loads those of the colon-separated plugins that are new to this process. All return 0 or -errno.
 */
int nct_plugins_load(const char names[NCT_PLUGINS_SIZE]);
int nct_plugins_read_environment(char names[NCT_PLUGINS_SIZE]);
int nct_plugins_load_environment(void);

/* For a part of NCT that runs beside another, which starts the methods. It skips what fails. */
void nct_plugins_load_distributions(void);

#endif

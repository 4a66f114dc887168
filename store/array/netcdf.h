/*
 * The variables in the header of a classic netCDF file: CDF-1, CDF-2 or CDF-5. PnetCDF's views hide
 * the shape of whatever a rank writes in one piece, and never tell a type.
 */
#ifndef NCT_STORE_ARRAY_NETCDF_H
#define NCT_STORE_ARRAY_NETCDF_H

#include "store/array/map.h"

/* By their offsets: the fixed ones, and then the fields of the record, whose padding has no name.
 */
struct nct_variables {
    struct nct_array_params *all;
    int count;
    int64_t record_size;
};

static inline bool nct_starts_as_netcdf(const char *bytes, int64_t size)
{
    return size >= 4 && memcmp(bytes, "CDF", 3) == 0;
}

/* Returns false unless the bytes start with a whole and sound header. Free `all` in any case. */
bool nct_netcdf_parse(const char *bytes, int64_t size, struct nct_variables *variables);

/* The array that the map has for one of them, or NULL. */
const struct nct_array *nct_array_of_variable(const struct nct_map *map,
                                              const struct nct_variables *variables,
                                              const struct nct_array_params *variable);

#endif

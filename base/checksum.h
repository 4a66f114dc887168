/* Little-endian numbers and checksums, as a container stores them. */
#ifndef NCT_BASE_CHECKSUM_H
#define NCT_BASE_CHECKSUM_H

#include "base/base.h"

#include <endian.h>

/* From the header alone, so that a patched MPI needs no further library. */
#define XXH_INLINE_ALL
#include <xxhash.h>

static inline uint64_t nct_get_number(const char *bytes, size_t size)
{
    uint64_t number = 0;

    memcpy(&number, bytes, size);
    return le64toh(number);
}

static inline void nct_put_number(char *bytes, size_t size, uint64_t number)
{
    number = htole64(number);
    memcpy(bytes, &number, size);
}

#endif

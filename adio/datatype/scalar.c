/* external32 is big-endian, with the sizes of the MPI standard's table and IEEE's floats. */
#include "adio/datatype/scalar.h"

#include "adio/datatype/contents.h"

#include <endian.h>
#include <float.h>

#if LDBL_MANT_DIG == 113 || !defined(__SIZEOF_FLOAT128__)
typedef long double quadruple;
#else
typedef __float128 quadruple;
#endif
_Static_assert(sizeof(quadruple) == 16 && sizeof(long double) == 16, "a long double is not known");

#define IS_AMONG(datatype, ...)                             \
    is_among(datatype, (const MPI_Datatype[]){__VA_ARGS__}, \
             sizeof((MPI_Datatype[]){__VA_ARGS__}) / sizeof(MPI_Datatype))

static bool is_among(MPI_Datatype datatype, const MPI_Datatype *list, size_t count)
{
    while (count > 0 && list[count - 1] != datatype)
        count--;
    return count > 0;
}

static bool has_equal_halves(MPI_Datatype datatype)
{
    return IS_AMONG(datatype, MPI_C_FLOAT_COMPLEX, MPI_C_COMPLEX, MPI_C_DOUBLE_COMPLEX,
                    MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_FLOAT_COMPLEX, MPI_CXX_DOUBLE_COMPLEX,
                    MPI_CXX_LONG_DOUBLE_COMPLEX, MPI_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_2INT,
                    MPI_2INTEGER, MPI_2REAL, MPI_2DOUBLE_PRECISION) ||
#ifdef MPI_COMPLEX4 /* each of these is optional */
           datatype == MPI_COMPLEX4 ||
#endif
#ifdef MPI_COMPLEX8
           datatype == MPI_COMPLEX8 ||
#endif
#ifdef MPI_COMPLEX16
           datatype == MPI_COMPLEX16 ||
#endif
#ifdef MPI_COMPLEX32
           datatype == MPI_COMPLEX32 ||
#endif
           false;
}

/* Fortran's types of a given size are optional. */
static bool is_floating(MPI_Datatype datatype)
{
    return IS_AMONG(datatype, MPI_FLOAT, MPI_DOUBLE, MPI_REAL, MPI_DOUBLE_PRECISION) ||
#if defined(MPI_REAL4) && defined(MPI_REAL8)
           IS_AMONG(datatype, MPI_REAL4, MPI_REAL8) ||
#endif
           false;
}

static bool is_signed(MPI_Datatype datatype)
{
    return IS_AMONG(datatype, MPI_SIGNED_CHAR, MPI_SHORT, MPI_INT, MPI_LONG, MPI_LONG_LONG,
                    MPI_INT8_T, MPI_INT16_T, MPI_INT32_T, MPI_INT64_T, MPI_INTEGER) ||
#if defined(MPI_INTEGER1) && defined(MPI_INTEGER2) && defined(MPI_INTEGER4) && defined(MPI_INTEGER8)
           IS_AMONG(datatype, MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8) ||
#endif
           false;
}

enum nct_item_type nct_item_type_of_datatype(MPI_Datatype datatype, bool is_external32)
{
    enum nct_number_kind kind = is_floating(datatype) ? NCT_FLOATING : NCT_SIGNED;
    struct nct_scalar scalars[2] = {0};

    if (IS_AMONG(datatype, MPI_UNSIGNED_CHAR, MPI_UNSIGNED_SHORT, MPI_UNSIGNED, MPI_UNSIGNED_LONG,
                 MPI_UNSIGNED_LONG_LONG, MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T))
        kind = NCT_UNSIGNED;
    else if (kind == NCT_SIGNED && !is_signed(datatype))
        return NCT_UNTYPED;
    if (nct_scalars_of(datatype, scalars) != 1 ||
        (is_external32 && scalars->external_size != scalars->native_size))
        return NCT_UNTYPED;
    return nct_item_type_of(kind, scalars->native_size, is_external32 || BYTE_ORDER == BIG_ENDIAN);
}

/* The first scalar of a named type. */
static struct nct_scalar scalar_of(MPI_Datatype datatype, int size)
{
    if (IS_AMONG(datatype, MPI_LONG, MPI_LONG_INT, MPI_INTEGER, MPI_2INTEGER, MPI_LOGICAL))
        return (struct nct_scalar){NCT_SCALAR_SIGNED, size, (int)nct_min(size, 4)};
    if (datatype == MPI_UNSIGNED_LONG)
        return (struct nct_scalar){NCT_SCALAR_UNSIGNED, size, 4};
    if (datatype == MPI_WCHAR)
        return (struct nct_scalar){NCT_SCALAR_UNSIGNED, size, 2};
    if (IS_AMONG(datatype, MPI_LONG_DOUBLE, MPI_LONG_DOUBLE_INT, MPI_C_LONG_DOUBLE_COMPLEX,
                 MPI_CXX_LONG_DOUBLE_COMPLEX))
        return (struct nct_scalar){NCT_SCALAR_LONG_DOUBLE, size, size};
    return (struct nct_scalar){NCT_SCALAR_UNSIGNED, size, size};
}

/* Fortran takes the least kind that has the precision and the range. */
static int fortran_scalars_of(MPI_Datatype datatype, int size, struct nct_scalar scalars[2])
{
    struct nct_contents contents;
    int err = nct_contents_get(&contents, datatype);

    if (err != 0)
        return err;
    const int count = contents.combiner == MPI_COMBINER_F90_COMPLEX ? 2 : 1;
    const bool is_long_double = contents.combiner != MPI_COMBINER_F90_INTEGER &&
                                size / count == sizeof(long double) &&
                                nct_number(nct_take_integers(&contents, 1), 0) <= LDBL_DIG;

    scalars[0] = scalars[1] = (struct nct_scalar){
        is_long_double ? NCT_SCALAR_LONG_DOUBLE : NCT_SCALAR_UNSIGNED, size / count, size / count};
    nct_contents_free(&contents);
    return count;
}

int nct_scalars_of(MPI_Datatype datatype, struct nct_scalar scalars[2])
{
    int size = 0;

    PMPI_Type_size(datatype, &size);
    if (!nct_type_is_named(datatype))
        return fortran_scalars_of(datatype, size, scalars);
    if (IS_AMONG(datatype, MPI_SHORT_INT, MPI_LONG_INT, MPI_FLOAT_INT, MPI_DOUBLE_INT,
                 MPI_LONG_DOUBLE_INT)) {
        scalars[0] = scalar_of(datatype, size - (int)sizeof(int));
        scalars[1] = scalar_of(MPI_INT, sizeof(int));
        return 2;
    }
    const int count = has_equal_halves(datatype) ? 2 : 1;
    scalars[0] = scalars[1] = scalar_of(datatype, size / count);
    return count;
}

/* From this machine's order to big-endian, or back. */
static inline void reorder(unsigned char *to, const unsigned char *from, int size)
{
    unsigned char copy[16];

    memcpy(copy, from, (size_t)size);
    for (int i = 0; i < size; i++)
        to[i] = copy[BYTE_ORDER == BIG_ENDIAN ? i : size - 1 - i];
}

/* With a constant size, the compiler makes one instruction of a scalar. */
static inline void reorder_all(unsigned char *to, const unsigned char *from, int size,
                               int64_t count)
{
    for (int64_t at = 0; at < count * size; at += size)
        reorder(to + at, from + at, size);
}

static void convert_long_double(nct_direction direction, unsigned char *to,
                                const unsigned char *from)
{
    enum { USED_BYTES = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double) };
    long double native;
    quadruple external;

    if (direction == NCT_WRITE) {
        memcpy(&native, from, sizeof native);
        external = native;
        reorder(to, (const unsigned char *)&external, sizeof external);
    } else {
        reorder((unsigned char *)&external, from, sizeof external);
        native = (long double)external;
        memset(to, 0, sizeof native);
        memcpy(to, &native, USED_BYTES);
    }
}

static int convert_integer(struct nct_scalar scalar, nct_direction direction, unsigned char *to,
                           const unsigned char *from)
{
    const int cut = scalar.native_size - scalar.external_size;
    unsigned char big_endian[sizeof(int64_t)] = {0}, *kept = big_endian + cut;

    if (direction == NCT_WRITE)
        reorder(big_endian, from, scalar.native_size);
    else
        memcpy(kept, from, (size_t)scalar.external_size);
    const unsigned char sign = scalar.kind == NCT_SCALAR_SIGNED && kept[0] >= 0x80 ? 0xff : 0;

    if (direction == NCT_READ) {
        memset(big_endian, sign, (size_t)cut);
        reorder(to, big_endian, scalar.native_size);
        return 0;
    }
    for (int i = 0; i < cut; i++) {
        if (big_endian[i] != sign)
            return nct_fail(-ERANGE,
                            "a number does not fit the %d bytes that external32 has for it",
                            scalar.external_size);
    }
    memcpy(to, kept, (size_t)scalar.external_size);
    return 0;
}

int nct_scalars_convert(struct nct_scalar scalar, int64_t count, nct_direction direction,
                        unsigned char *to, const unsigned char *from)
{
    const int to_size = direction == NCT_WRITE ? scalar.external_size : scalar.native_size;
    const int from_size = direction == NCT_WRITE ? scalar.native_size : scalar.external_size;
    int err = 0;

    if (scalar.kind == NCT_SCALAR_LONG_DOUBLE) {
        for (int64_t i = 0; i < count; i++)
            convert_long_double(direction, to + i * to_size, from + i * from_size);
    } else if (to_size != from_size) {
        for (int64_t i = 0; i < count && err == 0; i++)
            err = convert_integer(scalar, direction, to + i * to_size, from + i * from_size);
    } else if (to_size == 1) {
        memmove(to, from, (size_t)count);
    } else if (to_size == 4) {
        reorder_all(to, from, 4, count);
    } else if (to_size == 8) {
        reorder_all(to, from, 8, count);
    } else {
        reorder_all(to, from, to_size, count);
    }
    return err;
}

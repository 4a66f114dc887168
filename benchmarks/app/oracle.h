/* What the buffers and the file must hold, by a script's runs alone. */
#ifndef BENCH_APP_ORACLE_H
#define BENCH_APP_ORACLE_H

#include "benchmarks/app/script.h"

/* The runs of all ranks together. */
struct coverage {
    int64_t bytes, end;
    bool fills;     /* there is no hole before the end */
    uint64_t *bits; /* one for each word of the file */
};

/* Collective. The caller frees the bits. */
struct coverage oracle_cover(const struct script *script);

void oracle_fill(const struct script *script, unsigned char *buffer, int salt);

/* After a read of the prefilled file into zeros, of which those between the runs must remain. */
void oracle_check_buffer(const struct script *script, const unsigned char *buffer,
                         struct problem *problem);

/* Reads the data file through POSIX, and checks its data, its holes and its size. */
void oracle_check_file(const struct coverage *coverage, int salt, struct problem *problem);

#endif

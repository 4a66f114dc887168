/* One pattern in one direction, made ready for passes that are timed and checked. */
#ifndef BENCH_APP_TRIAL_H
#define BENCH_APP_TRIAL_H

#include "benchmarks/app/oracle.h"
#include "benchmarks/app/patterns.h"

struct trial {
    const struct app_pattern *pattern;
    struct script script;
    struct coverage coverage;
    unsigned char *buffer;
    int64_t read_size; /* of the file for reads, which most patterns share */
    bool cold;         /* reads find no page of the file in the cache */
};

/* All are collective. */
struct trial trial_create(const struct app_pattern *pattern, struct demand demand, bool cold);
void trial_free(struct trial *trial);

/* Returns the slowest rank's seconds from before the open to after the close. */
double trial_pass(const struct trial *trial, const struct setting *setting,
                  struct problem *problem);

/* An untimed open, which loads the MPI's I/O code and finds out whether NCT serves the file. */
struct outcome trial_probe(const struct setting *setting);

#endif

/* Random numbers that are the same on every machine, so that a seed replays anywhere. */
#ifndef TORTURE_RANDOM_H
#define TORTURE_RANDOM_H

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct random {
    uint64_t state;
};

/* SplitMix64, by Steele, Lea and Flood. */
static inline uint64_t random_next(struct random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15;

    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* One of many streams that do not depend on each other. It moves the parent on by one. */
static inline struct random random_fork(struct random *parent, int64_t index)
{
    struct random child = {random_next(parent) + (uint64_t)index};

    return (struct random){random_next(&child)};
}

static inline int64_t random_below(struct random *random, int64_t bound)
{
    assert(bound > 0);
    return (int64_t)(random_next(random) % (uint64_t)bound);
}

static inline bool random_one_in(struct random *random, int64_t odds)
{
    return random_below(random, odds) == 0;
}

/* From 1 to `most`, with each order of magnitude about as likely as another. */
static inline int64_t random_size(struct random *random, int64_t most)
{
    int64_t bound = most >> random_below(random, 64 - __builtin_clzll((uint64_t)most));

    return bound - random_below(random, (bound + 1) / 2);
}

/* With no zeros, which would pass for new holes. */
static inline void random_fill(struct random *random, unsigned char *bytes, int64_t size)
{
    for (int64_t at = 0; at < size; at += 8) {
        uint64_t bits = random_next(random) | 0x0101010101010101;
        memcpy(bytes + at, &bits, size - at < 8 ? (size_t)(size - at) : 8);
    }
}

#endif

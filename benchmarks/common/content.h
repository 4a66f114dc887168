/*
 * The bytes of the data file: a function of the file offset and a salt.
 *
 * Bit 7 of each byte is set, so content is never mistaken for a hole or a cleared buffer. Bits 0
 * to 6 are a hash of the offset, which shows misplaced bytes. The salt flips bits 0 to 2, so two
 * salts differ in every byte, while bits 3 to 7 mark the file as ours under any salt.
 */
#ifndef BENCH_CONTENT_H
#define BENCH_CONTENT_H

#include <stdint.h>

enum {
    SALT_PREFILL = 0,
    SALT_LAST = 7,
    SALT_ZEROS, /* never written: every byte is zero */
};

/* Call this once, before any other function. */
void content_start(void);

/* A salt that differs from the given one, and from the prefill's. */
int content_next_salt(int salt);

void content_fill(unsigned char *bytes, int64_t offset, int64_t length, int salt);

/* Returns how many leading bytes are right. */
int64_t content_match(const unsigned char *bytes, int64_t offset, int64_t length, int salt);

unsigned char content_byte(int64_t offset, int salt);

/* Counts the bytes that are content under some salt. Returns -1 if any other byte is not zero. */
int64_t content_recognise(const unsigned char *bytes, int64_t offset, int64_t length);

/* Scrambles a counter into 64 well-mixed bits. */
static inline uint64_t content_hash(uint64_t counter)
{
    uint64_t hash = (counter + 1) * UINT64_C(0x9e3779b97f4a7c15);

    hash = (hash ^ hash >> 31) * UINT64_C(0xd1342543de82ef95);
    return hash ^ hash >> 32;
}

#endif

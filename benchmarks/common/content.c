#define _GNU_SOURCE
#include "benchmarks/common/content.h"

#include <endian.h>
#include <string.h>

#define EVERY_BYTE UINT64_C(0x0101010101010101)

int content_next_salt(int salt)
{
    return salt % SALT_LAST + 1;
}

/* The eight bytes that start at offset 8 * index, the first in the lowest bits. */
static inline uint64_t aligned_word(uint64_t index, int salt)
{
    if (salt == SALT_ZEROS)
        return 0;
    return (content_hash(index) | 0x80 * EVERY_BYTE) ^ (uint64_t)salt * EVERY_BYTE;
}

/* The eight bytes that start at any offset, in memory order. */
static inline uint64_t word_at(uint64_t offset, int salt)
{
    unsigned shift = offset % 8 * 8;
    uint64_t word = aligned_word(offset / 8, salt);

    if (shift != 0)
        word = word >> shift | aligned_word(offset / 8 + 1, salt) << (64 - shift);
    return htole64(word);
}

unsigned char content_byte(int64_t offset, int salt)
{
    return (unsigned char)(aligned_word((uint64_t)offset / 8, salt) >> (uint64_t)offset % 8 * 8);
}

void content_fill(unsigned char *bytes, int64_t offset, int64_t length, int salt)
{
    int64_t done = 0;

    for (; done + 8 <= length; done += 8) {
        uint64_t word = word_at((uint64_t)(offset + done), salt);
        memcpy(bytes + done, &word, sizeof word);
    }
    for (; done < length; done++)
        bytes[done] = content_byte(offset + done, salt);
}

int64_t content_match(const unsigned char *bytes, int64_t offset, int64_t length, int salt)
{
    int64_t done = 0;

    for (; done + 8 <= length; done += 8) {
        uint64_t word;

        memcpy(&word, bytes + done, sizeof word);
        if (word != word_at((uint64_t)(offset + done), salt))
            break;
    }
    while (done < length && bytes[done] == content_byte(offset + done, salt))
        done++;
    return done;
}

int64_t content_recognise(const unsigned char *bytes, int64_t offset, int64_t length)
{
    int64_t recognised = 0;

    for (int64_t i = 0; i < length; i++) {
        if (bytes[i] == 0)
            continue;
        if ((bytes[i] ^ content_byte(offset + i, SALT_PREFILL)) > SALT_LAST)
            return -1;
        recognised++;
    }
    return recognised;
}

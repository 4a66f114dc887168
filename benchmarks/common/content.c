#define _GNU_SOURCE
#include "benchmarks/common/content.h"

#include <endian.h>
#include <string.h>

#define EVERY_BYTE UINT64_C(0x0101010101010101)

int content_next_salt(int salt)
{
    return salt % SALT_LAST + 1;
}

/*
 * Hashing every word would take longer than the I/O that is measured. So one period of noise is
 * made once, and each period of the file flips it with a key of its own.
 */
enum { PERIOD = 16 << 10 };

static unsigned char noise[PERIOD];

void content_start(void)
{
    for (int i = 0; i < PERIOD; i++)
        noise[i] = (unsigned char)(content_hash((uint64_t)i) | 0x80);
}

/* The content from an offset to the end of its period: (noise ^ key) & mask, word by word. */
struct recipe {
    const unsigned char *noise;
    int64_t length;
    uint64_t key; /* its lowest bits belong to the first byte */
    uint64_t mask;
};

static inline struct recipe recipe_at(int64_t offset, int64_t most, int salt)
{
    uint64_t place = (uint64_t)offset % PERIOD, shift = place % 8 * 8;
    uint64_t key = content_hash((uint64_t)offset / PERIOD + PERIOD) & 0x7f * EVERY_BYTE;

    key ^= (uint64_t)salt * EVERY_BYTE;
    return (struct recipe){
        .noise = noise + place,
        .length = most < (int64_t)(PERIOD - place) ? most : (int64_t)(PERIOD - place),
        .key = key >> shift | key << (64 - shift) % 64,
        .mask = salt == SALT_ZEROS ? 0 : UINT64_MAX,
    };
}

static inline uint64_t load_word(const unsigned char *bytes)
{
    uint64_t word;

    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint64_t word_of(const struct recipe *recipe, int64_t index)
{
    return (load_word(recipe->noise + index) ^ htole64(recipe->key)) & recipe->mask;
}

static inline unsigned char byte_of(const struct recipe *recipe, int64_t index)
{
    return (unsigned char)((recipe->noise[index] ^ recipe->key >> index % 8 * 8) & recipe->mask);
}

unsigned char content_byte(int64_t offset, int salt)
{
    struct recipe recipe = recipe_at(offset, 1, salt);

    return byte_of(&recipe, 0);
}

void content_fill(unsigned char *bytes, int64_t offset, int64_t length, int salt)
{
    for (int64_t done = 0; done < length;) {
        struct recipe recipe = recipe_at(offset + done, length - done, salt);
        int64_t i = 0;

        for (; i + 8 <= recipe.length; i += 8) {
            uint64_t word = word_of(&recipe, i);
            memcpy(bytes + done + i, &word, sizeof word);
        }
        for (; i < recipe.length; i++)
            bytes[done + i] = byte_of(&recipe, i);
        done += i;
    }
}

int64_t content_match(const unsigned char *bytes, int64_t offset, int64_t length, int salt)
{
    int64_t done = 0;

    while (done < length) {
        struct recipe recipe = recipe_at(offset + done, length - done, salt);
        int64_t i = 0;

        while (i + 8 <= recipe.length && load_word(bytes + done + i) == word_of(&recipe, i))
            i += 8;
        while (i < recipe.length && bytes[done + i] == byte_of(&recipe, i))
            i++;
        done += i;
        if (i < recipe.length)
            break;
    }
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

/*
 * The table of codecs. A codec whose library the build lacks keeps its name, and has no functions.
 */
#include "store/codec/codec.h"

#include "base/text.h"
#include "base/units.h"

/* Both kinds of function return the bytes that they have made, and less than 1 for a failure. */
struct codec {
    const char *name;
    int usual_level, highest_level;
    int (*compress)(int level, char *to, int room, const char *from, int size);
    int (*decompress)(char *to, int room, const char *from, int size);
};

#ifdef NCT_WITHOUT_ZSTD
#define compress_zstd NULL
#define decompress_zstd NULL
#else
#include <zstd.h>

static int compress_zstd(int level, char *to, int room, const char *from, int size)
{
    size_t made = ZSTD_compress(to, (size_t)room, from, (size_t)size, level);

    return ZSTD_isError(made) ? 0 : (int)made;
}

static int decompress_zstd(char *to, int room, const char *from, int size)
{
    size_t made = ZSTD_decompress(to, (size_t)room, from, (size_t)size);

    return ZSTD_isError(made) ? 0 : (int)made;
}
#endif

#ifdef NCT_WITHOUT_LZ4
#define compress_lz4 NULL
#define decompress_lz4 NULL
#else
#include <lz4.h>
#include <lz4hc.h>

static int compress_lz4(int level, char *to, int room, const char *from, int size)
{
    return level == 1 ? LZ4_compress_default(from, to, size, room)
                      : LZ4_compress_HC(from, to, size, room, level);
}

static int decompress_lz4(char *to, int room, const char *from, int size)
{
    return LZ4_decompress_safe(from, to, size, room);
}
#endif

#ifdef NCT_WITHOUT_BLOSC
#define compress_blosc NULL
#define decompress_blosc NULL
#else
#include <blosc.h>

/* HDF5 and PnetCDF write plain bytes. Shuffling by eight also parts the bytes of shorter items. */
static int compress_blosc(int level, char *to, int room, const char *from, int size)
{
    enum { ITEM = 8, BLOCK = 256 << 10 };

    return blosc_compress_ctx(level, BLOSC_SHUFFLE, ITEM, (size_t)size, from, to, (size_t)room,
                              BLOSC_ZSTD_COMPNAME, BLOCK, 1);
}

static int decompress_blosc(char *to, int room, const char *from, int size)
{
    size_t claimed;

    if (blosc_cbuffer_validate(from, (size_t)size, &claimed) != 0)
        return 0;
    return blosc_decompress_ctx(from, to, (size_t)room, 1);
}
#endif

static const struct codec codecs[NCT_CODECS] = {
    [NCT_RAW] = {"off", 0, 0, NULL, NULL},
    [NCT_ZSTD] = {"zstd", 1, 19, compress_zstd, decompress_zstd},
    [NCT_LZ4] = {"lz4", 1, 12, compress_lz4, decompress_lz4},
    [NCT_BLOSC] = {"blosc", 1, 9, compress_blosc, decompress_blosc},
};

bool nct_codec_parse(struct nct_compression *compression, const char *text)
{
    size_t length = strcspn(text, ":" NCT_SPACES);
    const char *rest = text + length + strspn(text + length, NCT_SPACES);

    for (int id = 0; id < NCT_CODECS; id++) {
        const struct codec *codec = &codecs[id];
        int64_t level = codec->usual_level;

        if (strlen(codec->name) != length || strncmp(codec->name, text, length) != 0)
            continue;
        if (*rest && (*rest != ':' || !nct_parse_count(rest + 1, &level) || level < 1 ||
                      level > codec->highest_level))
            return false;
        compression->codec = id;
        compression->level = (int)level;
        return true;
    }
    return false;
}

const char *nct_codec_format(const struct nct_compression *compression,
                             char text[NCT_CODEC_TEXT_SIZE])
{
    if (compression->codec == NCT_RAW)
        return codecs[NCT_RAW].name;
    snprintf(text, NCT_CODEC_TEXT_SIZE, "%s:%d", codecs[compression->codec].name,
             compression->level);
    return text;
}

int nct_codec_check(int codec)
{
    if (codec == NCT_RAW || codecs[codec].compress)
        return 0;
    return nct_fail(-ENOTSUP, "this NCT was built without the codec %s", codecs[codec].name);
}

int64_t nct_compress(int codec, int level, char *to, const char *from, int64_t size)
{
    return nct_max(codecs[codec].compress(level, to, (int)size - 1, from, (int)size), 0);
}

bool nct_decompress(int codec, char *to, int64_t size, const char *from, int64_t stored)
{
    return codecs[codec].decompress(to, (int)size, from, (int)stored) == size;
}

/* The codecs. All are lossless, keep no state, and may run in any thread. */
#ifndef NCT_STORE_CODEC_CODEC_H
#define NCT_STORE_CODEC_CODEC_H

#include "nct/move/file.h"

/* Records store these numbers. */
enum nct_codec_id { NCT_RAW, NCT_ZSTD, NCT_LZ4, NCT_BLOSC, NCT_CODECS };

enum { NCT_CODEC_TEXT_SIZE = 24, NCT_LARGEST_LOG_CHUNK = 128 << 20 };

/* Takes "off", "zstd" or "zstd:3", in lower case. Sets the codec and the level. */
bool nct_codec_parse(struct nct_compression *compression, const char *text);
const char *nct_codec_format(const struct nct_compression *compression,
                             char text[NCT_CODEC_TEXT_SIZE]);

/* Returns 0, or -ENOTSUP if this build lacks the codec. */
int nct_codec_check(int codec);

/* `to` has room for `size` bytes. Returns how many it has got, or 0 if they do not shrink. */
int64_t nct_compress(int codec, int level, char *to, const char *from, int64_t size);

/* Whether the stored bytes gave exactly `size`. */
bool nct_decompress(int codec, char *to, int64_t size, const char *from, int64_t stored);

#endif

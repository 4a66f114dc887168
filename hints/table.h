/* The one table of hints. The parser, nct-hints, MPI_File_get_info and the manual come from it. */
#ifndef NCT_HINTS_TABLE_H
#define NCT_HINTS_TABLE_H

#include "base/base.h"

enum nct_hint_id {
    NCT_HINT_METHOD,
    NCT_HINT_BUFFER_SIZE,
    NCT_HINT_QUEUE_DEPTH,
    NCT_HINT_LOCKING,
    NCT_HINT_STATS,
    NCT_HINT_PROFILE,
    NCT_HINT_BANDWIDTH,
    NCT_HINT_NODE_BANDWIDTH,
    NCT_HINT_LATENCY_FS,
    NCT_HINT_LATENCY_NETWORK,
    NCT_HINT_IO_NODES,
    NCT_HINT_BLOCK_SIZE,
    NCT_HINT_MAX_HOLE,
    NCT_HINT_MISALIGNMENT_PENALTY,
    NCT_HINT_STRIPING_UNIT,
    NCT_HINT_STRIPING_FACTOR,
    NCT_HINT_FIRST_SERVER,
    NCT_HINT_DISTRIBUTION,
    NCT_HINT_STRIP_SIZE,
    NCT_HINT_STRIPS,
    NCT_HINT_ARRAY,
    NCT_HINT_ITEM,
    NCT_HINT_BLOCK,
    NCT_HINT_ARRAY_OFFSET,
    NCT_HINT_CHUNK_SIZE,
    NCT_HINT_CHUNK_SHAPE,
    NCT_HINT_CHUNK_STEPS,
    NCT_HINT_CHUNK_ORDER,
    NCT_HINT_ITEM_TYPE,
    NCT_HINT_CODEC,
    NCT_HINT_DIRECTORIES,
    NCT_HINT_HOLD_SIZE,
    NCT_HINT_CODEC_MEMORY,
    NCT_HINT_READ_BUFFER_SIZE,
    NCT_HINT_WRITE_BUFFER_SIZE,
    NCT_HINT_SIEVE_READS,
    NCT_HINT_SIEVE_WRITES,
    NCT_HINT_TWO_PHASE_READS,
    NCT_HINT_TWO_PHASE_WRITES,
    NCT_HINT_TILE_SIZE,
    NCT_HINT_OWNERS,
    NCT_HINT_NODE_SIZE,
    NCT_HINTS
};

enum nct_hint_type {
    NCT_TYPE_SIZE,
    NCT_TYPE_COUNT,
    NCT_TYPE_RATE,
    NCT_TYPE_TIME,
    NCT_TYPE_CHOICE,
    NCT_TYPE_METHOD,
    NCT_TYPE_PATH,
    NCT_TYPE_DISTRIBUTION,
    NCT_TYPE_ALIAS, /* of a distribution's parameter, whose full key is the one word */
    NCT_TYPE_DIRECTORIES,
    NCT_TYPE_EXTENTS,
    NCT_TYPE_CODEC,
};

/* The choices of ROMIO's switches. Those of nct_locking follow nct_locking. */
enum { NCT_SWITCH_AUTOMATIC, NCT_SWITCH_ENABLE, NCT_SWITCH_DISABLE };

struct nct_hint {
    const char *name;
    enum nct_hint_type type;
    double least, most;
    const char *const *words; /* a choice's, or those that a path may be instead; end with NULL */
    const char *allowed;      /* for people; a choice and a method list theirs */
    const char *fallback;     /* the default, for people */
    const char *help;
};

extern const struct nct_hint nct_hint_table[NCT_HINTS];

/* These take a key in lower case. */
const struct nct_hint *nct_hint_find(const char *key);

/* Whether a key starts with nct_, known or not. */
bool nct_key_is_own(const char *key);

/* Whether a key switches NCT on for a file. The table's other keys are ROMIO's too. */
bool nct_key_opts_in(const char *key);

#endif

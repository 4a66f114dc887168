/* The rows of the table. */
#include "hints/table.h"

#include "base/io/queue.h"
#include "nct/plan/model.h"
#include "store/placement/array_params.h"

#define TIB 0x1p40
#define SIZES "a size from 1 byte to 1 TiB, such as 4M"
#define RATES "a rate from 1 B/s to 1000 TB/s, such as 118 MiB/s"
#define TIMES "a time from 0 to 1000 s, such as 80us"
#define EXTENTS "up to 32 counts, such as 512,512,512 or 64x64"
#define BY_FILE_SYSTEM "by file system"

static const char *const locking_words[] = {"auto", "always", "trusted", "off", NULL};
static const char *const switch_words[] = {"automatic", "enable", "disable", NULL};
static const char *const stats_words[] = {"off", "stderr", NULL};
static const char *const profile_words[] = {"off", NULL};
static const char *const strip_size_key[] = {"simple_stripe:int64:strip_size", NULL};
static const char *const strips_key[] = {"varstrip_dist:string:strips", NULL};

/* clang-format off */
const struct nct_hint nct_hint_table[NCT_HINTS] = {
    [NCT_HINT_METHOD] = {"nct_ds_method", NCT_TYPE_METHOD, .fallback = "adaptive",
        .help = "How to choose the holes to read through; off leaves the file to the MPI"},
    [NCT_HINT_BUFFER_SIZE] = {"nct_buffer_size", NCT_TYPE_SIZE, 1, TIB, NULL, SIZES, "4 MiB",
        "The most memory that one rank uses to sieve one file"},
    [NCT_HINT_QUEUE_DEPTH] = {"nct_queue_depth", NCT_TYPE_COUNT, 1, NCT_MOST_IN_FLIGHT, NULL,
        "a count from 1 to 256", "32 over a network, else 256",
        "The most requests in flight; with 1, a call uses no other thread and no io_uring"},
    [NCT_HINT_LOCKING] = {"nct_locking", NCT_TYPE_CHOICE, .words = locking_words, .fallback = "auto",
        .help = "When writes take locks, and whether they may rewrite holes"},
    [NCT_HINT_STATS] = {"nct_stats", NCT_TYPE_PATH, 0, 0, stats_words,
        "off, stderr, or the path of a file for JSON", "off",
        "Where to report what happened to the file, when it is closed"},
    [NCT_HINT_PROFILE] = {"nct_profile", NCT_TYPE_PATH, 0, 0, profile_words,
        "off, or the path of a profile from nct-tune", "off",
        "Measured costs and learned rules, in place of the defaults"},
    [NCT_HINT_BANDWIDTH] = {"nct_bandwidth", NCT_TYPE_RATE, 1, NCT_HIGHEST_RATE, NULL,
        RATES, BY_FILE_SYSTEM, "The most that one client gets from the whole file system"},
    [NCT_HINT_NODE_BANDWIDTH] = {"nct_node_bandwidth", NCT_TYPE_RATE, 1, NCT_HIGHEST_RATE, NULL,
        RATES, "nct_bandwidth", "The most that one client gets from one I/O node"},
    [NCT_HINT_LATENCY_FS] = {"nct_latency_fs", NCT_TYPE_TIME, 0, NCT_LONGEST_TIME, NULL, TIMES,
        BY_FILE_SYSTEM, "How long the file system takes to answer a request"},
    [NCT_HINT_LATENCY_NETWORK] = {"nct_latency_network", NCT_TYPE_TIME, 0, NCT_LONGEST_TIME, NULL,
        TIMES, BY_FILE_SYSTEM, "How long the network delays a request"},
    [NCT_HINT_IO_NODES] = {"nct_io_nodes", NCT_TYPE_COUNT, 1, 1e6, NULL,
        "a count from 1 to 1000000", "striping_factor, or 1", "The I/O nodes that hold the file"},
    [NCT_HINT_BLOCK_SIZE] = {"nct_block_size", NCT_TYPE_SIZE, 1, TIB, NULL, SIZES, "4 KiB",
        "The file system's block; windows end on its boundaries"},
    [NCT_HINT_MAX_HOLE] = {"nct_max_hole", NCT_TYPE_SIZE, 0, TIB, NULL,
        "a size from 0 to 1 TiB, such as 64K", "auto",
        "Read through holes up to this size and no others, whatever they cost"},
    [NCT_HINT_MISALIGNMENT_PENALTY] = {"nct_misalignment_penalty", NCT_TYPE_TIME, 0,
        NCT_LONGEST_TIME, NULL, TIMES, BY_FILE_SYSTEM,
        "The cost of each end of a request off a block or stripe boundary"},
    [NCT_HINT_STRIPING_UNIT] = {"striping_unit", NCT_TYPE_SIZE, 0, TIB, NULL,
        "a size up to 1 TiB, such as 1M, or 0 for the default", "0",
        "The stripe size of a new file; windows end on its boundaries"},
    [NCT_HINT_STRIPING_FACTOR] = {"striping_factor", NCT_TYPE_COUNT, -1, 1e6, NULL,
        "a count up to 1000000, 0 for the default or -1 for all", "0",
        "Over how many servers or directories a new file spreads"},
    [NCT_HINT_FIRST_SERVER] = {"start_iodevice", NCT_TYPE_COUNT, -65535, 65535, NULL,
        "an index up to 65535, or a negative one for the default", "-1",
        "The server or directory that gets a new file's first stripe"},
    [NCT_HINT_DISTRIBUTION] = {"distribution_name", NCT_TYPE_DISTRIBUTION,
        .fallback = "simple_stripe", .help = "How the bytes of a new file are spread"},
    [NCT_HINT_STRIP_SIZE] = {"nct_strip_size", NCT_TYPE_ALIAS, 0, 0, strip_size_key,
        "a size from 1 byte to 1024 TiB", "striping_unit",
        "Short for simple_stripe:int64:strip_size"},
    [NCT_HINT_STRIPS] = {"nct_strips", NCT_TYPE_ALIAS, 0, 0, strips_key,
        "DATAFILE:SIZE;..., such as 0:100M;1:200M", "none",
        "Short for varstrip_dist:string:strips"},
    [NCT_HINT_ARRAY] = {"chunked", NCT_TYPE_EXTENTS, .allowed = EXTENTS,
        .fallback = "from the view", .help = "For chunked_dist, the array's sizes, the slowest first"},
    [NCT_HINT_ITEM] = {"chunked_item", NCT_TYPE_SIZE, 1, NCT_LARGEST_CHUNK, NULL,
        "a size from 1 byte to 256 MiB", "from the view", "The size of one element"},
    [NCT_HINT_BLOCK] = {"chunked_size", NCT_TYPE_EXTENTS, .allowed = EXTENTS,
        .fallback = "from the view", .help = "The block that a rank accesses, which chunks split or merge"},
    [NCT_HINT_ARRAY_OFFSET] = {"nct_array_offset", NCT_TYPE_SIZE, 0, 0x1p52, NULL,
        "a size, such as 512", "the view's displacement, or 0", "The bytes before the array"},
    [NCT_HINT_CHUNK_SIZE] = {"nct_chunk_size", NCT_TYPE_SIZE, 1, NCT_LARGEST_CHUNK >> 1, NULL,
        "a size from 1 byte to 128 MiB", "bandwidth times latency", "The size that chunks aim for"},
    [NCT_HINT_CHUNK_SHAPE] = {"nct_chunk_shape", NCT_TYPE_EXTENTS, .allowed = EXTENTS,
        .fallback = "by nct_chunk_size", .help = "The exact sizes of a chunk"},
    [NCT_HINT_CHUNK_STEPS] = {"nct_chunk_steps", NCT_TYPE_COUNT, 1, NCT_LARGEST_CHUNK, NULL,
        "a count from 1", "by nct_hold_size", "How many steps of a point lie together"},
    [NCT_HINT_CHUNK_ORDER] = {"nct_chunk_order", NCT_TYPE_CHOICE, .words = nct_chunk_order_names,
        .fallback = "lattice", .help = "How chunks are spread over the data files"},
    [NCT_HINT_ITEM_TYPE] = {"nct_item_type", NCT_TYPE_CHOICE, .words = nct_item_type_names,
        .fallback = "from the view", .help = "The type of an array's elements, for nct-file find"},
    [NCT_HINT_CODEC] = {"nct_codec", NCT_TYPE_CODEC,
        .allowed = "off, zstd, lz4 or blosc, or with a level up to zstd:19, lz4:12 or blosc:9",
        .fallback = "off", .help = "Makes a new file a compressed container"},
    [NCT_HINT_DIRECTORIES] = {"nct_datafile_dirs", NCT_TYPE_DIRECTORIES,
        .allowed = "off, or directories between colons", .fallback = "off",
        .help = "Makes a new file a container, with a data file in each directory"},
    [NCT_HINT_HOLD_SIZE] = {"nct_hold_size", NCT_TYPE_SIZE, 0, TIB, NULL,
        "a size from 0 to 1 TiB, such as 256M", "0",
        "How much each rank may hold back of its writes; small reads are then read ahead too"},
    [NCT_HINT_CODEC_MEMORY] = {"nct_codec_memory", NCT_TYPE_SIZE, 64 << 10, TIB, NULL,
        "a size from 64 KiB to 1 TiB, such as 256M", "32 MiB, or 8 chunks",
        "The memory of each rank for compressing, and again for decompressing"},
    [NCT_HINT_READ_BUFFER_SIZE] = {"ind_rd_buffer_size", NCT_TYPE_SIZE, 1, TIB, NULL, SIZES,
        "nct_buffer_size", "The buffer for reads, within nct_buffer_size if that is set"},
    [NCT_HINT_WRITE_BUFFER_SIZE] = {"ind_wr_buffer_size", NCT_TYPE_SIZE, 1, TIB, NULL, SIZES,
        "nct_buffer_size", "The buffer for writes, within nct_buffer_size if that is set"},
    [NCT_HINT_SIEVE_READS] = {"romio_ds_read", NCT_TYPE_CHOICE, .words = switch_words,
        .fallback = "automatic", .help = "With disable, reads skip every hole"},
    [NCT_HINT_SIEVE_WRITES] = {"romio_ds_write", NCT_TYPE_CHOICE, .words = switch_words,
        .fallback = "automatic", .help = "With enable, writes may rewrite holes: only if all other writers lock"},
    [NCT_HINT_TWO_PHASE_READS] = {"romio_cb_read", NCT_TYPE_CHOICE, .words = switch_words,
        .fallback = "automatic", .help = "When ranks read for each other in a collective call"},
    [NCT_HINT_TWO_PHASE_WRITES] = {"romio_cb_write", NCT_TYPE_CHOICE, .words = switch_words,
        .fallback = "automatic", .help = "When ranks write for each other in a collective call"},
    [NCT_HINT_TILE_SIZE] = {"cb_buffer_size", NCT_TYPE_SIZE, 0, TIB, NULL,
        "a size such as 16M, or 0 for the default", "4M, or one stripe",
        "How much of the file a rank reads or writes for others at a time, up to 256M"},
    [NCT_HINT_OWNERS] = {"cb_nodes", NCT_TYPE_COUNT, 0, INT_MAX, NULL,
        "a count, or 0 for the default", "one for each target, or four a node, or 16 on one node",
        "The most ranks that read or write for others"},
    [NCT_HINT_NODE_SIZE] = {"nct_ranks_per_node", NCT_TYPE_COUNT, 0, INT_MAX, NULL,
        "a count, or 0 for all of a host", "0",
        "Splits a host into nodes of this many ranks in a row, which share no memory with others"},
};
/* clang-format on */

const struct nct_hint *nct_hint_find(const char *key)
{
    for (const struct nct_hint *hint = nct_hint_table; hint < nct_hint_table + NCT_HINTS; hint++) {
        if (strcmp(hint->name, key) == 0)
            return hint;
    }
    return NULL;
}

bool nct_key_is_own(const char *key)
{
    return strncmp(key, "nct_", 4) == 0;
}

bool nct_key_opts_in(const char *key)
{
    return nct_key_is_own(key) || strcmp(key, nct_hint_table[NCT_HINT_DISTRIBUTION].name) == 0;
}

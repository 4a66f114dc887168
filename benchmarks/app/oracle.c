/* Makes and checks the bytes of a pass, without MPI-IO and without MPI's datatypes. */
#include "benchmarks/app/oracle.h"

#include <inttypes.h>

#include "benchmarks/common/content.h"
#include "benchmarks/common/datafile.h"

enum { BITS = 64 };

static void mark(uint64_t *bits, const struct run *run)
{
    int64_t end = (run->offset + run->length) / SCRIPT_WORD;

    for (int64_t word = run->offset / SCRIPT_WORD, count; word < end; word += count) {
        count = min64(end - word, BITS - word % BITS);
        bits[word / BITS] |= UINT64_MAX >> (BITS - count) << word % BITS;
    }
}

struct coverage oracle_cover(const struct script *script)
{
    struct coverage all = {0};
    int64_t covered = 0;

    MPI_Allreduce(&script->bytes, &all.bytes, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(&script->end, &all.end, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    int count = (int)(all.end / SCRIPT_WORD / BITS + 1);
    all.bits = job_alloc(count, sizeof *all.bits);
    for (int64_t i = 0; i < script->run_count; i++)
        mark(all.bits, &script->runs[i]);
    MPI_Allreduce(MPI_IN_PLACE, all.bits, count, MPI_UINT64_T, MPI_BOR, MPI_COMM_WORLD);
    for (int i = 0; i < count; i++)
        covered += __builtin_popcountll(all.bits[i]);
    all.fills = covered * SCRIPT_WORD == all.end;
    return all;
}

void oracle_fill(const struct script *script, unsigned char *buffer, int salt)
{
    for (int64_t i = 0; i < script->run_count; i++) {
        const struct run *run = &script->runs[i];

        content_fill(buffer + run->memory, run->offset, run->length, salt);
    }
}

static void check_untouched(const unsigned char *buffer, int64_t from, int64_t to,
                            struct problem *problem)
{
    int64_t at = from + content_match(buffer + from, 0, to - from, SALT_ZEROS);

    if (at < to)
        problem_note(problem, VERDICT_WRONG,
                     "a read changed byte %" PRId64 " of the buffer, which it was to skip", at);
}

void oracle_check_buffer(const struct script *script, const unsigned char *buffer,
                         struct problem *problem)
{
    int64_t checked = 0;

    for (int64_t i = 0; i < script->run_count; i++) {
        const struct run *run = &script->runs[i];
        int64_t right = content_match(buffer + run->memory, run->offset, run->length, SALT_PREFILL);

        check_untouched(buffer, checked, run->memory, problem);
        if (right < run->length)
            problem_note(problem, VERDICT_WRONG,
                         "file offset %" PRId64 " was read as 0x%02x, not 0x%02x",
                         run->offset + right, buffer[run->memory + right],
                         content_byte(run->offset + right, SALT_PREFILL));
        checked = run->memory + run->length;
    }
    check_untouched(buffer, checked, script->memory, problem);
}

struct written {
    const struct coverage *coverage;
    int salt;
};

static bool is_data(const struct coverage *coverage, int64_t offset)
{
    return coverage->bits[offset / SCRIPT_WORD / BITS] >> offset / SCRIPT_WORD % BITS & 1;
}

/* Where data turns into a hole or a hole into data, or else the limit. */
static int64_t next_change(const struct coverage *coverage, int64_t offset, int64_t limit)
{
    bool data = is_data(coverage, offset);

    if (coverage->fills)
        return limit;
    while (offset < limit && is_data(coverage, offset) == data)
        offset += SCRIPT_WORD;
    return offset;
}

static void check_chunk(const void *context, const struct chunk *chunk, struct problem *problem)
{
    const struct written *written = context;
    int64_t limit = chunk->offset + chunk->length;

    for (int64_t at = chunk->offset; at < limit;) {
        bool data = is_data(written->coverage, at);
        int salt = data ? written->salt : SALT_ZEROS;
        int64_t end = next_change(written->coverage, at, limit);

        at += content_match(chunk->bytes + (at - chunk->offset), at, end - at, salt);
        if (at == end)
            continue;
        problem_note(
            problem, VERDICT_WRONG, "%s at file offset %" PRId64 " holds 0x%02x, not 0x%02x",
            data ? "data" : "a hole", at, chunk->bytes[at - chunk->offset], content_byte(at, salt));
        return;
    }
}

void oracle_check_file(const struct coverage *coverage, int salt, struct problem *problem)
{
    struct written written = {coverage, salt};

    datafile_inspect(&(struct part){.size = coverage->end, .context = &written}, check_chunk,
                     problem);
}

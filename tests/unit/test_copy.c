/* Every copy kernel against a loop over bytes. Buffers are exact, so ASan sees any overreach. */
#include <stdlib.h>
#include <string.h>

#include "nct/copy/copy.h"
#include "tests/unit/support.h"

struct side {
    char *memory, *first;
    size_t size;
};

static struct side random_side(int64_t size, int64_t stride, int64_t count)
{
    int64_t reach = (count - 1) * llabs(stride);
    struct side side = {.memory = malloc((size_t)(reach + size)), .size = (size_t)(reach + size)};

    side.first = side.memory + (stride < 0 ? reach : 0);
    fill_random(side.memory, side.size);
    return side;
}

static void check_copy(const struct nct_copy_kernel *kernel, struct nct_copy copy)
{
    struct side to = random_side(copy.size, copy.to_stride, copy.count);
    struct side from = random_side(copy.size, copy.from_stride, copy.count);
    char *expected = memcpy(malloc(to.size), to.memory, to.size);

    for (int64_t i = 0; i < copy.count * copy.size; i++)
        expected[to.first - to.memory + i / copy.size * copy.to_stride + i % copy.size] =
            from.first[i / copy.size * copy.from_stride + i % copy.size];
    copy.to = to.first;
    copy.from = from.first;
    kernel->copy(&copy);
    assert_memory_equal(to.memory, expected, to.size);
    free(to.memory), free(from.memory), free(expected);
}

static int64_t random_stride(int64_t size)
{
    int64_t stride = size + (random_below(3) ? random_below(1 + random_below(20)) : 0);

    return random_below(10) ? stride : -stride;
}

static void check_kernel(const struct nct_copy_kernel *kernel)
{
    seed_random(1);
    for (int64_t round = 0; round < 8000; round++) {
        int64_t size = 1 + (round % 4 ? random_below(9) : round / 4 % 140);
        bool gathers = random_below(2);
        check_copy(kernel, (struct nct_copy){.to_stride = random_stride(size),
                                             .from_stride = random_stride(size),
                                             .size = size,
                                             .count = 1 + random_below(200),
                                             .own_to = !gathers,
                                             .own_from = gathers});
    }
}

static void kernels_that_this_processor_runs(void **state)
{
    (void)state;
    for (const struct nct_copy_kernel *const *kernel = nct_copy_kernels; *kernel; kernel++) {
        print_message("%s: %s\n", (*kernel)->name, (*kernel)->usable() ? "testing" : "not usable");
        if ((*kernel)->usable())
            check_kernel(*kernel);
    }
    assert_true(nct_copy_kernel()->usable());
}

static void avx512_kernel_on_emulated_instructions(void **state)
{
    (void)state;
#ifdef __x86_64__
    extern const struct nct_copy_kernel avx512_double;
    check_kernel(&avx512_double);
#else
    skip();
#endif
}

static void copy_each_block(const struct nct_copy *copy)
{
    for (int64_t i = 0; i < copy->count; i++)
        nct_copy_block(copy->to + i * copy->to_stride, copy->from + i * copy->from_stride,
                       copy->size);
}

static void single_blocks(void **state)
{
    (void)state;
    check_kernel(&(struct nct_copy_kernel){.copy = copy_each_block});
}

static void copies_past_the_cache(void **state)
{
    const struct nct_copy_kernel streaming = {.copy = nct_copy_streaming};

    (void)state;
    check_kernel(&streaming);
    for (int64_t size = NCT_LEAST_STREAMED_BLOCK; size < 10000; size += 1 + size / 16)
        check_copy(&streaming, (struct nct_copy){.to_stride = random_stride(size),
                                                 .from_stride = random_stride(size),
                                                 .size = size,
                                                 .count = 5});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_that_this_processor_runs),
        cmocka_unit_test(avx512_kernel_on_emulated_instructions),
        cmocka_unit_test(single_blocks),
        cmocka_unit_test(copies_past_the_cache),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

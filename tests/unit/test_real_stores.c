/* The conformance tests, on every stack that NCT makes. */
#include "store/plain/plain.h"
#include "tests/unit/conformance.h"

static void create_plain(const struct store_kind *kind)
{
    (void)kind;
    assert_int_equal(close(creat("file", 0600)), 0);
}

static struct nct_store *open_plain(bool writable)
{
    struct nct_store *store;

    assert_int_equal(nct_store_new(&store), 0);
    assert_int_equal(nct_store_attach(store, open("file", writable ? O_RDWR : O_RDONLY)), 0);
    ((struct nct_plain *)store->lower)->owns_descriptor = true;
    return store;
}

static void remove_plain(void)
{
    assert_int_equal(unlink("file"), 0);
}

static void create_container(const struct store_kind *kind)
{
    struct nct_opening opening = {.path = "file",
                                  .entry = NCT_ENTRY_ABSENT,
                                  .writable = true,
                                  .creates = true,
                                  .placement = &kind->placement,
                                  .settings =
                                      &(struct nct_settings){.machine = nct_unknown_machine}};
    struct nct_store *store;

    assert_int_equal(nct_store_new(&store), 0);
    assert_int_equal(nct_store_open_together(&nct_alone, &opening, &store), 0);
    assert_int_equal(nct_store_close(store), 0);
}

static struct nct_store *open_container(bool writable)
{
    struct nct_store *store;

    assert_int_equal(nct_store_open("file", writable, &store), 0);
    return store;
}

#define CONTAINER(name, hold_size, ...)                                                        \
    {                                                                                          \
        name, create_container, open_container, remove_log, {.first_server = -1, __VA_ARGS__}, \
            hold_size                                                                          \
    }
#define STRIPED .choice = {&nct_simple_stripe, {"3000"}}, .directories = "a:b"
#define CHUNKED .choice.kind = &nct_chunked_dist, .servers = 2
#define ARRAY .array = {.sizes = {2, {40, 50}}, .shape = {2, {7, 16}}, .item = 8, .offset = 100}
#define COMPRESSED .compression = {NCT_ZSTD, 1, 4096, 0}

static const struct store_kind kinds[] = {
    {.name = "a plain file", .create = create_plain, .open = open_plain, .remove = remove_plain},
    {.name = "a hold on a plain file",
     .create = create_plain,
     .open = open_plain,
     .remove = remove_plain,
     .hold_size = 1 << 16},
    CONTAINER("strips", 0, STRIPED),
    CONTAINER("a hold on strips", 1 << 16, STRIPED),
    CONTAINER("a log", 0, STRIPED, COMPRESSED),
    CONTAINER("a log that holds writes", 1 << 16, STRIPED, COMPRESSED),
    CONTAINER("an array that is not known yet", 0, CHUNKED),
    CONTAINER("an array", 0, CHUNKED, ARRAY),
    CONTAINER("a hold on an array", 1 << 16, CHUNKED, ARRAY),
    CONTAINER("an array on a log", 0, CHUNKED, ARRAY, COMPRESSED),
    CONTAINER("a hold on an array on a log", 1 << 16, CHUNKED, ARRAY, COMPRESSED),
};

int main(void)
{
    int failures = 0;

    for (size_t i = 0; i < COUNT(kinds); i++)
        failures += run_conformance_tests(&kinds[i]);
    return failures != 0;
}

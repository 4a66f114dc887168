/*
 * nct-array-summary, the table of a container's summaries.
 *
 * Invariants:
 *  - Its head counts the groups that may be writing, and a reader trusts it only while that is 0.
 *    The count rises durably before a write can make an entry wrong.
 *  - A group that dies leaves its count, and no lock. The next one then empties the table.
 *  - A writer that cannot take part in this removes the table.
 */
#include "base/checksum.h"
#include "store/array/summary.h"

enum { NUMBER = 8, SUMMED = NCT_ENTRY_SIZE - NUMBER, TABLE_VERSION = 1 };
enum { PAGE_BYTES = NCT_PAGE_CHUNKS * NCT_ENTRY_SIZE };
enum locked_byte { HEAD_BYTE, PRESENCE_BYTE };

struct head {
    uint64_t writers, changes;
};

static int64_t offset_of(int64_t number)
{
    return (number + 1) * NCT_ENTRY_SIZE;
}

static void encode(char bytes[NCT_ENTRY_SIZE], const uint64_t words[3], uint64_t seed)
{
    for (int i = 0; i < 3; i++)
        nct_put_number(bytes + i * NUMBER, NUMBER, words[i]);
    nct_put_number(bytes + SUMMED, NUMBER, XXH64(bytes, SUMMED, seed));
}

static bool decode(const char bytes[NCT_ENTRY_SIZE], uint64_t words[3], uint64_t seed)
{
    for (int i = 0; i < 3; i++)
        words[i] = nct_get_number(bytes + i * NUMBER, NUMBER);
    return nct_get_number(bytes + SUMMED, NUMBER) == XXH64(bytes, SUMMED, seed);
}

/* Returns whether it is sound, or -errno. */
static int read_head(const struct nct_table *table, struct head *head)
{
    char bytes[NCT_ENTRY_SIZE] = {0};
    uint64_t words[3];
    int64_t size = nct_descriptor_read(&table->descriptor, bytes, sizeof bytes, 0, NCT_UNCOUNTED);
    bool is_sound = decode(bytes, words, 0) && words[0] == TABLE_VERSION;

    *head = is_sound ? (struct head){words[1], words[2]} : (struct head){0};
    return size < 0 ? (int)size : is_sound;
}

static int write_head(const struct nct_table *table, struct head head)
{
    char bytes[NCT_ENTRY_SIZE];

    encode(bytes, (uint64_t[]){TABLE_VERSION, head.writers, head.changes}, 0);
    return nct_descriptor_write(&table->descriptor, bytes, sizeof bytes, 0, NCT_UNCOUNTED);
}

/* Returns whether there is one, or -errno. */
static int open_table(struct nct_table *table)
{
    (void)nct_descriptor_close(&table->descriptor);
    int err = nct_descriptor_open(&table->descriptor, table->container->directory, NCT_TABLE_NAME,
                                  table->container->writable ? O_RDWR : O_RDONLY);

    if (err != 0)
        return err == -ENOENT ? 0 : err;
    return 1;
}

static int remove_table(const struct nct_table *table)
{
    if (nct_os.unlink(table->container->directory, NCT_TABLE_NAME) == 0)
        return nct_sync_names(table->container->directory, ".");
    return errno == ENOENT ? 0 : nct_fail_errno("cannot remove " NCT_TABLE_NAME, errno);
}

/* Needs the lock on the head. */
static int count_in(struct nct_table *table)
{
    const struct nct_descriptor *file = &table->descriptor;
    int64_t size = nct_descriptor_fresh_size(file);
    int is_alone = nct_lock_byte(file, PRESENCE_BYTE, F_WRLCK, false);
    struct head head;
    int is_sound = size < 0 ? (int)size : read_head(table, &head);
    int err = is_sound < 0 ? is_sound : nct_lock_byte(file, PRESENCE_BYTE, F_RDLCK, true);

    if (err != 0)
        return err;
    if (!is_sound || (head.writers > 0 && is_alone == 0)) {
        head.writers = is_alone == 0 ? 0 : UINT32_MAX; /* until all who are in have gone */
        err = size > 0 ? nct_descriptor_resize(file, 0) : 0;
    }
    head.writers++;
    table->changes = head.changes;
    if (err == 0)
        err = write_head(table, head);
    return err == 0 && size > offset_of(0) ? nct_descriptor_sync(file) : err;
}

int nct_table_enter(struct nct_table *table, bool may_lock)
{
    const struct nct_descriptor *file = &table->descriptor;
    int err = open_table(table);

    if (err <= 0)
        return err;
    if (may_lock && nct_locks_work(file) && !file->filesystem.local_locks &&
        nct_lock_byte(file, HEAD_BYTE, F_WRLCK, true) == 0) {
        table->is_entered = count_in(table) == 0;
        if (nct_lock_byte(file, HEAD_BYTE, F_UNLCK, false) == 0 && table->is_entered)
            return 0;
    }
    /* A full disk is one cause, and must not keep a job from truncating the file. */
    table->is_entered = false;
    (void)nct_descriptor_close(&table->descriptor);
    return remove_table(table);
}

int nct_table_restore(struct nct_table *table)
{
    int err = nct_small_file_create_empty(table->container->directory, NCT_TABLE_NAME);

    if (err == 0)
        err = nct_table_enter(table, true);
    if (err == 0 && !table->is_entered)
        return nct_fail(-ENOLCK, "summaries need locks that span all nodes, and free space");
    return err;
}

int nct_table_admit(struct nct_table *table)
{
    int err = table->is_admitted ? 0 : remove_table(table);

    table->is_admitted = err == 0;
    return err;
}

int nct_table_forget_from(struct nct_table *table, int64_t number)
{
    if (!table->is_entered)
        return nct_table_admit(table);
    int64_t size = nct_descriptor_fresh_size(&table->descriptor);
    table->is_changed = true;
    if (size <= offset_of(number))
        return nct_error_of(size);
    int err = nct_descriptor_resize(&table->descriptor, offset_of(number));
    return err ? err : nct_descriptor_sync(&table->descriptor);
}

int nct_table_begin(struct nct_table *table)
{
    struct head head;
    int err = nct_lock_byte(&table->descriptor, HEAD_BYTE, F_WRLCK, true);

    table->first = -1;
    table->had_entries = nct_descriptor_fresh_size(&table->descriptor) != offset_of(0);
    if (err == 0)
        err = nct_error_of(read_head(table, &head));
    if (err != 0)
        return err;
    if (head.writers != 1)
        return NCT_OTHERS_WRITE;
    return head.changes == table->changes ? NCT_NOBODY_WROTE : NCT_OTHERS_WROTE;
}

static int write_page(struct nct_table *table)
{
    int64_t size = table->dirty_size;

    table->dirty_size = 0;
    return size == 0 ? 0
                     : nct_descriptor_write(&table->descriptor, table->entries.bytes, size,
                                            offset_of(table->first), NCT_UNCOUNTED);
}

void nct_table_end(struct nct_table *table, int err)
{
    struct head head;

    if (err == 0)
        err = write_page(table);
    /* Or a crash could leave the new head over old entries. */
    if (err == 0 && table->is_changed && table->had_entries)
        err = nct_descriptor_sync(&table->descriptor);
    if (err == 0 && read_head(table, &head) > 0 && head.writers > 0)
        (void)write_head(table, (struct head){head.writers - 1, head.changes + table->is_changed});
    (void)nct_lock_byte(&table->descriptor, PRESENCE_BYTE, F_UNLCK, false);
    (void)nct_lock_byte(&table->descriptor, HEAD_BYTE, F_UNLCK, false);
    table->is_entered = false;
    nct_table_close(table);
}

int nct_table_consult(struct nct_table *table)
{
    struct head head;

    if (table->is_entered)
        return 0;
    table->first = -1;
    int result = open_table(table);
    if (result > 0)
        result = read_head(table, &head);
    return result > 0 ? head.writers == 0 : result;
}

static int turn_to(struct nct_table *table, int64_t number, char **entry)
{
    int64_t first = number - number % NCT_PAGE_CHUNKS;
    int err = nct_buffer_reserve(&table->entries, PAGE_BYTES);

    if (err == 0 && first != table->first && (err = write_page(table)) == 0) {
        memset(table->entries.bytes, 0, PAGE_BYTES);
        err = nct_error_of(nct_descriptor_read(&table->descriptor, table->entries.bytes, PAGE_BYTES,
                                               offset_of(first), NCT_UNCOUNTED));
        table->first = err ? -1 : first;
    }
    if (err == 0)
        *entry = (char *)table->entries.bytes + (number - first) * NCT_ENTRY_SIZE;
    return err;
}

static uint64_t seed_of(struct nct_entry_key key)
{
    char bytes[NCT_ENTRY_SIZE];

    encode(bytes,
           (uint64_t[]){(uint64_t)key.array->spec.birth, (uint64_t)key.number, (uint64_t)key.items},
           0);
    return nct_get_number(bytes + SUMMED, NUMBER);
}

int nct_table_get(struct nct_table *table, struct nct_entry_key key, struct nct_values *values)
{
    uint64_t words[3];
    char *entry;
    int err = turn_to(table, key.number, &entry);

    if (err != 0 || !decode(entry, words, seed_of(key)))
        return err;
    memcpy(values, words, sizeof words);
    return 1;
}

int nct_table_set(struct nct_table *table, struct nct_entry_key key,
                  const struct nct_values *values)
{
    uint64_t words[3];
    char *entry;
    int err = turn_to(table, key.number, &entry);

    if (err != 0)
        return err;
    table->is_changed = true;
    table->dirty_size =
        nct_max(table->dirty_size, entry + NCT_ENTRY_SIZE - (char *)table->entries.bytes);
    memset(entry, 0, NCT_ENTRY_SIZE);
    if (values) {
        memcpy(words, values, sizeof words);
        encode(entry, words, seed_of(key));
    }
    return 0;
}

void nct_table_close(struct nct_table *table)
{
    (void)nct_descriptor_close(&table->descriptor);
    nct_buffer_free(&table->entries);
    table->dirty_size = 0;
}

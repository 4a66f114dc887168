/*
 * How the processes that have a chunked container open keep to one map.
 *
 * Invariants:
 *  - From its first write until its next flush or sync, a process shares a lock on nct-length, and
 *    it looks at the map after taking that. Whoever changes the map has the lock alone.
 *  - The size of nct-array-serial rises before the map is replaced. So a reader that finds it no
 *    higher than its map's serial number after a read has used the right map.
 *  - A final map needs neither.
 */
#include "store/array/array.h"

static int write_map(int directory, const struct nct_map *map)
{
    char *bytes;
    int64_t size = nct_map_encode(map, &bytes);
    int err = size < 0 ? (int)size
                       : nct_small_file_replace(directory, NCT_ARRAY_NAME, bytes, (size_t)size);

    free(bytes);
    return err;
}

int nct_map_create(int directory)
{
    int err = nct_small_file_create_empty(directory, NCT_SERIAL_NAME);

    return err ? err : write_map(directory, &(struct nct_map){0});
}

static int read_map(struct nct_array_store *self)
{
    struct nct_map found = {0};
    char *bytes;
    int64_t size = nct_small_file_read(self->container->directory, NCT_ARRAY_NAME, &bytes);
    int err = size < 0 ? (int)size : nct_map_decode(&found, bytes, (size_t)size);

    free(bytes);
    if (err == 0)
        err = nct_map_finish(&found, nct_container_width(self->container));
    bool has_changed = found.serial != self->map.serial || found.count != self->map.count;
    nct_map_free(err ? &found : &self->map);
    if (err == -NCT_EPLACEMENT || err == -ENOENT)
        return nct_fail(-EIO, "cannot use the container's array: %s", nct_error_message());
    if (err != 0)
        return err;
    self->map = found;
    return has_changed;
}

int nct_map_open(struct nct_array_store *self)
{
    int err = nct_error_of(read_map(self));

    self->sharing.first_serial = self->map.serial;
    self->sharing.locks_work = err == 0 && self->container->writable && !self->map.is_final &&
                               nct_locks_work(&self->length.descriptor);
    return err;
}

static int64_t latest_serial(struct nct_array_store *self)
{
    struct nct_descriptor *file = &self->sharing.serial;
    int err = file->fd >= 0 ? 0
                            : nct_descriptor_open(file, self->container->directory, NCT_SERIAL_NAME,
                                                  self->container->writable ? O_RDWR : O_RDONLY);

    return err ? err : nct_descriptor_fresh_size(file);
}

int nct_map_look(struct nct_array_store *self)
{
    if (self->map.is_final || self->sharing.is_locked)
        return 0;
    int64_t serial = latest_serial(self);
    if (serial == -ENOENT || serial > self->map.serial)
        return read_map(self);
    return nct_error_of(serial);
}

static bool takes_locks(const struct nct_array_store *self, const struct nct_settings *settings)
{
    return self->sharing.locks_work && settings->locking != NCT_LOCKING_OFF;
}

static int lock_and_look(struct nct_array_store *self, const struct nct_settings *settings,
                         short type)
{
    bool locks = takes_locks(self, settings);
    int err = locks ? nct_lock_byte(&self->length.descriptor, 0, type, type == F_RDLCK) : 0;

    if (err != 0)
        return err;
    err = nct_error_of(nct_map_look(self));
    self->sharing.is_locked |= locks;
    return err;
}

int nct_writing_begin(struct nct_array_store *self)
{
    if (self->sharing.is_writing || self->map.is_final)
        return 0;
    int err = lock_and_look(self, &self->store.anchor->settings, F_RDLCK);
    self->sharing.is_writing = true;
    return err || self->map.is_final ? nct_first_error(err, nct_writing_end(self)) : 0;
}

int nct_writing_end(struct nct_array_store *self)
{
    bool was_locked = self->sharing.is_locked;

    self->sharing.is_writing = self->sharing.is_locked = false;
    return was_locked ? nct_lock_byte(&self->length.descriptor, 0, F_UNLCK, false) : 0;
}

bool nct_map_may_change(const struct nct_array_store *self, const struct nct_array_choice *choice)
{
    return self->container->writable && !self->map.is_final &&
           (choice->alone || (takes_locks(self, choice->settings) &&
                              !self->length.descriptor.filesystem.local_locks));
}

int nct_change_begin(struct nct_array_store *self, const struct nct_array_choice *choice)
{
    if (!nct_map_may_change(self, choice))
        return 0;
    int err = lock_and_look(self, choice->settings, F_WRLCK);
    if (err == -EAGAIN)
        return 0;
    return err ? err : !self->map.is_final;
}

int nct_change_end(struct nct_array_store *self, int err)
{
    if (err != 0 || !self->sharing.is_writing)
        return nct_first_error(err, nct_writing_end(self));
    return self->sharing.is_locked ? nct_lock_byte(&self->length.descriptor, 0, F_RDLCK, true) : 0;
}

static int raise_serial(struct nct_array_store *self, int64_t *serial)
{
    int64_t latest = latest_serial(self);

    if (latest == -ENOENT) {
        int err = nct_small_file_create_empty(self->container->directory, NCT_SERIAL_NAME);
        latest = err ? err : latest_serial(self);
    }
    if (latest < 0)
        return (int)latest;
    *serial = nct_max(latest, self->map.serial) + 1;
    return nct_descriptor_resize(&self->sharing.serial, *serial);
}

/* It is durable before any byte is written by it. */
int nct_map_replace(struct nct_array_store *self, struct nct_map *map)
{
    int directory = self->container->directory, err = raise_serial(self, &map->serial);

    for (struct nct_array *array = map->arrays; array < map->arrays + map->count; array++)
        array->spec.birth = array->spec.birth ? array->spec.birth : map->serial;
    if (err == 0)
        err = nct_map_finish(map, nct_container_width(self->container));
    if (err == 0)
        err = write_map(directory, map);
    if (err != 0)
        return err;
    nct_map_free(&self->map);
    self->map = *map;
    *map = (struct nct_map){0};
    return nct_sync_names(directory, ".");
}

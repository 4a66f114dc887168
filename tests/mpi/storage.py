"""How a checked file is stored: as a plain file or as a container. Both work behind MPI's back."""

import os

from . import settings
from .chunked import Array, ChunkedContainer
from .compressed import CompressedContainer
from .container import Container

# Uneven strips, so that the small accesses of the suite cross many edges.
STRIPS = "0:100;1:4K;2:37;0:7;1:1000"
# Likewise: no edge of a chunk is round, and the small accesses cross the prefix and several steps.
ARRAY = Array((5, 9, 14), (3, 5, 8), 3, offset=37, steps=3, by_point=True, coefficients=(1, 2, 1))
LOG_CHUNK = 3001


class PlainStorage:
    def hints(self):
        return {}

    def read(self, path):
        return path.read_bytes()

    def replace(self, path, content):
        # Truncating instead would make some file systems flush at the next close.
        path.unlink(missing_ok=True)
        path.write_bytes(content)

    def data_files(self, path):
        return [path]

    def cut(self, path, size):
        os.truncate(path, size)

    def watched(self, path, rules):
        return {"path": str(path)}


class ContainerStorage:
    kind = Container

    def __init__(self, directory):
        self.home = directory.with_name(f"{directory.name}.disks")
        self.directories = [self.home / str(i) for i in range(3)]
        for made in self.directories:
            made.mkdir(parents=True, exist_ok=True)

    def hints(self):
        return {
            "nct_datafile_dirs": ":".join(map(str, self.directories)),
            "distribution_name": "varstrip_dist",
            "nct_strips": STRIPS,
            "striping_factor": 3,
        }

    def read(self, path):
        return self.kind.load(path).read()

    def replace(self, path, content):
        if path.exists():
            Container.load(path).remove()
        Container.create(path, f"varstrip_dist\nstrips={STRIPS}", self.directories, content)

    def data_files(self, path):
        return Container.load(path).data_files

    def cut(self, path, size):
        container = self.kind.load(path)
        container.write(container.read()[:size])

    def watched(self, path, rules):
        """The data files, and for races the lock file too."""
        return {"tree": str(self.home), "path": str(path / "nct-lock") * ("ignore_locks" in rules)}


class ChunkedStorage(ContainerStorage):
    kind = ChunkedContainer

    def hints(self):
        return {
            "nct_datafile_dirs": ":".join(map(str, self.directories)),
            "distribution_name": "chunked_dist",
            "chunked": ",".join(map(str, ARRAY.sizes)),
            "chunked_item": ARRAY.item,
            "nct_chunk_shape": ",".join(map(str, ARRAY.shape)),
            "nct_chunk_steps": ARRAY.steps,
            "nct_array_offset": ARRAY.offset,
            "striping_factor": 3,
        }

    def replace(self, path, content):
        if path.exists():
            Container.load(path).remove()
        ChunkedContainer.create_with(path, ARRAY, self.directories, content)


class CompressedStorage(ContainerStorage):
    kind = CompressedContainer

    def hints(self):
        return {
            "nct_datafile_dirs": ":".join(map(str, self.directories)),
            "nct_codec": "zstd",
            "nct_chunk_size": LOG_CHUNK,
            "striping_factor": 3,
        }

    def replace(self, path, content):
        if path.exists():
            Container.load(path).remove()
        CompressedContainer.create_with(path, LOG_CHUNK, self.directories, content)

    def data_files(self, path):
        return Container.load(path).subfiles


def storage_for(directory):
    if settings.COMPRESSED:
        return CompressedStorage(directory)
    if settings.CHUNKED:
        return ChunkedStorage(directory)
    return ContainerStorage(directory) if settings.CONTAINERS else PlainStorage()

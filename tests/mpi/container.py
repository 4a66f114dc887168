"""Reads and writes containers by docs/contributors/container.md. It shares nothing with NCT."""

import itertools
import os
import shutil
import struct
import uuid
from dataclasses import dataclass
from pathlib import Path

from xxhash import xxh64_intdigest

MAGIC = b"\x89NCT\r\n\x1a\n"
UNITS = {"K": 1 << 10, "M": 1 << 20, "G": 1 << 30}


def _size(text):
    return int(text[:-1]) * UNITS[text[-1]] if text[-1] in UNITS else int(text)


@dataclass
class Container:
    path: Path
    id: str
    home: str
    distribution: str
    addresses: list  # of (host, directory, way)
    versions: tuple = (1, 1)
    compression: tuple = ()  # the codec and the chunk size

    @classmethod
    def load(cls, path):
        header = (path / "nct-header").read_bytes()
        magic, *versions, count, name = struct.unpack_from("<8sIII32s", header)
        assert magic == MAGIC
        assert header[-8:] == struct.pack("<Q", xxh64_intdigest(header[:-8]))
        home, distribution, *rest = map(os.fsdecode, header[52:-9].split(b"\0"))
        rest, compression = rest[: 3 * count], tuple(rest[3 * count :])
        assert len(rest) == 3 * count and len(compression) == 2 * (versions[0] >= 2)
        addresses = list(zip(rest[::3], rest[1::3], rest[2::3], strict=True))
        return cls(path, name.decode(), home, distribution, addresses, tuple(versions), compression)

    @classmethod
    def create(cls, path, distribution, directories, content=b""):
        addresses = [("elsewhere", str(to), os.path.relpath(to, path)) for to in directories]
        container = cls(path, uuid.uuid4().hex, str(path), distribution, addresses)
        path.mkdir()
        (path / "nct-lock").touch()
        container.store_header()
        container.write(content)
        return container

    def store_header(self):
        strings = [self.home, self.distribution, *itertools.chain(*self.addresses)]
        strings += self.compression
        header = struct.pack(
            "<8sIII32s", MAGIC, *self.versions, len(self.addresses), self.id.encode()
        )
        header += b"".join(os.fsencode(string) + b"\0" for string in strings)
        (self.path / "nct-header").write_bytes(header + struct.pack("<Q", xxh64_intdigest(header)))

    @property
    def data_files(self):
        return [
            Path(os.path.normpath(self.path.resolve() / way)) / f"nct-{self.id}.{i}"
            for i, (_, _, way) in enumerate(self.addresses)
        ]

    @property
    def sites(self):
        """The directories that were named for the data files."""
        return [
            path.parents[2] if path.parents[1].name == f"nct-{self.id}-{i}" else path.parent
            for i, path in enumerate(self.data_files)
        ]

    @property
    def subfiles(self):
        return [sub for path in self.data_files for sub in path.parent.glob(f"{path.name}.*")]

    def read_parts(self):
        return [path.read_bytes() for path in self.data_files]

    def strips(self):
        """An endless series of (data file, size)."""
        name, _, parameter = self.distribution.partition("\n")
        value = parameter.partition("=")[2]
        if name == "basic_dist":
            return itertools.repeat((0, 1 << 24))
        if name == "simple_stripe":
            return itertools.cycle((i, int(value)) for i in range(len(self.addresses)))
        strips = (strip.split(":") for strip in value.split(";"))
        return itertools.cycle((int(i), _size(size)) for i, size in strips)

    def recorded_sizes(self):
        slots = (self.path / "nct-sizes").read_bytes().ljust(16 * len(self.addresses), b"\0")
        sizes = []
        for i, (size, checksum) in enumerate(struct.iter_unpack("<8sQ", slots)):
            assert checksum == xxh64_intdigest(size, seed=i) or (size, checksum) == (bytes(8), 0)
            sizes.append(int.from_bytes(size, "little"))
        return sizes

    def read(self):
        parts = [memoryview(part) for part in self.read_parts()]
        content, end = bytearray(), 0
        for i, size in self.strips():
            if not any(map(len, parts)):
                break
            strip, parts[i] = parts[i][:size], parts[i][size:]
            end = len(content) + len(strip) if strip else end
            content += bytes(strip).ljust(size, b"\0")
        return content[:end]

    def write(self, content):
        parts, at = [bytearray() for _ in self.addresses], 0
        for i, size in self.strips():
            if at >= len(content):
                break
            parts[i] += content[at : at + size]
            at += size
        self.store_data_files(parts)

    def store_data_files(self, parts):
        slots = b""
        for i, (path, part) in enumerate(zip(self.data_files, parts, strict=True)):
            path.write_bytes(part)
            size = struct.pack("<Q", len(part))
            slots += size + struct.pack("<Q", xxh64_intdigest(size, seed=i))
        (self.path / "nct-sizes").write_bytes(slots)

    def remove(self):
        for path in self.data_files + self.subfiles:
            path.unlink()
            path.with_name(f"{path.name}-tag").unlink(missing_ok=True)
        for i, site in enumerate(self.sites):
            shutil.rmtree(site / f"nct-{self.id}-{i}", ignore_errors=True)
        shutil.rmtree(self.path)

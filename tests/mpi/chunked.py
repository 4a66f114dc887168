"""Chunked containers, from docs/contributors/container.md. It counts chunks out one by one."""

import itertools
import math
import struct
from dataclasses import dataclass

import numpy
from xxhash import xxh64_intdigest

from .container import Container

ORDERS = ("lattice", "hilbert", "row_major")


def _gray(number):
    return number ^ number >> 1


def hilbert_index(point, levels):
    n, index, entry, direction = len(point), 0, 0, 0

    def rotated_left(bits, by):
        return (bits << by % n | bits >> (n - by % n)) % 2**n

    for level in reversed(range(levels)):
        corner = sum((x >> level & 1) << i for i, x in enumerate(point))
        w = next(w for w in range(2**n) if rotated_left(_gray(w), direction + 1) == corner ^ entry)
        odd = w - 1 | 1 if w else 0
        entry ^= rotated_left(_gray(2 * ((w - 1) // 2)) if w else 0, direction + 1)
        direction = (direction + (odd ^ odd + 1).bit_length()) % n
        index = index << n | w
    return index


@dataclass
class Array:
    sizes: tuple = ()
    shape: tuple = ()
    item: int = 0
    offset: int = 0
    steps: int = 0
    by_point: bool = False
    order: str = "lattice"
    coefficients: tuple = ()

    @classmethod
    def decode(cls, record):
        *numbers, checksum = (n for (n,) in struct.iter_unpack("<Q", record))
        version, count, item, offset, steps, by_point, order, *rest = numbers
        assert (version, len(rest), checksum) == (1, 3 * count, xxh64_intdigest(record[:-8]))
        sizes, shape, coefficients = (tuple(rest[i::3]) for i in range(3))
        return cls(sizes, shape, item, offset, steps, bool(by_point), ORDERS[order], coefficients)

    def encode(self):
        numbers = [1, len(self.sizes), self.item, self.offset, self.steps, self.by_point]
        numbers += [ORDERS.index(self.order)]
        numbers += itertools.chain(*zip(self.sizes, self.shape, self.coefficients, strict=True))
        record = struct.pack(f"<{len(numbers)}Q", *numbers)
        return record + struct.pack("<Q", xxh64_intdigest(record))

    def slab(self):
        """The coordinates of its chunks, in their order."""
        grid = [-(-size // extent) for size, extent in zip(self.sizes, self.shape, strict=True)]
        chunks = list(itertools.product(*map(range, grid)))
        if self.order == "hilbert" and len(chunks) > 1:
            levels = (max(grid) - 1).bit_length()
            wide = [i for i, count in enumerate(grid) if count > 1]
            chunks.sort(key=lambda chunk: hilbert_index([chunk[i] for i in wide], levels))
        return chunks

    def chunks(self, content, data_files):
        """The data file, the place there, and a view into `content`, which holds whole slabs."""
        steps = content[self.offset :].reshape(-1, *self.sizes, self.item)
        size = self.steps * math.prod(self.shape) * self.item
        ends = [-(-self.offset // 4096) * 4096] + [0] * (data_files - 1)
        every = itertools.product(range(len(steps) // self.steps), self.slab())
        for number, (slab, chunk) in enumerate(every):
            if self.order == "lattice":
                number = slab + sum(map(math.prod, zip(self.coefficients, chunk, strict=True)))
            edges = zip((slab, *chunk), (self.steps, *self.shape), strict=True)
            box = steps[tuple(slice(at * extent, (at + 1) * extent) for at, extent in edges)]
            data_file = number % data_files
            yield data_file, ends[data_file], numpy.moveaxis(box, 0, -2) if self.by_point else box
            ends[data_file] += size

    def room_for(self, size):
        slab = self.steps * math.prod(self.sizes) * self.item
        return numpy.zeros(self.offset + -(-max(size - self.offset, 0) // slab) * slab, "u1")


class ChunkedContainer(Container):
    @property
    def array(self):
        return Array.decode((self.path / "nct-array").read_bytes())

    @classmethod
    def create_with(cls, path, array, directories, content):
        container = Container.create(path, "basic_dist", directories)
        container.distribution = "chunked_dist"
        container.store_header()
        (path / "nct-array").write_bytes(array.encode())
        cls.load(path).write(content)

    def read(self):
        array, size = self.array, (self.path / "nct-length").stat().st_size
        parts = self.read_parts()
        if not array.sizes or size <= array.offset:
            return bytearray(parts[0][:size].ljust(size, b"\0"))
        content = array.room_for(size)
        content[: array.offset] = list(parts[0][: array.offset].ljust(array.offset, b"\0"))
        for data_file, at, box in array.chunks(content, len(parts)):
            stored = parts[data_file][at : at + box.size].ljust(box.size, b"\0")
            box[...] = numpy.frombuffer(stored, "u1").reshape(box.shape)
        return bytearray(content[:size])

    def write(self, content):
        array = self.array
        whole = array.room_for(len(content))
        whole[: len(content)] = numpy.frombuffer(content, "u1")
        parts = [bytearray() for _ in self.addresses]
        parts[0] += content[: array.offset]
        for data_file, at, box in array.chunks(whole, len(parts)):
            parts[data_file] += bytes(at - len(parts[data_file])) + box.tobytes()
        self.store_data_files(parts)
        with (self.path / "nct-length").open("wb") as file:
            file.truncate(len(content))

"""Chunked containers, from docs/contributors/container.md. It counts chunks out one by one."""

import io
import itertools
import math
import struct
from dataclasses import astuple, dataclass, field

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
    type: int = 0
    repeats: int = 0
    guess: int = 0
    packed: int = 0
    strip: int = 0
    away: int = 0
    record: int = 0
    lead: int = 0
    depth: int = 0
    birth: int = field(default=0, compare=False)
    name: str = ""

    @classmethod
    def decode(cls, record):
        """All the arrays of a record."""
        assert record[-8:] == struct.pack("<Q", xxh64_intdigest(record[:-8]))
        stream = io.BytesIO(record[:-8])

        def take(count):
            return struct.unpack(f"<{count}Q", stream.read(8 * count))

        (version,) = take(1)
        arrays = []
        for _ in range(1 if version == 1 else take(4)[-1]):
            count, item, offset, steps, by_point, order = take(6)
            more = take(10) if version == 2 else ()
            rest = take(3 * count)
            sizes, shape, coefficients = (tuple(rest[i::3]) for i in range(3))
            array = cls(sizes, shape, item, offset, steps, bool(by_point), ORDERS[order])
            array = cls(*astuple(array)[:7], coefficients, *more)
            array.name = stream.read(64 * (version == 2)).rstrip(b"\0").decode()
            arrays += [array] * (count > 0)
        assert version in (1, 2) and not stream.read()
        return arrays

    def encode(self):
        """As version 1."""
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

    @property
    def step_size(self):
        return math.prod(self.sizes) * self.item

    @property
    def start(self):
        return self.offset - self.lead

    def end_for(self, size):
        """Of the slabs that start below a size."""
        period = self.record or self.step_size
        slab = period * (self.depth or self.steps)
        end = self.start + -(-max(size - self.start, 0) // slab) * slab
        return min(end, self.start + self.repeats * period) if self.repeats else end

    def boxes(self, content, size):
        """The slab, the coordinates, and a view into `content` for each chunk, in their order."""
        periods = content[self.start : self.end_for(size)].reshape(
            -1, self.record or self.step_size
        )
        steps = periods[:, self.lead : self.lead + self.step_size].view()
        steps.shape = (len(periods), *self.sizes, self.item)
        for slab, chunk in itertools.product(range(len(steps) // self.steps), self.slab()):
            edges = zip((slab, *chunk), (self.steps, *self.shape), strict=True)
            box = steps[tuple(slice(at * extent, (at + 1) * extent) for at, extent in edges)]
            yield slab, chunk, numpy.moveaxis(box, 0, -2) if self.by_point else box

    def slotted_chunks(self, content, size, data_files):
        ends = [-(-self.offset // 4096) * 4096] + [self.away] * (data_files - 1)
        for number, (slab, chunk, box) in enumerate(self.boxes(content, size)):
            if self.order == "lattice":
                number = slab + sum(map(math.prod, zip(self.coefficients, chunk, strict=True)))
            yield number % data_files, ends[number % data_files], box
            ends[number % data_files] += self.steps * math.prod(self.shape) * self.item


def packed_chunks(fields, content, size, data_files):
    first, before = fields[0], 0
    boxes = [
        (slab * each.steps // (each.depth or each.steps), number, box)
        for number, each in enumerate(fields)
        for slab, _, box in each.boxes(content, size)
    ]
    for *_, box in sorted(boxes, key=lambda entry: entry[:2]):
        strip, within = divmod(before, first.strip) if first.strip else (0, before)
        turn, data_file = divmod(strip, data_files)
        start = first.away if data_file else first.start
        yield data_file, start + 2 * turn * first.strip + within, box
        before += box.size


class ChunkedContainer(Container):
    @property
    def arrays(self):
        return Array.decode((self.path / "nct-array").read_bytes())

    @property
    def width(self):
        """The count of data files that the chunks are dealt to."""
        return len(self.addresses)

    @property
    def array(self):
        return next(iter(self.arrays), Array())

    @classmethod
    def create_with(cls, path, array, directories, content):
        container = Container.create(path, "basic_dist", directories)
        container.distribution = "chunked_dist"
        container.store_header()
        (path / "nct-array").write_bytes(array.encode())
        cls.load(path).write(content)

    def room_for(self, size):
        ends = [array.end_for(size) for array in self.arrays if array.start < size]
        return numpy.zeros(max([size, *ends]), "u1")

    def parts_of(self, content, size):
        """The data file, the place there, and a view into `content` for all that is stored."""
        count, end = self.width, 0
        for start, fields in itertools.groupby(self.arrays, lambda array: array.start):
            fields = list(fields)
            if start >= size:
                break
            yield 0, end, content[end:start]
            if fields[0].packed:
                yield from packed_chunks(fields, content, size, count)
            else:
                yield from fields[0].slotted_chunks(content, size, count)
            end = fields[0].end_for(size)
        yield 0, end, content[end:size]

    def read(self):
        size, parts = (self.path / "nct-length").stat().st_size, self.read_parts()
        content = self.room_for(size)
        for data_file, at, box in self.parts_of(content, size):
            stored = parts[data_file][at : at + box.size].ljust(box.size, b"\0")
            box[...] = numpy.frombuffer(stored, "u1").reshape(box.shape)
        return bytearray(content[:size])

    def write(self, content):
        whole = self.room_for(len(content))
        whole[: len(content)] = numpy.frombuffer(content, "u1")
        parts = [bytearray() for _ in self.addresses]
        for data_file, at, box in self.parts_of(whole, len(content)):
            if box.size:
                parts[data_file] += bytes(at - len(parts[data_file])) + box.tobytes()
        self.store_data_files(parts)
        with (self.path / "nct-length").open("wb") as file:
            file.truncate(len(content))

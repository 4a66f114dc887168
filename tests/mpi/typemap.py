"""MPI type maps, written from the standard's chapter on datatypes.

The place of every byte is computed here. Only each type's lower bound and extent are taken from
the MPI, because implementations depart from the standard and from each other in padding, in
whether empty blocks move the bounds, and in whether resized bounds survive in a struct; and a
program lays out its data by the extents that its MPI reports.
"""

import ctypes
import itertools
import math
from dataclasses import dataclass
from functools import cached_property


def _pair_blocks(value_type):
    class Pair(ctypes.Structure):
        _fields_ = (("value", value_type), ("index", ctypes.c_int))

    return [(field.offset, field.size) for field in (Pair.value, Pair.index)]


NAMED_BLOCKS = {
    "BYTE": [(0, 1)],
    "CHAR": [(0, 1)],
    "SHORT": [(0, 2)],
    "INT": [(0, 4)],
    "DOUBLE": [(0, 8)],
    "C_DOUBLE_COMPLEX": [(0, 16)],
    "2INT": _pair_blocks(ctypes.c_int),
    "SHORT_INT": _pair_blocks(ctypes.c_short),
    "LONG_INT": _pair_blocks(ctypes.c_long),
    "FLOAT_INT": _pair_blocks(ctypes.c_float),
    "DOUBLE_INT": _pair_blocks(ctypes.c_double),
    "LONG_DOUBLE_INT": _pair_blocks(ctypes.c_longdouble),
}


def merged(blocks):
    """Joins each (start, size) to its predecessor if it follows it directly."""
    result = []
    for start, size in blocks:
        if result and sum(result[-1]) == start:
            result[-1] = (result[-1][0], result[-1][1] + size)
        elif size:
            result.append((start, size))
    return result


def bounds(blocks):
    """The lowest byte, and the one after the highest."""
    return min((start for start, _ in blocks), default=0), max(map(sum, blocks), default=0)


@dataclass(frozen=True, repr=False)
class Datatype:
    description: str | dict  # what the driver builds the type from
    blocks: list  # (displacement, size), in type map order
    lb: int
    extent: int

    def __repr__(self):
        return repr(self.description)

    @cached_property
    def size(self):
        return sum(size for _, size in self.blocks)

    @cached_property
    def span(self):
        low, high = bounds(self.blocks)
        return high - low

    def repeated(self, count, displacement=0):
        """The blocks of `count` copies, one extent apart."""
        if len(self.blocks) == 1 and self.size == self.extent:
            return [(displacement + self.blocks[0][0], count * self.size)] if count else []
        return [
            (displacement + copy * self.extent + start, size)
            for copy in range(count)
            for start, size in self.blocks
        ]


def _array_elements(sizes, selected, order):
    """The linear indices of the elements whose index in each dimension is selected."""
    if order == "F":
        sizes, selected = sizes[::-1], selected[::-1]
    strides = [math.prod(sizes[dimension + 1 :]) for dimension in range(len(sizes))]
    return [
        sum(index * stride for index, stride in zip(indices, strides, strict=True))
        for indices in itertools.product(*selected)
    ]


def _owned_indices(size, distribution, block_size, processes, coordinate):
    default = {"BLOCK": -(-size // processes), "CYCLIC": 1, "NONE": size}[distribution]
    return [i for i in range(size) if i // (block_size or default) % processes == coordinate]


class Types:
    """MPI's type constructors, with their arguments in MPI's order."""

    def __init__(self, job, large=False):
        self._job = job
        self._large = large
        self._named = {}

    @property
    def has_large_counts(self):
        return self._job.identity().mpi_version >= 4

    @property
    def large(self):
        """The same constructors in their large-count forms."""
        return Types(self._job, large=True)

    def measured(self, description, blocks):
        (measure,) = self._job.run("measure_type", [0], type=description)
        datatype = Datatype(description, merged(blocks), measure.lb, measure.extent)
        assert datatype.size == measure.size, f"the MPI and the oracle disagree on {datatype}"
        return datatype

    def _derived(self, combiner, children, blocks, **arguments):
        description = {"combiner": combiner, **arguments}
        if self._large:
            description["large"] = True
        description["children"] = [child.description for child in children]
        return self.measured(description, blocks)

    def _placed(self, combiner, old, block_lengths, starts_in_bytes, **arguments):
        placements = zip(block_lengths, starts_in_bytes, strict=False)
        blocks = [block for length, at in placements for block in old.repeated(length, at)]
        return self._derived(combiner, [old], blocks, **arguments)

    def _array(self, combiner, old, selected, **arguments):
        elements = _array_elements(arguments["sizes"], selected, arguments["order"])
        places = [element * old.extent for element in elements]
        return self._placed(combiner, old, itertools.repeat(1), places, **arguments)

    def named(self, name):
        if name not in self._named:
            self._named[name] = self.measured(name, NAMED_BLOCKS[name])
        return self._named[name]

    @property
    def byte(self):
        return self.named("BYTE")

    @property
    def int(self):
        return self.named("INT")

    def dup(self, old):
        return self._derived("dup", [old], old.blocks)

    def resized(self, old, lb, extent):
        return self._derived("resized", [old], old.blocks, lb=lb, extent=extent)

    def contiguous(self, count, old):
        return self._derived("contiguous", [old], old.repeated(count), count=count)

    def _vector(self, combiner, unit, count, length, stride, old):
        places = [i * stride * unit for i in range(count)]
        arguments = {"count": count, "length": length, "stride": stride}
        return self._placed(combiner, old, [length] * count, places, **arguments)

    def vector(self, count, length, stride, old):
        return self._vector("vector", old.extent, count, length, stride, old)

    def hvector(self, count, length, stride, old):
        return self._vector("hvector", 1, count, length, stride, old)

    def _indexed(self, combiner, unit, displacements, old, **lengths):
        each = lengths.get("lengths") or itertools.repeat(lengths.get("length"))
        places = [displacement * unit for displacement in displacements]
        return self._placed(combiner, old, each, places, **lengths, displacements=displacements)

    def indexed(self, lengths, displacements, old):
        return self._indexed("indexed", old.extent, displacements, old, lengths=lengths)

    def hindexed(self, lengths, displacements, old):
        return self._indexed("hindexed", 1, displacements, old, lengths=lengths)

    def indexed_block(self, length, displacements, old):
        return self._indexed("indexed_block", old.extent, displacements, old, length=length)

    def hindexed_block(self, length, displacements, old):
        return self._indexed("hindexed_block", 1, displacements, old, length=length)

    def struct(self, lengths, displacements, members):
        placements = zip(members, lengths, displacements, strict=True)
        blocks = [block for old, length, at in placements for block in old.repeated(length, at)]
        return self._derived(
            "struct", members, blocks, lengths=lengths, displacements=displacements
        )

    def subarray(self, sizes, subsizes, starts, order, old):
        selected = [range(at, at + size) for at, size in zip(starts, subsizes, strict=True)]
        return self._array(
            "subarray", old, selected, sizes=sizes, subsizes=subsizes, starts=starts, order=order
        )

    def darray(self, rank, sizes, distributions, block_sizes, grid, order, old):
        """A block size of None is the default. The process grid is row-major in both orders."""
        coordinates = list(itertools.product(*map(range, grid)))[rank]
        dimensions = zip(sizes, distributions, block_sizes, grid, coordinates, strict=True)
        return self._array(
            "darray",
            old,
            [_owned_indices(*dimension) for dimension in dimensions],
            ranks=math.prod(grid),
            rank=rank,
            sizes=sizes,
            distributions=distributions,
            block_sizes=block_sizes,
            grid=grid,
            order=order,
        )

    def strided(self, data, hole):
        """`data` bytes and then `hole` bytes: the simplest type that makes a strided view."""
        return self.resized(self.contiguous(data, self.byte), 0, data + hole)

"""Hypothesis strategies for datatypes, accesses and hints, all legal by construction."""

import math
from dataclasses import dataclass

import hypothesis
from hypothesis import assume
from hypothesis import strategies as st

from . import settings
from .oracle import Buffer, View
from .typemap import NAMED_BLOCKS, bounds

COMBINERS = (
    "vector",
    "hvector",
    "indexed",
    "hindexed",
    "indexed_block",
    "hindexed_block",
    "struct",
    "subarray",
    "darray",
    "resized",
    "contiguous",
    "dup",
)

# Limits that keep one example to milliseconds.
_MOST_BLOCKS = 3000
_MOST_BYTES = 1 << 20


def examples(share=1.0):
    """Runs a test that takes `data` on the same examples every time."""
    configured = hypothesis.settings(
        max_examples=max(1, round(settings.EXAMPLES * share)),
        derandomize=True,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    return lambda test: configured(hypothesis.given(data=st.data())(test))


def _round_up(value, step):
    return -(-value // step) * step


class _TypeDrawer:
    """Draws nested types whose blocks never overlap, and ascend if they are for a file.

    All is built from the etype, with holes of whole etypes, as the standard demands; only bytes
    match every type. `coarse` types have blocks and holes of several KiB.
    """

    def __init__(self, draw, types, etype, *, for_file, coarse):
        self._draw = draw
        self._types = types
        self._etype = etype
        self._for_file = for_file
        self._coarse = coarse

    def _choose(self, *options):
        return self._draw(st.sampled_from(options))

    def _integer(self, low, high):
        return self._draw(st.integers(low, high))

    def _constructors(self):
        large = self._types.has_large_counts and self._choose(False, False, False, True)
        return self._types.large if large else self._types

    def _count(self):
        return self._choose(2, 1, 3, 2, 1, 3, 4, 2, 1, 3, 5, 0)

    def _gap(self):
        if self._coarse:
            return _round_up(self._choose(100, 0, 1, 4096, 5000, 20000), self._etype.extent)
        return self._choose(1, 0, 2, 3, 0, 7, 40) * self._etype.extent

    def _leaf(self):
        leaf = self._etype
        if self._coarse:
            size = self._choose(8192, 3000, 4096, 5001, 17000, 40000, 24)
            return self._constructors().contiguous(size // leaf.size, leaf)
        if leaf.description == "BYTE":
            return self._types.named(self._choose(*NAMED_BLOCKS))
        return leaf

    def _repeats_cleanly(self, datatype):
        reach = datatype.extent if self._for_file else abs(datatype.extent)
        return reach >= datatype.span

    def _repeatable(self, datatype):
        if self._repeats_cleanly(datatype):
            return datatype
        return self._types.resized(datatype, 0, datatype.span + self._gap())

    def _length(self, old):
        return self._count() if self._repeats_cleanly(old) else 1

    def _nested(self, depth, combiner=None):
        if not combiner and (depth == 0 or self._integer(0, 5) == 5):
            return self._leaf()
        combiner = combiner or self._choose(*COMBINERS)
        arguments = getattr(self, f"_{combiner}")(lambda: self._child(depth - 1))
        datatype = getattr(self._constructors(), combiner)(*arguments)
        assume(len(datatype.blocks) <= _MOST_BLOCKS)
        assume(max(datatype.span, abs(datatype.extent)) <= _MOST_BYTES)
        return datatype

    def _child(self, depth):
        child = self._nested(depth)
        # Displacements in units of an extent of zero could not keep blocks apart.
        return child if child.extent else self._repeatable(child)

    def _displacements(self, members, lengths, unit=1):
        """Places the blocks one after another, in any order for memory, in units of `unit`."""
        unit = unit or 1
        order = range(len(members))
        if not self._for_file:
            order = self._draw(st.permutations(order))
        displacements = [0] * len(members)
        free = self._choose(0, 0, 0, -3) * self._etype.extent
        for i in order:
            blocks = members[i].repeated(lengths[i])
            # An empty block adds nothing to the type map, so it may stay out of order, at 0.
            if blocks or self._choose(True, False):
                low, high = bounds(blocks)
                place = _round_up(free + self._gap() - low, abs(unit))
                displacements[i], free = place // unit, place + high
        return displacements

    # Each of the following draws the arguments of the constructor that it is named after.

    def _dup(self, child):
        return [child()]

    def _contiguous(self, child):
        return [self._count(), self._repeatable(child())]

    def _resized(self, child):
        old, unit = child(), self._etype.extent
        low = bounds(old.blocks)[0]
        lb = self._choose(0, low, low - self._gap(), low + unit)
        extent = self._choose(old.span + self._gap(), old.span, unit)
        return [old, lb, extent if self._for_file else extent * self._choose(1, 1, -1)]

    def _vector(self, child, in_bytes=False):
        old = child()
        length, unit = self._length(old), 1 if in_bytes else old.extent or 1
        low, high = bounds(old.repeated(length))
        stride = _round_up(high - low + self._gap(), abs(unit)) // unit
        sign = 1 if self._for_file else self._choose(1, -1)
        return [self._count(), length, sign * stride, old]

    def _hvector(self, child):
        return self._vector(child, in_bytes=True)

    def _indexed(self, child, in_bytes=False):
        old = child()
        if not old.extent and not in_bytes:  # MPICH 4.0.2 would abort in MPI_Type_commit
            old = self._types.resized(old, 0, self._etype.extent)
        lengths = [self._length(old) for _ in range(self._count())]
        unit = 1 if in_bytes else old.extent
        return [lengths, self._displacements([old] * len(lengths), lengths, unit), old]

    def _hindexed(self, child):
        return self._indexed(child, in_bytes=True)

    def _indexed_block(self, child, in_bytes=False):
        old, count = child(), self._count()
        length, unit = self._length(old), 1 if in_bytes else old.extent
        return [length, self._displacements([old] * count, [length] * count, unit), old]

    def _hindexed_block(self, child):
        return self._indexed_block(child, in_bytes=True)

    def _struct(self, child):
        members = [child() for _ in range(self._integer(1, 3))]
        lengths = [self._length(member) for member in members]
        return [lengths, self._displacements(members, lengths), members]

    def _array_element(self, child):
        """Arrays need elements that fit a positive extent, and in Open MPI, that hold data."""
        old = child()
        if not old.size:
            return self._etype
        return old if old.extent >= old.span else self._types.resized(old, 0, old.span)

    def _array_sizes(self):
        return [self._choose(3, 2, 4, 1, 5) for _ in range(self._choose(2, 1, 3))]

    def _subarray(self, child):
        sizes = self._array_sizes()
        subsizes = [self._integer(1, size) for size in sizes]
        starts = [self._integer(0, size - sub) for size, sub in zip(sizes, subsizes, strict=True)]
        return [sizes, subsizes, starts, self._choose("C", "F"), self._array_element(child)]

    def _distributed_dimension(self, size):
        distribution = self._choose("CYCLIC", "BLOCK", "NONE")
        if distribution == "NONE":
            return distribution, None, 1
        processes = self._choose(2, 1, 3)
        least = 1 if distribution == "CYCLIC" else -(-size // processes)
        return distribution, self._choose(None, least, least + 1), processes

    def _darray(self, child):
        sizes = self._array_sizes()
        dimensions = [self._distributed_dimension(size) for size in sizes]
        distributions, block_sizes, grid = zip(*dimensions, strict=True)
        rank, order = self._integer(0, math.prod(grid) - 1), self._choose("C", "F")
        return [rank, sizes, distributions, block_sizes, grid, order, self._array_element(child)]

    def datatype(self, combiner=None):
        """A type that can be repeated: as the tiles of a view, or by the count of a call."""
        datatype = self._nested(self._integer(1, 2 if self._coarse else 3), combiner)
        # Hypothesis favours simple choices, which would make most types contiguous.
        if datatype.size == datatype.extent and self._choose(True, True, True, True, False):
            hole = self._gap() or self._etype.extent
            datatype = self._types.resized(datatype, datatype.lb, datatype.extent + hole)
        if self._for_file:
            low = bounds(datatype.blocks)[0]
            if low < 0:
                datatype = self._types.hindexed([1], [-low], datatype)
            if datatype.lb < 0:
                datatype = self._types.resized(datatype, 0, datatype.span + self._gap())
        return self._repeatable(datatype)


@dataclass(frozen=True)
class Access:
    view: View
    buffer: Buffer
    offset: int

    @property
    def end(self):
        """The file size that just holds the access."""
        return bounds(self.view.pieces(self.offset, self.buffer.size))[1]


@st.composite
def _etypes(draw, types, coarse):
    choices = [
        lambda: types.byte,
        lambda: types.byte,
        lambda: types.int,
        lambda: types.named("DOUBLE"),
        lambda: types.contiguous(3, types.named("SHORT")),
    ]
    if not coarse:
        choices += [lambda: types.named("SHORT_INT"), lambda: types.vector(2, 1, 2, types.int)]
    return choices[draw(st.integers(0, len(choices) - 1))]()


@st.composite
def views(draw, types, *, coarse=False, combiner=None):
    etype = draw(_etypes(types, coarse))
    filetype = _TypeDrawer(draw, types, etype, for_file=True, coarse=coarse).datatype(combiner)
    assume(filetype.size)
    return View(draw(st.sampled_from([0, 1, 13, 4096, 5000])), etype, filetype)


@st.composite
def accesses(draw, types, view, *, coarse=False, combiner=None):
    """From nothing to many tiles of the view, starting and ending at any etype."""
    etype, filetype = view.etype, view.filetype
    datatype = etype
    if combiner or draw(st.integers(0, 3)) < 3:
        datatype = _TypeDrawer(draw, types, etype, for_file=False, coarse=coarse).datatype(combiner)
        assume(datatype.size or draw(st.integers(0, 3)) == 3)
    wanted = min(draw(st.sampled_from([5, 2, 20])) * filetype.size, _MOST_BYTES // 4)
    most = max(2, wanted // max(1, datatype.size))
    count = most - draw(st.integers(0, most - 1)) if draw(st.integers(0, 19)) < 19 else 0
    buffer = Buffer(datatype, count, from_bottom=draw(st.integers(0, 4)) == 4)
    offset = draw(st.integers(0, 2 * filetype.size // etype.size))

    tiles = buffer.size // filetype.size + 3
    assume(tiles * len(filetype.blocks) <= 4 * _MOST_BLOCKS)
    assume(max(tiles * filetype.extent, count * abs(datatype.extent)) <= 2 * _MOST_BYTES)
    assume(datatype.size == datatype.extent or count * len(datatype.blocks) <= 4 * _MOST_BLOCKS)
    return Access(view, buffer, offset)


def file_sizes(end):
    """Files that hold an access ending at `end`, and files that end anywhere before."""
    return st.one_of(
        st.sampled_from([end + 100, end, max(0, end - 1), 0]),
        st.integers(0, end).map(lambda missing: end - missing),
    )


def tuning_hints(*, coarse=False):
    """Hints that change the plan, and must never change the bytes."""
    small = st.sampled_from([1, 2, 3, 7, 16]) | st.integers(1, 600)
    large = st.sampled_from([1000, 4096, 10000, 65536, "1M"])
    buffer_sizes = large if coarse else small | large
    latencies = st.sampled_from(["1ns", "100ns", "5us", "10ms"])
    rates = st.sampled_from(["1MiB/s", "118MiB/s", "10GB/s"])
    return st.fixed_dictionaries(
        {},
        optional={
            "nct_buffer_size": buffer_sizes,
            "nct_max_hole": st.sampled_from([0, 1, 8, 100, 4096, "1M"]),
            "nct_latency_fs": latencies,
            "nct_latency_network": latencies,
            "nct_misalignment_penalty": latencies,
            "nct_bandwidth": rates,
            "nct_node_bandwidth": rates,
            "nct_io_nodes": st.integers(1, 8),
            "nct_block_size": st.sampled_from([512, 4096]),
            "nct_locking": st.sampled_from(["auto", "always", "trusted", "off"]),
            "striping_unit": st.sampled_from([16, 100, 4096, 65536]),
            "striping_factor": st.integers(1, 4),
            "ind_rd_buffer_size": buffer_sizes,
            "ind_wr_buffer_size": buffer_sizes,
        },
    )

"""File views and data access, written from the standard's chapter on I/O."""

import bisect
import itertools
from dataclasses import dataclass
from functools import cached_property

from .typemap import Datatype, bounds, merged

_GUARD_BYTES = 16


@dataclass(frozen=True)
class View:
    displacement: int
    etype: Datatype
    filetype: Datatype

    @cached_property
    def _bytes_before_block(self):
        return [0, *itertools.accumulate(size for _, size in self.filetype.blocks)]

    def _blocks_from(self, visible_byte):
        tile, skip = divmod(visible_byte, self.filetype.size)
        index = bisect.bisect_right(self._bytes_before_block, skip) - 1
        skip -= self._bytes_before_block[index]
        while True:
            start, size = self.filetype.blocks[index]
            yield self.displacement + tile * self.filetype.extent + start + skip, size - skip
            skip = 0
            index += 1
            if index == len(self.filetype.blocks):
                tile, index = tile + 1, 0

    def pieces(self, offset, length):
        """The (start, size) in the file of `length` visible bytes from the etype `offset` on."""
        if not self.filetype.size:
            return []
        pieces = []
        blocks = self._blocks_from(offset * self.etype.size)
        while length:
            start, size = next(blocks)
            pieces.append((start, min(size, length)))
            length -= min(size, length)
        return merged(pieces)

    def byte_offset(self, offset):
        return self.pieces(offset, 1)[0][0]

    def end_offset(self, file_size):
        """The offset of the first etype that starts after the file's last byte."""
        return next(i for i in itertools.count() if self.byte_offset(i) >= file_size)


@dataclass(frozen=True)
class Buffer:
    """The (buf, count, datatype) of a call, in a piece of memory with guards at both ends."""

    datatype: Datatype
    count: int = 1
    from_bottom: bool = False

    @property
    def size(self):
        return self.count * self.datatype.size

    @cached_property
    def _blocks(self):
        return self.datatype.repeated(self.count)

    @cached_property
    def origin(self):
        """Where in the memory `buf` points."""
        return _GUARD_BYTES - min(0, bounds(self._blocks)[0])

    @property
    def memory_size(self):
        return self.origin + max(0, bounds(self._blocks)[1]) + _GUARD_BYTES

    @property
    def pieces(self):
        return [(self.origin + start, size) for start, size in self._blocks]


def gather(source, pieces):
    """The bytes of the pieces, as far as the first that `source` does not have."""
    data = bytearray()
    for start, size in pieces:
        data += source[start : start + size]
        if start + size > len(source):
            break
    return data


def scatter(target, pieces, data):
    """Spreads `data` over the pieces. `target` grows as needed, with zeros in new holes."""
    taken = 0
    for start, size in pieces:
        part = data[taken : taken + size]
        if not part:
            break
        target.extend(bytes(max(0, start - len(target))))
        target[start : start + len(part)] = part
        taken += size


def assert_same_bytes(actual, expected, what):
    """Names the first difference, where pytest would spend minutes on a diff."""
    if actual == expected:
        return
    pairs = enumerate(zip(actual, expected, strict=False))
    at = next((i for i, (a, b) in pairs if a != b), min(len(actual), len(expected)))
    raise AssertionError(
        f"{what} differs at byte {at}: {actual[at : at + 16].hex(' ')!r} in {len(actual)} bytes, "
        f"expected {expected[at : at + 16].hex(' ')!r} in {len(expected)} bytes"
    )

"""The patterns that a campaign measures."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from .units import format_size, parse_size, split_list

# Zickler 2015, tables 5.1 and 5.2.
DATA_SIZES = (8, 64, 100, 1000, 4096, 32768, 100000, 1000000, 2097152)
HOLE_SIZES = (0, *DATA_SIZES, 10000000)
DATA_STRIPES = (1, 2, 5, 10)
HOLE_STRIPES = tuple(range(11))
STRIPE_COUNTS = (1, 2, 5, 10)
STRIPE_SIZES = (128 << 10, 2 << 20)


@dataclass(frozen=True)
class Cell:
    name: str
    data: int
    hole: int
    blocks: int
    tuples: str  # for the benchmark's --pattern

    @property
    def is_regular(self) -> bool:
        return self == regular(self.data, self.hole)


def regular(data: int, hole: int) -> Cell:
    return Cell(f"{format_size(data)}/{format_size(hole)}", data, hole, 1, f"0-{data},{hole}")


def grid(data_sizes: Sequence[int], hole_sizes: Sequence[int]) -> list[Cell]:
    return [regular(data, hole) for data in data_sizes for hole in hole_sizes]


def parse_cell(text: str) -> Cell:
    data, slash, hole = text.partition("/")
    if not slash or parse_size(data) == 0:
        raise ValueError(f"'{text}' is not of the form DATA/HOLE, with some data")
    return regular(parse_size(data), parse_size(hole))


def from_blocks(name: str, blocks: Sequence[tuple[int, int]], last_hole: int) -> Cell:
    """Each block is the gap before it and its size."""
    tuples = "".join(f"{gap}-{size}," for gap, size in blocks) + str(last_hole)
    gaps, sizes = zip(*blocks)
    return Cell(name, sum(sizes), sum(gaps) + last_hole, len(blocks), tuples)


def parse_pattern(text: str) -> list[Cell]:
    """Reads `irregular`, or [NAME=]GAP-SIZE,...[,HOLE]."""
    if text.strip().lower() == "irregular":
        return irregular()
    name, _, tuples = text.rpartition("=")
    items = [[parse_size(word) for word in item.split("-")] for item in split_list(tuples)]
    last_hole = items.pop()[0] if len(items[-1]) == 1 else 0
    if not items or any(len(item) != 2 or item[1] == 0 for item in items):
        raise ValueError(f"'{text}' is not of the form [NAME=]GAP-SIZE,...[,HOLE]")
    return [from_blocks((name or tuples).strip(), [(g, s) for g, s in items], last_hole)]


def irregular() -> list[Cell]:
    """The same views on every machine and Python, since only random() is drawn from."""
    source = random.Random(2015)

    def draw(low: int, high: int) -> int:
        return round(low * float((high / low) ** source.random()))

    def scattered(name: str, count: int, size: int, gap: int) -> Cell:
        return from_blocks(name, [(draw(8, gap), draw(8, size)) for _ in range(count)], 8)

    def cluster(name: str, count: int, size: int, distance: int) -> Cell:
        return from_blocks(name, [(draw(8, size), draw(8, size)) for _ in range(count)], distance)

    def face(name: str, rows: int, size: int, stride: int, extent: int) -> Cell:
        blocks = [(0, size)] + [(stride - size, size)] * (rows - 1)
        return from_blocks(name, blocks, extent - (rows - 1) * stride - size)

    # Faces of a 200 x 200 x 200 box of doubles in an array whose planes are 256 x 256.
    row, plane = 256 * 8, 256 * 256 * 8
    return [
        scattered("random-small", 512, 512, 512),
        scattered("random-sparse", 64, 4096, 256 << 10),
        scattered("random-mixed", 64, 128 << 10, 128 << 10),
        cluster("clusters-tiny", 256, 64, 1000000),
        cluster("clusters-large", 128, 4096, 3000000),
        face("face-x", 200, 8, row, plane),
        face("face-y", 1, 200 * 8, row, plane),
        face("face-z", 200, 200 * 8, row, plane),
    ]

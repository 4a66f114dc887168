"""I/O signatures: power-of-two histograms of a pattern's blocks and holes, as nct_stats has them."""

import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from . import cells
from .cells import Cell

REPLAYED_BLOCKS = 128


def round_down(size: int) -> int:
    return 1 << (size.bit_length() - 1)


@dataclass(frozen=True)
class Histogram:
    sizes: dict[int, int]  # from a power of two to the count of sizes that round down to it
    bytes: int

    @classmethod
    def of(cls, sizes: Iterable[int], times: int = 1) -> "Histogram":
        real = [size for size in sizes if size > 0]
        counts = Counter(map(round_down, real))
        return cls({size: count * times for size, count in counts.items()}, sum(real) * times)

    @property
    def count(self) -> int:
        return sum(self.sizes.values())

    @property
    def mean(self) -> float:
        return self.bytes / max(self.count, 1)

    def median(self, by_bytes: bool = False) -> int:
        """0 if it is empty."""
        weights = {size: n * (size if by_bytes else 1) for size, n in sorted(self.sizes.items())}
        left = sum(weights.values()) / 2
        for size, weight in weights.items():
            if (left := left - weight) <= 0:
                return size
        return 0

    @property
    def typical(self) -> tuple[int, int]:
        return self.median(), self.median(by_bytes=True)

    def fits(self, least: int, past: int) -> bool:
        """As nct_histogram_fits."""
        low, high = self.typical
        return low > 0 and least <= low and high < past

    def means(self) -> list[tuple[float, int]]:
        """A size and a count for each bin, such that the bytes add up."""
        scale = self.bytes / max(sum(size * count for size, count in self.sizes.items()), 1)
        return [(size * scale, count) for size, count in sorted(self.sizes.items())]

    def spread(self, count: int) -> list[int]:
        """So many sizes in like proportions. Rare bins get one, since they may hold most bytes."""
        shares = [(size, max(round(n * count / self.count), 1)) for size, n in self.means()]
        return [max(round(size), 1) for size, share in shares for _ in range(share)]


@dataclass(frozen=True)
class Signature:
    data: Histogram
    holes: Histogram

    @classmethod
    def of(cls, cell: Cell, tiles: int = 1) -> "Signature":
        *pairs, last_hole = cell.tuples.split(",")
        gaps, sizes = zip(*(map(int, pair.split("-")) for pair in pairs))
        holes = [gaps[0] + int(last_hole), *gaps[1:]]
        return cls(Histogram.of(sizes, tiles), Histogram.of(holes, tiles))

    def cell(self) -> Cell:
        """A pattern that has about this signature."""
        if self.holes.count == 0:
            return cells.regular(max(round(self.data.mean), 1), 0)
        if all(low == high for low, high in (self.data.typical, self.holes.typical)):
            return cells.regular(round(self.data.mean), round(self.holes.mean))
        rarest = self.holes.count // min(self.holes.sizes.values())
        holes = self.holes.spread(min(max(rarest, REPLAYED_BLOCKS), 16 * REPLAYED_BLOCKS))
        sizes = self.data.spread(len(holes))
        for each in (holes, sizes):
            random.Random(len(each) + (each is holes)).shuffle(each)
        blocks = [(hole, sizes[index % len(sizes)]) for index, hole in enumerate(holes)]
        return cells.from_blocks("replay", blocks, 0)

"""Expected speed: each request costs a latency and a transfer (Zickler 2015, section 5.3.2)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from .cells import Cell, regular

SMALL, LARGE = 8, 4 << 20


def reference_cells(direction: str, span: int) -> list[Cell]:
    """Measured with one block per call, so that every call is contiguous."""
    return [
        replace(regular(SMALL, span // 128), name=f"small {direction}"),
        replace(regular(min(LARGE, span // 2), 0), name=f"large {direction}"),
    ]


@dataclass(frozen=True)
class Model:
    latency: float  # seconds per request
    bandwidth: float  # of contiguous I/O: no pattern moves useful bytes faster, one call at a time
    sieve_bandwidth: float  # over data and holes alike

    def block_by_block(self, cell: Cell) -> float:
        return cell.data / (cell.blocks * self.latency + cell.data / self.bandwidth)

    def sieved(self, cell: Cell) -> float:
        if cell.hole == 0:
            return self.bandwidth
        return self.sieve_bandwidth * cell.data / (cell.data + cell.hole)

    def expected(self, cell: Cell) -> float:
        return max(self.block_by_block(cell), self.sieved(cell))


def fit(direction: str, rates: Mapping[str, float]) -> Model | None:
    """From the speeds of the reference cells, if they are all there."""
    try:
        small, large = rates[f"small {direction}"], rates[f"large {direction}"]
        sieve = large if direction == "read" else 1 / (1 / large + 1 / rates["large read"])
    except KeyError:
        return None
    return Model(SMALL / small, large, sieve)

"""What a campaign measures, and how. Plain data, which the store keeps as JSON."""

from __future__ import annotations

from dataclasses import dataclass

from .cells import Cell
from .units import format_size


@dataclass(frozen=True)
class Mpi:
    name: str
    command: list[str]  # launcher and benchmark, with {ranks} for the rank count


@dataclass(frozen=True)
class Contender:
    name: str
    mpi: str
    hints: dict[str, str]

    @property
    def asks_for_nct(self) -> bool:
        if "nct_ds_method" in self.hints:
            return self.hints["nct_ds_method"].lower() != "off"
        return any(key.startswith("nct_") or key == "distribution_name" for key in self.hints)


@dataclass(frozen=True)
class Stripes:
    count: int
    size: int
    offset: int


@dataclass(frozen=True)
class Scenario:
    direction: str
    cache: str
    target: str
    ranks: int
    stripes: Stripes | None
    cells: list[Cell]

    @property
    def name(self) -> str:
        parts = [f"{self.cache} {self.direction}s"]
        if self.target == "new":
            parts.append("new file")
        if self.ranks > 1:
            parts.append(f"{self.ranks} ranks")
        if self.stripes:
            parts.append(f"stripes {self.stripes.count} x {format_size(self.stripes.size)}")
            parts.append(f"offset {format_size(self.stripes.offset)}")
        return ", ".join(parts)


@dataclass(frozen=True)
class Sampling:
    size: int
    call_size: int
    min_time: float
    deadline: float
    repeats: int
    rounds: int
    reruns: int
    open_to_close: bool = False
    small_pages: bool = False


@dataclass(frozen=True)
class Plan:
    name: str
    directory: str
    mpis: list[Mpi]
    contenders: list[Contender]
    scenarios: list[Scenario]
    sampling: Sampling

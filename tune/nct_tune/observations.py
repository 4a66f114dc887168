"""What the learner learns from: each setting's gain over the defaults, on one pattern."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from .machine import is_remote
from .records import Usage
from .settings import Setting, is_learnable, setting_of
from .signature import Signature, round_down
from .table import Table


@dataclass(frozen=True)
class Observation:
    case: str
    signature: Signature
    gains: dict[Setting, float]  # logarithms; only of the settings that were measured

    @property
    def pattern(self) -> tuple[int, ...]:
        return *self.signature.data.typical, *self.signature.holes.typical

    @property
    def point(self) -> tuple[int, int]:
        return self.pattern[0].bit_length() - 1, self.pattern[2].bit_length() - 1

    @property
    def is_even(self) -> bool:
        """Whether its point stands for most of its bytes too."""
        data, heavy_data, hole, heavy_hole = self.pattern
        return heavy_data <= 4 * data and heavy_hole <= 4 * hole


def observe(
    case: str, signature: Signature, speeds: Mapping[Setting, Sequence[float]]
) -> Iterator[Observation]:
    """Nothing without the defaults to compare with, or for a pattern that no rule can fit."""
    medians = {setting: statistics.median(rates) for setting, rates in speeds.items() if rates}
    if (default := medians.pop((), None)) and medians and signature.holes.count:
        gains = {setting: math.log(rate / default) for setting, rate in medians.items()}
        yield Observation(case, signature, gains)


def case_of(table: Table) -> str:
    """NCT takes every write over a network to be cold."""
    scenario, remote = table.scenario, is_remote(table.campaign.machine.get("file system", ""))
    cache = "cold" if remote and scenario.direction == "write" else scenario.cache
    return f"{cache} {scenario.direction}"


def from_tables(tables: Iterable[Table]) -> Iterator[Observation]:
    for table in tables:
        usable = [c for c in table.contenders if c.asks_for_nct and is_learnable(c.hints)]
        if table.scenario.direction == "write":
            # These writes were exact. A limit that did nothing here would bind a job that sieves.
            usable = [c for c in usable if "nct_max_hole" not in c.hints]
        for cell in table.scenario.cells:
            speeds: dict[Setting, list[float]] = defaultdict(list)
            for contender in usable:
                speeds[setting_of(contender.hints)] += table.entry(cell, contender.name).rates
            yield from observe(case_of(table), Signature.of(cell), speeds)


def from_usages(usages: Iterable[Usage]) -> Iterator[Observation]:
    """Runs are compared only if they look alike in all but their settings."""
    groups = defaultdict(list)
    for usage in usages:
        if usage.speed and is_learnable(usage.hints):
            signature, call_size = usage.signature, round_down(usage.bytes // usage.calls + 1)
            kind = usage.case, usage.file_system, usage.reason, usage.ranks, call_size
            groups[kind, signature.data.typical, signature.holes.typical].append(usage)
    for group in groups.values():
        speeds = defaultdict(list)
        for usage in group:
            speeds[setting_of(usage.hints)].append(usage.speed)
        yield from observe(group[0].case, group[0].signature, speeds)

"""The stored runs of one scenario, gathered by cell and contender."""

from __future__ import annotations

import random
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from . import model
from .cells import Cell
from .contenders import FIXED_METHODS
from .plan import Scenario
from .results import Result
from .store import Campaign, Store

BEST_PEER, BEST_EXACT, BEST_METHOD = "best-peer", "best-exact", "best-method"
RESAMPLES = 1000


@dataclass
class Entry:
    """All results of one contender in one cell."""

    results: list[Result] = field(default_factory=list)

    @property
    def fault(self) -> Result | None:
        return next((result for result in self.results if result.verdict != "ok"), None)

    @property
    def rates(self) -> list[float]:
        """One bad run spoils the entry: its speed neither counts nor sets a bar."""
        return [] if self.fault else [s.rate for result in self.results for s in result.samples]


@dataclass(frozen=True)
class Ratio:
    cell: Cell
    rival: str
    ours: list[float]
    theirs: list[float]

    @property
    def value(self) -> float:
        return statistics.median(self.ours) / statistics.median(self.theirs)

    def interval(self) -> tuple[float, float]:
        """The 95% percentile bootstrap, seeded so that a report never changes."""
        draw = random.Random(0).choices
        ratios = [
            statistics.median(draw(self.ours, k=len(self.ours)))
            / statistics.median(draw(self.theirs, k=len(self.theirs)))
            for _ in range(RESAMPLES)
        ]
        cuts = statistics.quantiles(ratios, n=40)
        return cuts[0], cuts[-1]


class Table:
    def __init__(self, store: Store, campaign: Campaign, scenario: Scenario) -> None:
        self.campaign, self.scenario = campaign, scenario
        self.title = f"{campaign.plan.name}: {scenario.name}"
        self.contenders = campaign.plan.contenders
        self.peers = [each.name for each in self.contenders if not each.asks_for_nct]
        self.exact_peers = [
            each.name
            for each in self.contenders
            if scenario.direction == "write" and each.name in self.peers
            if each.name == "ompio" or each.hints.get("romio_ds_write") == "disable"
        ]
        self.methods = [
            each.name
            for each in self.contenders
            if each.hints.get("nct_ds_method") in FIXED_METHODS
        ]
        self.entries: dict[tuple[str, str], Entry] = defaultdict(Entry)
        reference = {}
        for turn, result in store.results(campaign, scenario.name):
            if turn.kind == "grid":
                self.entries[result.cell, result.contender].results.append(result)
            elif rates := Entry([result]).rates:
                reference[result.cell] = statistics.median(rates)
        self.model = model.fit(scenario.direction, reference)

    def entry(self, cell: Cell, contender: str) -> Entry:
        return self.entries.get((cell.name, contender), Entry())

    def median(self, cell: Cell, contender: str) -> float | None:
        rates = self.entry(cell, contender).rates
        return statistics.median(rates) if rates else None

    def rivals(self, baseline: str) -> list[str]:
        groups = {BEST_PEER: self.peers, BEST_EXACT: self.exact_peers, BEST_METHOD: self.methods}
        return groups.get(baseline, [baseline])

    def baselines(self) -> list[str]:
        """All that there are; the first is the default."""
        groups = [name for name in (BEST_PEER, BEST_EXACT, BEST_METHOD) if self.rivals(name)]
        return groups + [each.name for each in self.contenders]

    def subject(self) -> str:
        """Whom a report is about by default: the first that asks for NCT, or else the last."""
        return next((c for c in self.contenders if c.asks_for_nct), self.contenders[-1]).name

    def ratios(self, contender: str, rivals: Sequence[str]) -> dict[Cell, Ratio]:
        """Against the fastest of the rivals in each cell, where both sides count."""
        found = {}
        for cell in self.scenario.cells:
            medians = {name: median for name in rivals if (median := self.median(cell, name))}
            if medians and (ours := self.entry(cell, contender).rates):
                best = max(medians, key=medians.__getitem__)
                found[cell] = Ratio(cell, best, ours, self.entry(cell, best).rates)
        return found

    def axes(self) -> tuple[list[int], list[int]]:
        """The data and hole sizes of the cells that lie on the grid."""
        cells = [cell for cell in self.scenario.cells if cell.is_regular]
        return sorted({cell.data for cell in cells}), sorted({cell.hole for cell in cells})

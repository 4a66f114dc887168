"""The order of a campaign's launches. It asks the store what is left, and so can resume."""

import math
import os
import statistics
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from . import bench
from .cells import Cell
from .model import reference_cells
from .plan import Mpi, Scenario
from .results import Turn
from .store import Campaign, Store

T = TypeVar("T")

# More cells save launches; fewer keep the MPIs' turns at one cell close together in time.
CELLS_PER_LAUNCH = 17
OUTLIER = 0.2


def rotated(items: Sequence[T], steps: int) -> list[T]:
    return [items[(index + steps) % len(items)] for index in range(len(items))]


def is_noisy(rates: Sequence[float]) -> bool:
    """A median shrugs off a few outliers, so it takes more than a quarter of the samples."""
    median = statistics.median(rates)
    return 4 * sum(abs(rate - median) > OUTLIER * median for rate in rates) > len(rates)


@dataclass
class Runner:
    store: Store
    campaign: Campaign
    advance: Callable[[str, float], None]  # with what is going on, and the cells just finished

    def run(self) -> None:
        directory = Path(self.campaign.plan.directory)
        for leftover in directory.glob(f"{self.file_stem()}-*.dat"):
            leftover.unlink(missing_ok=True)
        for scenario in self.campaign.plan.scenarios:
            self.advance(scenario.name, 0)
            self.measure_reference(scenario)
            count = math.ceil(len(scenario.cells) / CELLS_PER_LAUNCH)
            for batch in range(count):
                self.measure_batch(scenario, scenario.cells[batch::count], batch)
        self.store.finish(self.campaign)

    def file_stem(self) -> str:
        moment = "".join(filter(str.isdigit, self.campaign.started))[:14]
        store = zlib.crc32(os.fsencode(self.store.path.absolute()))
        return f"nct-tune-{moment}-{self.campaign.id}-{store:08x}"

    def launch(self, mpi: Mpi, scenario: Scenario, cells: Sequence[Cell]) -> bench.Launch:
        plan = self.campaign.plan
        contenders = [each for each in plan.contenders if each.mpi == mpi.name]
        file = Path(plan.directory, f"{self.file_stem()}-{os.getpid()}.dat")
        return bench.Launch(mpi, scenario, cells, contenders, plan.sampling, file)

    def take(self, turn: Turn, launch: bench.Launch) -> None:
        stored = self.store.results(self.campaign, turn.scenario)
        done = {result.cell for place, result in stored if place == turn}
        if cells := [cell for cell in launch.cells if cell.name not in done]:
            self.store.add(self.campaign, turn, bench.run(replace(launch, cells=cells)))

    def measure_reference(self, scenario: Scenario) -> None:
        """Contiguous calls, for the model. Sieved writes also read, so those need both ways."""
        plan = self.campaign.plan
        first = min(plan.contenders, key=lambda contender: contender.asks_for_nct)
        mpi = next(mpi for mpi in plan.mpis if mpi.name == first.mpi)
        for direction in dict.fromkeys([scenario.direction, "read"]):
            plain = scenario
            if direction != scenario.direction:
                plain = replace(scenario, direction=direction, target="prefilled")
            cells = reference_cells(direction, bench.span(scenario, plan.sampling) // plain.ranks)
            launch = replace(
                self.launch(mpi, plain, cells),
                contenders=[first],
                sampling=replace(plan.sampling, call_size=1),
            )
            self.take(Turn(scenario.name, "reference", 0, mpi.name), launch)

    def measure_batch(self, scenario: Scenario, cells: Sequence[Cell], batch: int) -> None:
        sampling = self.campaign.plan.sampling
        rounds = min(sampling.rounds, sampling.repeats)
        for number in range(rounds):
            repeats = len(range(number, sampling.repeats, rounds))
            self.measure_round(scenario, cells, number, repeats, batch)
            self.advance(scenario.name, len(cells) / rounds)
        for number in range(rounds, rounds + sampling.reruns):
            noisy = self.noisy_cells(scenario, number)
            cells = [cell for cell in cells if cell.name in noisy]
            self.advance(f"{scenario.name}: {len(cells)} noisy", 0)
            self.measure_round(scenario, cells, number, math.ceil(sampling.repeats / rounds), batch)

    def measure_round(
        self, scenario: Scenario, cells: Sequence[Cell], number: int, repeats: int, batch: int
    ) -> None:
        for mpi in rotated(self.campaign.plan.mpis, number + batch):
            launch = self.launch(mpi, scenario, cells)
            launch = replace(
                launch,
                contenders=rotated(launch.contenders, number + batch),
                sampling=replace(launch.sampling, repeats=repeats),
            )
            self.take(Turn(scenario.name, "grid", number, mpi.name), launch)

    def noisy_cells(self, scenario: Scenario, before_round: int) -> set[str]:
        rates: dict[tuple[str, str], list[float]] = defaultdict(list)
        for turn, result in self.store.results(self.campaign, scenario.name):
            if turn.kind == "grid" and turn.round < before_round and result.verdict == "ok":
                rates[result.cell, result.contender] += [sample.rate for sample in result.samples]
        return {cell for (cell, _), values in rates.items() if is_noisy(values)}

"""nct-tune calibrate: from a few probes of a file system to its profile."""

from __future__ import annotations

import os
import statistics
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import click

from . import TuneError, bench, machine, profile
from .cells import Cell, from_blocks, regular
from .contenders import one_mpi
from .options import directory_argument, mpi_option, profile_option, sampling_options, store_option
from .plan import Contender, Mpi
from .profile import CASES, Costs, Profile
from .results import Turn
from .session import plan_of, progress_bar, scenario_of, short_samples
from .settings import ADAPTIVE, SOLE_WRITER
from .slurm import open_store
from .store import Campaign, Store

STRIDE = 192 << 10  # no power of two, which would crowd the processor's cache
BLOCK_SIZES = [512 << power for power in range(8)]
LARGE = regular(4 << 20, 0)
DENSE, SPARSE, TINY = regular(3000, 100), regular(100, 2000), regular(8, 8)
MISALIGNED = from_blocks("misaligned", [(100, 64)], STRIDE - 164)
EXACT = {"nct_ds_method": "naive"}
ALONE = EXACT | {"nct_queue_depth": "1"}
LAUNCHES = 2 * len(CASES) + 3


def aligned(size: int) -> Cell:
    return regular(size, STRIDE - size)


def sieving_costs(times: Mapping[Cell, float]) -> tuple[float, float, float]:
    """The bandwidths of data and of holes, and the time for each block."""
    from scipy.optimize import nnls

    # In nanoseconds, and divided by the time, so that each probe's relative error counts.
    rows = [[n / (time * 1e9) for n in (cell.data, cell.hole, 1)] for cell, time in times.items()]
    data, hole, block = nnls(rows, [1] * len(rows))[0]
    return 1e9 / max(data, 1e-3), 1e9 / max(hole, 1e-3), block / 1e9


@dataclass
class Prober:
    store: Store
    campaign: Campaign
    advance: Callable[[str], None]

    def time(
        self,
        case: str,
        cells: Sequence[Cell],
        settings: Mapping[str, dict[str, str]],
        call_size: int | None = None,
    ) -> dict[tuple[Cell, str], float]:
        """Median seconds for one block and its hole, by cell and setting."""
        plan = self.campaign.plan
        (mpi,) = plan.mpis
        scenario = scenario_of(case, cells)
        contenders = [Contender(name, mpi.name, hints) for name, hints in settings.items()]
        sampling = replace(plan.sampling, call_size=call_size or plan.sampling.call_size)
        file = Path(plan.directory, f"nct-tune-calibrate-{os.getpid()}.dat")
        runs = bench.run(bench.Launch(mpi, scenario, cells, contenders, sampling, file))
        self.store.add(self.campaign, Turn(scenario.name, "calibration", 0, mpi.name), runs)
        rates: dict[tuple[str, str], list[float]] = defaultdict(list)
        for result in (result for run in runs for result in run.results):
            if result.verdict != "ok":
                raise TuneError(f"a {case} of {result.cell} is {result.verdict}: {result.problem}")
            rates[result.cell, result.contender] += [sample.rate for sample in result.samples]
        self.advance(case)
        return {
            (cell, name): cell.data / statistics.median(rates[cell.name, name])
            for cell in cells
            for name in settings
        }

    def block_size(self) -> int:
        """A write of less than a block waits for the rest to be read. Else the claim counts."""
        times = self.time("cold write", [aligned(size) for size in BLOCK_SIZES], {"alone": ALONE})
        partial = times[aligned(BLOCK_SIZES[0]), "alone"]
        whole = (size for size in BLOCK_SIZES if times[aligned(size), "alone"] < partial / 2)
        return next(whole, os.statvfs(self.campaign.plan.directory).f_frsize)

    def costs(self, case: str, block: Cell) -> Costs:
        exact = self.time(case, [block, LARGE], {"alone": ALONE, "overlapped": EXACT})
        sieved = self.time(case, [DENSE, SPARSE, TINY], {"nct": ADAPTIVE | SOLE_WRITER})

        def figures(name: str) -> tuple[float, float]:
            bandwidth, request = LARGE.data / exact[LARGE, name], exact[block, name]
            return max(request - block.data / bandwidth, request / 4), bandwidth

        (latency, bandwidth), (share, overlapped) = figures("alone"), figures("overlapped")
        gains = latency / share, overlapped / bandwidth
        return Costs(
            latency, bandwidth, *gains, *sieving_costs({c: t for (c, _), t in sieved.items()})
        )

    def misalignment_penalty(self, block: Cell) -> float:
        times = self.time("cold write", [block, MISALIGNED], {"overlapped": EXACT})
        return max(times[MISALIGNED, "overlapped"] - times[block, "overlapped"], 0) / 2

    def lock(self, block: Cell) -> float:
        settings = {word: ALONE | {"nct_locking": word} for word in ("always", "off")}
        times = self.time("warm write", [block], settings, call_size=1)
        return max(times[block, "always"] - times[block, "off"], 0)

    def profile(self) -> Profile:
        size = self.block_size()
        block = aligned(min(max(size, 4096), BLOCK_SIZES[-1]))
        costs = {case: self.costs(case, block) for case in CASES}
        return Profile(costs, (), size, self.lock(block), self.misalignment_penalty(block))


@click.command()
@directory_argument(required=True)
@profile_option("The profile to write. Its rules stay.")
@store_option(exists=False)
@mpi_option
@sampling_options(repeats=5)
def calibrate(
    directory: Path, profile_path: Path, store: Path, mpi: Mpi | None, size: int, repeats: int
) -> None:
    """Measure the file system of DIRECTORY in about a minute, and write its profile."""
    if profile_path.exists():
        profile.read(profile_path)
    plan = plan_of("calibrate", directory, one_mpi(mpi), [], [], short_samples(size, repeats))
    with open_store(store) as opened, progress_bar() as progress:
        facts = machine.describe(plan.directory)
        campaign = opened.begin(plan, facts, machine.software(plan), resume=False)
        task = progress.add_task("", total=LAUNCHES)
        found = Prober(
            opened, campaign, lambda case: progress.update(task, description=case, advance=1)
        ).profile()
        opened.finish(campaign)
    title = f"{plan.directory} ({facts['file system']}) from {facts['host']}, {campaign.started}"
    profile.save_costs(profile_path, found, title)
    click.echo("\n".join(profile.format_costs(found, title)))
    click.echo(f"Wrote {profile_path}. To use it: nct_profile={profile_path.absolute()}", err=True)

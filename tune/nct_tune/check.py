"""nct-tune check: holds a profile against patterns that it has never seen."""

from __future__ import annotations

import math
import random
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from . import cells, costs, machine, profile, settings, text
from .cells import Cell
from .contenders import one_mpi
from .options import (
    case_options,
    directory_argument,
    mpi_option,
    profile_option,
    sampling_options,
    store_option,
)
from .plan import Contender, Mpi
from .profile import Profile
from .session import measure_soundly, plan_of, scenario_of, short_samples
from .signature import Signature
from .slurm import open_store
from .table import Table


def unseen_cells(count: int, seed: int) -> list[Cell]:
    """Their sizes are odd, and all that calibrate and learn measure are even."""
    source = random.Random(seed)

    def draw(most: int) -> int:
        return round(8 * float((most / 8) ** source.random())) | 1

    drawn = [cells.regular(draw(2 << 20), draw(4 << 20)) for _ in range(count)]
    return list(dict.fromkeys(drawn)) + cells.irregular()[: count // 5]


def model_error(table: Table, cell: Cell, found: Profile) -> float:
    """Of the time for one call with NCT's defaults."""
    entry, scenario = table.entry(cell, "nct"), table.scenario
    call = statistics.median(result.bytes_per_call for result in entry.results)
    signature = Signature.of(cell, max(round(call / cell.data), 1))
    case = f"{scenario.cache} {scenario.direction}"
    remote = machine.is_remote(table.campaign.machine.get("file system", ""))
    manner = costs.Manner.of({}, scenario.direction, remote, exact=True)
    measured = signature.data.bytes / statistics.median(entry.rates)
    return abs(costs.seconds(found, case, signature, 1, manner) / measured - 1)


def over_the_best(table: Table, cell: Cell) -> Iterator[float]:
    """The best of many noisy figures is too good, so other samples choose it than judge it."""
    rates = {name: table.entry(cell, name).rates for name in [*settings.CANDIDATES, "profile"]}
    for choosing, judging in ((0, 1), (1, 0)):
        best = max(
            settings.CANDIDATES, key=lambda name: statistics.median(rates[name][choosing::2])
        )
        yield statistics.median(rates["profile"][judging::2]) / statistics.median(
            rates[best][judging::2]
        )


def mean_with_interval(ratios: Sequence[float]) -> tuple[float, float, float]:
    from scipy.stats import t

    logs = [math.log(ratio) for ratio in ratios]
    mean, error = statistics.fmean(logs), statistics.stdev(logs) / math.sqrt(len(logs))
    margin = t.ppf(0.975, len(logs) - 1) * error
    return math.exp(mean), math.exp(mean - margin), math.exp(mean + margin)


def findings(tables: Sequence[Table], found: Profile) -> tuple[list[str], bool]:
    """A row of the table, and whether the profile is surely slower than none."""
    places = [(table, cell) for table in tables for cell in table.scenario.cells]

    def over(rivals: Sequence[str]) -> list[float]:
        return [r.value for table in tables for r in table.ratios("profile", rivals).values()]

    errors = [model_error(*place, found) for place in places] if found.costs else []
    fair = statistics.geometric_mean(ratio for place in places for ratio in over_the_best(*place))
    mean, low, high = mean_with_interval(over(["nct"]))
    row = [
        f"{statistics.median(errors):.0%}" if errors else "-",
        f"{fair:.2f}x",
        f"{statistics.geometric_mean(over(list(settings.CANDIDATES))):.2f}x",
        f"{mean:.2f}x ({low:.2f} to {high:.2f})",
    ]
    return row, high < 1


@click.command()
@directory_argument(required=True)
@profile_option("The profile to check.")
@store_option(exists=False)
@click.option("--patterns", type=click.IntRange(2), default=20, help="Random ones, for each case.")
@click.option("--seed", default=1, help="Of the patterns.")
@case_options
@mpi_option
@sampling_options(repeats=6)
def check(
    directory: Path,
    profile_path: Path,
    store: Path,
    patterns: int,
    seed: int,
    direction: list[str],
    cache: list[str] | None,
    mpi: Mpi | None,
    size: int,
    repeats: int,
) -> None:
    """Measure a profile in DIRECTORY, on new patterns, against no profile and the best setting."""
    found, chosen = profile.read(profile_path), one_mpi(mpi)
    hints = settings.ADAPTIVE | {"nct_profile": str(profile_path.absolute())}
    field = [Contender("profile", chosen.name, hints), *settings.contenders(chosen.name)]
    cases = machine.cases(directory, direction, cache)
    scenarios = [scenario_of(case, unseen_cells(patterns, seed)) for case in cases]
    plan = plan_of("check", directory, chosen, field, scenarios, short_samples(size, repeats))
    with open_store(store) as opened:
        tables = measure_soundly(opened, plan)
    rows = [["", "model's median error", "of the best", "of the luckiest", "of no profile (95%)"]]
    rows += [[case, *findings([t], found)[0]] for case, t in zip(cases, tables)]
    overall, is_worse = findings(tables, found)
    click.echo(text.columns([*rows, ["all", *overall]], "<"))
    if is_worse:
        click.echo("The profile is slower than none here.", err=True)
        raise SystemExit(1)

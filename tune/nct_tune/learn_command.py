"""nct-tune learn: gathers observations, explores, and exports the rules that hold up."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import click

from . import TuneError, cells, machine, observations, profile, settings
from .contenders import one_mpi
from .observations import Observation
from .options import (
    case_options,
    directory_argument,
    mpi_option,
    profile_option,
    sampling_options,
    store_option,
)
from .plan import Mpi
from .records import read_stats
from .report_command import select
from .session import measure_soundly, plan_of, scenario_of, short_samples
from .slurm import open_store
from .table import Table

GRID = cells.grid(
    (8, 200, 5000, 50_000, 1_000_000), (20, 600, 5000, 20_000, 50_000, 100_000, 400_000, 2_000_000)
)
CELLS_PER_ROUND = 8


def of_case(found: Sequence[Observation], case: str) -> list[Observation]:
    return [each for each in found if each.case == case]


def export(found: Sequence[Observation], path: Path) -> None:
    from .learner import FEWEST_PATTERNS, learn  # scikit-learn takes a second to load

    lessons = [learn(case, own) for case in profile.CASES if (own := of_case(found, case))]
    for lesson in lessons:
        click.echo(f"{lesson.case}, {lesson.patterns} patterns: {lesson.verdict}")
        click.echo("".join(f"  {rule}\n" for rule in lesson.rules), nl=False)
    rules = [rule for lesson in lessons for rule in lesson.rules]
    judged = [lesson.case for lesson in lessons if lesson.patterns >= FEWEST_PATTERNS]
    if rules or (judged and path.exists()):
        profile.save_rules(path, judged, rules)
    click.echo(f"Exported {len(rules)} rules to {path}" if rules else "Exported no rules", err=True)


@click.command()
@directory_argument(required=False)
@profile_option("The profile that gets the rules.")
@store_option(exists=False)
@click.option("--campaign", "campaigns", multiple=True, help="Learn from a grid in the store.")
@click.option(
    "--stats",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    help="Learn from the nct_stats of real runs.",
)
@click.option(
    "--explore",
    type=click.IntRange(0),
    default=0,
    help=f"Rounds of measuring the {CELLS_PER_ROUND} most doubtful patterns.",
)
@case_options
@mpi_option
@sampling_options(repeats=4)
def learn(
    directory: Path | None,
    profile_path: Path,
    store: Path,
    campaigns: Sequence[str],
    stats: Sequence[Path],
    explore: int,
    direction: list[str],
    cache: list[str] | None,
    mpi: Mpi | None,
    size: int,
    repeats: int,
) -> None:
    """Learn which settings suit which patterns, and put the rules into a profile.

    With neither --campaign nor --stats, it first measures a grid in DIRECTORY.
    """
    if not directory and (explore or not (campaigns or stats)):
        raise click.UsageError("To measure, name a DIRECTORY; or give --campaign or --stats.")
    if profile_path.exists():
        profile.read(profile_path)
    found = list(observations.from_usages(usage for path in stats for usage in read_stats(path)))
    with open_store(store) as opened:
        for campaign in select(opened, campaigns) if campaigns else []:
            tables = (Table(opened, campaign, scenario) for scenario in campaign.plan.scenarios)
            found += observations.from_tables(tables)
        first = 1 if campaigns or stats else 0
        for number in range(first, explore + 1):
            assert directory
            from .explorer import next_cells

            chosen = one_mpi(mpi)
            scenarios = [
                scenario_of(
                    case, next_cells(of_case(found, case), CELLS_PER_ROUND) if number else GRID
                )
                for case in machine.cases(directory, direction, cache)
            ]
            name = f"explore-{number}" if number else "learn"
            field, sampling = settings.contenders(chosen.name), short_samples(size, repeats)
            plan = plan_of(name, directory, chosen, field, scenarios, sampling)
            found += observations.from_tables(measure_soundly(opened, plan))
    if not found:
        raise TuneError(
            "no pattern was measured both with NCT's defaults and with another value of "
            f"{', '.join(settings.TUNABLE)}; try grid --settings, or --explore"
        )
    export(found, profile_path)

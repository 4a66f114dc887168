"""Running a plan for a command: its progress, its interruption and its tables."""

from collections.abc import Sequence
from pathlib import Path

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from . import TuneError, machine
from .campaign import Runner
from .cells import Cell
from .plan import Contender, Mpi, Plan, Sampling, Scenario
from .store import Store
from .summary import faults
from .table import Table

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


def progress_bar() -> Progress:
    columns = *Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn()
    # Drawing takes processor time from the measurement, so it is rare.
    return Progress(*columns, console=console, refresh_per_second=0.5)


def measure(store: Store, plan: Plan, resume: bool = True) -> list[Table]:
    campaign = store.begin(plan, machine.describe(plan.directory), machine.software(plan), resume)
    verb = "Resuming" if store.libraries(campaign) else "Starting"
    names = ", ".join(f"{each.name}@{each.mpi}" for each in plan.contenders)
    console.print(f"{verb} campaign {campaign.id} with {names}")
    try:
        with progress_bar() as progress:
            task = progress.add_task("", total=sum(len(each.cells) for each in plan.scenarios))
            Runner(
                store,
                campaign,
                lambda doing, done: progress.update(task, description=doing, advance=done),
            ).run()
    except KeyboardInterrupt:
        click.echo("Interrupted. The same command resumes the campaign.", err=True)
        raise SystemExit(130) from None
    (campaign,) = (each for each in store.campaigns() if each.id == campaign.id)
    return [Table(store, campaign, scenario) for scenario in plan.scenarios]


def measure_soundly(store: Store, plan: Plan) -> list[Table]:
    """For commands that cannot do without any contender."""
    tables = measure(store, plan)
    if problems := [fault for table in tables for fault in faults(table)]:
        raise TuneError(problems[0])
    return tables


def scenario_of(case: str, cells: Sequence[Cell], ranks: int = 1) -> Scenario:
    cache, direction = case.split()
    return Scenario(direction, cache, "prefilled", ranks, None, list(cells))


def short_samples(size: int, repeats: int) -> Sampling:
    return Sampling(size, 30 * 10**6, 0.02, 0.06, repeats, rounds=min(repeats, 2), reruns=0)


def plan_of(
    name: str,
    directory: Path,
    mpi: Mpi,
    contenders: Sequence[Contender],
    scenarios: Sequence[Scenario],
    sampling: Sampling,
) -> Plan:
    for contender in contenders:
        if any("," in value for value in contender.hints.values()):
            raise TuneError(f"the benchmark takes no comma in a hint: {contender.hints}")
    return Plan(name, str(directory.absolute()), [mpi], list(contenders), list(scenarios), sampling)

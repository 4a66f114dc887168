"""nct-tune patterns: one interleaved run of all contenders, stored and summed up."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from .. import TuneError, machine
from ..contenders import parse_contender, parse_hint
from ..options import DIRECTORY, SIZE, Parsed, choices, list_of, store_option
from ..slurm import open_store
from ..store import Store
from . import comparison, field
from .comparison import Comparison, Setup
from .race import Race, choose_patterns
from .standings import standings_of

SECONDS = click.FloatRange(0, min_open=True)


def setup_of(directories: Sequence[Path], given: dict[str, Any]) -> Setup:
    ranks = given["ranks"]
    if len(directories) > ranks:
        raise TuneError(f"{len(directories)} directories need at least as many ranks")
    everyone = field.everyone(given["mpi"] or field.find_mpis(ranks), given["contender"])
    if given["patched"]:
        everyone.append(field.patched_mpich(given["patched"], ranks))
    passed_on = [name for name in ("size", "most_calls", "most_pieces", "cache") if given[name]]
    options = [f"--{name.replace('_', '-')}={given[name]}" for name in passed_on]
    options += [f"--hint={key}={value}" for key, value in given["hint"]]
    contenders = field.choose(everyone, given["only"] or [], given["nct_run"])
    paths = [str(each.absolute()) for each in directories]
    return Setup(given["name"], paths, ranks, options, contenders)


def run(store: Store, race: Race, directions: Sequence[str], repeats: int) -> Comparison:
    number = comparison.begin(store, race.setup, machine.describe(race.setup.directories[0]))
    for repeat in range(repeats):
        for direction in directions:
            click.echo(f"Round {repeat + 1} of {repeats}: {direction}s", err=True)
            for passes in race.round(direction, repeat):
                comparison.add(store, number, passes)
    comparison.finish(store, number)
    return comparison.load(store, number)


@click.command()
@click.argument("directories", type=DIRECTORY, nargs=-1, required=True)
@store_option(exists=False)
@click.option("--name", default="patterns", help="Of this comparison, in the store.")
@click.option(
    "--pattern",
    type=list_of("name", str),
    help="From mpi-app-bench --list, or collective or independent.  [default: all]",
)
@click.option("--only", type=list_of("name", str), help="The contenders to run.  [default: all]")
@click.option("--direction", type=choices("write", "read"), default="write,read")
@click.option("--repeats", type=click.IntRange(1), default=3, help="Passes of each contender.")
@click.option("--ranks", type=click.IntRange(1), default=2, help="Each is bound to a core.")
@click.option("--size", type=SIZE, default="64M", help="Of the file.")
@click.option("--most-calls", type=click.IntRange(1), default=32768, help="Of a rank in a pass.")
@click.option(
    "--most-pieces", type=click.IntRange(1), help="Of a rank; a pattern with more shrinks."
)
@click.option("--cache", type=click.Choice(["warm", "cold"]), default="warm", help="For reads.")
@click.option("--hint", type=Parsed("key=value", parse_hint), multiple=True, help="For all.")
@click.option("--slow", type=SECONDS, default=2, help="A pass of more seconds is not repeated.")
@click.option("--timeout", type=SECONDS, default=60, help="Seconds for each pattern of a launch.")
@click.option("--nct-run", default="nct-run", help="The build of NCT to measure.")
@click.option(
    "--patched",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The prefix of a patched MPICH, as a further contender.",
)
@click.option(
    "--contender",
    type=Parsed("name[@mpi]:hints", parse_contender),
    multiple=True,
    help="A further contender under nct-run.",
)
@click.option(
    "--mpi",
    type=Parsed("name=command", field.parse_mpi),
    multiple=True,
    help="A launcher with its flags, and its mpi-app-bench.  [default: those installed]",
)
@click.option("--markdown", is_flag=True, help="Print the tables as Markdown.")
def patterns(directories: Sequence[Path], store: Path, **given: Any) -> None:
    """Compare the stock MPIs and NCT on the patterns of real programs.

    Several DIRECTORIES are mounts of one directory, which the ranks take in turn.
    """
    setup = setup_of(directories, given)
    chosen = choose_patterns(setup.contenders[0], given["pattern"] or [])
    race = Race(setup, chosen, given["slow"], given["timeout"])
    with open_store(store) as opened:
        done = run(opened, race, given["direction"], given["repeats"])
    for each in standings_of(done):
        click.echo(each.markdown() if given["markdown"] else each.plain(), nl=False)
    if any(each.verdict != "ok" for each in done.passes):
        raise SystemExit(1)

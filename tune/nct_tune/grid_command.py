"""nct-tune grid: from the options to a plan, and its run."""

from __future__ import annotations

from dataclasses import replace
from itertools import product
from types import SimpleNamespace
from typing import Any

import click

from . import TuneError, cells, contenders, settings, text
from .options import DIRECTORY, MPI, SIZE, Parsed, choices, list_of, positive_size, store_option
from .plan import Plan, Sampling, Scenario, Stripes
from .session import measure
from .slurm import batch_options, open_store
from .summary import FLOOR, summarise
from .units import parse_size, parse_time

FULL = {
    "data": cells.DATA_SIZES,
    "holes": cells.HOLE_SIZES,
    "stripe_counts": cells.STRIPE_COUNTS,
    "stripe_sizes": cells.STRIPE_SIZES,
    "data_stripes": cells.DATA_STRIPES,
    "hole_stripes": cells.HOLE_STRIPES,
    "size": 128 << 20,
    "repeats": 5,
}
QUICK = {
    "data": (8, 100, 4096, 100000, 2097152),
    "holes": (0, 64, 4096, 100000, 2097152),
    "stripe_counts": (2,),
    "stripe_sizes": (128 << 10,),
    "data_stripes": (1, 5),
    "hole_stripes": (0, 1, 2, 5, 10),
    "size": 64 << 20,
    "repeats": 3,
}


def layouts(o: SimpleNamespace) -> list[tuple[Stripes | None, list[cells.Cell]]]:
    """Each striping, with the cells to measure on it."""
    found: list[tuple[Stripes | None, list[cells.Cell]]] = []
    plain = cells.grid(o.data, o.holes) if "sizes" in o.grid else []
    plain = list(dict.fromkeys(plain + [c for given in o.cells + o.pattern for c in given]))
    if len({cell.name for cell in plain}) < len(plain):
        raise TuneError("two patterns have the same name")
    if plain:
        found.append((None, plain))
    for count, size in product(o.stripe_counts, o.stripe_sizes) if "stripes" in o.grid else []:
        aligned = cells.grid([n * size for n in o.data_stripes], [n * size for n in o.hole_stripes])
        found += [(Stripes(count, size, at), aligned) for at in o.offsets or (0, size // 2)]
    return found


def make_plan(o: SimpleNamespace) -> Plan:
    if not o.grid:
        o.grid = ["sizes"] if o.data or o.holes or not (o.cells or o.pattern) else []
    for name, value in (QUICK if o.quick else FULL).items():
        setattr(o, name, getattr(o, name) or value)
    scenarios = [
        Scenario(direction, cache, target, ranks, stripes, patterns)
        for direction, cache, ranks in product(o.direction, o.cache, o.ranks)
        for target in (o.target if direction == "write" else ["prefilled"])
        for stripes, patterns in layouts(o)
    ]
    mpis = list({mpi.name: mpi for mpi in o.mpi}.values()) or contenders.find_mpis()
    added = [*(settings.contenders("") if o.settings else []), *o.contender]
    field = contenders.choose(mpis, added, o.methods, o.only or [])
    return Plan(
        name=o.name,
        directory=str(o.directory.absolute()),
        mpis=[mpi for mpi in mpis if any(each.mpi == mpi.name for each in field)],
        contenders=[replace(each, hints=dict(o.hint) | each.hints) for each in field],
        scenarios=scenarios,
        sampling=Sampling(
            o.size,
            o.call_size,
            o.min_time,
            o.deadline,
            o.repeats,
            o.rounds,
            o.reruns,
            o.open_to_close,
            o.small_pages,
        ),
    )


TIME = Parsed("time", parse_time)
COUNTS = list_of("n", positive_size)


@click.command()
@click.argument("directory", default=".", type=DIRECTORY)
@store_option(exists=False)
@click.option("--name", default="grid", help="The campaign's name in reports.")
@click.option("--quick", is_flag=True, help="Thin the axes; 64M and 3 repeats.")
@click.option("--restart", is_flag=True, help="Do not resume an interrupted campaign.")
@click.option("--direction", type=choices("read", "write"), default="read,write")
@click.option("--cache", type=choices("warm", "cold"), default="warm")
@click.option("--target", type=choices("prefilled", "new"), default="prefilled")
@click.option("--ranks", type=COUNTS, default="1", help="Ranks take turns block by block.")
@click.option("--grid", type=choices("sizes", "stripes"), help="[default: sizes]")
@click.option("--data", type=list_of("size", positive_size), help="[default: 9, from 8 to 2M]")
@click.option("--holes", type=list_of("size", parse_size), help="[default: 11, from 0 to 10MB]")
@click.option("--stripe-counts", type=COUNTS, help="[default: 1,2,5,10]")
@click.option("--stripe-sizes", type=list_of("size", positive_size), help="[default: 128K,2M]")
@click.option("--offsets", type=list_of("size", parse_size), help="[default: 0, half a stripe]")
@click.option("--data-stripes", type=COUNTS, help="[default: 1,2,5,10]")
@click.option("--hole-stripes", type=list_of("n", parse_size), help="[default: 0 to 10]")
@click.option(
    "--cell",
    "cells",
    type=list_of("data/hole", cells.parse_cell),
    multiple=True,
    help="Single cells, instead of the grid.",
)
@click.option(
    "--pattern",
    type=Parsed("pattern", cells.parse_pattern),
    multiple=True,
    help="[NAME=]GAP-SIZE,...[,HOLE], or 'irregular' for a set of eight.",
)
@click.option(
    "--mpi",
    type=MPI,
    multiple=True,
    help="A launcher and its mpi-pattern-bench.  [default: those installed]",
)
@click.option(
    "--contender",
    type=Parsed("contender", contenders.parse_contender),
    multiple=True,
    help="Add NAME[@MPI][:KEY=VALUE,...].",
)
@click.option("--methods", is_flag=True, help="Add NCT's fixed methods.")
@click.option("--settings", is_flag=True, help="Add the settings that `learn` chooses from.")
@click.option("--only", type=list_of("name", str), help="Keep only these contenders.")
@click.option(
    "--hint", type=Parsed("key=value", contenders.parse_hint), multiple=True, help="For all."
)
@click.option("--size", type=SIZE, help="The span of a pass.  [default: 128M]")
@click.option("--call-size", type=SIZE, default="30MB", help="Useful bytes in a full call.")
@click.option("--min-time", type=TIME, default="30ms", help="The least time of a warm sample.")
@click.option("--deadline", type=TIME, default="100ms", help="About the most time of a sample.")
@click.option("--open-to-close", is_flag=True, help="Time one pass, with its open and close.")
@click.option("--small-pages", is_flag=True, help="Cache a warm file in pages of 4 KiB.")
@click.option("--repeats", type=click.IntRange(1), help="Samples of each.  [default: 5]")
@click.option("--rounds", type=click.IntRange(1), default=2, help="Turns of each MPI at a cell.")
@click.option("--reruns", type=click.IntRange(0), default=1, help="Extra rounds of a noisy cell.")
@batch_options
def grid(**given: Any) -> None:
    """Measure contenders over a grid of patterns, with a data file in DIRECTORY."""
    options = SimpleNamespace(**given)
    plan = make_plan(options)
    if options.batch:
        raise SystemExit(options.batch.submit(options.store, max(options.ranks)))
    with open_store(options.store) as store:
        tables = measure(store, plan, resume=not options.restart)
    summaries = [summarise(table, table.subject(), table.baselines()[0], FLOOR) for table in tables]
    click.echo("\n".join(map(text.plain, summaries)), nl=False)
    if any(summary.faults for summary in summaries):
        raise SystemExit(1)

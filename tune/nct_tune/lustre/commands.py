"""nct-tune lustre: its commands."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from fnmatch import fnmatchcase
from functools import wraps
from pathlib import Path
from typing import Any

import click

from .. import TuneError
from ..contenders import parse_hint, require_known
from ..options import Parsed, store_option
from ..slurm import Batch, batch_options, open_store, shards_of
from ..text import columns, printable
from ..units import parse_time
from . import benchmark, campaign_file, recommend
from .campaign_file import Action
from .history import History
from .journal import Journal, ignore_stops
from .lctl import Cluster, nodes_of_the_job, parse_nodes
from .parameters import HINTS, describe, snapshot_of
from .runner import Runner, dry_run, sets_parameters

WORDS = Parsed("command", shlex.split)
limit_option = click.option(
    "--timeout", type=Parsed("time", parse_time), default="60min", help="For one run."
)


def cluster_options(command: Callable[..., None]) -> Callable[..., None]:
    @click.option("--nodes", type=Parsed("node,...", parse_nodes), help="[default: the job's]")
    @click.option("--remote", type=WORDS, help="With {node}.  [default: srun in a job, else ssh]")
    @click.option("--privilege", type=WORDS, default="", help="Put before lctl, such as sudo -n.")
    @click.option("--filesystem", default="", help="Its name in Lustre.  [default: all]")
    @wraps(command)
    def with_cluster(
        nodes: list[str] | None,
        remote: list[str] | None,
        privilege: list[str],
        filesystem: str,
        **others: Any,
    ) -> None:
        if remote and not any("{node}" in word for word in remote):
            raise click.UsageError("--remote must say where the node goes, as in 'ssh {node}'.")
        try:
            cluster = Cluster(nodes or nodes_of_the_job(), remote, privilege, filesystem.strip())
        except ValueError as error:
            raise TuneError(str(error)) from None
        command(cluster=cluster, **others)

    return with_cluster


def verdicts(contests: Sequence[recommend.Contest]) -> Iterator[str]:
    for contest in contests:
        yield printable(f"Action {contest.action}: {contest.command}")
        yield columns(
            [
                [f"  {each.gain:.2f}x", f"{each.runs} runs", each.verdict, describe(each.changes)]
                for each in contest.findings
            ],
            "<",
        )
        winner = contest.winner
        yield f"  Use {describe(winner.changes)}" if winner else "  Nothing surely beats unchanged."


def conduct(
    store: Path,
    cluster: Cluster,
    name: str,
    actions: Sequence[Action],
    rounds: int,
    limit: float,
    baseline: bool,
) -> None:
    with open_store(store) as opened:
        history, journal, sets = History(opened), Journal(opened, cluster), sets_parameters(actions)
        if sets:
            journal.require_empty()
            cluster.read()
        runner = Runner(history, journal, history.begin(name, cluster.nodes), limit, sets)
        try:
            with journal.restoring() if sets else nullcontext():
                runner.run(actions, rounds, baseline)
        except KeyboardInterrupt:
            click.echo("Interrupted. All settings are as they were.", err=True)
            raise SystemExit(130) from None
        (series,) = (each for each in history.series() if each.id == runner.series)
    for line in verdicts(recommend.contests(series.trials)):
        click.echo(line)
    if runner.faults:
        click.echo(f"{runner.faults} runs failed or were skipped.", err=True)
        raise SystemExit(1)


@click.group()
def lustre() -> None:
    """Try Lustre's client settings and MPI-IO hints, and keep what is surely faster."""


@lustre.command()
@click.argument("patterns", nargs=-1)
@cluster_options
def show(patterns: Sequence[str], cluster: Cluster) -> None:
    """Print the osc, llite and mdc settings, or those whose names contain one of PATTERNS."""
    rows = [
        [key, value]
        for key, value in snapshot_of(cluster.read()).items()
        if not patterns or any(fnmatchcase(key.lower(), f"*{p.lower()}*") for p in patterns)
    ]
    if not rows:
        raise TuneError(f"no setting matches {' '.join(patterns)}")
    click.echo(columns(rows, "<"))


@lustre.command()
@click.argument("name", default="snapshot")
@store_option(exists=False)
@cluster_options
def snapshot(name: str, store: Path, cluster: Cluster) -> None:
    """Store the settings of all nodes under NAME, for the report to compare."""
    settings = snapshot_of(cluster.read())
    with open_store(store) as opened:
        number = History(opened).add_snapshot(name.strip() or "snapshot", settings)
    click.echo(f"Snapshot {number} holds {len(settings)} settings of {len(cluster.nodes)} node(s)")


def parse_own_hint(text: str) -> tuple[str, str]:
    key, value = parse_hint(text)
    return campaign_file.change_of(HINTS, key.lower(), value)


@lustre.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True)
@store_option(exists=False)
@click.option("--name", default="run", help="Its name in reports.")
@click.option("--hint", type=Parsed("key=value", parse_own_hint), multiple=True)
@click.option("--rounds", type=click.IntRange(1), default=1, help="Runs of the command.")
@limit_option
@cluster_options
@batch_options
def run(
    command: Sequence[str],
    store: Path,
    name: str,
    hint: Sequence[tuple[str, str]],
    rounds: int,
    timeout: float,
    cluster: Cluster,
    batch: Batch | None,
) -> None:
    """Run IOR, mpi-pattern-bench or any COMMAND, and store its speed with the settings in force."""
    try:
        text = benchmark.parse_command(command[0] if len(command) == 1 else shlex.join(command))
    except ValueError as error:
        raise TuneError(str(error)) from None
    if batch:
        raise SystemExit(batch.submit(store))
    conduct(store, cluster, name, [Action([dict(sorted(hint))], [text])], rounds, timeout, False)


@lustre.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@store_option(exists=False)
@click.option("--name", help="Its name in reports.  [default: the file's]")
@click.option("--rounds", type=click.IntRange(1), default=5, help="Runs of each option.")
@click.option("--dry-run", "only_show", is_flag=True, help="Show what would change.")
@limit_option
@cluster_options
@batch_options
def campaign(
    file: Path,
    store: Path,
    name: str | None,
    rounds: int,
    only_show: bool,
    timeout: float,
    cluster: Cluster,
    batch: Batch | None,
) -> None:
    """Run the actions of a JSON FILE, and restore the settings afterwards."""
    actions = campaign_file.read(file)
    if only_show:
        click.echo("\n".join(map(printable, dry_run(actions, cluster, rounds))))
    elif batch:
        with open_store(store) as opened:
            Journal(opened, cluster).require_empty()
        raise SystemExit(batch.submit(store))
    else:
        conduct(store, cluster, name or file.stem, actions, rounds, timeout, baseline=True)


@lustre.command()
@store_option(exists=False)
@click.option("--forget", is_flag=True, help="Give up on what cannot be restored.")
@cluster_options
def restore(store: Path, forget: bool, cluster: Cluster) -> None:
    """Put back what a campaign that crashed has left changed."""
    if not store.exists():
        raise TuneError(f"there is no store {store}; give the campaign's with --store")
    ignore_stops()
    with open_store(store) as opened:
        journal = Journal(opened, cluster)
        nodes = list(journal.originals())
        try:
            journal.restore(forget=True)
        finally:
            journal.forget(nodes if forget else [])
        running = [shard.stem.rpartition("-")[2] for shard in shards_of(store).glob("*.part")]
    click.echo(f"Restored {' '.join(nodes)}" if nodes else "Nothing needs restoring")
    if running:
        raise TuneError(f"job {running[0]} may still be running; if not, try again on a login node")


@lustre.command("recommend")
@click.argument("name", required=False)
@store_option(exists=True)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="next-campaign.json",
    help="The next campaign to try.",
)
def recommend_command(name: str | None, store: Path, output: Path) -> None:
    """Say which options surely gain in the latest campaign, or in NAME, and write the next."""
    if output.exists() and output.samefile(store):
        raise TuneError("the store and the next campaign need different names")
    with open_store(store) as opened:
        candidates = History(opened).series()
    if name:
        require_known("campaign", [name], [key for each in candidates for key in each.keys])
        candidates = [each for each in candidates if name in each.keys]
    for series in reversed(candidates):
        if contests := recommend.contests(series.trials):
            break
    else:
        raise TuneError("no option was measured beside a baseline; run nct-tune lustre campaign")
    click.echo(printable(f"Campaign {series.id}, {series.name}, of {series.started}"))
    click.echo("\n".join(verdicts(contests)))
    if actions := recommend.next_campaign(series.trials, contests):
        output.write_text(campaign_file.to_json(actions), encoding="utf-8")
    click.echo(f"Wrote {output}" if actions else "Nothing is left to try", err=True)

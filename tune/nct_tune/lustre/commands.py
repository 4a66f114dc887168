"""nct-tune lustre: its commands."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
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
from .campaign_file import Action, Campaign
from .history import History
from .journal import Journal, ignore_stops, nodes_of
from .lctl import Access, Cluster, nodes_of_the_job, parse_nodes
from .parameters import HINTS, describe, snapshot_of
from .runner import Runner, dry_run, say, sets_parameters, warnings_for
from .servers import MDS, OSS


def parse_remote(text: str) -> list[str]:
    if (words := shlex.split(text)) and "{node}" not in text:
        raise ValueError("it must say where the node goes, as in 'ssh {node}'")
    return words


WORDS, REMOTE = Parsed("command", shlex.split), Parsed("command", parse_remote)
NODES = Parsed("node,...", parse_nodes)
limit_option = click.option(
    "--timeout", type=Parsed("time", parse_time), default="60min", help="For one run."
)


def cluster_options(command: Callable[..., None]) -> Callable[..., None]:
    @click.option("--nodes", type=NODES, help="[default: the job's]")
    @click.option("--remote", type=REMOTE, help="With {node}.  [default: srun in a job, else ssh]")
    @click.option("--privilege", type=WORDS, default="", help="Put before lctl, such as sudo -n.")
    @click.option("--server-remote", type=REMOTE, help="The same for servers.  [default: ssh]")
    @click.option("--server-privilege", type=WORDS, help="For servers.  [default: --privilege]")
    @click.option("--filesystem", default="", help="Its name in Lustre.  [default: all]")
    @wraps(command)
    def with_cluster(
        nodes: list[str] | None,
        remote: list[str] | None,
        privilege: list[str],
        server_remote: list[str] | None,
        server_privilege: list[str] | None,
        filesystem: str,
        **others: Any,
    ) -> None:
        to_nodes = Access(remote, privilege)
        to_servers = Access(
            server_remote, privilege if server_privilege is None else server_privilege
        )
        try:
            cluster = Cluster(nodes or nodes_of_the_job(), to_nodes, to_servers, filesystem.strip())
        except ValueError as error:
            raise TuneError(str(error)) from None
        command(cluster=cluster, **others)

    return with_cluster


def server_options(command: Callable[..., None]) -> Callable[..., None]:
    """For the commands that only read. A campaign names its servers itself."""

    @click.option("--mds", type=NODES, help="Also read these metadata servers.")
    @click.option("--oss", type=NODES, help="Also read these object storage servers.")
    @wraps(command)
    def with_servers(
        mds: list[str] | None, oss: list[str] | None, cluster: Cluster, **others: Any
    ) -> None:
        command(cluster=replace(cluster, servers={MDS: mds or [], OSS: oss or []}), **others)

    return with_servers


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
            cluster.read_for_campaign()
        number = history.begin(name, cluster.nodes, cluster.servers)
        runner = Runner(history, journal, number, limit, sets)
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
    """Try Lustre's settings and MPI-IO hints, and keep what is surely faster."""


@lustre.command()
@click.argument("patterns", nargs=-1)
@cluster_options
@server_options
def show(patterns: Sequence[str], cluster: Cluster) -> None:
    """Print the settings, or those whose names contain one of PATTERNS."""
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
@server_options
def snapshot(name: str, store: Path, cluster: Cluster) -> None:
    """Store the settings of all nodes under NAME, for the report to compare."""
    settings = snapshot_of(cluster.read())
    with open_store(store) as opened:
        number = History(opened).add_snapshot(name.strip() or "snapshot", settings)
    hosts = {place.node for place in cluster.places}
    click.echo(f"Snapshot {number} holds {len(settings)} settings of {len(hosts)} node(s)")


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
    """Run IOR, mdtest or any other COMMAND, and store its speed with the settings in force."""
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
    planned = campaign_file.read(file)
    actions, cluster = planned.actions, replace(cluster, servers=planned.servers)
    for warning in warnings_for(actions):
        say(warning)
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
        places = list(journal.originals())
        try:
            journal.restore(forget=True)
        finally:
            journal.forget(places if forget else [])
        running = [shard.stem.rpartition("-")[2] for shard in shards_of(store).glob("*.part")]
    click.echo(f"Restored {nodes_of(places)}" if places else "Nothing needs restoring")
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
        text = campaign_file.to_json(Campaign(actions, series.servers))
        output.write_text(text, encoding="utf-8")
    click.echo(f"Wrote {output}" if actions else "Nothing is left to try", err=True)

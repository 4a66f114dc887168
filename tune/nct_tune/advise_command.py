"""nct-tune advise: from a job's records to hints, and a replay that tests them."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from . import cells, darshan_log, profile, small_calls
from .advice import RELEASED, Advice, Adviser
from .contenders import one_mpi
from .options import DIRECTORY, SIZE, mpi_option, sampling_options, store_option
from .plan import Contender, Mpi, Sampling, Scenario
from .records import Usage, read_stats
from .session import measure_soundly, plan_of, scenario_of, short_samples
from .slurm import open_store
from .store import Store
from .text import printable

LARGEST_CALL = 256 << 20
# A record may be anybody's, so a replay takes no hint from it that names a file.
REPLAYED = (*RELEASED, "romio_ds_write", "nct_locking", "nct_latency_", "nct_bandwidth", "ind_")


def imitate_pattern(usage: Usage, sampling: Sampling) -> tuple[Scenario, Sampling]:
    call_size = min(max(usage.bytes // usage.calls, 1), LARGEST_CALL)
    return scenario_of(usage.case, [usage.signature.cell()]), replace(sampling, call_size=call_size)


def imitate_small_calls(usage: Usage, sampling: Sampling) -> tuple[Scenario, Sampling]:
    """In a series, and timed to the close, which pays for what was held."""
    calls = small_calls.independent(usage)
    call_size = max(calls.bytes // calls.calls, 1)
    scenario = scenario_of(usage.case, [cells.regular(call_size, 0)])
    # Writes inside a local file would be mapped, which the job's were not.
    if usage.direction == "write" and 2 * usage.mapped_windows < calls.calls:
        scenario = replace(scenario, target="new")
    return scenario, replace(sampling, call_size=call_size, open_to_close=True)


def replay(advice: Advice, store: Store, directory: Path, mpi: Mpi, size: int, repeats: int) -> str:
    usage = advice.usage
    before = {key: value for key, value in usage.hints.items() if key.startswith(REPLAYED)}
    field = [
        Contender("before", mpi.name, before),
        Contender("advised", mpi.name, before | advice.hints),
    ]
    imitate = imitate_small_calls if small_calls.dominate(usage) else imitate_pattern
    scenario, sampling = imitate(usage, short_samples(size, repeats))
    (table,) = measure_soundly(
        store, plan_of("verify", directory, mpi, field, [scenario], sampling)
    )
    (ratio,) = table.ratios("advised", ["before"]).values()
    low, high = ratio.interval()
    verdict = "Verified" if low > 1 else "Not verified"
    return f"{verdict}: {ratio.value:.2f}x (95%: {low:.2f} to {high:.2f}) in a replay on one rank."


def conclusion(advice: Advice, calibrated: bool) -> list[str]:
    if not advice.hints:
        return (
            ["No hint is expected to help."] if advice.usage.calls and not advice.remedies else []
        )
    hints = shlex.quote(" ".join(f"{key}={value}" for key, value in advice.hints.items()))
    stock = advice.usage.hints["nct_ds_method"] == "off"
    lead = "At that price, set this (--verify measures its gain):"
    if advice.gain is not None:
        lead = f"Expect {advice.gain:.1f}x{'' if calibrated else ', roughly (no --profile),'} from:"
    return [
        lead,
        f"    export NCT_HINTS={hints}{'   # and run the program under nct-run' if stock else ''}",
    ]


@click.command()
@click.argument(
    "records", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option(
    "--profile",
    "profile_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Of the job's file system, for its costs and rules.",
)
@click.option(
    "--top", type=click.IntRange(1), default=5, help="How many of the slowest to explain."
)
@click.option("--block", type=SIZE, default="4K", help="The block size, where Darshan cannot tell.")
@click.option("--verify", is_flag=True, help="Replay each pattern with and without the hints.")
@click.option("--directory", type=DIRECTORY, help="For the replay.  [default: the file's own]")
@store_option(exists=False)
@mpi_option
@sampling_options(repeats=10)
def advise(
    records: Sequence[Path],
    profile_path: Path | None,
    top: int,
    block: int,
    verify: bool,
    directory: Path | None,
    store: Path,
    mpi: Mpi | None,
    size: int,
    repeats: int,
) -> None:
    """Say what cost a job its time, and which hints to set. RECORDS are nct_stats or Darshan logs."""
    given = profile.read(profile_path) if profile_path else profile.Profile()
    usages = [
        usage
        for path in records
        for usage in (
            darshan_log.read(path, block) if darshan_log.is_log(path) else read_stats(path)
        )
    ]
    usages.sort(key=lambda usage: usage.seconds / usage.ranks, reverse=True)
    for usage in usages[:top]:
        advice = Adviser(usage, given).advice()
        lines = [*advice.lines, *advice.remedies, *conclusion(advice, bool(given.costs))]
        click.echo("\n  ".join(map(printable, lines)))
        if verify and advice.hints:
            place = directory or Path(usage.path).parent
            if not place.is_dir():
                raise click.UsageError(f"There is no {printable(str(place))}; give --directory.")
            with open_store(store) as opened:
                click.echo(f"  {replay(advice, opened, place, one_mpi(mpi), size, repeats)}")
    if len(usages) > top:
        click.echo(f"{len(usages) - top} quicker ones are left out; see --top.")

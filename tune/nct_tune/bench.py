"""Launches mpi-pattern-bench, and reads its answer."""

from __future__ import annotations

import json
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from . import TuneError
from .cells import Cell
from .plan import Contender, Mpi, Sampling, Scenario
from .results import Result, Run, Sample

GRACE = 10
TIMED_OUT = 124  # as timeout(1) has it


@dataclass(frozen=True)
class Launch:
    mpi: Mpi
    scenario: Scenario
    cells: Sequence[Cell]
    contenders: Sequence[Contender]
    sampling: Sampling
    file: Path


def span(scenario: Scenario, sampling: Sampling) -> int:
    """The size, unless a rank would get less than two tiles of some pattern."""
    extent = max(cell.data + cell.hole for cell in scenario.cells)
    return max(sampling.size, 2 * scenario.ranks * extent)


def command_of(launch: Launch) -> list[str]:
    scenario, sampling, stripes = launch.scenario, launch.sampling, launch.scenario.stripes
    words = [word.replace("{ranks}", str(scenario.ranks)) for word in launch.mpi.command]
    words += ["--json", "--lean", "--fit-calls", "--overwrite", f"--{scenario.direction}"]
    options = {
        "file": launch.file,
        "cache": scenario.cache,
        "target": scenario.target,
        "offset": stripes.offset if stripes else "hole",
        "size": span(scenario, sampling),
        "call-size": sampling.call_size,
        "min-time": f"{sampling.min_time:f}",
        "deadline": f"{sampling.deadline:f}",
        "repeats": sampling.repeats,
    }
    words += [f"--{name}={value}" for name, value in options.items()]
    words += ["--open-to-close"] * sampling.open_to_close
    if sampling.small_pages and (scenario.cache, scenario.target) == ("warm", "prefilled"):
        words.append("--small-pages")
    if stripes:
        words += [f"--hint=striping_factor={stripes.count}", f"--hint=striping_unit={stripes.size}"]
    for index, contender in enumerate(launch.contenders):
        # nct-run would opt a peer in.
        hints = ({} if contender.asks_for_nct else {"nct_ds_method": "off"}) | contender.hints
        words.append(f"--setting={index}:" + ",".join(f"{k}={v}" for k, v in hints.items()))
    return words + [f"--pattern={cell.tuples}" for cell in launch.cells]


def result_of(cell: Cell, contender: Contender, answer: dict[str, Any]) -> Result:
    verdict, problem = answer["verdict"], answer["problem"] or ""
    if verdict == "ok" and contender.asks_for_nct and not answer["served_by_nct"]:
        verdict, problem = "unserved", "asks for NCT, but NCT did not serve the file"
    elif verdict == "ok" and answer["served_by_nct"] and not contender.asks_for_nct:
        verdict, problem = "intruded", "is a peer, but NCT served the file"
    samples = [
        Sample(s["bytes"], s["seconds"], s["passes"], s["cut_short"]) for s in answer["samples"]
    ]
    return Result(cell.name, contender.name, verdict, problem, answer["bytes_per_call"], samples)


def patience(launch: Launch) -> float:
    """Seconds after which a launch counts as hung; the file may move at only 10 MB/s."""
    sampling = launch.sampling
    samples = len(launch.cells) * len(launch.contenders) * (sampling.repeats + 1)
    return 60 + samples * (10 * sampling.deadline + span(launch.scenario, sampling) / 1e7)


def stop(process: subprocess.Popen[str]) -> None:
    """Gently at first, so that a launcher takes its ranks along."""
    process.terminate()
    try:
        process.wait(GRACE)
    except subprocess.TimeoutExpired:
        process.kill()


def execute(
    command: list[str], timeout: float, environment: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=pipe,
        stderr=pipe,
        text=True,
        errors="replace",
        env=environment,
    ) as process:
        try:
            output, messages = process.communicate(timeout=timeout)
            status = process.returncode
        except subprocess.TimeoutExpired:
            output, messages, status = "", f"no answer in {timeout:g} s", TIMED_OUT
        finally:
            stop(process)
    return subprocess.CompletedProcess(command, status, output, messages)


def find_report(output: str) -> Any:
    """Launchers add their own lines before and after it."""
    try:
        return json.JSONDecoder().raw_decode(output, output.index('{\n\t"version"'))[0]
    except ValueError:
        return None


def run(launch: Launch) -> list[Run]:
    """After a crash it tries the contenders, then the cells, one by one to find the culprit."""
    command = command_of(launch)
    started = datetime.now(timezone.utc).isoformat(timespec="seconds")
    try:
        done = execute(command, round(patience(launch)))
    finally:
        launch.file.unlink(missing_ok=True)
    messages = done.stderr.strip()
    if done.returncode not in (0, 1):
        messages += f"\nexit status {done.returncode}"
    record = Run(started, shlex.join(command), "", messages, [])

    if report := find_report(done.stdout):
        results = [
            result_of(cell, contender, answer)
            for cell, answers in zip(launch.cells, report["cells"])
            for contender, answer in zip(launch.contenders, answers["results"])
        ]
        return [replace(record, library=report["mpi_library"], results=results)]
    for line in messages.splitlines():
        if line.startswith("mpi-pattern-bench: ") and "asks for NCT" not in line:
            raise TuneError(f"on {launch.mpi.name}, {line}")
    if len(launch.contenders) > 1:
        parts = [replace(launch, contenders=[contender]) for contender in launch.contenders]
    elif len(launch.cells) > 1:
        parts = [replace(launch, cells=[cell]) for cell in launch.cells]
    else:
        problem = "the launch failed: " + " ".join(messages.split())[-300:]
        failure = Result(launch.cells[0].name, launch.contenders[0].name, "failed", problem)
        return [replace(record, results=[failure])]
    return [record, *(each for part in parts for each in run(part))]

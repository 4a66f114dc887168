"""Runs IOR, mdtest, mpi-pattern-bench or any other command, and reads its speed."""

from __future__ import annotations

import json
import math
import os
import re
import shlex
import statistics
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..bench import execute, find_report
from ..contenders import BENCH
from . import mdtest
from .measures import RUNS_PER_SECOND, Measure

QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\."""
SHELL_SYNTAX = r"[|&;<>]+|\$[\w{(]+|`|(?<!\S)(?:~(?=/|\s|$)|#)|^\s*\w+="


@dataclass(frozen=True)
class Outcome:
    verdict: str  # ok, failed or skipped
    problem: str = ""
    measures: list[Measure] = field(default_factory=list)


def shell_syntax(text: str) -> str | None:
    """The first thing that would mean more to a shell than its letters."""
    for match in re.finditer(f"{QUOTED}|({SHELL_SYNTAX})", text):
        if match[1]:
            return match[1].strip()
    return None


def parse_command(text: str) -> str:
    """The same words give the same text, so that their runs are compared."""
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise ValueError(f"the command has {str(error).lower()}") from None
    if not words or "\0" in text:
        raise ValueError("the command is empty, or is no text")
    if found := shell_syntax(text):
        raise ValueError(f"no shell runs the command; for {found}, write sh -c '...'")
    return shlex.join(words)


def ior_measures(report: Any) -> Iterator[Measure]:
    for each in report["summary"]:
        yield Measure(each["operation"], each["bwMeanMIB"] * 2**20, each["bwStdMIB"] * 2**20)


def pattern_measures(report: Any) -> Iterator[Measure]:
    for cell in report["cells"]:
        for result in cell["results"]:
            rates = [sample["bytes"] / sample["seconds"] for sample in result["samples"]]
            setting = f" {result['setting']}" * (len(cell["results"]) > 1)
            operation = f"{cell['direction']} {cell['pattern']}{setting}"
            yield Measure(operation, result["bytes_per_second"], statistics.pstdev(rates))


def numbered(measures: list[Measure]) -> Iterator[Measure]:
    """An IOR script may hold several tests of one operation."""
    for index, each in enumerate(measures):
        earlier = sum(other.operation == each.operation for other in measures[:index])
        name = f"{each.operation} ({earlier + 1})" if earlier else each.operation
        if not 0 < each.speed < math.inf:
            raise ValueError(f"{name} has a speed of {each.speed}")
        if not math.isfinite(each.deviation):
            raise ValueError(f"{name} has a deviation of {each.deviation}")
        yield Measure(name, each.speed, each.deviation, each.unit)


def environment_with(hints: Mapping[str, str], scratch: Path) -> dict[str, str]:
    """NCT reads the variable, and stock ROMIO the file."""
    if not hints:
        return dict(os.environ)
    own = os.environ.get("ROMIO_HINTS")
    older = Path(own).read_text(errors="replace").splitlines() if own else []
    lines = [f"{key} {value}" for key, value in hints.items()]
    lines += [line for line in older if line.split() and line.split()[0] not in hints]
    (scratch / "hints").write_text("\n".join([*lines, ""]))
    pairs = [os.environ.get("NCT_HINTS", ""), *(f'{k}="{v}"' for k, v in hints.items())]
    return os.environ | {"NCT_HINTS": "\n".join(pairs).strip(), "ROMIO_HINTS": f"{scratch}/hints"}


def measure(words: list[str], environment: dict[str, str], summary: Path, limit: float) -> Outcome:
    programs = [Path(word).name.lower() for word in words]
    is_ours = any(name.startswith(BENCH) for name in programs)
    # The first of the two, since mdtest's directory may be called ior.
    is_ior = next((name for name in programs if name in ("ior", "mdtest")), "") == "ior"
    if is_ours:
        words = [*words, "--json"]
    elif is_ior:
        words = [*words, "-O", "summaryFormat=JSON", "-O", f"summaryFile={summary}"]
    start = time.monotonic()
    done = execute(words, limit, environment)
    seconds = time.monotonic() - start
    is_mdtest = mdtest.has_printed(done.stdout)
    if done.returncode != 0:
        messages = done.stdout + done.stderr if is_mdtest else done.stderr
        return Outcome("failed", f"exit status {done.returncode}: {messages.strip()[-300:]}")
    if is_ours:
        found = list(pattern_measures(find_report(done.stdout)))
    elif is_ior:
        found = list(ior_measures(json.loads(summary.read_bytes())))
    elif is_mdtest:
        if fault := mdtest.fault_in(done.stdout):
            return Outcome("failed", f"mdtest says: {fault[:300]}")
        found = list(mdtest.measures(done.stdout))
    else:
        found = [Measure("whole run", 1 / seconds, 0, RUNS_PER_SECOND)]
    return Outcome("ok", "", list(numbered(found))) if found else Outcome("failed", "no speed")


def run(command: str, hints: Mapping[str, str], limit: float) -> Outcome:
    # Rank 0 may run on another node, which does not see this one's /tmp.
    with tempfile.TemporaryDirectory(prefix=".nct-tune-", dir=os.getcwd()) as name:
        environment = environment_with(hints, Path(name))
        try:
            return measure(shlex.split(command), environment, Path(name, "ior.json"), limit)
        except OSError as error:
            return Outcome("failed", str(error))
        except (ValueError, LookupError, TypeError, ArithmeticError) as error:
            return Outcome("failed", f"its output gives no speed: {error!r}")

"""Launches the contenders in turn, a few patterns at a time."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import TuneError
from ..bench import execute, find_report
from ..contenders import require_known
from .comparison import Contender, Pass, Setup
from .field import BENCH

# Few enough that the contenders meet one state of the machine, and enough to outweigh a launch.
PATTERNS_PER_LAUNCH = 5


def choose_patterns(contender: Contender, wanted: Sequence[str]) -> dict[str, bool]:
    """Each pattern, and whether it is collective. The benchmark alone knows them."""
    done = execute([*contender.launcher, "-n", "1", *contender.program, "--list"], 60)
    rows = [line.split()[:2] for line in done.stdout.splitlines()]
    groups = {row[0]: row[1] for row in rows if row[1:] in (["collective"], ["independent"])}
    if not groups:
        raise TuneError(f"{BENCH} does not run on {contender.name}: {done.stderr.strip()}")
    require_known("pattern", wanted, [*groups, "collective", "independent"])
    return {
        name: group == "collective"
        for name, group in groups.items()
        if not wanted or name in wanted or group in wanted
    }


def command_of(setup: Setup, contender: Contender, file: str, options: list[str]) -> list[str]:
    program = [*contender.program, "--json", "--repeats=1", *setup.options, *options]
    paths = [f"--file={directory}/{file}" for directory in setup.directories]
    if len(paths) == 1:
        return [*contender.launcher, "-n", str(setup.ranks), *program, *paths]
    parts = [[":", "-n", "1", *program, paths[rank % len(paths)]] for rank in range(setup.ranks)]
    return contender.launcher + [word for part in parts for word in part][1:]


def pass_of(contender: Contender, answer: dict[str, Any]) -> Pass:
    (result,) = answer["results"]
    verdict, problem = result["verdict"], result["problem"] or ""
    if verdict == "ok" and contender.host and not result["served_by_nct"]:
        verdict, problem = "unserved", "NCT did not serve the file"
    elif verdict == "ok" and result["served_by_nct"] and not contender.host:
        verdict, problem = "intruded", "it stands for a stock MPI, but NCT served the file"
    return Pass(
        contender.name,
        answer["pattern"],
        answer["direction"],
        answer["collective"],
        verdict,
        problem,
        answer["fills_range"],
        answer["bytes"],
        sum(result["seconds"]),
    )


@dataclass
class Race:
    setup: Setup
    patterns: dict[str, bool]
    slow: float  # a pass of more seconds is not repeated
    timeout: float  # for each pattern of a launch
    settled: set[tuple[str, str, str]] = field(default_factory=set)

    def launch(self, contender: Contender, direction: str, names: list[str]) -> list[Pass]:
        """After a crash or a hang it tries the patterns one by one, to find the culprit."""
        file = f"{BENCH}.{uuid.uuid4().hex}.dat"
        options = [f"--{direction}", f"--pattern={','.join(names)}"]
        command = command_of(self.setup, contender, file, options)
        try:
            done = execute(command, self.timeout * len(names))
        finally:
            Path(self.setup.directories[0], file).unlink(missing_ok=True)
        if report := find_report(done.stdout):
            return [pass_of(contender, answer) for answer in report["patterns"]]
        for line in done.stderr.splitlines():
            if line.startswith(f"{BENCH}: ") and "asks for NCT" not in line:
                raise TuneError(f"on {contender.name}, {line}")
        if len(names) > 1:
            return [each for name in names for each in self.launch(contender, direction, [name])]
        problem = f"exit status {done.returncode}: {' '.join(done.stderr.split())[-300:]}"
        collective = self.patterns[names[0]]
        return [Pass(contender.name, names[0], direction, collective, "failed", problem)]

    def turn(self, contender: Contender, direction: str, names: list[str]) -> list[Pass]:
        names = [name for name in names if (contender.name, direction, name) not in self.settled]
        passes = self.launch(contender, direction, names) if names else []
        self.settled |= {
            (contender.name, direction, each.pattern)
            for each in passes
            if each.verdict != "ok" or each.seconds > self.slow
        }
        return passes

    def round(self, direction: str, number: int) -> Iterator[list[Pass]]:
        """Each round starts with another contender."""
        names, contenders = list(self.patterns), self.setup.contenders
        first = number % len(contenders)
        for at in range(0, len(names), PATTERNS_PER_LAUNCH):
            for contender in contenders[first:] + contenders[:first]:
                yield self.turn(contender, direction, names[at : at + PATTERNS_PER_LAUNCH])

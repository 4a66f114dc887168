"""What the report shows of snapshots and of series of runs."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import Any

from ..figures import label
from . import campaign_file, recommend
from .campaign_file import Campaign
from .history import Series, Trial
from .measures import BYTES_PER_SECOND, Measure
from .parameters import HINTS, Snapshot, describe
from .servers import describe_servers

COLUMNS = ["campaign", "number", "action", "round", "started", "nodes", "changes", "command"]
COLUMNS += ["verdict", "problem", "operation", "speed", "deviation", "unit", "servers"]


def name_of(series: Series, trial: Trial) -> str:
    action = f".{trial.action}" * (series.trials[-1].action > 1)
    return f"{series.name} {series.id}{action}: {describe(trial.changes)}"


def in_force(trial: Trial) -> Snapshot:
    return trial.snapshot | {f"{HINTS}.{key}": value for key, value in trial.hints.items()}


def point(measures: Sequence[Measure]) -> tuple[float, float]:
    """The mean and the deviation between runs; of a single run, its own."""
    speeds = [each.speed for each in measures]
    deviation = statistics.stdev(speeds) if len(speeds) > 1 else measures[0].deviation
    scale = 1e6 if measures[0].unit == BYTES_PER_SECOND else 1
    return statistics.fmean(speeds) / scale, deviation / scale


@dataclass(frozen=True)
class Recommendation:
    series: Series
    contests: list[recommend.Contest]
    next_campaign: str  # empty if nothing is left to try


@dataclass(frozen=True)
class Views:
    series: Sequence[Series]
    snapshots: dict[str, Snapshot]

    def runs(self) -> Iterator[tuple[Series, Trial, str]]:
        for series in self.series:
            yield from ((series, trial, name_of(series, trial)) for trial in series.trials)

    def configurations(self) -> list[tuple[str, Snapshot]]:
        ran = {name: in_force(t) for _, t, name in self.runs() if t.outcome.verdict != "skipped"}
        return [*self.snapshots.items(), *sorted(ran.items(), key=baseline_first)]

    def benchmarks(self) -> Iterator[dict[str, Any]]:
        """For each command and unit, every operation's speed in every configuration."""
        found: dict[tuple[str, str], dict[str, dict[str, list[Measure]]]] = {}
        for _, trial, name in self.runs():
            for measure in trial.outcome.measures:
                by_name = found.setdefault((trial.command, measure.unit), {})
                by_name.setdefault(name, defaultdict(list))[measure.operation].append(measure)
        for (command, unit), by_name in found.items():
            ordered = dict(sorted(by_name.items(), key=baseline_first))
            measures = [each for own in ordered.values() for each in own.values()]
            yield {
                "command": command,
                "unit": "MB/s" if unit == BYTES_PER_SECOND else unit,
                "names": list(ordered),
                "labels": [label(name) for name in ordered],
                "operations": [
                    (label(op), [point(own[op]) if op in own else None for own in ordered.values()])
                    for op in dict.fromkeys(each[0].operation for each in measures)
                ],
            }

    def recommendations(self) -> Iterator[Recommendation]:
        for series in reversed(self.series):
            if contests := recommend.contests(series.trials):
                actions = recommend.next_campaign(series.trials, contests)
                text = campaign_file.to_json(Campaign(actions, series.servers)) if actions else ""
                yield Recommendation(series, contests, text)

    def rows(self) -> Iterator[list[object]]:
        for series, trial, _ in self.runs():
            outcome = trial.outcome
            for measure in list(map(astuple, outcome.measures)) or [(None,) * 4]:
                yield [
                    *(series.name, series.id, trial.action, trial.round, trial.started),
                    *(" ".join(series.nodes), describe(trial.changes), trial.command),
                    *(outcome.verdict, outcome.problem),
                    *measure,
                    describe_servers(series.servers),
                ]


def baseline_first(item: tuple[str, object]) -> tuple[bool, list[object]]:
    """The rest in natural order, so that 8 precedes 32."""
    parts = re.split(r"([0-9]{1,18})", item[0])
    return not item[0].endswith(describe({})), [int(p) if i % 2 else p for i, p in enumerate(parts)]

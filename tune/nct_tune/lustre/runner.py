"""Runs a campaign: each action's options and its baseline take turns, in rounds."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone

import click

from .. import TuneError
from ..text import printable
from . import benchmark
from .benchmark import Outcome
from .campaign_file import Action
from .history import History, Trial
from .journal import Journal, missing
from .lctl import Cluster
from .parameters import Changes, Snapshot, describe, hints_in, key_of, parameters_in, snapshot_of
from .servers import AGREED_AT_MOUNT, role_of


def sets_parameters(actions: Sequence[Action]) -> bool:
    return any(parameters_in(changes) for action in actions for changes in action.options)


def distinct(options: Sequence[Changes]) -> list[Changes]:
    return list({describe(changes): changes for changes in options}.values())


def say(text: str) -> None:
    click.echo(printable(text), err=True)


def warnings_for(actions: Sequence[Action]) -> Iterator[str]:
    for key in AGREED_AT_MOUNT:
        if any(key in changes for action in actions for changes in action.options):
            yield f"Warning: {key} reaches a client only when it mounts the file system"


def dry_run(actions: Sequence[Action], cluster: Cluster, rounds: int) -> Iterator[str]:
    nodes = cluster.read_for_campaign() if sets_parameters(actions) else {}
    now = snapshot_of(nodes)
    for number, action in enumerate(actions, start=1):
        options = distinct([{}, *action.options])
        yield f"Action {number}: {rounds * len(options) * len(action.commands)} runs"
        yield from (f"  runs {command}" for command in action.commands)
        for changes in options:
            yield f"  with {describe(changes)}"
            for key, value in parameters_in(changes).items():
                hosts = " ".join(cluster.servers.get(role_of(key), []))
                for name in now:
                    if key_of(name) == key:
                        yield f"    {name}: {now[name]} -> {value}" + (hosts and f" on {hosts}")
            yield from (f"    skipped: {why}" for why in missing(parameters_in(changes), nodes))
        if not action.revert:
            yield f"  and leaves {describe(action.options[-1])} in force"


@dataclass
class Runner:
    history: History
    journal: Journal
    series: int
    limit: float
    sets_parameters: bool
    kept: Changes = field(default_factory=dict)  # from actions that do not revert
    faults: int = 0
    has_lctl: bool = True

    def put_in_force(self, changes: Changes) -> tuple[Snapshot, list[str]]:
        if not self.has_lctl:
            return {}, []
        if self.sets_parameters:
            self.journal.restore(forget=False)
        try:
            nodes, problems = self.journal.apply(parameters_in(changes))
        except TuneError as error:
            if self.sets_parameters:
                raise
            say(f"No settings of Lustre are recorded: {error}")
            self.has_lctl, nodes, problems = False, {}, []
        return snapshot_of(nodes), problems

    def try_option(self, place: tuple[int, int], changes: Changes, commands: list[str]) -> bool:
        """Returns whether it took effect."""
        snapshot, problems = self.put_in_force(self.kept | changes)
        hints = hints_in(self.kept | changes)
        for command in commands:
            started = datetime.now(timezone.utc).isoformat(timespec="seconds")
            skipped = Outcome("skipped", "; ".join(problems))
            outcome = skipped if problems else benchmark.run(command, hints, self.limit)
            trial = Trial(*place, changes, hints, command, started, snapshot, outcome)
            self.history.add(self.series, trial)
            self.faults += outcome.verdict != "ok"
            result = (
                ", ".join(map(str, outcome.measures)) or f"{outcome.verdict}: {outcome.problem}"
            )
            say(f"Action {place[0]}, round {place[1]}, {describe(changes)}: {result}")
        return not problems

    def run_action(self, number: int, action: Action, rounds: int, baseline: bool) -> None:
        options = distinct([*[{}] * baseline, *action.options])
        for round_ in range(1, rounds + 1):
            for changes in random.sample(options, len(options)):
                if not self.try_option((number, round_), changes, action.commands):
                    options.remove(changes)
        if not action.revert and action.options[-1] in options:
            self.kept |= action.options[-1]

    def run(self, actions: Sequence[Action], rounds: int, baseline: bool) -> None:
        for number, action in enumerate(actions, start=1):
            self.run_action(number, action, rounds, baseline)
        if staying := parameters_in(self.kept):
            if problems := self.put_in_force(staying)[1]:
                raise TuneError(problems[0])
            self.journal.forget(self.journal.cluster.places)
            say(f"These stay in force, as revert is false: {describe(staying)}")
        self.history.finish(self.series)

"""Snapshots, and series of benchmark runs, in the store."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass

from ..schema import NOW
from ..store import Store
from .benchmark import Outcome
from .measures import Measure
from .parameters import Changes, Snapshot
from .servers import Servers


@dataclass(frozen=True)
class Trial:
    """One run of one command."""

    action: int
    round: int
    changes: Changes  # the option that was tried; empty for the baseline
    hints: dict[str, str]  # all that were in force
    command: str
    started: str
    snapshot: Snapshot
    outcome: Outcome


@dataclass(frozen=True)
class Series:
    id: int
    name: str
    started: str
    finished: str | None
    nodes: list[str]
    servers: Servers
    trials: list[Trial]

    @property
    def keys(self) -> tuple[str, str]:
        """What a user may call it."""
        return self.name, str(self.id)


@dataclass(frozen=True)
class History:
    store: Store

    def add_snapshot(self, name: str, snapshot: Snapshot) -> int:
        """Those of trials have no name, and are kept once."""
        text = json.dumps(snapshot)
        with self.store.db as db:
            query = "SELECT id FROM snapshots WHERE name = '' AND name = ? AND settings = ?"
            insert = f"INSERT INTO snapshots VALUES (NULL, ?, {NOW}, ?)"
            known = db.execute(query, [name, text]).fetchone()
            return int(known[0] if known else db.execute(insert, [name, text]).lastrowid or 0)

    def snapshots(self) -> dict[str, Snapshot]:
        rows = self.store.db.execute("SELECT * FROM snapshots WHERE name != ''")
        return {
            f"{name} (snapshot {n}, {taken})": json.loads(text) for n, name, taken, text in rows
        }

    def begin(self, name: str, nodes: Sequence[str], servers: Servers) -> int:
        with self.store.db as db:
            insert = f"INSERT INTO series VALUES (NULL, ?, {NOW}, NULL, ?)"
            series = db.execute(insert, [name, json.dumps(nodes)]).lastrowid or 0
            db.executemany(
                "INSERT INTO servers VALUES (?, ?, ?)",
                [(series, role, host) for role, hosts in servers.items() for host in hosts],
            )
        return series

    def finish(self, series: int) -> None:
        with self.store.db as db:
            db.execute(f"UPDATE series SET finished = {NOW} WHERE id = ?", [series])

    def add(self, series: int, trial: Trial) -> None:
        snapshot, outcome = self.add_snapshot("", trial.snapshot), trial.outcome
        row = [series, snapshot, trial.action, trial.round, json.dumps(trial.changes)]
        row += [json.dumps(trial.hints), trial.command, trial.started]
        with self.store.db as db:
            number = db.execute(
                "INSERT INTO trials VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [*row, outcome.verdict, outcome.problem],
            ).lastrowid
            db.executemany(
                "INSERT INTO measures VALUES (?, ?, ?, ?, ?)",
                [(number, *astuple(measure)) for measure in outcome.measures],
            )

    def series(self) -> list[Series]:
        db = self.store.db
        snapshots = {n: json.loads(s) for n, s in db.execute("SELECT id, settings FROM snapshots")}
        found = {
            number: Series(number, name, started, finished, json.loads(nodes), {}, [])
            for number, name, started, finished, nodes in db.execute("SELECT * FROM series")
        }
        for series, role, host in db.execute("SELECT * FROM servers"):
            found[series].servers.setdefault(role, []).append(host)
        for number, series, snapshot, action, round_, *texts in db.execute("SELECT * FROM trials"):
            changes, hints, command, started, verdict, problem = texts
            rows = db.execute("SELECT * FROM measures WHERE trial = ?", [number])
            outcome = Outcome(verdict, problem, [Measure(*row[1:]) for row in rows])
            settings = json.loads(changes), json.loads(hints)
            found[series].trials.append(
                Trial(action, round_, *settings, command, started, snapshots[snapshot], outcome)
            )
        return list(found.values())

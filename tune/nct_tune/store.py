"""The SQLite file that keeps every run."""

from __future__ import annotations

import fcntl
import json
import os
import sqlite3
import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, dataclass
from pathlib import Path

from . import TuneError, as_text, schema
from .cells import Cell
from .plan import Contender, Mpi, Plan, Sampling, Scenario, Stripes
from .results import Result, Run, Sample, Turn
from .schema import NOW

sqlite3.register_adapter(str, as_text)
FIRST_CLAIM = 1 << 40  # far past the bytes that SQLite locks


@dataclass(frozen=True)
class Campaign:
    id: int
    started: str
    finished: str | None
    plan: Plan
    machine: dict[str, str]


def plan_from_json(text: str) -> Plan:
    plan = json.loads(text)
    for scenario in plan["scenarios"]:
        scenario["stripes"] = scenario["stripes"] and Stripes(**scenario["stripes"])
        scenario["cells"] = [Cell(**cell) for cell in scenario["cells"]]
    return Plan(
        plan["name"],
        plan["directory"],
        [Mpi(**mpi) for mpi in plan["mpis"]],
        [Contender(**contender) for contender in plan["contenders"]],
        [Scenario(**scenario) for scenario in plan["scenarios"]],
        Sampling(**plan["sampling"]),
    )


class Store:
    def __init__(self, path: Path, locking: bool = True) -> None:
        """A store with one user at a time needs no locks, which a cluster may not have."""
        self.path, self.locking = path, locking
        self.claims: int | None = None
        address = path.absolute().as_uri() + ("" if locking else "?vfs=unix-none")
        try:
            self.db = sqlite3.connect(address, uri=True, timeout=60)
            self.check_format(path)
            if schema.version_of(self.db) < schema.VERSION:
                schema.upgrade(self.db)
        except sqlite3.DatabaseError as error:
            raise TuneError(f"cannot use {path} as a store: {error}") from error

    def check_format(self, path: Path) -> None:
        if not self.db.execute("SELECT 1 FROM sqlite_master").fetchone():
            return
        if self.db.execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION_ID:
            raise TuneError(f"{path} is another program's database")
        if (version := schema.version_of(self.db)) > schema.VERSION:
            raise TuneError(
                f"{path} has format {version}, and this nct-tune knows only {schema.VERSION}; "
                "upgrade it"
            )

    def merge(self, shard: Store, name: str) -> None:
        """Once for each name, however often it is tried."""
        with self.db:
            if self.db.execute("INSERT OR IGNORE INTO merged VALUES (?)", [name]).rowcount:
                schema.append(self.db, shard.db)

    def close(self) -> None:
        self.db.close()
        if self.claims is not None:
            os.close(self.claims)

    def claim(self, name: str) -> None:
        """Keeps other processes from a campaign of this name, until the store is closed."""
        if not self.locking:
            return
        if self.claims is None:
            self.claims = os.open(self.path, os.O_RDWR)
        byte = FIRST_CLAIM + zlib.crc32(os.fsencode(name))
        lock = struct.pack("hhqqi4x", fcntl.F_WRLCK, os.SEEK_SET, byte, 1, 0)
        try:
            fcntl.fcntl(self.claims, fcntl.F_OFD_SETLK, lock)
        except (BlockingIOError, PermissionError):
            raise TuneError(
                f"another nct-tune is running the campaign '{name}' in {self.path}"
            ) from None

    def campaigns(self) -> list[Campaign]:
        rows = self.db.execute("SELECT id, started, finished, plan, machine FROM campaigns")
        return [
            Campaign(number, started, finished, plan_from_json(plan), json.loads(machine))
            for number, started, finished, plan, machine in rows
        ]

    def begin(
        self, plan: Plan, machine: dict[str, str], software: dict[str, int], resume: bool
    ) -> Campaign:
        """Resumes the last campaign of this name, if it was interrupted and nothing has changed."""
        self.claim(plan.name)
        facts = (
            as_text(plan.name),
            json.dumps(asdict(plan)),
            json.dumps(machine),
            json.dumps(software),
        )
        last = self.db.execute(
            "SELECT name, plan, machine, software, finished FROM campaigns WHERE name = ? "
            "ORDER BY id DESC",
            [plan.name],
        ).fetchone()
        if not resume or last != (*facts, None):
            with self.db:
                self.db.execute(
                    "INSERT INTO campaigns (name, plan, machine, software, started) "
                    f"VALUES (?, ?, ?, ?, {NOW})",
                    facts,
                )
        return [each for each in self.campaigns() if each.plan.name == plan.name][-1]

    def finish(self, campaign: Campaign) -> None:
        with self.db:
            self.db.execute(f"UPDATE campaigns SET finished = {NOW} WHERE id = ?", [campaign.id])

    def add(self, campaign: Campaign, turn: Turn, runs: Sequence[Run]) -> None:
        """All of a turn or nothing, whenever the process dies."""
        with self.db:
            for run in runs:
                run_id = self.db.execute(
                    "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    [campaign.id, *astuple(turn), *astuple(run)[:-1]],
                ).lastrowid
                for result in run.results:
                    result_id = self.db.execute(
                        "INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                        [run_id, *astuple(result)[:-1]],
                    ).lastrowid
                    self.db.executemany(
                        "INSERT INTO samples VALUES (?, ?, ?, ?, ?)",
                        [(result_id, *astuple(sample)) for sample in result.samples],
                    )

    def results(self, campaign: Campaign, scenario: str) -> Iterator[tuple[Turn, Result]]:
        rows = self.db.execute(
            "SELECT results.id, kind, round, mpi, cell, contender, verdict, problem, "
            "bytes_per_call FROM results JOIN runs ON runs.id = run "
            "WHERE campaign = ? AND scenario = ? ORDER BY results.id",
            [campaign.id, scenario],
        )
        for number, kind, round_, mpi, cell, contender, verdict, problem, per_call in rows:
            found = self.db.execute(
                "SELECT bytes, seconds, passes, cut_short FROM samples WHERE result = ?", [number]
            )
            samples = [Sample(size, time, passes, bool(cut)) for size, time, passes, cut in found]
            result = Result(cell, contender, verdict, problem, per_call, samples)
            yield Turn(scenario, kind, round_, mpi), result

    def libraries(self, campaign: Campaign) -> dict[str, str]:
        query = "SELECT mpi, library FROM runs WHERE campaign = ? AND library != ''"
        return dict(self.db.execute(query, [campaign.id]))

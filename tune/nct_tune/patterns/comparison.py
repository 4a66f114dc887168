"""A comparison and its passes, and how the store keeps them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass

from ..schema import NOW
from ..store import Store


@dataclass(frozen=True)
class Contender:
    name: str
    launcher: list[str]
    program: list[str]  # the command of a rank
    host: str | None = None  # for NCT, the stock contender on whose MPI it runs


@dataclass(frozen=True)
class Setup:
    name: str
    directories: list[str]  # mounts of one directory, which the ranks take in turn
    ranks: int
    options: list[str]  # for every launch of the benchmark
    contenders: list[Contender]


@dataclass(frozen=True)
class Pass:
    contender: str
    pattern: str
    direction: str
    collective: bool
    verdict: str
    problem: str
    fills_range: bool | None = None  # unknown if the launch failed
    bytes: int = 0
    seconds: float = 0


@dataclass(frozen=True)
class Comparison:
    started: str
    finished: str | None
    setup: Setup
    machine: dict[str, str]
    passes: list[Pass]


def begin(store: Store, setup: Setup, machine: dict[str, str]) -> int:
    with store.db:
        row = store.db.execute(
            f"INSERT INTO comparisons VALUES (NULL, ?, {NOW}, NULL, ?, ?)",
            [setup.name, json.dumps(asdict(setup)), json.dumps(machine)],
        )
    assert row.lastrowid
    return row.lastrowid


def add(store: Store, number: int, passes: Sequence[Pass]) -> None:
    rows = [(number, *astuple(each)) for each in passes]
    with store.db:
        store.db.executemany("INSERT INTO passes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def finish(store: Store, number: int) -> None:
    with store.db:
        store.db.execute(f"UPDATE comparisons SET finished = {NOW} WHERE id = ?", [number])


def load(store: Store, number: int) -> Comparison:
    started, finished, text, machine = store.db.execute(
        "SELECT started, finished, setup, machine FROM comparisons WHERE id = ?", [number]
    ).fetchone()
    setup = json.loads(text)
    setup["contenders"] = [Contender(**each) for each in setup["contenders"]]
    rows = store.db.execute("SELECT * FROM passes WHERE comparison = ? ORDER BY rowid", [number])
    passes = [Pass(*row[1:]) for row in rows]
    return Comparison(started, finished, Setup(**setup), json.loads(machine), passes)


def latest(store: Store) -> dict[str, int]:
    """The number of the last comparison of each name."""
    return dict(store.db.execute("SELECT name, id FROM comparisons ORDER BY id"))

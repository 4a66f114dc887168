"""Changes parameters such that they can always be restored: the store gets the originals first."""

from __future__ import annotations

import signal
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from .. import TuneError
from ..store import Store
from .lctl import Cluster, Host
from .parameters import (
    READ_AHEAD,
    Changes,
    Place,
    Readings,
    Values,
    at_stake,
    device_of,
    in_order,
    key_of,
    leaf_of,
)
from .servers import role_of

# One pass may move what an earlier one found right.
PASSES = 4
STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def ignore_stops() -> None:
    for number in STOPS:
        signal.signal(number, signal.SIG_IGN)


def stop_once(*_: object) -> None:
    """A second Ctrl-C must not cut the clean-up short."""
    ignore_stops()
    raise KeyboardInterrupt


def nodes_of(places: Iterable[Place]) -> str:
    return " ".join(dict.fromkeys(place.node for place in places))


def missing(changes: Changes, readings: Readings) -> Iterator[str]:
    for (node, role), values in readings.items():
        for key in changes.keys() - set(map(key_of, values)):
            if role_of(key) == role:
                yield f"{node} has no setting {key}, or none that can be read without privilege"


def mismatches(
    changes: Changes, readings: Readings, complaints: Mapping[Place, str]
) -> Iterator[str]:
    for key, wanted in changes.items():
        for place, values in readings.items():
            if found := {v for name, v in values.items() if key_of(name) == key} - {wanted}:
                lines = [line for line in complaints[place].splitlines() if leaf_of(key) in line]
                cause = f": {lines[-1]}" if lines else ""
                verb = "refused" if lines else "changed"
                yield f"Lustre {verb} {key}={wanted} on {place.node}, which has {min(found)}{cause}"
                break


def room_for_read_ahead(originals: Values, wrong: list[str]) -> Iterator[tuple[str, str]]:
    """A limit may have been lowered beneath the next one, which can be set only while it is not."""
    for device in dict.fromkeys(device_of(name) for name in wrong if name.endswith(READ_AHEAD)):
        names = [name for leaf in READ_AHEAD if (name := f"{device}.{leaf}") in originals]
        widest = max((originals[name] for name in names), key=float)
        yield from ((name, widest) for name in names)
        yield from ((name, originals[name]) for name in reversed(names))


def restore_host(host: Host, originals: Values) -> list[str]:
    """Returns what is left wrong. A device that is gone took its values along."""
    try:
        devices = set(map(device_of, host.names()))
        originals = {name: v for name, v in originals.items() if device_of(name) in devices}
        for attempt in range(PASSES + 1):
            now = host.values(originals)
            wrong = [name for name in originals if now.get(name) != originals[name]]
            if not wrong or attempt == PASSES:
                break
            detour = room_for_read_ahead(originals, wrong) if attempt else ()
            host.set([*detour, *((name, originals[name]) for name in in_order(wrong))])
    except (TuneError, OSError) as error:
        return [str(error)]
    return [f"{host.node}: {n} is {now.get(n, 'unreadable')}, not {originals[n]}" for n in wrong]


@dataclass
class Journal:
    store: Store
    cluster: Cluster

    def originals(self) -> Readings:
        found: Readings = defaultdict(dict)
        for node, name, value in self.store.db.execute("SELECT * FROM originals ORDER BY rowid"):
            found[Place(node, role_of(name))][name] = value
        return found

    def record(self, readings: Readings, changes: Changes) -> None:
        rows = [(at.node, *pair) for at, values in readings.items() for pair in values.items()]
        # By default a power cut can undo a commit, and the other hosts would keep their changes.
        self.store.db.execute("PRAGMA synchronous = EXTRA")
        with self.store.db as db:
            db.executemany(
                "INSERT OR IGNORE INTO originals VALUES (?, ?, ?)",
                [row for row in rows if at_stake(row[1], changes)],
            )

    def forget(self, places: Iterable[Place]) -> None:
        originals = self.originals()
        with self.store.db as db:
            db.executemany(
                "DELETE FROM originals WHERE node = ? AND parameter = ?",
                [(place.node, name) for place in places for name in originals[place]],
            )

    def require_empty(self) -> None:
        if nodes := nodes_of(self.originals()):
            raise TuneError(
                f"a campaign is running on {nodes}, or has left settings changed there; "
                "if none is running, run nct-tune lustre restore first"
            )

    def apply(self, changes: Changes) -> tuple[Readings, list[str]]:
        """Returns all values afterwards, and what did not take effect."""
        before = self.cluster.read_for_campaign()
        if (absent := list(missing(changes, before))) or not changes:
            return before, absent[:1]
        self.record(before, changes)
        complaints = self.cluster.on_each(
            list(before),
            lambda host: host.set(
                (name, changes[key_of(name)])
                for name in in_order(before[host.place])
                if key_of(name) in changes
            ),
        )
        after = self.cluster.read()
        return after, list(mismatches(changes, after, complaints))

    def restore(self, forget: bool) -> None:
        """On every host that it can reach, whatever happens on the others."""
        originals = self.originals()
        problems = self.cluster.on_each(
            list(originals), lambda host: restore_host(host, originals[host.place])
        )
        self.forget([place for place in originals if forget and not problems[place]])
        if left := [problem for each in problems.values() for problem in each]:
            raise TuneError(
                f"{len(left)} settings are not restored; run nct-tune lustre restore, with the "
                "same --store, and options for remote shells and privilege:\n  "
                + "\n  ".join(left[:20])
            )

    @contextmanager
    def restoring(self) -> Iterator[None]:
        """Restores all that is still in the journal, however the block ends."""
        handlers = [signal.getsignal(number) for number in STOPS]
        for number, handler in zip(STOPS, handlers):
            if handler != signal.SIG_IGN:  # as under nohup
                signal.signal(number, stop_once)
        try:
            try:
                yield
            finally:
                ignore_stops()
        finally:
            self.restore(forget=True)
            for number, handler in zip(STOPS, handlers):
                signal.signal(number, handler)

"""What real jobs did with their files, from the JSON lines of nct_stats."""

import json
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from . import LineError, TuneError, as_text
from .machine import is_remote
from .settings import setting_of
from .signature import Histogram, Signature

LONGEST_LINE = 1 << 20
HOW_TO_RECORD = (
    "Give nct_stats a path, and then give nct-tune that file:\n"
    "    mpiexec -n 8 nct-run --hint nct_stats=job.stats ./app"
)
WAYS = {"alone": "alone", "in_node": "in the node", "across_nodes": "across nodes"}


@dataclass(frozen=True)
class Way:
    """The collective calls that went one way. Each counts once; the rest are sums over the ranks."""

    calls: int = 0
    bytes: int = 0
    seconds: float = 0


@dataclass(frozen=True)
class Collective:
    ways: dict[str, Way] = field(default_factory=dict)  # those of WAYS that had calls
    exchange_seconds: float = 0  # waiting for the owners included
    io_seconds: float = 0  # of the owners

    @property
    def alone(self) -> Way:
        return self.ways.get("alone", Way())

    @property
    def exchanged_bytes(self) -> int:
        return sum(way.bytes for way in self.ways.values()) - self.alone.bytes


@dataclass(frozen=True)
class Usage:
    """The reads, or the writes, of one file. Counts and seconds are sums over its ranks."""

    path: str
    direction: str
    file_system: str
    ranks: int
    hints: dict[str, str]  # nct_ds_method is off where NCT did not serve
    cold: bool = False
    calls: int = 0
    collective: Collective = field(default_factory=Collective)
    unserved_collective_calls: int = 0  # which only Darshan sees
    bytes: int = 0
    file_bytes: int = 0  # read and written, holes included
    requests: int = 0
    mapped_windows: int = 0
    seconds: float = 0
    lock_seconds: float = 0
    speed: float = 0
    signature: Signature = field(default=Signature(Histogram({}, 0), Histogram({}, 0)))
    reason: str = ""  # why NCT did not serve, or why its writes were exact
    may_sieve: bool = False  # whether NCT had leave to rewrite holes
    assumption: str = ""

    @property
    def case(self) -> str:
        return f"{'cold' if self.cold else 'warm'} {self.direction}"


def number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not 0 <= value < math.inf:
        raise ValueError(f"{str(value)[:40]} is no count")
    return value


def histogram_of(found: Any) -> Histogram:
    sizes = {int(size): int(number(count)) for size, count in found["sizes"].items() if count}
    total = int(number(found["bytes"]))
    if not all(0 < size < 2**63 for size in sizes) or total < sum(sizes.values()):
        raise ValueError("its signature does not add up")
    return Histogram(sizes, total)


def collective_of(found: Any) -> Collective:
    """Older records have none."""
    if found is None:
        return Collective()
    ways = {
        name: Way(int(number(way["calls"])), int(number(way["bytes"])), number(way["seconds"]))
        for name, way in ((name, found[name]) for name in WAYS)
    }
    return Collective(
        {name: way for name, way in ways.items() if way.calls},
        number(found["exchange_seconds"]),
        number(found["io_seconds"]),
    )


def usages_of(record: Any) -> Iterator[Usage]:
    if number(record["version"]) > 1:
        raise ValueError(f"it has format {record['version']}, and needs a newer nct-tune")
    hints = {str(key): str(value) for key, value in record["hints"].items()}
    setting_of(hints)
    file_system = str(record["file_system"])
    usage = partial(
        Usage,
        path=str(record["path"]),
        file_system=file_system,
        ranks=max(int(number(record["ranks"])), 1),
        hints=hints | {"nct_ds_method": str(record["method"])},
    )
    if not record["served"]:
        yield usage(direction="read", reason=str(record["reason"]))
    for direction in ("read", "write"):
        done = record[direction]
        if not (record["served"] and number(done["bytes_moved"]) and number(done["calls"])):
            continue
        # Only adaptive and naive look at the cache, and only in calls that they plan.
        looked = record["method"] in ("adaptive", "naive") and done["signature"]["holes"]["sizes"]
        missed = 2 * number(done["bytes_uncached"]) > done["bytes_moved"]
        yield usage(
            direction=direction,
            cold=missed or (is_remote(file_system) and not looked),
            calls=int(done["calls"]),
            collective=collective_of(done.get("collective")),
            bytes=int(done["bytes_moved"]),
            file_bytes=int(number(done["file_bytes_read"]) + number(done["file_bytes_written"])),
            requests=int(number(done["system_calls"])),
            mapped_windows=int(number(done["windows"].get("mapped", 0))),
            seconds=number(done["seconds"]["calls"]),
            lock_seconds=number(done["seconds"]["lock"]),
            speed=number(done["bytes_per_second"]),
            signature=Signature(*(histogram_of(done["signature"][k]) for k in ("data", "holes"))),
            reason=str(record["reason"] or "") if direction == "write" else "",
            may_sieve=record["sieved_writes"] is True,
        )


def decode(line: bytes, at: int) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(record := json.loads(as_text(line)), dict) and "version" in record:
            return record
    if line.lstrip().startswith(b'{"version"'):
        raise LineError(at, "this record of nct_stats is cut short or damaged; remove the line")
    raise LineError(at, f"this is no record of nct_stats. {HOW_TO_RECORD}")


def parse_line(line: bytes, at: int) -> list[Usage]:
    if line.lstrip().startswith(b"nct:"):
        raise LineError(at, f"this is the text of --stats, which is for people. {HOW_TO_RECORD}")
    record = decode(line, at)
    try:
        return list(usages_of(record))
    except KeyError as error:
        raise LineError(at, f"this record of nct_stats lacks {error}") from None
    except (ValueError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise LineError(at, f"this is no record of nct_stats: {error}") from None


def read_stats(path: Path) -> list[Usage]:
    usages = []
    with path.open("rb") as file:
        for at, line in enumerate(iter(partial(file.readline, LONGEST_LINE), b""), start=1):
            try:
                usages += parse_line(line, at) if line.strip() else []
            except LineError as error:
                raise error.within(path) from None
    if not usages:
        raise TuneError(f"{path} records no reads or writes. {HOW_TO_RECORD}")
    return usages

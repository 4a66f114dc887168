"""What a job did with its MPI-IO files, from its Darshan log."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import TuneError
from .machine import is_remote
from .records import Usage
from .signature import Histogram, Signature
from .units import format_size

MAGIC = (6567223).to_bytes(8, "little")
SIEVING = 1.05  # POSIX bytes for each byte asked for, past which holes were read
SKIPPING = 2  # POSIX calls for each MPI call, from which they were skipped


@dataclass
class File:
    """The sums of the records of one file, in both modules."""

    totals: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    strides: Counter[int] = field(default_factory=Counter)
    ranks: set[int] = field(default_factory=set)

    def add(self, rank: int, counters: Mapping[str, Any]) -> None:
        self.ranks.add(rank)
        for name, value in counters.items():
            self.totals[name] += max(float(value), 0)  # -1 is "not recorded"
            if name.endswith("_STRIDE") and value > 0:
                self.strides[int(value)] += int(counters[name.removesuffix("STRIDE") + "COUNT"])


def is_log(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16)[8:] in (MAGIC, MAGIC[::-1])


def blocks(size: float, count: float, hole: float, holes: float) -> Signature:
    return Signature(
        Histogram.of([max(round(size), 1)], max(round(count), 1)),
        Histogram.of([round(hole)] if holes >= 1 else [], round(holes)),
    )


def usages_of(path: str, file: File, file_system: str, ranks: int, block: int) -> Iterator[Usage]:
    """Darshan sees no view, so the pattern is told from what the MPI asked of POSIX."""
    totals = file.totals
    for direction, verb, done in (("read", "READ", "READ"), ("write", "WRITE", "WRITTEN")):
        calls = sum(totals[f"MPIIO_{kind}_{verb}S"] for kind in ("INDEP", "COLL", "SPLIT", "NB"))
        asked, moved = totals[f"MPIIO_BYTES_{done}"], totals[f"POSIX_BYTES_{done}"]
        requests, collective = totals[f"POSIX_{verb}S"], totals[f"MPIIO_COLL_{verb}S"]
        if not (calls and asked):
            continue
        if direction == "read" and totals["POSIX_BYTES_WRITTEN"] > totals["MPIIO_BYTES_WRITTEN"]:
            moved -= min(totals["POSIX_BYTES_WRITTEN"], max(moved - asked, 0))  # for sieved writes
        hints, assumption = {"nct_ds_method": "off"}, ""
        signature = blocks(asked / calls, calls, 0, 0)
        if 2 * collective < calls and moved > SIEVING * asked:
            size = min(block, asked / calls / 2)
            signature = blocks(size, asked / size, size * (moved / asked - 1), asked / size - calls)
            assumption = f"blocks of {format_size(round(size))}, which Darshan cannot see (--block)"
        elif 2 * collective < calls and requests >= SKIPPING * calls and file.strides:
            ((hole, _),) = file.strides.most_common(1)
            signature = blocks(asked / requests, requests, hole, requests - calls)
            hints[f"romio_ds_{direction}"] = "disable"
        seconds = totals[f"MPIIO_F_{verb}_TIME"]
        yield Usage(
            *(path, direction, file_system, ranks, hints),
            cold=is_remote(file_system),
            calls=int(calls),
            unserved_collective_calls=int(collective),
            bytes=int(asked),
            file_bytes=int(moved),
            requests=int(requests),
            seconds=seconds,
            speed=asked * ranks / seconds if seconds else 0,
            signature=signature,
            assumption=assumption,
        )


def read(path: Path, block: int) -> list[Usage]:
    try:
        import darshan  # type: ignore[import-untyped, import-not-found, unused-ignore]
    except ImportError:
        raise TuneError(
            "Darshan logs need PyDarshan: install the extra nct-tune[darshan]"
        ) from None
    files: dict[int, File] = defaultdict(File)
    try:
        with darshan.DarshanReport(str(path), read_all=False) as log:
            if "MPI-IO" not in log.modules:
                raise TuneError(f"{path} records no MPI-IO")
            for module in {"MPI-IO", "POSIX"} & log.modules.keys():
                log.mod_read_all_records(module, dtype="dict")
                for record in log.records[module]:
                    files[record["id"]].add(
                        record["rank"], record["counters"] | record["fcounters"]
                    )
            names, mounts, processes = log.name_records, log.mounts, log.metadata["job"]["nprocs"]
    except RuntimeError as error:
        raise TuneError(f"PyDarshan cannot read {path}: {error}") from None
    usages: list[Usage] = []
    for key, file in files.items():
        name = names.get(key, f"file {key}")
        around = [each for each in mounts if f"{name}/".startswith(each[0].rstrip("/") + "/")]
        _, kind = max(around, key=lambda mount: len(mount[0]), default=("", "unknown"))
        usages += usages_of(
            name, file, kind, processes if -1 in file.ranks else len(file.ranks), block
        )
    if not usages:
        raise TuneError(f"{path} records no reads or writes through MPI-IO")
    return usages

"""Who competes: each MPI as it comes, and NCT on each."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .. import TuneError, plan
from ..contenders import is_open_mpi, parse_command, require_known
from .comparison import Contender

BENCH = "mpi-app-bench"
STOCK_NAMES = {"mpich": "romio", "openmpi": "ompio"}


@dataclass(frozen=True)
class Mpi:
    name: str
    launcher: list[str]
    bench: str

    @property
    def stock(self) -> str:
        return STOCK_NAMES.get(self.name, self.name)


def find_program(name: str) -> str | None:
    beside = str(Path(sys.argv[0]).absolute().parent)
    return shutil.which(name, path=os.pathsep.join([beside, *os.get_exec_path()]))


def binding(ranks: int) -> list[str]:
    """A core for each rank, where there are enough."""
    return ["--bind-to", "core" if ranks <= len(os.sched_getaffinity(0)) else "none"]


def installed_mpi(bench: str, ranks: int) -> Mpi | None:
    name = "openmpi" if is_open_mpi(bench) else "mpich"
    if not (launcher := find_program(f"mpiexec.{name}") or find_program("mpiexec")):
        return None
    flags = binding(ranks)
    if name == "openmpi":
        flags += ["--oversubscribe", "--mca", "io", "ompio"]
        flags += ["--allow-run-as-root"] * (os.geteuid() == 0)
    return Mpi(name, [launcher, *flags], bench)


def find_mpis(ranks: int) -> list[Mpi]:
    found: dict[str, Mpi] = {}
    for suffix in (".mpich", ".openmpi", ""):
        if (bench := find_program(BENCH + suffix)) and (mpi := installed_mpi(bench, ranks)):
            found.setdefault(mpi.name, mpi)
    if not found:
        raise TuneError(f"found no {BENCH} with an mpiexec; put them on PATH, or give --mpi")
    return list(found.values())


def parse_mpi(text: str) -> Mpi:
    name, words = parse_command(text, BENCH)
    return Mpi(name, words[:-1], words[-1])


def under_nct(name: str, mpi: Mpi, hints: dict[str, str]) -> Contender:
    options = [f"--hint={key}={value}" for key, value in hints.items()]
    return Contender(name, mpi.launcher, ["nct-run", mpi.bench, *options], mpi.stock)


def patched_mpich(prefix: Path, ranks: int) -> Contender:
    """Only Hydra binds ranks, and a small build has none, so the system's may stand in."""
    folder = prefix.absolute() / "bin"
    if not (bench := shutil.which(BENCH, path=folder)):
        raise TuneError(f"{prefix}/bin has no {BENCH}")
    if not (
        launcher := shutil.which("mpiexec.hydra", path=folder) or find_program("mpiexec.hydra")
    ):
        raise TuneError(f"found no mpiexec.hydra in {prefix}/bin or on PATH")
    program = [bench, "--hint=nct_ds_method=adaptive"]
    return Contender("patched", [launcher, *binding(ranks)], program, STOCK_NAMES["mpich"])


def everyone(mpis: Sequence[Mpi], added: Sequence[plan.Contender]) -> list[Contender]:
    by_name = {mpi.name: mpi for mpi in mpis}
    require_known("MPI", [each.mpi for each in added if each.mpi], list(by_name))
    return [
        *(Contender(mpi.stock, mpi.launcher, [mpi.bench]) for mpi in mpis),
        *(under_nct(f"nct-{mpi.name}", mpi, {}) for mpi in mpis),
        *(under_nct(each.name, by_name.get(each.mpi, mpis[0]), each.hints) for each in added),
    ]


def with_front(contender: Contender, nct_run: str) -> Contender:
    if contender.program[0] != "nct-run":
        return contender
    if not (front := find_program(nct_run)):
        raise TuneError(f"'{nct_run}' is not a program; name an nct-run with --nct-run")
    return replace(contender, program=[front, *contender.program[1:]])


def choose(field: Sequence[Contender], only: Sequence[str], nct_run: str) -> list[Contender]:
    by_name = {each.name: each for each in field}
    require_known("contender", only, list(by_name))
    return [with_front(by_name[name], nct_run) for name in only or by_name]

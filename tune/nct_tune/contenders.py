"""Finds the MPIs, and chooses who competes on them."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from . import TuneError
from .hint_keys import check_key
from .machine import libraries_of
from .plan import Contender, Mpi

BENCH = "mpi-pattern-bench"
FIXED_METHODS = ("naive", "romio", "simple", "extent", "scanfile")
NO_SIEVING = {"romio_ds_read": "disable", "romio_ds_write": "disable"}


def is_open_mpi(bench: str) -> bool:
    return any("libopen-pal" in path.name for path in libraries_of(bench))


def installed_mpi(bench: str) -> Mpi | None:
    name = "openmpi" if is_open_mpi(bench) else "mpich"
    beside = Path(bench).parent
    launcher = (
        shutil.which(f"mpiexec.{name}", path=beside)
        or shutil.which("mpiexec", path=beside)
        or shutil.which(f"mpiexec.{name}")
        or shutil.which("mpiexec")
    )
    if not launcher:
        return None
    # Open MPI alone would pin a rank, and its threads, to one core.
    flags = ["--bind-to", "none", "--oversubscribe"] if name == "openmpi" else []
    if name == "openmpi" and os.geteuid() == 0:
        flags.append("--allow-run-as-root")
    front = shutil.which("nct-run", path=beside)
    return Mpi(name, [launcher, *flags, "-n", "{ranks}", *([front] if front else []), bench])


def find_mpis() -> list[Mpi]:
    """One MPI of each family, whose benchmark lies beside this program or on PATH."""
    path = os.pathsep.join([str(Path(sys.argv[0]).absolute().parent), *os.get_exec_path()])
    found: dict[str, Mpi] = {}
    for suffix in ("", ".mpich", ".openmpi"):
        if (bench := shutil.which(BENCH + suffix, path=path)) and (mpi := installed_mpi(bench)):
            found.setdefault(mpi.name, mpi)
    if not found:
        raise TuneError(f"found no {BENCH} with an mpiexec; put them on PATH, or give --mpi")
    return list(found.values())


def one_mpi(given: Mpi | None) -> Mpi:
    return given or find_mpis()[0]


def parse_command(text: str, bench: str) -> tuple[str, list[str]]:
    """Reads NAME=LAUNCHER ... BENCH."""
    name, _, command = text.partition("=")
    words = [os.path.expanduser(word) for word in shlex.split(command)]
    if not name.strip() or len(words) < 2:
        raise ValueError(f"'{text}' is not of the form 'NAME=LAUNCHER ... {bench}'")
    for program in (words[0], words[-1]):
        if not shutil.which(program):
            raise ValueError(f"'{program}' is not a program")
    return name.strip(), words


def parse_mpi(text: str) -> Mpi:
    """Reads NAME=LAUNCHER [FLAGS] [nct-run] BENCH."""
    name, words = parse_command(text, BENCH)
    if not any("{ranks}" in word for word in words):
        words[1:1] = ["-n", "{ranks}"]
    return Mpi(name, words)


def parse_hint(text: str) -> tuple[str, str]:
    key, _, value = (part.strip() for part in text.partition("="))
    if not key or not value:
        raise ValueError(f"'{text}' is not of the form KEY=VALUE")
    check_key(key)
    return key, value


def parse_contender(text: str) -> Contender:
    """Reads NAME[@MPI][:KEY=VALUE,...]."""
    match = re.fullmatch(r"([^@:=]+)(?:@([^:]+))?(?::(.*))?", text.strip())
    if not match:
        raise ValueError(f"'{text}' is not of the form NAME[@MPI][:KEY=VALUE,...]")
    hints = dict(parse_hint(hint) for hint in (match[3] or "").split(",") if hint.strip())
    return Contender(match[1].strip(), (match[2] or "").strip(), hints)


def choose(
    mpis: Sequence[Mpi], added: Sequence[Contender], methods: bool, only: Sequence[str]
) -> list[Contender]:
    """The stock peers and NCT, then the user's own, who replace any of the same name."""
    open_mpis = [mpi.name for mpi in mpis if is_open_mpi(mpi.command[-1])]
    others = [mpi.name for mpi in mpis if mpi.name not in open_mpis]
    home = (others + open_mpis)[0]
    field = [Contender("romio", home, {}), Contender("romio-no-sieving", home, NO_SIEVING)]
    field = field if others else []
    field += [Contender("ompio", mpi, {}) for mpi in open_mpis[:1]]
    field.append(Contender("nct", home, {"nct_ds_method": "adaptive"}))
    if methods:
        field += [Contender(f"nct-{m}", home, {"nct_ds_method": m}) for m in FIXED_METHODS]
    field += [Contender(c.name, c.mpi or home, c.hints) for c in added]

    by_name = {contender.name: contender for contender in field}
    require_known("MPI", [c.mpi for c in field], [mpi.name for mpi in mpis])
    require_known("contender", only, list(by_name))
    return [by_name[name] for name in only or by_name]


def require_known(kind: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise TuneError(f"there is no {kind} '{name}', only: {', '.join(known)}")

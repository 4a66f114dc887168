"""What a campaign ran on."""

from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

from .plan import Plan

LOCAL = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "tmpfs", "ramfs", "overlay"}


def output_of(*command: str) -> str:
    """Empty if the program is missing: a description is no reason to stop."""
    if not shutil.which(command[0]):
        return ""
    return subprocess.run(
        command, capture_output=True, errors="replace", check=False
    ).stdout.strip()


def libraries_of(program: str) -> list[Path]:
    listing = output_of("ldd", shutil.which(program) or program)
    return [Path(path) for path in re.findall(r"=> (/.*) \(0x", listing)]


def file_system_of(directory: str) -> str:
    mounts = output_of("findmnt", "-n", "-o", "FSTYPE", "-T", directory).splitlines()
    return mounts[-1] if mounts else "unknown"


def is_remote(file_system: str) -> bool:
    return file_system.lower() not in LOCAL


def cases(directory: Path, directions: list[str], caches: list[str] | None) -> list[str]:
    """Over a network, what a job reads is seldom in its node's cache."""
    usual = ["cold"] if is_remote(file_system_of(str(directory))) else ["warm", "cold"]
    return [f"{cache} {direction}" for cache in caches or usual for direction in directions]


def describe(directory: str) -> dict[str, str]:
    cpu = re.search(r"model name\s*: (.*)", output_of("cat", "/proc/cpuinfo"))
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return {
        "host": platform.node(),
        "system": platform.platform(),
        "processor": f"{os.cpu_count()} x {cpu[1] if cpu else platform.machine()}",
        "memory": f"{memory / 2**30:.1f} GiB",
        "file system": file_system_of(directory),
    } | {
        name: os.environ[name]
        for name in ("NCT_HINTS", "NCT_HINTS_FILE", "ROMIO_HINTS", "LD_PRELOAD")
        if name in os.environ
    }


def software(plan: Plan) -> dict[str, int]:
    """When each program and library last changed, so that no campaign resumes on a new build."""
    files = set()
    for mpi in plan.mpis:
        files |= set(libraries_of(mpi.command[-1]))
        for program in (Path(found) for word in mpi.command if (found := shutil.which(word))):
            files.add(program)
            if program.name == "nct-run":
                files |= set(program.parent.parent.glob("lib*/nct/*.so"))
    return {str(file): file.stat().st_mtime_ns for file in sorted(files)}

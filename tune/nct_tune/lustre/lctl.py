"""Reads and sets parameters through lctl, on all nodes of a job."""

from __future__ import annotations

import os
import platform
import re
import shlex
import subprocess
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from errno import ENOENT
from pathlib import Path
from typing import TypeVar

from .. import TuneError
from ..machine import output_of
from . import parameters
from .parameters import SUBSYSTEMS, Values

T = TypeVar("T")

PATIENCE = 120
NODES_AT_ONCE = 32
NOT_FOUND = 127
SSH = "ssh -o BatchMode=yes {node}"
SRUN = "srun --overlap --nodes=1 --ntasks=1 --nodelist={node}"


def parse_nodes(text: str) -> list[str]:
    names = output_of("scontrol", "show", "hostnames", "--", text) if "[" in text else text
    nodes = list(dict.fromkeys(names.replace(",", " ").split()))
    if not nodes or not all(re.fullmatch(r"\w[\w.@-]*", node) for node in nodes):
        raise ValueError(f"'{text}' is no list of nodes; ranges such as n[1-4] need scontrol")
    return nodes


def nodes_of_the_job() -> list[str]:
    if listed := os.environ.get("PBS_NODEFILE"):
        return parse_nodes(Path(listed).read_text())
    return parse_nodes(os.environ.get("SLURM_JOB_NODELIST") or platform.node())


@dataclass(frozen=True)
class Client:
    node: str
    remote: Sequence[str]  # the command that runs another on the node
    privilege: Sequence[str]
    file_system: str  # empty for all

    def lctl(self, *calls: Sequence[str]) -> subprocess.CompletedProcess[str]:
        """The script goes to standard input, which ssh and srun both pass on unchanged."""
        lines = [f"{shlex.join([*self.privilege, 'lctl', *call])} </dev/null" for call in calls]
        try:
            return subprocess.run(
                [*self.remote, "sh"],
                input="\n".join(["PATH=$PATH:/usr/sbin", *lines, ""]),
                capture_output=True,
                errors="replace",
                timeout=PATIENCE,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise TuneError(f"lctl on {self.node} gave no answer in {PATIENCE} s") from None

    def failure(self, done: subprocess.CompletedProcess[str]) -> TuneError:
        cause = "it is not installed" if done.returncode == NOT_FOUND else done.stderr.strip()
        return TuneError(f"cannot use lctl on {self.node}: {cause[-300:] or done.returncode}")

    def names(self) -> list[str]:
        """Of all that can be set, on all file systems. Empty if none is mounted."""
        done = self.lctl(["list_param", "-F", *(f"{each}.*.*" for each in SUBSYSTEMS)])
        names = re.findall(r"^(\w+\.[^\s.]+\.\w+)=$", done.stdout, re.MULTILINE)
        if not names and not (done.returncode == ENOENT and "list_param" in done.stderr):
            raise self.failure(done)
        return [name for name in names if parameters.is_setting(parameters.leaf_of(name))]

    def values(self, names: Iterable[str]) -> Values:
        """Leaves out what cannot be read, or could not be set back."""
        if not (wanted := set(names)):
            return {}
        patterns = {parameters.key_of(name).replace(".", ".*.") for name in wanted}
        done = self.lctl(["get_param", *sorted(patterns)])
        _, *parts = re.split(rf"(?m)^((?:{'|'.join(SUBSYSTEMS)})\.[^\s=]+)=", done.stdout)
        if not parts:
            raise self.failure(done)
        return {
            name: value
            for name, shown in zip(parts[::2], parts[1::2])
            if name in wanted
            and (value := parameters.settable_form(parameters.leaf_of(name), shown))
        }

    def read(self) -> Values:
        return self.values(
            name
            for name in self.names()
            if self.file_system in ("", parameters.file_system_of(name))
        )

    def set(self, pairs: Iterable[tuple[str, str]]) -> str:
        """Returns the complaints. Only reading back tells what took effect."""
        return self.lctl(*(["set_param", f"{name}={value}"] for name, value in pairs)).stderr


@dataclass(frozen=True)
class Cluster:
    nodes: Sequence[str]
    remote: Sequence[str] | None
    privilege: Sequence[str]
    file_system: str

    def client(self, node: str) -> Client:
        remote = self.remote or shlex.split(SRUN if "SLURM_JOB_ID" in os.environ else SSH)
        if node in (platform.node(), platform.node().partition(".")[0]):
            remote = []
        words = [word.replace("{node}", node) for word in remote]
        return Client(node, words, self.privilege, self.file_system)

    def on_each(self, work: Callable[[Client], T]) -> dict[str, T]:
        """Whatever goes wrong, no work is under way any more when this ends."""
        with ThreadPoolExecutor(NODES_AT_ONCE) as pool:
            return dict(zip(self.nodes, pool.map(work, map(self.client, self.nodes))))

    def read(self) -> dict[str, Values]:
        found = self.on_each(Client.read)
        if bare := [node for node, values in found.items() if not values]:
            what = f"file system {self.file_system}" if self.file_system else "file system"
            raise TuneError(f"no Lustre {what} is mounted on {' '.join(bare)}")
        return found

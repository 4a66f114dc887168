"""Reads and sets parameters through lctl, on the nodes of a job and on servers."""

from __future__ import annotations

import os
import platform
import re
import shlex
import subprocess
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from errno import ENOENT
from pathlib import Path
from typing import TypeVar

from .. import TuneError
from ..machine import output_of
from . import parameters
from .parameters import SUBSYSTEMS, Place, Readings, Values, file_systems_in
from .servers import CLIENT, ROLES, SETTINGS, TARGETS, Servers, belongs_to

T = TypeVar("T")

PATIENCE = 120
NODES_AT_ONCE = 32
NOT_FOUND = 127
ERRNOS = range(126)  # any other status is from ssh, srun or a signal
PATTERNS = {CLIENT: [f"{each}.*.*" for each in SUBSYSTEMS]} | SETTINGS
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
class Access:
    """How lctl is run on hosts of one kind."""

    remote: Sequence[str] | None  # with {node}
    privilege: Sequence[str]


@dataclass(frozen=True)
class Host:
    place: Place
    remote: Sequence[str]  # the command that runs another on the node
    privilege: Sequence[str]
    file_system: str  # empty for all

    @property
    def node(self) -> str:
        return self.place.node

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

    def ask(self, *call: str) -> subprocess.CompletedProcess[str]:
        """An answer that was cut short would give a wrong original, or make a device seem gone."""
        if (done := self.lctl(call)).returncode not in ERRNOS:
            raise self.failure(done)
        return done

    def names(self) -> list[str]:
        """Of all that can be set, on all file systems. Empty if none is mounted."""
        done = self.ask("list_param", "-F", *PATTERNS[self.place.role])
        names = re.findall(r"^([\w-]+\.\S+\.\w+)=$", done.stdout, re.MULTILINE)
        if not names and not (done.returncode == ENOENT and "list_param" in done.stderr):
            raise self.failure(done)
        return [name for name in names if parameters.is_setting(parameters.leaf_of(name))]

    def values(self, names: Iterable[str]) -> Values:
        """Leaves out what cannot be read, or could not be set back."""
        if not (wanted := set(names)):
            return {}
        done = self.ask("get_param", *sorted(set(map(parameters.pattern_of, wanted))))
        subsystems = "|".join([*SUBSYSTEMS, *ROLES])
        _, *parts = re.split(rf"(?m)^((?:{subsystems})\.[^\s=]+)=", done.stdout)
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
            if belongs_to(self.place.role, name)
            if not self.file_system or parameters.file_system_of(name) in ("", self.file_system)
        )

    def set(self, pairs: Iterable[tuple[str, str]]) -> str:
        """Returns the complaints. Only reading back tells what took effect."""
        calls = [["set_param", f"{name}={value}"] for name, value in pairs]
        return self.lctl(*calls).stderr if calls else ""


@dataclass(frozen=True)
class Cluster:
    nodes: Sequence[str]
    to_nodes: Access
    to_servers: Access
    file_system: str
    servers: Servers = field(default_factory=dict)

    @property
    def places(self) -> list[Place]:
        hosts = {CLIENT: list(self.nodes)} | self.servers
        return [Place(node, role) for role, nodes in hosts.items() for node in nodes]

    def host(self, place: Place) -> Host:
        """Servers are no part of a job, so srun does not reach them."""
        access = self.to_nodes if place.role == CLIENT else self.to_servers
        in_job = place.role == CLIENT and "SLURM_JOB_ID" in os.environ
        remote = access.remote or shlex.split(SRUN if in_job else SSH)
        if place.node in (platform.node(), platform.node().partition(".")[0]):
            remote = []
        words = [word.replace("{node}", place.node) for word in remote]
        return Host(place, words, access.privilege, self.file_system)

    def on_each(self, places: Sequence[Place], work: Callable[[Host], T]) -> dict[Place, T]:
        """Whatever goes wrong, no work is under way any more when this ends."""
        with ThreadPoolExecutor(NODES_AT_ONCE) as pool:
            return dict(zip(places, pool.map(work, map(self.host, places))))

    def read(self) -> Readings:
        found = self.on_each(self.places, Host.read)
        if bare := [place for place, values in found.items() if not file_systems_in(values)]:
            role = bare[0].role
            what = f"Lustre file system {self.file_system}".strip()
            what = what if role == CLIENT else f"{TARGETS[role]} of a {what}"
            nodes = " ".join(place.node for place in bare if place.role == role)
            raise TuneError(f"no {what} is mounted on {nodes}")
        return found

    def read_for_campaign(self) -> Readings:
        """A server is shared, so a campaign must leave no doubt which of its targets it means."""
        found = self.read()
        mounted = file_systems_in(n for at in found if at.role == CLIENT for n in found[at])
        served = file_systems_in(n for at in found if at.role != CLIENT for n in found[at])
        if len(served) > 1:
            names = " and ".join(sorted(served))
            raise TuneError(f"the servers hold {names}; name one of them with --filesystem")
        if foreign := served - mounted:
            raise TuneError(f"the servers hold {min(foreign)}, which no node has mounted")
        return found

"""The names and values of Lustre's parameters, and how they bear on each other."""

from __future__ import annotations

import mmap
import re
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from .servers import CLIENT, is_of_a_service, role_of

SUBSYSTEMS = ("osc", "llite", "mdc")
HINTS = "hints"

Changes = dict[str, str]  # by key: osc.max_dirty_mb, obdfilter.*.brw_size or hints.nct_max_hole
Values = dict[str, str]  # by full name: osc.lustre-OST0000-osc-ffff8801b7caf000.max_dirty_mb
Snapshot = dict[str, str]  # by key with its file system: osc.lustre.max_dirty_mb


class Place(NamedTuple):
    """One host may have several roles."""

    node: str
    role: str


Readings = dict[Place, Values]

# Writable, but they count or command. Reading some of them sends requests, or takes long.
NOT_SETTINGS = re.compile(
    r".*(stats.*|_stat|ping|import|state|timeouts|_cached_mb|_uuid|dump_.*|idle_connect|pcc)"
    r"|cur_.*|active|pinger_recov|root_squash|nosquash_nids"
)
READ_AHEAD = ("max_read_ahead_mb", "max_read_ahead_per_file_mb", "max_read_ahead_whole_mb")
# Those that others bound or move, in the order in which they are set, after all others.
DEPENDENT = (*READ_AHEAD, "short_io_bytes", "max_mod_rpcs_in_flight", "max_dirty_mb")
LARGEST = {"max_rpcs_in_flight": 256, "max_dirty_mb": 2047, "max_pages_per_rpc": 4096}
LARGEST |= dict.fromkeys(["brw_size", "readcache_max_io_mb", "writethrough_max_io_mb"], 64)
SWITCHES = dict.fromkeys(["true", "on", "yes"], "1") | dict.fromkeys(["false", "off", "no"], "0")


def leaf_of(name: str) -> str:
    return name.rpartition(".")[2]


def device_of(name: str) -> str:
    return name.rpartition(".")[0]


def pattern_of(name: str) -> str:
    """What lctl takes for this parameter on all devices."""
    return name if is_of_a_service(name) else f"{name.partition('.')[0]}.*.{leaf_of(name)}"


def key_of(name: str) -> str:
    return pattern_of(name).replace(".*.", ".") if role_of(name) == CLIENT else pattern_of(name)


def file_system_of(name: str) -> str:
    """Empty for a service."""
    if is_of_a_service(name):
        return ""
    return re.sub(r"-((OST|MDT)[0-9a-f]{4}(-.*)?|[0-9a-f]+)$", "", name.split(".")[1])


def file_systems_in(names: Iterable[str]) -> set[str]:
    return set(map(file_system_of, names)) - {""}


def is_setting(leaf: str) -> bool:
    return leaf == "max_cached_mb" or not NOT_SETTINGS.fullmatch(leaf)


def in_order(names: Iterable[str]) -> list[str]:
    """Lustre refuses a threads_max beneath threads_min, and the reverse, so one comes twice."""
    ranks = {leaf: rank for rank, leaf in enumerate(DEPENDENT)}
    ordered = sorted(names, key=lambda name: ranks.get(leaf_of(name), -1))
    return [name for name in ordered if leaf_of(name) == "threads_max"] + sorted(
        ordered, key=lambda name: leaf_of(name) == "threads_max"
    )


def at_stake(name: str, keys: Iterable[str]) -> bool:
    """Whether setting these keys may change this parameter."""
    own = key_of(name)
    neighbour = any(key.partition(".")[0] == own.partition(".")[0] for key in keys)
    return own in keys or (neighbour and role_of(name) == CLIENT and leaf_of(name) in DEPENDENT)


def settable_form(leaf: str, shown: str) -> str | None:
    """What would set a parameter to what lctl shows; None if that cannot be told."""
    if found := re.search(rf"^{re.escape(leaf)}:\s*(\S+)", shown, re.MULTILINE) or re.search(
        r"\[(\S+)\]", shown
    ):
        return found[1]
    return shown.strip() if len(shown.split()) == 1 else None


def as_lustre_shows(leaf: str, typed: str) -> str:
    """Lustre's units are all powers of 1024."""
    text = re.sub(r"(?<=\d)\s+(?=[a-z]+$)", "", typed.lower().strip())
    if not re.fullmatch(r"[a-z0-9_.-]{1,64}", text):
        raise ValueError(f"{typed!r} is no value for {leaf}")
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?)(?:([kmgt])i?b?)?", text)):
        return SWITCHES.get(text, text)
    number = Decimal(match[1])
    if match[2]:
        units = {
            "_mb": 1 << 20,
            "brw_size": 1 << 20,
            "_kb": 1 << 10,
            "pages_per_rpc": mmap.PAGESIZE,
        }
        unit = next((size for ending, size in units.items() if leaf.endswith(ending)), 1)
        number = number * 1024 ** ("kmgt".index(match[2]) + 1) / unit
    return f"{number.normalize():f}"


def snapshot_of(readings: Readings) -> Snapshot:
    """One value for all nodes and devices; where they differ, each value with its places."""
    places: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for (node, _), values in readings.items():
        for name, value in values.items():
            target = re.search(r"(OST|MDT)[0-9a-f]{4}", name)
            key = pattern_of(name).replace("*", file_system_of(name))
            places[key][value].append(f"{node}:{target[0]}" if target else node)

    def spell(values: dict[str, list[str]]) -> str:
        usual, *others = sorted(values, key=lambda value: -len(values[value]))
        return "; ".join([usual, *(f"{value} on {' '.join(values[value])}" for value in others)])

    return {key: spell(places[key]) for key in sorted(places)}


def hints_in(changes: Changes) -> dict[str, str]:
    prefix = f"{HINTS}."
    return {key.removeprefix(prefix): v for key, v in changes.items() if key.startswith(prefix)}


def parameters_in(changes: Changes) -> Changes:
    return {key: value for key, value in changes.items() if key.partition(".")[0] != HINTS}


def describe(changes: Changes) -> str:
    pairs = [f"{key.removeprefix(f'{HINTS}.')}={value}" for key, value in changes.items()]
    return " ".join(pairs) or "unchanged"

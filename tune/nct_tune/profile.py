"""Profiles, as in docs/administrators/profile.md: a file system's costs, and learned rules."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from . import LineError, TuneError, ini, read_small_file
from .settings import TUNABLE, Setting, describe, setting_of
from .signature import Signature
from .units import format_rate, format_size, format_time, parse_rate, parse_size, parse_time

VERSION = 1
MOST_RULES = 64
CASES = ("warm read", "warm write", "cold read", "cold write")
ANY_SIZE = (0, 2**63 - 1)


@dataclass(frozen=True)
class Costs:
    latency: float  # of one request alone
    bandwidth: float
    latency_gain: float = 1  # from requests in flight, and from helper threads
    bandwidth_gain: float = 1
    sieve_bandwidth: float = 0  # of the data in a sieved window; 0 if it is unknown
    hole_bandwidth: float = 0  # of its holes, which may need no copying
    copy_per_block: float = 0


@dataclass(frozen=True)
class Rule:
    when: str
    data: tuple[int, int] = ANY_SIZE
    holes: tuple[int, int] = ANY_SIZE
    setting: Setting = ()
    gain: float = 1

    def fits(self, case: str, signature: Signature) -> bool:
        sizes_fit = signature.data.fits(*self.data) and signature.holes.fits(*self.holes)
        return case == self.when and sizes_fit

    def __str__(self) -> str:
        return (
            f"For a {self.when} of blocks from {format_range(self.data)} with holes from "
            f"{format_range(self.holes)}, use {describe(self.setting)}: {self.gain:.2f}x"
        )


@dataclass(frozen=True)
class Profile:
    costs: dict[str, Costs] = field(default_factory=dict)  # of all cases, or of none
    rules: Sequence[Rule] = ()
    block_size: int = 4096
    lock: float = 0
    misalignment_penalty: float = 0

    def rule_for(self, case: str, signature: Signature) -> Rule | None:
        return next((rule for rule in self.rules if rule.fits(case, signature)), None)


def format_range(sizes: tuple[int, int]) -> str:
    return " to ".join(map(format_size, sizes))


def parse_range(text: str) -> tuple[int, int]:
    sizes = [parse_size(part) for part in re.split(r"\sto\s", text.lower(), maxsplit=1)]
    if len(sizes) != 2 or sizes[0] >= sizes[1]:
        raise ValueError(f"'{text}' is not a range of sizes, such as 4K to 1M")
    return sizes[0], sizes[1]


def parse_case(text: str) -> str:
    if (case := " ".join(text.lower().split())) not in CASES:
        raise ValueError(f"'{text}' is not one of: {', '.join(CASES)}")
    return case


def within(parse: Callable[[str], float], least: float, most: float) -> Callable[[str], float]:
    def checked(text: str) -> float:
        if not least <= (value := parse(text)) <= most:
            raise ValueError(f"'{text}' is not from {least:g} to {most:g}")
        return value

    return checked


TIME, RATE = within(parse_time, 0, 1000), within(parse_rate, 1, 1e15)
FACTOR = within(float, 1e-3, 1e6)
Parsers = dict[str, Callable[[str], Any]]
TOP_KEYS: Parsers = {
    "block_size": within(parse_size, 1, 2**40),
    "lock": TIME,
    "misalignment_penalty": TIME,
}
COST_KEYS: Parsers = {
    "latency": within(parse_time, 1e-9, 1000),
    "bandwidth": RATE,
    "latency_gain": FACTOR,
    "bandwidth_gain": FACTOR,
    "sieve_bandwidth": RATE,
    "hole_bandwidth": RATE,
    "copy_per_block": TIME,
}
RULE_KEYS: Parsers = {"when": parse_case, "data": parse_range, "holes": parse_range, "gain": FACTOR}


def values_of(entries: Sequence[ini.Entry], parsers: Parsers) -> dict[str, Any]:
    values = {}
    for entry in entries:
        if entry.key not in parsers:
            raise LineError(entry.line, f"'{entry.key}' is no key of this section")
        try:
            values[entry.key] = parsers[entry.key](entry.value)
        except ValueError as error:
            raise LineError(entry.line, f"{entry.key}: {error}") from None
    return values


def is_rule(section: ini.Section) -> bool:
    return section.name.split()[:1] == ["rule"]


def rule_of(section: ini.Section) -> Rule:
    values = values_of(section.entries, RULE_KEYS | TUNABLE)
    if "when" not in values:
        raise LineError(section.line, "the rule lacks a line such as when = cold read")
    setting = setting_of({key: str(values.pop(key)) for key in TUNABLE if key in values})
    return Rule(**values, setting=setting)


def costs_of(sections: Sequence[ini.Section]) -> dict[str, Costs]:
    for section in sections:
        if section.name not in CASES:
            raise LineError(section.line, f"[{section.name}] is no section, as [cold read] is")
    costs = {}
    for case in CASES if sections else ():
        own = [section for section in sections if section.name == case]
        values = values_of([entry for section in own for entry in section.entries], COST_KEYS)
        if not values.keys() >= {"latency", "bandwidth"}:
            raise LineError((own or sections)[-1].line, f"[{case}] needs a latency and a bandwidth")
        costs[case] = Costs(**values)
    return costs


def parse(lines: list[str]) -> Profile:
    top, *sections = ini.parse(lines)
    first = top.entries[0] if top.entries else ini.Entry(1, "", "")
    if first.key != "version" or not re.fullmatch("[1-9][0-9]{0,8}", first.value):
        raise LineError(first.line, "a profile starts with version = 1")
    if int(first.value) > VERSION:
        raise LineError(first.line, f"it has format {first.value}, and needs a newer nct-tune")
    rules = [section for section in sections if is_rule(section)]
    if len(rules) > MOST_RULES:
        raise LineError(rules[MOST_RULES].line, f"a profile has at most {MOST_RULES} rules")
    return Profile(
        costs_of([section for section in sections if not is_rule(section)]),
        [rule_of(section) for section in rules],
        **values_of(top.entries[1:], TOP_KEYS),
    )


def lines_of(path: Path) -> list[str]:
    try:
        return read_small_file(path).decode("utf-8-sig", "surrogateescape").splitlines()
    except FileNotFoundError:
        raise TuneError(f"there is no profile {path}; nct-tune calibrate makes one") from None


def read(path: Path) -> Profile:
    try:
        return parse(lines_of(path))
    except LineError as error:
        raise error.within(path) from None


def format_costs(profile: Profile, title: str) -> list[str]:
    formats: dict[str, Callable[[float], str]] = {}
    formats |= dict.fromkeys(["latency", "copy_per_block"], format_time)
    formats |= dict.fromkeys(["bandwidth", "sieve_bandwidth", "hole_bandwidth"], format_rate)
    lines = [
        f"; {' '.join(title.split())}",
        f"version = {VERSION}",
        f"block_size = {format_size(profile.block_size)}",
        f"lock = {format_time(profile.lock)}",
        f"misalignment_penalty = {format_time(profile.misalignment_penalty)}",
    ]
    for case, costs in profile.costs.items():
        lines += ["", f"[{case}]"]
        lines += [f"{k} = {formats.get(k, '{:.3g}'.format)(v)}" for k, v in asdict(costs).items()]
    return lines


def format_rule(rule: Rule) -> list[str]:
    return [
        *("", "[rule]", f"when = {rule.when}"),
        *(f"data = {format_range(rule.data)}", f"holes = {format_range(rule.holes)}"),
        *(f"{key} = {format_size(value)}" for key, value in rule.setting),
        f"gain = {rule.gain:.3g}",
    ]


def kept_lines(path: Path, keeps: Callable[[ini.Section], bool]) -> list[str]:
    """Sections stay as they were typed, comments and all."""
    read(path)
    lines = lines_of(path)
    sections = ini.parse(lines)
    starts = [max(section.line - 1, 0) for section in sections]
    spans = zip(sections, starts, [*starts[1:], len(lines)])
    return [line for section, start, end in spans if keeps(section) for line in lines[start:end]]


def replace_file(path: Path, lines: list[str]) -> None:
    """In one step, since running jobs may read it."""
    try:
        parse(lines)
    except LineError as error:
        raise TuneError(f"{path} stays as it was, since {error}") from None
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip() + "\n"
    draft.write_text(text, encoding="utf-8", errors="surrogateescape")
    if path.exists():
        draft.chmod(path.stat().st_mode)
    draft.replace(path)


def save_costs(path: Path, profile: Profile, title: str) -> None:
    rules = kept_lines(path, is_rule) if path.exists() else []
    replace_file(path, [*format_costs(profile, title), "", *rules])


def save_rules(path: Path, cases: Collection[str], rules: Sequence[Rule]) -> None:
    """In place of the old rules of these cases."""
    kept = [f"version = {VERSION}"]
    if path.exists():
        kept = kept_lines(path, lambda each: not is_rule(each) or rule_of(each).when not in cases)
    replace_file(path, kept + [line for rule in rules for line in format_rule(rule)])

"""Campaigns in the JSON format of Plehn's thesis, with hints as one more kind of option."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import LineError, located_json, read_small_file
from ..hint_keys import check_key
from ..located_json import Value
from .benchmark import parse_command
from .parameters import HINTS, SUBSYSTEMS, SWITCHES, Changes, as_lustre_shows, is_setting

VERSION = 1
MOST_ITEMS = 200


@dataclass(frozen=True)
class Action:
    options: list[Changes]  # each is tried alone
    commands: list[str]
    revert: bool = True


def members(value: Value, what: str, known: Collection[str] | None = None) -> dict[str, Value]:
    """Letter case does not count in keys, and spaces stand for underscores."""
    if not isinstance(value.content, tuple):
        raise LineError(value.line, f"{what} must be an object, in {{ }}")
    found: dict[str, Value] = {}
    for typed, member in value.content:
        key = "_".join(typed.lower().split())
        if known is not None and key not in known:
            raise LineError(member.line, f"{typed!r} is no key of {what}, only: {', '.join(known)}")
        if key in found:
            raise LineError(member.line, f"{typed!r} stands twice in {what}")
        found[key] = member
    return found


def items(value: Value, what: str) -> list[Value]:
    if not isinstance(value.content, list) or not 0 < len(value.content) <= MOST_ITEMS:
        raise LineError(value.line, f"{what} must be a list of 1 to {MOST_ITEMS} items, in [ ]")
    return value.content


def needed(found: dict[str, Value], key: str, owner: Value) -> Value:
    if key not in found:
        raise LineError(owner.line, f'"{key}" is missing')
    return found[key]


def text_of(value: Value, what: str) -> str:
    if isinstance(value.content, bool):
        return json.dumps(value.content)
    if not isinstance(value.content, str) or not value.content.strip():
        raise LineError(value.line, f"{what} must be a number or some text")
    return value.content.strip()


def change_of(group: str, key: str, text: str) -> tuple[str, str]:
    if group == HINTS:
        check_key(key)
    if not re.fullmatch(r"[a-z0-9_:]+" if group == HINTS else r"[a-z0-9_]+", key):
        raise ValueError(f"{key!r} is no name of a setting")
    if group == HINTS:
        if '"' in text or not text.isprintable():
            raise ValueError(f"the value of {key} cannot hold quotes or line ends")
        return f"{group}.{key}", text
    if not is_setting(key):
        raise ValueError(f"{key} is no setting that could be restored")
    return f"{group}.{key}", as_lustre_shows(key, text)


def changes_of(groups: dict[str, Value]) -> Changes:
    changes = []
    for group, settings in groups.items():
        for key, value in members(settings, group).items():
            try:
                changes.append(change_of(group, key, text_of(value, key)))
            except ValueError as error:
                raise LineError(value.line, str(error)) from None
    return dict(sorted(changes))


def command_of(benchmark: Value) -> str:
    value = needed(members(benchmark, "a benchmark", ["cmd"]), "cmd", benchmark)
    try:
        return parse_command(text_of(value, "cmd"))
    except ValueError as error:
        raise LineError(value.line, str(error)) from None


def reverts(post: Value | None) -> bool:
    if not post or not (value := members(post, "post", ["revert"]).get("revert")):
        return True
    word = text_of(value, "revert").lower()
    if (switch := SWITCHES.get(word, word)) not in ("0", "1"):
        raise LineError(value.line, "revert must be true or false")
    return switch == "1"


def action_of(value: Value) -> Action:
    found = members(value, "an action", ["options", HINTS, "benchmarks", "post"])
    shared = changes_of({HINTS: found[HINTS]}) if HINTS in found else {}
    listed = found.get("options")
    options = [
        dict(
            sorted((shared | changes_of(members(each, "an option", [*SUBSYSTEMS, HINTS]))).items())
        )
        for each in (items(listed, "options") if listed and listed.content != [] else [])
    ]
    commands = map(command_of, items(needed(found, "benchmarks", value), "benchmarks"))
    return Action(options or [shared], list(dict.fromkeys(commands)), reverts(found.get("post")))


def parse(data: bytes) -> list[Action]:
    top = located_json.parse(data)
    found = members(top, "a campaign", ["version", "actions"])
    if "version" in found and text_of(found["version"], "version") != str(VERSION):
        raise LineError(found["version"].line, f"this nct-tune knows only version {VERSION}")
    return [action_of(each) for each in items(needed(found, "actions", top), "actions")]


def read(path: Path) -> list[Action]:
    try:
        return parse(read_small_file(path))
    except LineError as error:
        raise error.within(path) from None


def nested(changes: Changes) -> dict[str, dict[str, int | str]]:
    groups: dict[str, dict[str, int | str]] = {}
    for key, value in changes.items():
        group, _, leaf = key.partition(".")
        whole = re.fullmatch("0|[1-9][0-9]{0,14}", value)
        groups.setdefault(group, {})[leaf] = int(value) if whole else value
    return groups


def to_json(actions: Sequence[Action]) -> str:
    listed = [
        {
            "options": [nested(changes) for changes in action.options],
            "benchmarks": [{"cmd": command} for command in action.commands],
            "post": {"revert": action.revert},
        }
        for action in actions
    ]
    return json.dumps({"version": VERSION, "actions": listed}, indent=2) + "\n"

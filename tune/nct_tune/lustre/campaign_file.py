"""Campaigns in the JSON format of Plehn's thesis, with options for servers and hints added."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from .. import LineError, located_json, read_small_file
from ..hint_keys import check_key
from ..located_json import Value
from .benchmark import parse_command
from .lctl import parse_nodes
from .parameters import HINTS, SUBSYSTEMS, SWITCHES, Changes, as_lustre_shows, is_setting, leaf_of
from .servers import CLIENT, SETTINGS, Servers, role_of, setting_named

VERSION = 1
MOST_ITEMS = 200


@dataclass(frozen=True)
class Action:
    options: list[Changes]  # each is tried alone
    commands: list[str]
    revert: bool = True


@dataclass(frozen=True)
class Campaign:
    actions: list[Action]
    servers: Servers = field(default_factory=dict)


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
    if group in SETTINGS:
        key = setting_named(group, key)
        return key, as_lustre_shows(leaf_of(key), text)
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


def option_of(value: Value, servers: Servers) -> Changes:
    groups = members(value, "an option", [*SUBSYSTEMS, *SETTINGS, HINTS])
    for role in groups:
        if role in SETTINGS and role not in servers:
            advice = f'name them beside "actions", as in "servers": {{"{role}": ["{role}1"]}}'
            raise LineError(groups[role].line, f'"{role}" has no hosts; {advice}')
    return changes_of(groups)


def hosts_of(value: Value, role: str) -> list[str]:
    """A list, or one text as --nodes takes it."""
    hosts = []
    for each in items(value, role) if isinstance(value.content, list) else [value]:
        if not isinstance(each.content, str):
            raise LineError(each.line, f"{role} must be a list of the names of hosts")
        try:
            hosts += parse_nodes(each.content)
        except ValueError as error:
            raise LineError(each.line, str(error)) from None
    return list(dict.fromkeys(hosts))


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


def action_of(value: Value, servers: Servers) -> Action:
    found = members(value, "an action", ["options", HINTS, "benchmarks", "post"])
    shared = changes_of({HINTS: found[HINTS]}) if HINTS in found else {}
    listed = found.get("options")
    options = [
        dict(sorted((shared | option_of(each, servers)).items()))
        for each in (items(listed, "options") if listed and listed.content != [] else [])
    ]
    commands = map(command_of, items(needed(found, "benchmarks", value), "benchmarks"))
    return Action(options or [shared], list(dict.fromkeys(commands)), reverts(found.get("post")))


def parse(data: bytes) -> Campaign:
    top = located_json.parse(data)
    found = members(top, "a campaign", ["version", "servers", "actions"])
    if "version" in found and text_of(found["version"], "version") != str(VERSION):
        raise LineError(found["version"].line, f"this nct-tune knows only version {VERSION}")
    roles = members(found["servers"], "servers", SETTINGS) if "servers" in found else {}
    servers = {role: hosts_of(roles[role], role) for role in sorted(roles)}
    actions = items(needed(found, "actions", top), "actions")
    return Campaign([action_of(each, servers) for each in actions], servers)


def read(path: Path) -> Campaign:
    try:
        return parse(read_small_file(path))
    except LineError as error:
        raise error.within(path) from None


def nested(changes: Changes) -> dict[str, dict[str, int | str]]:
    groups: dict[str, dict[str, int | str]] = {}
    for key, value in changes.items():
        group, leaf = key.split(".", 1) if role_of(key) == CLIENT else (role_of(key), key)
        whole = re.fullmatch("0|[1-9][0-9]{0,14}", value)
        groups.setdefault(group, {})[leaf] = int(value) if whole else value
    return groups


def to_json(campaign: Campaign) -> str:
    listed = [
        {
            "options": [nested(changes) for changes in action.options],
            "benchmarks": [{"cmd": command} for command in action.commands],
            "post": {"revert": action.revert},
        }
        for action in campaign.actions
    ]
    servers = {"servers": campaign.servers} if campaign.servers else {}
    return json.dumps({"version": VERSION, **servers, "actions": listed}, indent=2) + "\n"

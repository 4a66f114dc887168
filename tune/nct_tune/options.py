"""Types and options that the commands share."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from .contenders import parse_mpi
from .units import parse_size, split_list

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


class Parsed(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    def __init__(self, name: str, parse: Callable[[str], object]) -> None:
        self.name, self.parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self.parse(value) if isinstance(value, str) else value
        except ValueError as error:
            self.fail(str(error), param, ctx)


def list_of(name: str, parse: Callable[[str], object]) -> Parsed:
    """Items between commas; one that is named twice counts once."""
    return Parsed(f"{name},...", lambda text: list(dict.fromkeys(map(parse, split_list(text)))))


def choices(*words: str) -> Parsed:
    def parse(text: str) -> str:
        if text.lower() not in words:
            raise ValueError(f"'{text}' is not one of: {', '.join(words)}")
        return text.lower()

    return list_of("|".join(words), parse)


def positive_size(text: str) -> int:
    if (size := parse_size(text)) == 0:
        raise ValueError(f"'{text}' must be at least 1")
    return size


SIZE, MPI = Parsed("size", positive_size), Parsed("name=command", parse_mpi)
DIRECTORY = click.Path(exists=True, file_okay=False, writable=True, path_type=Path)


def together(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, option: option(inner), options[::-1], command)


def directory_argument(required: bool) -> Decorator:
    return click.argument("directory", type=DIRECTORY, required=required)


def profile_option(meaning: str) -> Decorator:
    kind = click.Path(dir_okay=False, path_type=Path)
    return click.option("--profile", "profile_path", type=kind, default="nct.profile", help=meaning)


def sampling_options(repeats: int) -> Decorator:
    return together(
        click.option("--size", type=SIZE, default="64M", help="The span of a pass."),
        click.option("--repeats", type=click.IntRange(2), default=repeats, help="Samples of each."),
    )


mpi_option: Decorator = click.option(
    "--mpi", type=MPI, help="A launcher and its mpi-pattern-bench.  [default: one installed]"
)
case_options = together(
    click.option("--direction", type=choices("read", "write"), default="read,write"),
    click.option(
        "--cache", type=choices("warm", "cold"), help="[default: both; cold over a network]"
    ),
)


def store_option(exists: bool) -> Decorator:
    return click.option(
        "--store",
        type=click.Path(exists=exists, dir_okay=False, path_type=Path),
        default="nct-tune.db",
        help="The SQLite file of all runs.",
    )

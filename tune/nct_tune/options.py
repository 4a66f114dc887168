"""Types and options that the commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from .units import parse_size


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
    return Parsed(
        f"{name},...", lambda text: list(dict.fromkeys(parse(i.strip()) for i in text.split(",")))
    )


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


def store_option(exists: bool) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        "--store",
        type=click.Path(exists=exists, dir_okay=False, path_type=Path),
        default="nct-tune.db",
        help="The SQLite file of all runs.",
    )

"""The nct-tune program."""

import sqlite3

import click

from . import TuneError
from .grid_command import grid
from .report_command import report


@click.group(context_settings={"show_default": True, "help_option_names": ["-h", "--help"]})
@click.version_option(package_name="nct-tune")
def commands() -> None:
    """Benchmark campaigns and reports for non-contiguous MPI-IO."""


commands.add_command(grid)
commands.add_command(report)


def main() -> None:
    try:
        commands(prog_name="nct-tune")
    except (TuneError, OSError, sqlite3.Error) as error:
        click.echo(f"nct-tune: {error}", err=True)
        raise SystemExit(2) from None

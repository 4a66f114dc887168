"""The nct-tune program."""

import io
import signal
import sqlite3
import sys

import click

from . import VERSION, TuneError
from .advise_command import advise
from .calibrate import calibrate
from .check import check
from .grid_command import grid
from .learn_command import learn
from .lustre.commands import lustre
from .patterns.command import patterns
from .report_command import report


@click.group(
    commands=[advise, calibrate, check, grid, learn, lustre, patterns, report],
    context_settings={"show_default": True, "help_option_names": ["-h", "--help"]},
)
@click.version_option(VERSION)
def commands() -> None:
    """Measure a file system, and tell which MPI-IO hints and Lustre settings to use."""


def main() -> None:
    # A batch system's stop then cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name need not be text
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        commands(prog_name="nct-tune")
    except (TuneError, OSError, sqlite3.Error) as error:
        click.echo(f"nct-tune: {error}", err=True)
        raise SystemExit(2) from None

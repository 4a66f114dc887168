"""Tells which MPI-IO hints and Lustre settings to use. See docs/administrators/tune.md."""

from __future__ import annotations

from pathlib import Path

VERSION = "0.1.0"
LARGEST_TYPED_FILE = 1 << 20
STRAY_BYTES = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}


class TuneError(Exception):
    """A problem that the user can mend; it is shown without a traceback."""


class LineError(Exception):
    """From a reader that does not know its file's name."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line

    def within(self, path: Path) -> TuneError:
        return TuneError(f"{path}:{self.line}: {self}")


def read_small_file(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(LARGEST_TYPED_FILE + 1)
    if len(data) > LARGEST_TYPED_FILE:
        raise TuneError(f"{path} is larger than the limit of 1 MiB")
    return data


def as_text(given: str | bytes) -> str:
    """For a name that may not be UTF-8. Such bytes count as Latin-1, as in NCT's reports."""
    text = given.decode("utf-8-sig", "surrogateescape") if isinstance(given, bytes) else given
    return text.translate(STRAY_BYTES)

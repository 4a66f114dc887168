"""INI files with the line of everything in them, as NCT's C code reads them."""

import configparser
from collections.abc import Iterator
from dataclasses import dataclass

from . import LineError


@dataclass(frozen=True)
class Entry:
    line: int
    key: str
    value: str


@dataclass(frozen=True)
class Section:
    line: int  # 0 for what precedes the first heading
    name: str
    entries: list[Entry]


def unquoted(value: str) -> str:
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return value[1:-1].strip() if quoted else value


def parse(lines: list[str]) -> list[Section]:
    """Names and keys come in lower case, and may repeat."""
    number = 0

    def numbered() -> Iterator[str]:
        nonlocal number
        yield "[0 ]"
        for number, line in enumerate(map(str.strip, lines), start=1):
            yield f"[{number} {line[1:]}" if line.startswith("[") else line

    class Parser(configparser.RawConfigParser):
        def optionxform(self, optionstr: str) -> str:
            return f"{number} {optionstr.lower()}"

    parser = Parser(delimiters=["="], inline_comment_prefixes=[";", "#"])
    try:
        parser.read_file(numbered())
    except configparser.ParsingError as error:
        raise LineError(error.errors[0][0] - 1, "expected key = value, or [section]") from None
    sections = []
    for heading in parser.sections():
        line, *words = heading.lower().split()
        keys = [(*key.split(" ", 1), value) for key, value in parser.items(heading)]
        entries = [Entry(int(at), key, unquoted(value.strip())) for at, key, value in keys]
        sections.append(Section(int(line), " ".join(words), entries))
    return sections

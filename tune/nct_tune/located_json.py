"""JSON in which every value knows its line, for errors that name it."""

import json
import json.decoder
import json.scanner
import re
from bisect import bisect
from dataclasses import dataclass
from typing import Any

from . import LineError


@dataclass(frozen=True)
class Value:
    line: int
    content: Any  # a list of values, a tuple of (key, value), text, a bool or None


def parse(data: bytes) -> Value:
    """Numbers stay text, as they were typed."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise LineError(data[: error.start].count(b"\n") + 1, "this is not UTF-8") from None
    text = re.sub(r"\r\n?", "\n", text)
    breaks = [match.start() for match in re.finditer("\n", text)]

    def located(scan: Any) -> Any:
        def scan_value(string: str, start: int) -> tuple[Value, int]:
            content, end = scan(string, start)
            return Value(bisect(breaks, start) + 1, content), end

        return scan_value

    decoder: Any = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, parse_float=str)
    parse_object, parse_array = decoder.parse_object, decoder.parse_array
    decoder.parse_object = lambda at, strict, scan, *more: parse_object(
        at, strict, located(scan), *more
    )
    decoder.parse_array = lambda at, scan: parse_array(at, located(scan))
    decoder.scan_once = located(json.scanner.py_make_scanner(decoder))  # type: ignore[attr-defined]
    try:
        value: Value = decoder.decode(text)
    except json.JSONDecodeError as error:
        found = text[error.pos :].split("\n", 1)[0][:20]
        raise LineError(error.lineno, f"this is not JSON: {error.msg}, at {found!r}") from None
    except RecursionError:
        raise LineError(1, "this is nested far more deeply than a campaign") from None
    return value

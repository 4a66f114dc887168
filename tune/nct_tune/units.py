"""Sizes and times as people type them, with the units of NCT's hints."""

import re
from fractions import Fraction

BYTES = {"": 1, "b": 1, "byte": 1, "bytes": 1}
for power, letter in enumerate("kmgt", start=1):
    BYTES |= dict.fromkeys([letter, f"{letter}i", f"{letter}ib"], 1024**power)
    BYTES[f"{letter}b"] = 1000**power

MICROSECONDS = {"": 10**6, "s": 10**6, "sec": 10**6, "ms": 1000, "us": 1, "µs": 1, "min": 6 * 10**7}


def quantity(text: str, units: dict[str, int], expected: str) -> Fraction:
    match = re.fullmatch(r"([0-9]+\.?[0-9]*|\.[0-9]+)\s*(\S*)", text.strip().lower())
    if not match or match[2] not in units:
        raise ValueError(f"'{text}' is not {expected}")
    return Fraction(match[1]) * units[match[2]]


def parse_size(text: str) -> int:
    size = quantity(text, BYTES, "a size such as 100, 4K, 1 MiB or 10MB")
    if size.denominator != 1:
        raise ValueError(f"'{text}' is not a whole number of bytes")
    return int(size)


def parse_time(text: str) -> float:
    return float(quantity(text, MICROSECONDS, "a time such as 30ms or 0.5s") / 10**6)


def format_size(size: int) -> str:
    """The shortest exact form, which parse_size() reads back."""
    forms = [
        f"{size // BYTES[u.lower()]}{u}"
        for u in ("G", "GB", "M", "MB", "K", "kB")
        if size > 1000 and size % BYTES[u.lower()] == 0
    ]
    return forms[0] if forms else str(size)

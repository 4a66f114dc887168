"""Sizes, rates and times as people type them, with the units of NCT's hints."""

from __future__ import annotations

import math
import re
from fractions import Fraction

BYTES = {"": 1, "b": 1, "byte": 1, "bytes": 1}
RATES: dict[str, int] = {}
for power, letter in enumerate("kmgt", start=1):
    BYTES |= dict.fromkeys([letter, f"{letter}i", f"{letter}ib"], 1024**power)
    BYTES[f"{letter}b"] = 1000**power
    RATES[f"{letter}bit"] = 1000**power // 8
RATES = {unit + per: size for unit, size in (RATES | BYTES).items() for per in ("", "/s", "/sec")}

NANOSECONDS = dict.fromkeys(["", "s", "sec", "seconds"], 10**9) | {"min": 60 * 10**9}
NANOSECONDS |= {"ms": 10**6, "msec": 10**6, "ns": 1, "nsec": 1}
NANOSECONDS |= dict.fromkeys(["us", "usec", "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s"], 1000)


def quantity(text: str, units: dict[str, int], expected: str) -> tuple[Fraction, int]:
    """The number, and the worth of its unit."""
    number = r"(?:[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})(?:e[+-]?[0-9]{1,2})?"
    match = re.fullmatch(f"({number})(.*)", text.strip().lower())
    if not match or (unit := "".join(match[2].split())) not in units:
        raise ValueError(f"'{text}' is not {expected}")
    return Fraction(match[1]), units[unit]


def split_list(text: str) -> list[str]:
    """A comma that may as well group digits, as in 1,024 or 65,536, is refused."""
    for match in re.finditer(r"(?<![0-9.])(?=([0-9]{1,3}),([0-9]{3})(?![0-9]))", text):
        joined = int(match[1] + match[2])
        if match[2].startswith("0") or (joined > 1000 and joined & (joined - 1) == 0):
            raise ValueError(
                f"'{match[1]},{match[2]}' may be one number or two: "
                "leave the comma out, or put a space after it"
            )
    return [item.strip() for item in text.split(",")]


def parse_size(text: str) -> int:
    number, unit = quantity(text, BYTES, "a size such as 100, 4K, 1 MiB or 10MB")
    if unit == 1 and number.denominator != 1:
        raise ValueError(f"'{text}' is not a whole number of bytes")
    return math.floor(number * unit + Fraction(1, 2))


def parse_rate(text: str) -> float:
    number, unit = quantity(text, RATES, "a rate such as 500 MB/s or 10 Gbit/s")
    return float(number * unit)


def parse_time(text: str) -> float:
    number, unit = quantity(text, NANOSECONDS, "a time such as 30ms or 0.5s")
    return float(number * unit / 10**9)


def format_size(size: int) -> str:
    """The shortest exact form, which parse_size() reads back."""
    forms = [
        f"{size // BYTES[u.lower()]}{u}"
        for u in ("G", "GB", "M", "MB", "K", "kB")
        if size > 1000 and size % BYTES[u.lower()] == 0
    ]
    return forms[0] if forms else str(size)


def in_thousands(value: float, units: list[str]) -> str:
    """To three digits; each unit is worth a thousand of the one before."""
    value = float(f"{value:.3g}")
    power = sum(value >= 1000**each for each in range(1, len(units)))
    return f"{value / 1000**power:g} {units[power]}"


def format_amount(size: float) -> str:
    return in_thousands(size, ["B", "kB", "MB", "GB", "TB"])


def format_rate(rate: float) -> str:
    return f"{format_amount(rate)}/s"


def format_time(seconds: float) -> str:
    return in_thousands(seconds * 1e9, ["ns", "us", "ms", "s"])

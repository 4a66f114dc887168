"""The hints that a rule may set, and the combinations of them that are tried."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from .plan import Contender
from .units import format_size, parse_size

Setting = tuple[tuple[str, int], ...]  # sorted; the empty one is NCT's default


def limited(least: int, most: int) -> Callable[[str], int | str]:
    def parse(text: str) -> int | str:
        if text.strip().lower() == "auto":
            return "auto"
        if not least <= (value := parse_size(text)) <= most:
            raise ValueError(f"'{text}' is not from {least} to {format_size(most)}")
        return value

    return parse


TUNABLE = {
    "nct_buffer_size": limited(1, 2**40),
    "nct_max_hole": limited(0, 2**40),
    "nct_queue_depth": limited(1, 256),
}
# These say where the bytes or the report go, and not how a call moves them.
NEUTRAL = ("nct_stats", "striping_", "start_iodevice", "cb_", "romio_cb_")

SKIP, SIEVE = {"nct_max_hole": "0"}, {"nct_max_hole": "4M"}
DEEP = {"nct_queue_depth": "128", "nct_buffer_size": "16M"}
CANDIDATES = {
    "nct": {},
    "skip": SKIP,
    "sieve": SIEVE,
    "alone": {"nct_queue_depth": "1"},
    "small": {"nct_buffer_size": "1M"},
    "deep": DEEP,
    "skip-deep": SKIP | DEEP,
    "sieve-deep": SIEVE | DEEP,
}
ADAPTIVE = {"nct_ds_method": "adaptive"}
SOLE_WRITER = {"romio_ds_write": "enable"}


def setting_of(hints: Mapping[str, str]) -> Setting:
    values = {key: TUNABLE[key](hints[key]) for key in TUNABLE if key in hints}
    return tuple((key, value) for key, value in values.items() if isinstance(value, int))


def is_learnable(hints: Mapping[str, str]) -> bool:
    """Whether the hints differ from the defaults only in what a rule can set."""
    defaults = ADAPTIVE | {"nct_profile": "off", "nct_locking": "auto"}
    return all(
        key in TUNABLE or key.startswith(NEUTRAL) or defaults.get(key) == value.lower()
        for key, value in hints.items()
    )


def hints_of(setting: Setting) -> dict[str, str]:
    return {key: format_size(value) for key, value in setting}


def describe(setting: Setting) -> str:
    return " ".join(f"{key}={value}" for key, value in hints_of(setting).items()) or "the defaults"


def contenders(mpi: str) -> list[Contender]:
    return [Contender(name, mpi, ADAPTIVE | hints) for name, hints in CANDIDATES.items()]

"""What the collective calls of a file cost, and the hints that kept NCT from a better way."""

from collections.abc import Iterator

from .machine import is_remote
from .profile import Costs
from .records import WAYS, Usage
from .units import format_amount, format_time

DOMINANT = 2  # the exchange's time over that of the owners' I/O


def report(usage: Usage) -> Iterator[str]:
    collective, ranks = usage.collective, usage.ranks
    for name, way in collective.ways.items():
        yield (
            f"{way.calls:,} collective calls ran {WAYS[name]}, and moved "
            f"{format_amount(way.bytes)} in {format_time(way.seconds / ranks)}."
        )
    if collective.exchanged_bytes:
        yield (
            f"On average a rank spent {format_time(collective.exchange_seconds / ranks)} in the "
            f"exchange, waiting included, and {format_time(collective.io_seconds / ranks)} in I/O "
            "as an owner."
        )


def ran_small_pieces_alone(usage: Usage, figures: Costs) -> bool:
    """Over a network, for most of the time, and in blocks too small to hide the latency."""
    return (
        usage.ranks > 1
        and is_remote(usage.file_system)
        and 2 * usage.collective.alone.seconds > usage.seconds
        and usage.signature.data.mean < figures.latency * figures.bandwidth
    )


def exchanged_in_vain(usage: Usage) -> bool:
    """On a local file, whose page cache the ranks share anyway."""
    collective = usage.collective
    return (
        not is_remote(usage.file_system)
        and collective.exchange_seconds > DOMINANT * collective.io_seconds
        and 2 * collective.exchange_seconds > usage.seconds
    )


def remedies(usage: Usage, figures: Costs) -> Iterator[str]:
    """They have no expected gain, since the model of nct-tune is that of one rank."""
    key = f"romio_cb_{usage.direction}"
    value = usage.hints.get(key)
    if value == "disable" and ran_small_pieces_alone(usage, figures):
        yield (
            f"Remove {key}=disable, or overrule it with {key}=automatic: each rank moved its own "
            "small pieces over the network, where NCT may join those of all ranks."
        )
    if value == "enable" and exchanged_in_vain(usage):
        yield (
            f"Remove {key}=enable, or overrule it with {key}=automatic: the exchange took most of "
            "the time, and the ranks share the page cache of a local file without it."
        )

"""Many small independent calls, which nct_hold_size joins. adio/report/verdict.c has this rule."""

from .machine import is_remote
from .records import Usage, Way
from .units import parse_size

HINT = {"nct_hold_size": "16M"}
MANY = 100
# Below these sizes, a request costs more than its bytes.
SMALL_LOCALLY, SMALL_REMOTELY = 4 << 10, 64 << 10
WORDS = {
    "read": "nct_hold_size reads ahead for those that lie close together.",
    "write": "nct_hold_size holds them back, and joins them into large requests.",
}
PRICE = (
    "Its price: other processes see written bytes only after a sync, a collective call or the "
    "close, and a killed job loses them."
)


def independent(usage: Usage) -> Way:
    rest = Way(usage.calls - usage.unserved_collective_calls, usage.bytes, usage.seconds)
    for way in usage.collective.ways.values():
        calls = rest.calls - way.calls * usage.ranks
        rest = Way(calls, rest.bytes - way.bytes, rest.seconds - way.seconds)
    return rest


def are_held(usage: Usage) -> bool:
    try:
        return parse_size(usage.hints.get("nct_hold_size", "0")) > 0
    except ValueError:
        return False


def dominate(usage: Usage) -> bool:
    """Whether they are contiguous, take most of the time, and are still a request each."""
    calls = independent(usage)
    small = SMALL_REMOTELY if is_remote(usage.file_system) else SMALL_LOCALLY
    # A read from a mapping is as quick as one from a buffer.
    requests = usage.requests + (usage.mapped_windows if usage.direction == "write" else 0)
    return (
        calls.calls > MANY
        and calls.bytes < small * calls.calls
        and 10 * usage.signature.holes.count <= calls.calls
        and 2 * requests > calls.calls
        and 2 * calls.seconds > usage.seconds
        and not are_held(usage)
    )


def remarks(usage: Usage) -> list[str]:
    return [f"Small independent calls took most of the time. {WORDS[usage.direction]}", PRICE]

"""The ways of a collective call: the hints that force each, and what the statistics say of them."""

from . import settings
from .call_forms import DIRECTIONS

ALONE = {"romio_cb_read": "disable", "romio_cb_write": "disable"}
EXCHANGE = {"romio_cb_read": "enable", "romio_cb_write": "enable"}
FORCE = {
    "alone": ALONE,
    "in_node": EXCHANGE | {"nct_ranks_per_node": 0},
    "across_nodes": EXCHANGE | {"nct_ranks_per_node": 1},
}
WAYS = tuple(FORCE)
EXCHANGES = WAYS[1:]


def calls_by_way(file, directions=DIRECTIONS):
    """Of the latest close, without the ways that no call took."""
    stats = file.stats()
    counts = {way: sum(stats[d]["collective"][way]["calls"] for d in directions) for way in WAYS}
    return {way: count for way, count in counts.items() if count}


def taken(way):
    """The way of a call that is forced into `way`. Each writer of a log has its own files."""
    return "alone" if settings.COMPRESSED else way


def expect_way(file, way, calls, directions=DIRECTIONS):
    assert calls_by_way(file, directions) == ({taken(way): calls} if calls else {})

"""Two ranks at the same bytes, with the worst interleaving forced rather than hoped for.

Each race also runs with locks that exclude nobody, where it must go wrong: that proves that the
test can see the fault.
"""

import contextlib

import pytest

from . import settings
from .checked_file import ALWAYS_SIEVE
from .job import Each
from .ways import EXCHANGES, FORCE

WITH_AND_WITHOUT_LOCKS = pytest.mark.parametrize("locks", [True, False], ids=["locks", "control"])


def expected_outcome(locks):
    if locks:
        return contextlib.nullcontext()
    return pytest.raises(AssertionError, match="differs at byte")


def race(pair, first, second, *, locks, **pause):
    """Stops rank 0 in the middle of `first`, until rank 1 has done `second` or waits for a lock.

    The outcome must be that of `first` followed by `second`.
    """
    job = pair.job
    transfers = [pair.predict(0, *first), pair.predict(1, *second)]
    pair.watch([0], pause=True, ignore_locks=not locks, **pause)
    pair.watch([1], announce_waits=True, ignore_locks=not locks)

    job.send(0, "transfer", **transfers[0].arguments)
    assert job.receive(0).event == "paused"
    job.send(1, "transfer", **transfers[1].arguments)
    second_reply = job.receive(1)
    job.send(0, "resume")
    first_reply = job.receive(0)
    if second_reply.event == "waiting":
        second_reply = job.receive(1)

    transfers[0].check(first_reply)
    transfers[1].check(second_reply)


# The data and hole of rank 1's view, and its call; all start in the first hole of rank 0's view.
WRITES_INTO_A_HOLE = {
    "contiguous view": (8, 0, "write_at", 8),
    "nonblocking": (8, 0, "iwrite_at", 8),
    "inside one block": (8, 8, "write", 5),
    "sieved": (8, 8, "write", 80),
}


def race_for_a_hole(pair, name, locks):
    data, hole, call, size = WRITES_INTO_A_HOLE[name]
    pair.set_view(Each([pair.strided_view(8, 8), pair.strided_view(data, hole, displacement=8)]))
    race(pair, ("write", pair.bytes(200)), (call, pair.bytes(size)), locks=locks, target="write")


@WITH_AND_WITHOUT_LOCKS
@pytest.mark.parametrize("size", [1000, 0], ids=["old holes", "new holes"])
@pytest.mark.parametrize("name", WRITES_INTO_A_HOLE)
@pytest.mark.in_place
def test_a_sieved_write_does_not_undo_a_write_into_its_holes(pair, name, size, locks):
    pair.fill(size)
    with expected_outcome(locks), pair.open(ALWAYS_SIEVE):
        race_for_a_hole(pair, name, locks)


@WITH_AND_WITHOUT_LOCKS
@pytest.mark.in_place
def test_nor_a_write_through_a_separate_open(pair, locks):
    pair.fill(1000)
    with expected_outcome(locks), pair.open(ALWAYS_SIEVE, separately=True):
        race_for_a_hole(pair, "contiguous view", locks)


@WITH_AND_WITHOUT_LOCKS
@pytest.mark.in_place
def test_sieving_that_starts_at_set_info_makes_other_ranks_lock(pair, locks):
    pair.fill(1000)
    with expected_outcome(locks), pair.open({"nct_ds_method": "naive"}):
        pair.set_view(Each([pair.strided_view(8, 8), pair.strided_view(8, 0, displacement=8)]))
        pair.set_info(ALWAYS_SIEVE)
        race(
            pair, ("write", pair.bytes(200)), ("write", pair.bytes(8)), locks=locks, target="write"
        )


@WITH_AND_WITHOUT_LOCKS
@pytest.mark.parametrize(
    ("first", "second"), [("write", "write"), ("write", "read"), ("read", "write")]
)
@pytest.mark.parametrize(
    ("method", "hole"), [("naive", 8), ("romio", 8), ("adaptive", 8), ("adaptive", 0)]
)
def test_atomic_calls_do_not_tear(pair, method, hole, first, second, locks):
    if settings.COMPRESSED and not locks and second == "write":
        pytest.skip("in a log, this race comes out right even without locks")
    pair.fill(1000)
    buffer = pair.bytes(400)
    with expected_outcome(locks), pair.open({"nct_ds_method": method, "nct_buffer_size": 100}):
        pair.set_view(pair.strided_view(8, hole))
        pair.job.run("set_atomicity", atomic=True)
        # The byte limit makes even a contiguous call take several steps.
        pause = {"target": first, "spared": 2, "byte_limit": 100}
        race(pair, (first, buffer), (second, buffer), locks=locks, **pause)


@WITH_AND_WITHOUT_LOCKS
@pytest.mark.in_place
def test_separate_opens_that_always_lock(pair, locks):
    pair.fill(1000)
    hints = ALWAYS_SIEVE | {"nct_locking": "always"}
    with expected_outcome(locks), pair.open(hints, "RDWR UNIQUE_OPEN", separately=True):
        race_for_a_hole(pair, "contiguous view", locks)


@pytest.mark.parametrize("way", EXCHANGES)
@pytest.mark.plain
def test_no_rank_leaves_an_exchange_before_its_data_is_written(pair, way):
    """Or its next write, into a hole or over its own bytes, would race with the owner."""
    pair.fill(1000)
    with pair.open(ALWAYS_SIEVE | FORCE[way], "RDWR UNIQUE_OPEN"):
        pair.set_view(pair.interleaved_views())
        transfers = [pair.predict(0, "write_all", pair.bytes(80))]
        transfers.append(pair.predict(1, "write_all", pair.bytes(80)))
        pair.watch([0], target="write", pause=True)
        for rank, transfer in enumerate(transfers):
            pair.job.send(rank, "transfer", **transfer.arguments)
        assert pair.job.receive(0).event == "paused"
        assert pair.job.is_silent(1, seconds=0.1)
        pair.job.send(0, "resume")
        for rank, transfer in enumerate(transfers):
            transfer.check(pair.job.receive(rank))


@pytest.mark.parametrize("hints", [{"romio_cb_write": "disable"}, {"nct_locking": "always"}])
def test_no_rank_runs_ahead_into_the_next_ordered_call(pair, hints):
    with pair.open(hints | {"nct_ds_method": "adaptive"}):
        transfers = [pair.predict(rank, "write_ordered", pair.bytes(10)) for rank in (0, 1)]
        pair.job.send(0, "transfer", **transfers[0].arguments)
        assert pair.job.is_silent(0, seconds=0.1)
        pair.job.send(1, "transfer", **transfers[1].arguments)
        for rank, transfer in enumerate(transfers):
            transfer.check(pair.job.receive(rank))

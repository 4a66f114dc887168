"""System calls that fail, stop short or are interrupted, and file systems without locks."""

import errno

import pytest

from .call_forms import DIRECTIONS
from .checked_file import ALWAYS_SIEVE, METHODS

ERROR_CLASSES = {"ENOSPC": "NO_SPACE", "EDQUOT": "QUOTA", "EIO": "IO"}


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("data", "hole", "byte_limit"), [(8, 8, 5), (40000, 100, 13350)], ids=["small", "large"]
)
def test_short_and_interrupted_calls_are_resumed(file, method, direction, data, hole, byte_limit):
    file.fill(5 * (data + hole) + 3)
    with file.open({"nct_ds_method": method, "nct_max_hole": 4096, "nct_locking": "always"}):
        file.set_view(file.strided_view(data, hole))
        file.watch(byte_limit=byte_limit, interrupt=True)
        file.transfer(f"{direction}_at", file.bytes(8 * data), 1)
        assert getattr(file.counters(), direction) > 10


@pytest.mark.parametrize("name", ERROR_CLASSES)
@pytest.mark.parametrize("hole", [0, 8], ids=["contiguous", "strided"])
@pytest.mark.parametrize("call", ["write_at", "iwrite_at", "write_shared", "write_at_all"])
def test_a_failed_write_names_its_cause_and_the_file(file, call, hole, name):
    with file.open():
        file.set_view(file.strided_view(8, hole))
        file.watch(target="write", error=getattr(errno, name))
        (message,) = file.expect_transfer_error(ERROR_CLASSES[name], call, file.bytes(100))
        assert str(file.path) in message


@pytest.mark.parametrize("direction", ["read", pytest.param("write", marks=pytest.mark.in_place)])
def test_a_failed_read_is_not_taken_for_the_end_of_the_file(file, direction):
    file.fill(1000)
    with file.open(ALWAYS_SIEVE):
        file.set_view(file.strided_view())
        file.watch(target="read", error=errno.EIO)
        (message,) = file.expect_transfer_error("IO", direction, file.bytes(100))
        assert str(file.path) in message


@pytest.mark.parametrize("atomic", [False, True], ids=["nonatomic", "atomic"])
@pytest.mark.parametrize(("target", "spared"), [("write", 0), ("write", 2), ("read", 1)])
@pytest.mark.in_place
def test_a_failed_write_releases_its_locks(pair, target, spared, atomic):
    pair.fill(1000)
    with pair.open(ALWAYS_SIEVE | {"nct_buffer_size": 100}):
        pair.set_view(pair.strided_view())
        pair.job.run("set_atomicity", atomic=atomic)
        pair.watch([0], target=target, spared=spared, error=errno.EIO)
        pair.expect_transfer_error("IO", "write_at", pair.bytes(400), ranks=[0])
        pair.transfer("write_at", pair.bytes(400), ranks=[1])  # would hang on a lock left behind
        pair.watch([0])
        pair.transfer("write_at", pair.bytes(200), ranks=[0])


@pytest.mark.in_place
def test_a_failed_sync_is_reported(file):
    with file.open():
        file.exercise()
        file.watch(target="sync", error=errno.EIO)
        file.job.expect_error("IO", "sync")
        file.watch()


@pytest.mark.in_place
def test_a_lock_that_fails_after_the_open_is_an_error(pair):
    pair.fill(1000)
    with pair.open(ALWAYS_SIEVE):
        pair.set_view(pair.strided_view())
        pair.watch(target="lock", error=errno.ENOLCK)
        pair.expect_transfer_error("IO", "write", pair.bytes(100))
        pair.watch()


@pytest.mark.parametrize(
    ("refusing_ranks", "hints"),
    [([0, 1], {}), ([0], {}), ([1], {}), ([], {"nct_locking": "off"})],
    ids=["nowhere", "not on the first rank", "not on the last rank", "switched off"],
)
@pytest.mark.in_place
def test_without_locks_all_ranks_write_exactly(pair, refusing_ranks, hints):
    pair.fill(3000)
    pair.watch()
    pair.watch(refusing_ranks, refuse_locks=True)
    with pair.open(pair.with_stats(ALWAYS_SIEVE | hints)):
        pair.set_view(pair.interleaved_views())
        pair.transfer("write", pair.bytes(400))
        assert [pair.counters(rank).bytes_written for rank in pair.job.ranks] == [400, 400]
        pair.transfer("read_at", pair.bytes(400))
    assert pair.stats()["sieved_writes"] is False
    assert pair.stats()["reason"]
    assert pair.stats()["read"]["windows"]["sieved"] > 0


def test_without_locks_atomic_mode_is_refused(pair):
    pair.watch([1], refuse_locks=True)
    with pair.open():
        pair.job.expect_error("UNSUPPORTED_OPERATION", "set_atomicity", atomic=True)
        assert pair.values("get_atomicity") == [False, False]
        pair.set_view(pair.interleaved_views())
        pair.exercise()

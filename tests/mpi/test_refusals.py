"""Calls that cannot be served: each names its cause, and leaves the file usable."""

import errno

import pytest

from .checked_file import ALWAYS_SIEVE, OPT_IN
from .job import Each
from .oracle import Buffer, View

HUGE = 2**61
OVERFLOWING_TYPES = {
    "stride": lambda t: t.hvector(3, 1, HUGE, t.int),
    "stride in elements": lambda t: t.vector(2, 1, 8, t.resized(t.int, 0, HUGE)),
    "displacement in elements": lambda t: t.indexed(
        [1, 1, 1], [0, 8, 9], t.resized(t.int, 0, HUGE)
    ),
    "member": lambda t: t.struct([1, 3, 1], [0, 8, 9], [t.int, t.resized(t.int, 0, HUGE), t.int]),
}


@pytest.mark.parametrize("name", OVERFLOWING_TYPES)
def test_a_type_that_overflows(file, name):
    datatype = OVERFLOWING_TYPES[name](file.types)
    with file.open():
        file.job.expect_error("TYPE", "set_view", **file.view_arguments(file.byte_view(datatype)))
        arguments = file.transfer_arguments("write_at", file.bytes(100))
        file.job.expect_error(
            "TYPE", "transfer", **arguments | {"type": datatype.description, "count": 1}
        )
        file.exercise()


def test_a_buffer_that_overflows(file):
    arguments = file.transfer_arguments("write_at", file.bytes(100))
    spread = file.types.resized(file.types.int, 0, HUGE)
    with file.open():
        file.job.expect_error("COUNT", "transfer", **arguments | {"type": spread.description})
        file.exercise()


@pytest.mark.usefixtures("large_counts")
@pytest.mark.parametrize("count", [2**60, 2**62])
@pytest.mark.parametrize("call", ["write_at_c", "write_shared_c"])
def test_a_count_that_overflows(file, call, count):
    arguments = file.transfer_arguments(call, Buffer(file.types.int, 1)) | {"count": count}
    with file.open():
        file.job.expect_error("COUNT", "transfer", **arguments)
        file.exercise()


def test_arguments_that_the_mpi_would_check(file):
    types = file.types
    with file.open():
        odd = View(0, types.int, types.strided(6, 2))
        file.job.expect_error("TYPE", "set_view", **file.view_arguments(odd))
        empty = View(0, types.contiguous(0, types.int), types.int)
        file.job.expect_error("TYPE", "set_view", **file.view_arguments(empty))
        file.set_view(View(0, types.int, types.int))
        for offset in (-1, 2**62):
            file.expect_transfer_error("ARG", "read_at", Buffer(types.int, 1), offset)
        file.job.expect_error("ARG", "preallocate", size=-1)
        file.exercise()


def test_ranks_that_preallocate_different_sizes(pair):
    with pair.open():
        pair.job.expect_error("ARG", "preallocate", size=Each([100, 200]))


@pytest.mark.parametrize(
    ("error", "error_class"),
    [
        (errno.EACCES, "ACCESS"),
        (errno.EPERM, "ACCESS"),
        (errno.EROFS, "READ_ONLY"),
        (errno.EFAULT, "BUFFER"),
        (errno.EOVERFLOW, "ARG"),
    ],
)
@pytest.mark.in_place
def test_rare_errors_have_their_class_and_survive_a_long_path(file, error, error_class):
    file.path = file.path.parent / ("d" * 90) / "data"
    file.path.parent.mkdir()
    with file.open():
        file.watch(target="write", error=error)
        (message,) = file.expect_transfer_error(error_class, "write", file.bytes(10))
        assert "data: cannot write" in message
        file.watch()
        file.check_positions()


def test_one_rank_with_a_bad_call_does_not_spoil_a_collective_one(pair):
    pair.fill(1000)
    with pair.open(OPT_IN | {"romio_cb_write": "enable"}):
        pair.set_view(pair.interleaved_views())
        good = pair.predict(0, "write_at_all", pair.bytes(100))
        pair.job.send(0, "transfer", **good.arguments)
        pair.expect_transfer_error("ARG", "write_at_all", pair.bytes(100), 2**62, ranks=[1])
        good.check(pair.job.receive(0))


def test_collective_calls_in_atomic_mode_take_locks(pair):
    pair.fill(1000)
    with pair.open(pair.with_stats(OPT_IN | {"romio_cb_write": "enable"})):
        pair.set_view(pair.interleaved_views(8, 0))
        pair.job.run("set_atomicity", atomic=True)
        pair.transfer("write_all", pair.bytes(200))
    assert pair.stats()["two_phase_calls"] == 0
    assert pair.stats()["write"]["lock_calls"] > 0


@pytest.mark.parametrize(("mode", "hints"), [("RDONLY", {}), ("RDWR", {"nct_locking": "off"})])
def test_atomic_mode_needs_no_locks_for_readers_or_one_rank(file, mode, hints):
    file.fill(100)
    with file.open(OPT_IN | hints, mode):
        file.job.run("set_atomicity", atomic=True)
        file.watch()
        file.transfer("read", file.bytes(50))
        assert file.counters().read > 0
        assert file.counters().lock == 0


@pytest.mark.parametrize("mode", ["RDONLY", "RDWR"])
def test_the_shared_pointer_without_locks(pair, mode):
    pair.fill(100)
    pair.watch(refuse_locks=True)
    with pair.open(mode=mode):
        pair.expect_transfer_error("UNSUPPORTED_OPERATION", "read_shared", pair.bytes(10))
        pair.transfer("read", pair.bytes(10))


@pytest.mark.parametrize("target", ["lock", "read", "write"])
def test_a_shared_pointer_whose_counter_fails_stays_where_it_was(pair, target):
    with pair.open():
        pair.transfer("write_shared", pair.bytes(10), ranks=[0])
        (counter,) = pair.path.parent.glob(".nct-pointer-*")
        pair.job.run("watch", path=str(counter), target=target, error=errno.EIO)
        for message in pair.expect_transfer_error("IO", "write_shared", pair.bytes(10)):
            assert "shared file pointer" in message
        pair.watch()
        pair.transfer("write_shared", pair.bytes(10), ranks=[1])


def test_a_shared_pointer_whose_directory_has_gone(pair):
    home = pair.path.parent / "home"
    home.mkdir()
    pair.path = home / "data"
    with pair.open():
        moved = home.rename(home.with_name("moved"))
        for message in pair.expect_transfer_error("IO", "write_shared", pair.bytes(10)):
            assert "No such file" in message
        moved.rename(home)


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("missing/stats", "No such file"),
        ("data", "is the data file itself"),
        ("/dev/full", "No space left"),
    ],
)
def test_a_report_that_cannot_be_written_spares_the_data(file, target, cause):
    with file.open(OPT_IN | {"nct_stats": file.path.parent / target}):
        file.exercise()
    assert cause in file.job.take_stderr()


@pytest.mark.parametrize(
    ("hints", "served", "words"),
    [
        ({"nct_locking": "off"}, True, "writes are exact: locking is turned off"),
        ({"romio_ds_write": "disable"}, True, "writes are exact: romio_ds_write"),
        ({"nct_ds_method": "off"}, False, "not served: nct_ds_method is off"),
        ({"romio_cb_write": "enable"}, True, "collective, alone: 1 calls moved 10 bytes"),
    ],
)
@pytest.mark.plain
def test_the_report_on_stderr_says_why(file, hints, served, words):
    with file.open(
        ALWAYS_SIEVE | {"nct_stats": "stderr"} | hints, "RDWR CREATE UNIQUE_OPEN", served=served
    ):
        file.transfer("write_all", file.bytes(10))
    assert words in file.job.take_stderr()


def test_an_empty_view_has_an_end_and_offsets(file):
    file.fill(100)
    with file.open():
        file.set_view(file.byte_view(file.types.contiguous(0, file.types.int), 40))
        file.job.run("seek", offset=0, whence="END")
        assert file.values("get_position") == [0]
        assert file.values("get_byte_offset", offset=0) == [40]


@pytest.mark.parametrize("key", ["nct_", "romio_"])
def test_hints_past_the_limit_on_their_length(pair, key):
    hints = OPT_IN | {f"{key}{i}": "x" * 200 for i in range(50)}
    for message in pair.job.expect_error("INFO_VALUE", "open", **pair.open_arguments(hints)):
        assert "longer than 8192" in message
    assert not pair.path.exists()


@pytest.mark.plain
def test_a_report_tells_that_a_reader_has_sieved_no_writes(file):
    file.fill(100)
    with file.open(file.with_stats(), "RDONLY"):
        file.set_view(file.strided_view())
    assert file.stats()["sieved_writes"] is False

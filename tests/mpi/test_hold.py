"""nct_hold_size on plain files and striped containers: held writes, and the read-ahead buffer."""

import errno
import random

import pytest

from . import settings
from .checked_file import MAY_SIEVE, OPT_IN, CheckedFile
from .file_systems import CEPH
from .job import Each, Job
from .oracle import Buffer, assert_same_bytes
from .test_every_fault import sweep
from .ways import ALONE, EXCHANGE, FORCE, WAYS

pytestmark = pytest.mark.skipif(
    settings.CHUNKED or settings.COMPRESSED, reason="arrays and logs hold in their own ways"
)

# With no queue, the driver sees every request.
SERIAL = OPT_IN | {"nct_queue_depth": 1}
HOLD = SERIAL | {"nct_hold_size": "1M"}
SHARED, UNIQUE = "RDWR CREATE", "RDWR CREATE UNIQUE_OPEN"
MODE = SHARED if settings.FRONT == "preload" else UNIQUE  # in which this front holds
DATA_FILES = 3 if settings.CONTAINERS else 1
ROW = 100
preload = pytest.mark.front("preload")


@pytest.fixture(params=[pytest.param(SHARED, marks=preload), UNIQUE], ids=["shared", "unique"])
def mode(request):
    return request.param


def write_rows(file, rows, start=0):
    """The ranks' rows take turns, with a call for each."""
    for row in range(rows):
        first = start + row * file.job.size * ROW
        file.transfer("write_at", file.bytes(ROW), Each(first + r * ROW for r in file.job.ranks))


def read_rows(file, rows, ranks=None, stride=ROW):
    for row in rows:
        file.transfer("read_at", file.bytes(ROW), row * stride, ranks)


def assert_stored(file):
    assert_same_bytes(file.stored(), file.content, "the file")


def requests(file, kind):
    return sum(getattr(file.counters(rank), kind) for rank in file.job.ranks)


def set_size(file, size):
    file.job.run("set_size", size=size)
    file.content = file.content[:size].ljust(size, b"\0")


EVENTS = {
    "sync": lambda file: file.job.run("sync"),
    "write_all": lambda file: file.transfer("write_at_all", file.bytes(0)),
    "read_all": lambda file: file.transfer("read_at_all", file.bytes(0)),
    "barrier": lambda file: file.job.run("barrier"),
    "broadcast": lambda file: file.job.run("broadcast"),
    "set_size": lambda file: set_size(file, len(file.content) - 1),
    "set_atomicity": lambda file: file.job.run("set_atomicity", atomic=True),
    "set_info": lambda file: file.set_info({"nct_hold_size": "2M"}),
}
ORDERING = ("barrier", "broadcast")
each_event = pytest.mark.parametrize(
    "event", [pytest.param(name, marks=[preload] * (name in ORDERING)) for name in EVENTS]
)
alone_and_joined = pytest.mark.parametrize("way", [ALONE, EXCHANGE], ids=["alone", "joined"])


# ---- Held writes ----


@alone_and_joined
@each_event
def test_what_publishes_held_writes(pair, event, way):
    with pair.open(HOLD | way, MODE):
        write_rows(pair, 5)
        assert not pair.stored()
        EVENTS[event](pair)
        assert_stored(pair)


@pytest.mark.parametrize("event", ORDERING)
def test_a_unique_open_holds_across_barriers(pair, event):
    with pair.open(HOLD, UNIQUE):
        write_rows(pair, 2)
        EVENTS[event](pair)
        assert not pair.stored()


@pytest.mark.front("device")
def test_the_device_holds_nothing_without_a_unique_open(pair):
    with pair.open(HOLD, SHARED):
        write_rows(pair, 2)
        assert_stored(pair)


def test_atomic_mode_holds_nothing(pair, mode):
    with pair.open(HOLD, mode):
        pair.job.run("set_atomicity", atomic=True)
        write_rows(pair, 2)
        assert_stored(pair)
        pair.job.run("set_atomicity", atomic=False)
        write_rows(pair, 2)
        assert pair.stored() != pair.content


@pytest.mark.plain
def test_writes_are_published_before_the_mpi_takes_the_file_back(pair, mode):
    with pair.open(HOLD, mode):
        write_rows(pair, 2)
        assert not pair.stored()
        pair.set_view(pair.strided_view(8, 0), {"nct_ds_method": "off"})
        pair.expect_served(False)
        read_rows(pair, range(4))


def test_a_file_that_is_never_closed_loses_nothing(tmp_path):
    file = CheckedFile(Job(1, tmp_path, {"ASAN_OPTIONS": "detect_leaks=0"}), tmp_path)
    try:
        file.job.run("open", **file.open_arguments(HOLD, MODE))
        file.adopt_byte_views()
        write_rows(file, 3)
        assert not file.stored()
    finally:
        file.job.stop()
    assert_stored(file)


@pytest.mark.parametrize("remote", [False, True], ids=["local", "remote"])
def test_only_small_writes_are_held(file, remote):
    largest = 256 << 10 if remote or settings.CONTAINERS else 16 << 10
    file.watch(magic=CEPH * remote)
    with file.open(HOLD, MODE):
        file.transfer("write_at", file.bytes(largest + 1))
        assert_stored(file)
        file.transfer("write_at", file.bytes(largest), largest + 1)
        assert len(file.stored()) == largest + 1


@pytest.mark.parametrize(
    "end", ["sync", "write_all", "close", pytest.param("barrier", marks=preload)]
)
@pytest.mark.parametrize("hints", [{}, FORCE["across_nodes"]], ids=["unforced", "across nodes"])
def test_interleaved_rows_become_few_requests(pair, hints, end):
    pair.watch(magic=CEPH)
    with pair.open(HOLD | hints | {"romio_ds_write": "disable"}, MODE):
        write_rows(pair, 100)
        assert requests(pair, "write") == 0
        if end != "close":
            EVENTS[end](pair)
    assert 0 < requests(pair, "write") <= 2 * DATA_FILES
    assert requests(pair, "bytes_written") == len(pair.content)


@preload
def test_ranks_that_may_have_threads_publish_alone_at_a_barrier(tmp_path):
    job = Job(2, tmp_path, {"NCT_TEST_THREAD_MULTIPLE": "1"})
    pair = CheckedFile(job, tmp_path)
    try:
        pair.watch(magic=CEPH)
        with pair.open(HOLD | {"romio_ds_write": "disable"}, SHARED):
            write_rows(pair, 20)
            job.run("barrier")
            assert_stored(pair)
            assert requests(pair, "write") >= 40
    finally:
        job.stop()


@pytest.mark.parametrize("way", WAYS)
def test_the_latest_of_overlapping_writes_wins(pair, way):
    draw = random.Random(1).randrange
    scattered = Buffer(pair.types.vector(5, 3, 4, pair.types.byte), 2)
    with pair.open(HOLD | FORCE[way], MODE):
        for views in (Each(pair.strided_view(8, 0, 900 * r) for r in pair.job.ranks), None):
            pair.set_view(views or pair.interleaved_views())
            before = pair.stored()
            for _ in range(60):
                buffer = pair.bytes(1 + draw(200)) if draw(4) else scattered
                pair.transfer("write_at", buffer, Each(draw(600) for _ in pair.job.ranks))
            assert pair.stored() == before
            pair.job.run("sync")
            assert_stored(pair)


@pytest.mark.parametrize("call", ["write_at", "iwrite_at", "write_at_all"])
def test_a_write_that_passes_the_hold_is_not_undone_by_it(file, call):
    with file.open(HOLD | {"nct_hold_size": "8K"}, MODE):
        write_rows(file, 3, 1000)
        assert not file.stored()
        file.transfer(call, file.bytes(70_000), 1150)


@pytest.mark.parametrize("offset", [0, 450, 950, 1050, 1250, 1400])
def test_a_rank_reads_its_own_writes(file, offset):
    """In old bytes, across the stored end, in the new hole, amid the rows, and at their end."""
    file.fill(500)
    with file.open(HOLD, MODE):
        write_rows(file, 3, 1000)
        assert len(file.stored()) == 500
        assert file.values("get_size") == [1300]
        file.transfer("read_at", file.bytes(ROW), offset)


def test_a_collective_read_sees_what_others_hold(pair, mode):
    with pair.open(HOLD, mode):
        for start in range(0, 3000, 1000):  # the first reads decide the way of the later ones
            write_rows(pair, 5, start)
            pair.transfer("read_at_all", pair.bytes(1001), start)


def test_no_more_is_held_than_the_hint_allows(file):
    size, most = 8192, 0
    with file.open(HOLD | {"nct_hold_size": size}, MODE):
        file.watch()
        for row in range(300):
            write_rows(file, 1, row * ROW)
            most = max(most, len(file.content) - file.counters().bytes_written)
        assert size // 2 < most <= size


@pytest.mark.parametrize("way", WAYS)
def test_sieved_flushes_lose_no_byte_of_another_rank(pair, way):
    """The holds overflow side by side, with no view to tell that their requests have holes."""
    hints = HOLD | MAY_SIEVE | FORCE[way] | {"nct_ds_method": "romio", "nct_hold_size": "4K"}
    pair.fill(20_000)
    with pair.open(pair.with_stats(hints), UNIQUE):
        write_rows(pair, 150)
    assert pair.stats()["write"]["windows"]["sieved"] > 0


@pytest.mark.plain
def test_a_sieved_flush_keeps_another_rank_out_of_its_holes(pair):
    pair.fill(2000)
    with pair.open(HOLD | MAY_SIEVE | {"nct_ds_method": "romio"}, UNIQUE):
        write_rows(pair, 5)
        pair.watch([0], target="write", pause=True)
        pair.watch([1], announce_waits=True)
        reads = [pair.predict(rank, "read_at", pair.bytes(ROW), rank * ROW) for rank in (0, 1)]
        for rank, event in enumerate(["paused", "waiting"]):
            pair.job.send(rank, "transfer", **reads[rank].arguments)
            assert pair.job.receive(rank).event == event
        pair.job.send(0, "resume")
        for rank, read in enumerate(reads):
            read.check(pair.job.receive(rank))


@pytest.mark.parametrize("way", WAYS)
def test_statistics_count_the_calls_of_the_program(pair, way):
    pair.watch(magic=CEPH)
    with pair.open(pair.with_stats(HOLD | FORCE[way] | {"nct_hold_size": "8K"}), MODE):
        write_rows(pair, 50)
        pair.job.run("sync")
        read_rows(pair, range(40))
        write_rows(pair, 5)
        pair.transfer("write_at_all", pair.bytes(ROW), Each([0, ROW]))
        write_rows(pair, 4)
    for direction, calls in (("write", 120), ("read", 80)):
        stats = pair.stats()[direction]
        found = [stats[key] for key in ("calls", "bytes_asked", "bytes_moved")]
        assert found == [calls, calls * ROW, calls * ROW]


# ---- Two opens of a file in one process ----


@pytest.fixture
def twins(file):
    """The test works on the second open, and `swap_files` leads to the first."""
    file.fill(100_000)
    file.watch(magic=CEPH)
    with file.open(HOLD, SHARED):
        file.job.run("swap_files")
        with file.open(HOLD, SHARED):
            yield file
        file.job.run("swap_files")


@preload
@pytest.mark.parametrize("call", ["read_at", "iread_at", "write_at", "iwrite_at"])
@pytest.mark.parametrize("size", [ROW, 300_000])
def test_another_open_comes_after_held_writes(twins, call, size):
    twins.job.run("swap_files")
    write_rows(twins, 3)
    assert twins.stored() != twins.content
    twins.job.run("swap_files")
    twins.transfer(call, twins.bytes(size), 50)
    twins.job.run("sync")


@preload
@pytest.mark.parametrize("call", ["write_at", "iwrite_at"])
@pytest.mark.parametrize("size", [ROW, 300_000])
def test_a_write_through_another_open_ends_the_buffer(twins, call, size):
    read_rows(twins, range(20))
    assert requests(twins, "read") < 20
    twins.job.run("swap_files")
    twins.transfer(call, twins.bytes(size), 21 * ROW)
    twins.job.run("swap_files")
    read_rows(twins, range(20, 24))


# ---- Errors ----


@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "event", [pytest.param("sync", marks=[preload, pytest.mark.romio]), "write_at_all"]
)
def test_every_fault_of_a_joint_flush(pair, event, way, rank):
    """A sync tries again alone, so only the collective call need report a single fault.

    In a patched MPI, OMPIO and Intel MPI, a sync's faults would strike the MPI's own fsync too.
    """
    if event == "sync" and hasattr(pair.job.identity(), "intel_mpi"):
        pytest.skip("this MPI always syncs")

    def attempt(arm, finish):
        write_rows(pair, 3)
        nothing = pair.transfer_arguments(event, pair.bytes(0))
        arm()
        replies = pair.job.attempt("sync" if event == "sync" else "transfer", **nothing)
        if finish(replies, collective=event != "sync" and way != "alone"):
            pair.job.run("sync")
        assert_stored(pair)

    with pair.open(HOLD | FORCE[way] | {"cb_nodes": 2, "cb_buffer_size": 128}, MODE):
        write_rows(pair, 3)
        pair.job.run("sync")  # sets the exchange up
        for error in (errno.ENOSPC, errno.ENOMEM):
            assert sweep(pair, error, attempt, rank) > 0


@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.plain
def test_memory_for_the_first_joint_flush(pair, rank):
    def attempt(arm, finish):
        with pair.open(HOLD | EXCHANGE, MODE):
            write_rows(pair, 3)
            arm()
            finish(pair.job.attempt("sync"), collective=False)
            assert_stored(pair)

    sweep(pair, errno.ENOMEM, attempt, rank, system_calls=False)


@pytest.mark.parametrize("way", WAYS)
def test_a_sync_that_fails_leaves_the_data_held(pair, way):
    with pair.open(HOLD | FORCE[way], MODE):
        write_rows(pair, 5)
        pair.watch([0], target="write", error=errno.ENOSPC)
        assert pair.job.attempt("sync")[0].error == "NO_SPACE"
        assert pair.stored() != pair.content
        pair.watch()
        pair.job.run("sync")
        assert_stored(pair)


@pytest.mark.parametrize("call", ["write_at", "read_at"])
def test_the_call_that_needs_a_flush_gets_its_error(file, call):
    with file.open(HOLD | {"nct_hold_size": "4K"}, MODE):
        write_rows(file, 30)
        file.watch(target="write", error=errno.EDQUOT)
        file.expect_transfer_error("QUOTA", call, file.bytes(1500))
        file.watch()


def test_no_rank_reads_collectively_past_writes_that_another_cannot_store(pair):
    with pair.open(HOLD, MODE):
        for _ in range(2):  # the second read of a local file has no vote
            write_rows(pair, 5)
            pair.watch([1], target="write", error=errno.ENOSPC)
            pair.expect_transfer_error("NO_SPACE", "read_at_all", pair.bytes(1000))
            pair.watch()
            pair.transfer("read_at_all", pair.bytes(1000))


@pytest.mark.parametrize("command", ["set_size", "preallocate"])
def test_a_resize_fails_on_all_ranks_if_one_cannot_flush(pair, command):
    with pair.open(HOLD, MODE):
        write_rows(pair, 5)
        pair.watch([1], target="write", error=errno.ENOSPC)
        pair.job.expect_error("NO_SPACE", command, size=10)
        pair.watch()


@alone_and_joined
def test_the_close_reports_what_it_cannot_store(pair, way):
    pair.job.run("open", **pair.open_arguments(HOLD | way, MODE))
    pair.adopt_byte_views()
    write_rows(pair, 5)
    pair.watch([0], target="write", error=errno.ENOSPC)
    pair.job.expect_error("NO_SPACE", "close")


@preload
@pytest.mark.parametrize("command", ["sync", "close"])
def test_an_error_at_a_barrier_is_reported_once_and_later(file, command):
    file.job.run("open", **file.open_arguments(HOLD, SHARED))
    file.adopt_byte_views()
    write_rows(file, 5)
    file.watch(target="write", error=errno.ENOSPC)
    file.job.run("barrier")
    file.watch()
    (message,) = file.job.expect_error("NO_SPACE", command)
    assert "other ranks may have missed some writes" in message
    if command == "sync":
        file.job.run("close")
    assert_stored(file)


def test_a_write_that_could_not_be_stored_before_atomic_mode_does_not_undo_a_later_one(file):
    with file.open(HOLD, MODE):
        write_rows(file, 2)
        file.watch(target="write", error=errno.ENOSPC)
        file.job.run("set_atomicity", atomic=True)
        file.watch()
        write_rows(file, 1, 50)
        file.job.expect_error("NO_SPACE", "sync")


# ---- The read-ahead buffer ----


@pytest.mark.parametrize("stride", [ROW, 3 * ROW])
@pytest.mark.parametrize(
    ("hints", "access", "is_buffered"),
    [
        (HOLD, MODE, True),
        (SERIAL, "RDONLY UNIQUE_OPEN", True),
        (SERIAL, "RDONLY", False),
        (SERIAL, UNIQUE, False),
    ],
    ids=["hint", "unchanging", "read-only", "unique"],
)
def test_a_series_of_reads_takes_few_requests(file, hints, access, is_buffered, stride):
    """It runs past the end of the file, which lies amid a row."""
    file.fill(150 * stride + 7)
    file.watch(magic=CEPH)
    with file.open(hints, access):
        read_rows(file, range(150), stride=stride)
        assert requests(file, "read") < 30 if is_buffered else requests(file, "read") >= 150
        read_rows(file, range(150, 155), stride=stride)


@alone_and_joined
@each_event
def test_what_ends_the_buffer(pair, event, way):
    pair.fill(10_000)
    pair.watch(magic=CEPH)
    with pair.open(HOLD | way | {"cb_nodes": 1}, MODE):
        read_rows(pair, range(20), [1])
        assert requests(pair, "read") < 20
        pair.transfer("write_at", pair.bytes(ROW), 21 * ROW, [0])
        EVENTS[event](pair)
        read_rows(pair, range(20, 24), [1])


def test_atomic_mode_has_no_buffer(pair, mode):
    pair.fill(10_000)
    pair.watch(magic=CEPH)
    with pair.open(HOLD, mode):
        pair.job.run("set_atomicity", atomic=True)
        read_rows(pair, range(20), [1])
        pair.transfer("write_at", pair.bytes(ROW), 21 * ROW, [0])
        read_rows(pair, range(20, 24), [1])


@pytest.mark.parametrize("size", [ROW, 300_000], ids=["held", "passing"])
@pytest.mark.parametrize("row", [19, 22])
def test_the_buffer_hides_no_write_of_its_own_rank(file, row, size):
    file.fill(10_000)
    file.watch(magic=CEPH)
    with file.open(HOLD, MODE):
        read_rows(file, range(20))
        assert requests(file, "read") < 20
        file.transfer("write_at", file.bytes(size), row * ROW + 1)
        read_rows(file, range(19, 25))


def test_the_buffer_is_no_larger_than_the_hint(file):
    size = 4096
    file.fill(100_000)
    file.watch(magic=CEPH)
    with file.open(HOLD | {"nct_hold_size": size}, MODE):
        ahead = []
        for row in range(150):
            read_rows(file, [row])
            ahead.append(file.counters().bytes_read - (row + 1) * ROW)
    assert size // 2 < max(ahead) <= size + 4 * ROW  # a row at its edge is read twice


@pytest.mark.parametrize("error", [errno.EIO, errno.ENOMEM])
def test_every_fault_of_a_series_of_reads(file, error):
    def attempt(arm, finish):
        file.job.run("watch", magic=CEPH)
        with file.open(HOLD, MODE):
            reads = [file.predict(0, "read_at", file.bytes(ROW), row * ROW) for row in range(6)]
            arm()
            replies = [file.job.attempt("transfer", **read.arguments)[0] for read in reads]
            finish(replies, collective=False)
            for read, reply in zip(reads, replies, strict=True):
                read.check(file.job.run("transfer", **read.arguments)[0] if reply.error else reply)

    file.fill(10_000)
    assert sweep(file, error, attempt) > 0

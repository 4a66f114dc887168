"""Series of small calls: the mapping that is kept between them, and small collective writes."""

import errno
import os

import pytest

from . import settings
from .checked_file import OPT_IN, CheckedFile
from .job import Each, Job
from .oracle import Buffer, assert_same_bytes
from .ways import FORCE, calls_by_way, expect_way

PAGE = os.sysconf("SC_PAGE_SIZE")
SIZE = 1 << 20
RECORD = 1000
KEEPS = settings.FRONT == "preload"
plain = pytest.mark.plain
each_direction = pytest.mark.parametrize("direction", ["read", "write"])


def is_mapped(file, direction, offset):
    """Makes a call, and tells whether it did without a system call."""
    file.watch(maps=True)
    file.transfer(f"{direction}_at", file.bytes(RECORD), offset)
    return getattr(file.counters(), direction) == 0


def start_series(file, direction):
    """Goes on until the calls are mapped, if they can be. Returns where the next one belongs."""
    end = RECORD * (12 if direction == "read" else 270)
    for offset in range(0, end, RECORD):
        file.transfer(f"{direction}_at", file.bytes(RECORD), offset)
    assert is_mapped(file, direction, end) == KEEPS
    return end + RECORD


def resize_outside(file, size):
    os.truncate(file.path, size)
    file.content = file.content[:size].ljust(size, b"\0")


def write_outside(file, offset, size):
    file.content[offset : offset + size] = data = file.random_bytes(size)
    with file.path.open("r+b") as other:
        os.pwrite(other.fileno(), data, offset)


@plain
@each_direction
def test_a_series_is_served_from_a_mapping(file, direction):
    scattered = Buffer(file.types.vector(5, 3, 4, file.types.byte), 8)
    file.fill(SIZE)
    with file.open(file.with_stats()):
        start = start_series(file, direction)
        file.set_view(file.strided_view(7, 5, start))
        for turn in range(10):
            file.transfer(f"{direction}_at", scattered, 100 * turn)
            assert_same_bytes(file.stored(), file.content, "the file")
    stats = file.stats()[direction]
    assert stats["calls"] == start // RECORD + 10
    assert stats["bytes_moved"] == start + 10 * scattered.size
    assert stats["windows"]["mapped"] > 10 or not KEEPS


@plain
def test_reads_see_what_others_write_at_once(file):
    file.fill(SIZE)
    with file.open():
        offset = start_series(file, "read")
        write_outside(file, offset + 10, 20)
        assert is_mapped(file, "read", offset) == KEEPS


@plain
def test_reads_follow_a_file_that_grows(file):
    file.fill(8 * PAGE + 10)
    with file.open():
        for offset in range(start_series(file, "read"), 10 * PAGE, RECORD):
            file.transfer("read_at", file.bytes(RECORD), offset)
            if offset + RECORD > len(file.content):
                write_outside(file, len(file.content), 1500)
                file.transfer("read_at", file.bytes(RECORD), offset)


@plain
@pytest.mark.parametrize("direction", ["read", "write"])
@pytest.mark.parametrize(
    "cut",
    [-PAGE, 0, 50, 600, 1100, PAGE],
    ids=["page before", "page's start", "before the call", "amid it", "its end", "page's end"],
)
def test_a_cut_in_the_page_of_a_call(file, direction, cut):
    file.fill(SIZE)
    with file.open():
        page = (start_series(file, direction) // PAGE + 2) * PAGE
        resize_outside(file, page + cut)
        file.transfer(f"{direction}_at", file.bytes(RECORD), page + 100)
        assert file.values("get_size") == [len(file.content)]
        resize_outside(file, SIZE)  # would show bytes that were stored past the end
        file.transfer("read_at", file.bytes(2 * RECORD), page)


@plain
def test_a_limit_on_the_size_holds_inside_the_file(file):
    """As it does for pwrite."""
    file.fill(SIZE)
    file.job.run("limit_file_size", size=300 * RECORD)
    try:
        with file.open():
            for offset in range(0, 300 * RECORD, RECORD):
                file.transfer("write_at", file.bytes(RECORD), offset)
            arguments = file.transfer_arguments("write_at", file.bytes(RECORD), 300 * RECORD)
            (reply,) = file.job.attempt("transfer", **arguments)
            assert os.strerror(errno.EFBIG) in reply.message
    finally:
        file.job.run("limit_file_size")


@pytest.fixture
def own_file(tmp_path):
    """In a job of its own, whose signals the test may change for good."""
    job = Job(1, tmp_path)
    yield CheckedFile(job, tmp_path)
    job.stop()


@plain
@pytest.mark.front("preload")
@pytest.mark.parametrize(
    ("action", "direction"),
    [
        ("handle", "read"),
        ("handle", "write"),
        ("default", "read"),
        ("ignore", "read"),
        ("sigprocmask", "write"),
        ("pthread_sigmask", "read"),
    ],
)
def test_a_cut_after_the_program_has_taken_sigbus(own_file, action, direction):
    """A fault would end the driver, whichever of these it has done."""
    file = own_file
    file.fill(SIZE)
    with file.open():
        offset = start_series(file, direction)
        file.job.run("sigbus", action=action)
        resize_outside(file, PAGE)
        file.transfer(f"{direction}_at", file.bytes(RECORD), offset)
    if action == "handle":
        assert file.values("sigbus", action="raise") == [1]


@plain
@pytest.mark.front("preload")
def test_the_program_keeps_an_earlier_handler(own_file):
    file = own_file
    file.fill(SIZE)
    file.job.run("sigbus", action="handle")
    with file.open():
        offset = start_series(file, "read")
        assert file.values("sigbus", action="raise") == [1]
        assert is_mapped(file, "read", offset)
        resize_outside(file, PAGE)
        assert not is_mapped(file, "read", offset)
    assert file.values("sigbus", action="raise") == [2]


# ---- Collective writes that are packed before their vote ----

# A window has 2 KiB. The first call of an open sets the exchange up, and only later ones can pack.
PACKED = OPT_IN | FORCE["in_node"] | {"cb_nodes": 2, "cb_buffer_size": 1024}


@pytest.mark.parametrize(
    ("sizes", "offsets"),
    [
        ([100, 100, 100], [0, 100, 300]),
        ([0, 100, 0], [0, 5000, 0]),
        ([100, 0, 100], [4096, 0, 5200]),
        ([0, 0, 0], [0, 0, 0]),
        ([100, 100, 100], [1800, 2000, 2200]),
        ([100, 100, 0], [100, 2100, 0]),
        ([100, 20_000, 100], [0, 100, 30_000]),
    ],
    ids=["one window", "one writer", "one empty", "all empty", "astride", "apart", "one large"],
)
def test_small_collective_writes(trio, sizes, offsets):
    """The calls before and after leave other data in the outboxes, which must not be written."""
    trio.fill(6000)
    with trio.open(trio.with_stats(PACKED)):
        for _ in range(2):
            trio.transfer("write_at_all", trio.bytes(50), Each([10, 70, 1100]))
            trio.transfer("write_at", trio.bytes(2000), 0, [0])
            trio.transfer("write_at_all", Each(map(trio.bytes, sizes)), Each(offsets))
            assert_same_bytes(trio.stored(), trio.content, "the file")
    if any(sizes):
        expect_way(trio, "in_node", 4)


@plain
@pytest.mark.parametrize("rank", [0, 1])
def test_all_ranks_get_the_error_of_a_small_collective_write(pair, rank):
    with pair.open(pair.with_stats(PACKED)):
        pair.set_view(pair.interleaved_views())
        pair.transfer("write_at_all", pair.bytes(600))
        pair.watch([rank], target="write", error=errno.ENOSPC)
        pair.expect_transfer_error("NO_SPACE", "write_at_all", pair.bytes(600))
        pair.watch()
        pair.transfer("write_at_all", pair.bytes(600))
    expect_way(pair, "in_node", 3)


def test_a_rank_with_a_wrong_call_writes_nothing_that_it_packed_earlier(pair):
    with pair.open(PACKED):
        for _ in range(2):
            pair.transfer("write_at_all", pair.bytes(100), Each([0, 100]))
        pair.transfer("write_at", pair.bytes(100), 100, [0])
        good = pair.predict(0, "write_at_all", pair.bytes(100))
        pair.job.send(0, "transfer", **good.arguments)
        pair.expect_transfer_error("ARG", "write_at_all", pair.bytes(100), -1, [1])
        good.check(pair.job.receive(0))


@plain
@pytest.mark.parametrize(("hole", "ways"), [(0, {"alone", "in_node"}), (5000, {"alone"})])
def test_dense_local_writes_are_exchanged_once_that_pays(pair, hole, ways):
    with pair.open(pair.with_stats()):
        pair.set_view(pair.interleaved_views(8, hole))
        for _ in range(100):
            pair.transfer("write_all", pair.bytes(64 if hole else 512))
    assert set(calls_by_way(pair)) == ways

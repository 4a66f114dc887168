"""Nonblocking calls, whose I/O is held at a gate: what overlaps, what waits, and how errors come.

The driver leaves MPI_COMM_WORLD's handler fatal, and frees each datatype as soon as its call starts.
"""

import contextlib
import errno
import os
import threading
from pathlib import Path

import pytest

from . import settings
from .call_forms import calls
from .checked_file import CheckedFile
from .job import Each, Job, JobError
from .oracle import Buffer
from .ways import EXCHANGE, expect_way

EXACT = {"nct_ds_method": "naive"}  # so that each block is a system call that the driver sees
# A few blocks so far apart make a call that is not small.
DATA, HOLE, LARGE = 8, 70_000, 32
WAYS = ["wait", "test", "get_status"]
WAYS += [verb + which for verb in ("wait", "test") for which in ("all", "any", "some")]


@pytest.fixture
def one(file_at_each_thread_level):
    return file_at_each_thread_level


@contextlib.contextmanager
def opened(file, blocks=12):
    file.fill(blocks * (DATA + HOLE))
    with file.open(EXACT):
        file.set_view(file.strided_view(DATA, HOLE))
        yield


@contextlib.contextmanager
def held(file, **rules):
    gate = file.path.with_name("gate")
    gate.touch()
    file.watch(gate=str(gate), **rules)
    try:
        yield gate
    finally:
        gate.unlink(missing_ok=True)


@contextlib.contextmanager
def opening_soon(gate):
    """Requires that the block ends only after the gate has opened. Slowness cannot fail it."""
    timer = threading.Timer(0.03, gate.unlink)
    timer.start()
    try:
        yield
        assert not gate.exists(), "it did not wait for the I/O"
    finally:
        timer.join()


def start(file, call, size=LARGE, offset=0, rank=0):
    buffer = Buffer(file.types.vector(size // 2, 2, 3, file.types.byte))
    transfer = file.predict(rank, call, buffer, offset)
    file.job.run("start", [rank], **transfer.arguments)
    return transfer


def finish(file, *transfers, rank=0):
    for transfer in reversed(transfers):
        transfer.check(*file.job.run("finish_newest", [rank]))


def start_failing(file, call="iwrite_at", error=errno.ENOSPC):
    file.watch(target="write" if "write" in call else "read", error=error)
    file.job.run("start", **file.transfer_arguments(call, file.bytes(LARGE)))


def thread_count(file):
    return len(os.listdir(Path("/proc", str(file.job.identity().pid), "task")))


@pytest.mark.parametrize("call", calls("i{}", "i{}_at", "i{}_shared", "i{}_all", "i{}_at_all"))
def test_a_call_returns_and_moves_its_pointer_before_its_io(one, call):
    with opened(one, blocks=6):
        with held(one):
            transfers = [start(one, call, offset=at) for at in (0, 36)]  # the second passes the end
            one.check_positions()
            one.check_shared_position()
            assert one.values("ask_if_done") == [False]
        finish(one, *transfers)


def test_writes_that_wait_together_keep_the_order_of_their_starts(one):
    with opened(one):
        with held(one):
            transfers = [start(one, "iwrite_at", offset=at) for at in (8, 0, 12, 4)]
            transfers.append(start(one, "iread_at", size=2 * LARGE))
            assert one.values("ask_if_done") == [False]
        finish(one, *transfers)


def test_a_large_contiguous_call_overlaps_too(file):
    with file.open(EXACT):
        with held(file):
            transfer = file.predict(0, "iwrite", file.bytes(128 * 1024))
            file.job.run("start", **transfer.arguments)
            assert file.values("ask_if_done") == [False]
        finish(file, transfer)


@pytest.mark.in_place
def test_a_small_call_runs_at_once_unless_it_would_overtake(file):
    with opened(file):
        with held(file):
            finish(file, start(file, "iwrite_at", size=4))
            transfers = [start(file, "iwrite_at"), start(file, "iread_at", size=4)]
            assert file.values("ask_if_done") == [False]
        finish(file, *transfers)


@pytest.mark.parametrize("how", WAYS)
def test_every_way_to_complete_requests(one, how):
    with opened(one):
        with held(one) as gate:
            transfers = [start(one, call) for call in ("iwrite_at", "iread_at", "iread", "iwrite")]
            with opening_soon(gate):
                one.job.run("complete", how=how)
        finish(one, *transfers)


def test_a_cancelled_call_completes(one):
    with opened(one):
        with held(one):
            transfer = start(one, "iwrite")
            one.job.run("cancel_newest")
        finish(one, transfer)


def test_a_freed_request_is_written_by_the_close(one):
    with opened(one), held(one) as gate:
        start(one, "iwrite")
        one.job.run("free_newest_request")
        with opening_soon(gate):
            one.job.run("close")
        one.job.run("open", **one.open_arguments(EXACT))
        one.job.run("finish_newest")


def test_a_request_outlives_its_file(one):
    with opened(one):
        transfer = start(one, "iread")
    finish(one, transfer)


WAITERS = {
    "read": lambda file: file.transfer("read_at", file.bytes(4), 26),
    "write": lambda file: file.transfer("write_at", file.bytes(4), 26),
    "sync": lambda file: file.job.run("sync"),
    "set_view": lambda file: file.set_view(file.strided_view()),
    "set_info": lambda file: file.set_info({"nct_ds_method": "romio"}),
    "set_atomicity": lambda file: file.job.run("set_atomicity", atomic=True),
    "get_size": lambda file: file.job.run("get_size"),
    "seek": lambda file: file.job.run("seek", offset=0, whence="END"),
    "seek_shared": lambda file: file.job.run("seek_shared", offset=0, whence="END"),
}


@pytest.mark.parametrize("name", WAITERS)
def test_calls_that_wait_for_the_queue(file, name):
    with opened(file, blocks=0), held(file) as gate:
        transfer = start(file, "iwrite_at")
        with opening_soon(gate):
            WAITERS[name](file)
        finish(file, transfer)


def truncate(pair):
    pair.job.run("set_size", size=100)
    del pair.content[100:]


def preallocate(pair):
    pair.job.run("preallocate", size=100)


def write_collectively(pair):
    pair.transfer("write_at_all", pair.bytes(LARGE), Each([0, 0]))


@pytest.mark.parametrize("mode", ["RDWR", "RDWR UNIQUE_OPEN"])
@pytest.mark.parametrize(
    ("rewrite", "hints"),
    [(truncate, {}), (preallocate, {}), (write_collectively, {}), (write_collectively, EXCHANGE)],
)
def test_no_rank_rewrites_the_file_under_the_call_of_another(pair, rewrite, hints, mode):
    pair.fill(10 * HOLE)
    with pair.open(pair.with_stats(EXACT | hints), mode), held(pair) as gate:
        pair.set_view(pair.interleaved_views(DATA, HOLE // 2))
        transfer = start(pair, "iwrite_at", offset=4, rank=1)
        with opening_soon(gate):
            rewrite(pair)
        finish(pair, transfer, rank=1)
    if hints:
        expect_way(pair, "in_node", 1)


@pytest.mark.parametrize(
    ("call", "error", "error_class"),
    [
        pytest.param("iwrite", errno.ENOSPC, "NO_SPACE", marks=pytest.mark.in_place),
        ("iread_all", errno.EIO, "IO"),
    ],
)
@pytest.mark.parametrize("how", ["wait", "test", "get_status", "waitany"])
def test_a_failure_reaches_the_files_handler_and_the_caller(one, how, call, error, error_class):
    with opened(one):
        one.job.run("count_errors")
        start_failing(one, call, error)
        one.job.run("complete", how=how)
        assert settings.FRONT == "device" or one.values("world_is_fatal") == [True]
        (message,) = one.job.expect_error(error_class, "finish_newest")
        assert one.path.name in message
        assert os.strerror(error) in message
        assert one.values("errors_counted") == [1]
    assert one.values("world_is_fatal") == [True]


@pytest.mark.parametrize("how", ["waitall", "testall", "waitsome", "testsome"])
@pytest.mark.in_place
def test_a_failure_among_many_is_in_its_own_status(one, how):
    with opened(one):
        one.job.run("count_errors")
        start_failing(one)
        transfer = start(one, "iread_at")
        one.job.run("complete", how=how)
        finish(one, transfer)
        (reply,) = one.job.attempt("finish_newest")
        # A patched MPICH puts its own code there.
        assert reply.error == "NO_SPACE" or (reply.error, settings.FRONT) == ("OTHER", "device")
        assert one.values("errors_counted") == [1]
    assert one.values("world_is_fatal") == [True]


@pytest.mark.in_place
def test_the_failure_of_a_freed_request_comes_from_the_next_sync(one):
    with opened(one):
        start_failing(one)
        one.job.run("free_newest_request")
        one.job.expect_error("NO_SPACE", "sync")
        one.job.run("sync")
        one.job.run("finish_newest")


@pytest.mark.parametrize("has_failed", [False, True], ids=["under way", "failed already"])
@pytest.mark.in_place
def test_the_failure_of_a_freed_request_comes_from_the_close(one, has_failed):
    with opened(one), held(one, target="write", error=errno.ENOSPC) as gate:
        one.job.run("count_errors")
        one.job.run("start", **one.transfer_arguments("iwrite_at", one.bytes(LARGE)))
        one.job.run("free_newest_request")
        if has_failed:
            gate.unlink()
            one.values("get_size")  # waits for the call
        with contextlib.nullcontext() if has_failed else opening_soon(gate):
            (message,) = one.job.expect_error("NO_SPACE", "close")
        assert one.path.name in message
        assert os.strerror(errno.ENOSPC) in message
        assert one.values("errors_counted") == [1]
        one.job.run("open", **one.open_arguments(EXACT))
        one.job.run("finish_newest")


@pytest.mark.in_place
def test_other_errors_stay_fatal_after_a_failure(tmp_path):
    file = CheckedFile(Job(1, tmp_path, {"NCT_TEST_THREAD_MULTIPLE": "1"}), tmp_path)
    try:
        file.job.run("open", **file.open_arguments(EXACT))
        file.set_view(file.strided_view(DATA, HOLE))
        start_failing(file)
        file.job.expect_error("NO_SPACE", "finish_newest")
        with pytest.raises(JobError, match="crashed"):
            file.job.run("misuse_world")
    finally:
        file.job.kill()


@pytest.mark.in_place
def test_the_thread_lives_from_the_first_need_to_the_close(file):
    with opened(file):
        finish(file, start(file, "iread", size=4))
        before = thread_count(file)
        finish(file, start(file, "iread"), start(file, "iread"))
        assert thread_count(file) > before
    assert thread_count(file) <= before


def test_finalize_ends_the_calls_of_a_file_left_open(tmp_path):
    options = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"  # the file leaks
    file = CheckedFile(Job(1, tmp_path, {"ASAN_OPTIONS": options}), tmp_path)
    try:
        file.job.run("open", **file.open_arguments(EXACT))
        file.set_view(file.strided_view(DATA, HOLE))
        with held(file) as gate:
            start(file, "iwrite")
            file.job.run("free_newest_request")
            with opening_soon(gate):
                file.job.stop()
    finally:
        file.job.kill()
    assert file.stored() == file.content


@pytest.mark.in_place
def test_of_two_freed_requests_that_fail_the_first_is_reported(file):
    with opened(file):
        for error in (errno.ENOSPC, errno.EIO):
            start_failing(file, error=error)
            file.job.run("free_newest_request")
            file.values("get_size")  # waits for the call
        file.watch()
        file.job.expect_error("NO_SPACE", "sync")
        for _ in range(2):
            file.job.run("finish_newest")

"""The first system call or allocation of a call fails, then the second, and so on."""

import errno
import fcntl
import itertools
import os
import subprocess

import pytest

from . import settings
from .checked_file import ALWAYS_SIEVE, OPT_IN, CheckedFile
from .job import Each
from .oracle import Buffer, assert_same_bytes

SHORT_TRANSFER = -1
# The class that each fault must give, if the call does not get over it.
FAULTS = {
    errno.ENOSPC: "NO_SPACE",
    errno.EDQUOT: "QUOTA",
    errno.EIO: "IO",
    errno.ENOLCK: "IO",
    errno.ENOMEM: "NO_MEM",
    errno.EINTR: None,
    SHORT_TRANSFER: None,
}
# Two-phase I/O takes several rounds, since a failure in the last one leaves nobody waiting.
HINTS = ALWAYS_SIEVE | {"nct_buffer_size": 100_000, "cb_buffer_size": 65536}


def assert_unlocked(path):
    with path.open("r+b") as file:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def differences(first, second):
    """A number with one bit for each byte in which the two differ."""
    flipped = (int.from_bytes(first) ^ int.from_bytes(second)).to_bytes(len(first))
    return int.from_bytes(flipped.translate(b"\0" + b"\1" * 255))


def assert_old_or_new(found, old, new):
    assert len(old) <= len(found) <= len(new)
    old = old.ljust(len(new), b"\0")[: len(found)]
    neither = differences(found, old) & differences(found, new[: len(found)])
    assert neither.bit_count() == 0, "bytes are neither old nor new"


def library(file):
    """Where NCT's code is."""
    if settings.FRONT == "preload":
        return "/nct/"
    return "mca_io_nct" if file.job.identity().open_mpi else "libmpich"


def sweep(file, error, attempt, rank=0, *, system_calls=True):
    """Has `attempt` make its call with each fault in turn. Returns how many came back."""
    failures = 0

    def finish(replies, collective):
        nonlocal failures, struck
        struck = file.counters(rank).nth == 0
        file.watch()
        failed = [reply for reply in replies if reply.error]
        for reply in failed:
            assert reply.error == FAULTS[error], reply.message
            assert file.path.name in reply.message
            assert os.strerror(error) in reply.message or "no memory" in reply.message
        assert not collective or len(failed) in (0, len(replies))
        failures += bool(failed)
        if file.path.exists():
            for path in [*file.storage.data_files(file.path), *file.path.glob("nct-*")]:
                if path.name != "nct-lock-log":  # locked for as long as the file is open
                    assert_unlocked(path)
        return bool(failed)

    def arm():
        watched = file.storage.watched(file.path, {}) if system_calls else {}
        file.job.run("watch", [rank], **watched, nth=nth, error=error, library=library(file))

    for nth in itertools.count(1):
        struck = False
        attempt(arm, finish)
        if not struck:
            assert nth > 1, "no fault has struck"
            return failures


def transfer_attempt(file, call, collective=False):
    def attempt(arm, finish):
        file.storage.cut(file.path, 100_000)  # so that a write meets old holes and makes new ones
        del file.content[100_000:]
        old = bytes(file.content)
        buffer = Buffer(file.types.vector(6, 3, 4, file.types.byte), 4)
        transfers = [file.predict(rank, call, buffer) for rank in file.job.ranks]

        def send():
            for rank, transfer in enumerate(transfers):
                file.job.send(rank, "transfer", **transfer.arguments)
            return [file.job.receive(rank) for rank in file.job.ranks]

        arm()
        replies = send()
        if finish(replies, collective):
            assert_old_or_new(file.stored(), old, file.content)
            replies = send()
        for transfer, reply in zip(transfers, replies, strict=True):
            transfer.check(reply)
        assert_same_bytes(file.stored(), file.content, "the file")

    return attempt


def sweep_transfers(pair, call, errors, *, atomic=False, hole=16000, collective=False):
    pair.fill(100_000)
    with pair.open(pair.with_stats(HINTS), "RDWR" + " UNIQUE_OPEN" * collective):
        pair.set_view(pair.interleaved_views(8, hole))
        pair.job.run("set_atomicity", atomic=atomic)
        for error in errors:
            failures = sweep(pair, error, transfer_attempt(pair, call, collective))
            assert (failures > 0) == (FAULTS[error] is not None)
    assert (pair.stats()["two_phase_calls"] > 0) == collective


@pytest.mark.parametrize("atomic", [False, True], ids=["nonatomic", "atomic"])
@pytest.mark.parametrize("call", ["write_at", "iwrite_at", "read_at"])
@pytest.mark.in_place
def test_independent_calls(pair, call, atomic):
    sweep_transfers(pair, call, FAULTS, atomic=atomic)


@pytest.mark.front("device")
@pytest.mark.parametrize(("call", "hole"), [("write_at_all", 16000), ("read_at_all", 5000)])
@pytest.mark.plain
def test_two_phase_calls(pair, call, hole):
    errors = [error for error in FAULTS if error != errno.ENOMEM]
    sweep_transfers(pair, call, errors, hole=hole, collective=True)


@pytest.mark.parametrize(
    ("call", "two_phase"),
    [
        ("iwrite_at", False),
        ("write_at_all", False),
        pytest.param("write_at_all", True, marks=pytest.mark.plain),
    ],
)
@pytest.mark.in_place
def test_memory_for_the_first_call_of_an_open(pair, call, two_phase):
    """It starts the file's thread, makes its buffers, or hands the view to the MPI."""

    def attempt(arm, finish):
        with pair.open(pair.with_stats(HINTS), "RDWR CREATE" + " UNIQUE_OPEN" * two_phase):
            pair.set_view(pair.interleaved_views(8, 16000))
            transfer_attempt(pair, call)(arm, finish)
        assert (pair.stats()["two_phase_calls"] > 0) == two_phase

    pair.fill(100_000)
    assert sweep(pair, errno.ENOMEM, attempt, system_calls=False) > 0


@pytest.mark.parametrize("rank", [0, 1])
def test_memory_for_an_open_and_a_view(pair, rank):
    pair.fill(1000)
    types = pair.types
    members = [
        types.hindexed([3, 5, 2], [0, 10, 22], types.strided(1, 1)),
        types.vector(3, 2, 3, types.named("SHORT_INT")),
        types.subarray([4, 6], [2, 3], [1, 2], "C", types.int),
        types.darray(1, [9, 4], ["CYCLIC", "BLOCK"], [2, None], [2, 1], "C", types.int),
    ]
    tile = types.resized(types.struct([1] * 4, [0, 100, 200, 300], members), 0, 1000)
    views = Each(pair.byte_view(tile, 500 * r) for r in pair.job.ranks)

    def open_and_close(arm, finish):
        arm()
        if not finish(pair.job.attempt("open", **pair.open_arguments(OPT_IN)), collective=True):
            pair.job.run("close")

    def set_view(arm, finish):
        pair.set_view(pair.interleaved_views())
        arm()
        if not finish(pair.job.attempt("set_view", **pair.view_arguments(views)), collective=True):
            pair.set_view(pair.interleaved_views())
        pair.exercise()

    assert sweep(pair, errno.ENOMEM, open_and_close, rank) >= 3
    with pair.open():
        assert sweep(pair, errno.ENOMEM, set_view, rank) >= 3


@pytest.mark.parametrize("error", [error for error in FAULTS if error != SHORT_TRANSFER])
@pytest.mark.in_place
def test_preallocate_and_sync(file, error):
    def preallocate(arm, finish):
        arm()
        if finish(file.job.attempt("preallocate", size=len(file.content) + 100), collective=True):
            file.job.run("preallocate", size=len(file.content) + 100)
        file.content += bytes(100)

    with file.open():
        file.exercise()
        assert (sweep(file, error, preallocate) > 0) == (FAULTS[error] is not None)
        file.watch(nth=1, error=error, library="none")
        (reply,) = file.job.attempt("sync")
        assert file.counters().nth == 0, "no fault has struck"
        assert reply.error == FAULTS[error]
        assert not reply.error or str(file.path) in reply.message


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", tmp_path]
    if subprocess.run(mount, check=False, capture_output=True).returncode != 0:
        pytest.skip("needs the right to mount")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@pytest.mark.parametrize("method", ["adaptive", "naive", "romio"])
@pytest.mark.plain
def test_a_disk_that_is_really_full(shared_jobs, small_disk, method):
    pair = CheckedFile(shared_jobs[2], small_disk)
    pair.fill(20_000)
    ballast = small_disk / "ballast"
    ballast.write_bytes(bytes(200_000))
    with pair.open({"nct_ds_method": method}):
        pair.set_view(pair.interleaved_views(100, 1000))
        old = bytes(pair.content)
        transfers = [pair.predict(rank, "write_at", pair.bytes(8000)) for rank in pair.job.ranks]
        for rank, transfer in enumerate(transfers):
            (message,) = pair.job.expect_error("NO_SPACE", "transfer", [rank], **transfer.arguments)
            assert str(pair.path) in message
        assert_old_or_new(pair.stored(), old, pair.content)
        ballast.unlink()
        for rank, transfer in enumerate(transfers):
            transfer.check(*pair.job.run("transfer", [rank], **transfer.arguments))

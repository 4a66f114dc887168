"""The first system call or allocation of a call fails, then the second, and so on."""

import errno
import fcntl
import functools
import itertools
import os
import subprocess

import pytest

from . import settings
from .checked_file import ALWAYS_SIEVE, OPT_IN, CheckedFile
from .job import Each
from .oracle import Buffer, assert_same_bytes, gather
from .ways import EXCHANGE, FORCE, WAYS, calls_by_way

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
# An exchange takes several rounds, since a failure in the last one leaves nobody waiting.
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
                # That one is locked for as long as the file is open.
                if path.name != "nct-lock-log" and not path.is_symlink():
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


def transfer_attempt(file, call, collective=False, size=100_000):
    def attempt(arm, finish):
        file.storage.cut(file.path, size)  # so that a write meets old holes and makes new ones
        del file.content[size:]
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
            stored = file.stored()
            assert_old_or_new(stored, old, file.content)
            for view, transfer, reply in zip(file.views, transfers, replies, strict=True):
                if not reply.error:
                    transfer.check(reply)
                    pieces = view.pieces(0, buffer.size)
                    assert gather(stored, pieces) == gather(file.content, pieces)
            replies = send()
        for transfer, reply in zip(transfers, replies, strict=True):
            transfer.check(reply)
        assert_same_bytes(file.stored(), file.content, "the file")

    return attempt


def sweep_transfers(file, call, errors, *, atomic=False, hole=16000, hints=None, rank=0):
    hints = hints or {}
    size = 100_000 if hole > 1000 else 10 * hole
    file.fill(size)
    with file.open(file.with_stats(HINTS | hints), "RDWR"):
        file.set_view(file.interleaved_views(8, hole))
        file.job.run("set_atomicity", atomic=atomic)
        exchanges = hints.items() >= EXCHANGE.items()
        if exchanges:  # setting it up has a test of its own
            file.transfer(call, file.bytes(8))
        for error in errors:
            # A rank with no memory to decode its call fails alone.
            attempt = transfer_attempt(file, call, exchanges and error != errno.ENOMEM, size)
            failures = sweep(file, error, attempt, rank)
            assert (failures > 0) == (FAULTS[error] is not None)


@pytest.mark.parametrize("atomic", [False, True], ids=["nonatomic", "atomic"])
@pytest.mark.parametrize("call", ["write_at", "iwrite_at", "read_at"])
@pytest.mark.in_place
def test_independent_calls(pair, call, atomic):
    sweep_transfers(pair, call, FAULTS, atomic=atomic)


@pytest.mark.parametrize("rank", [0, pytest.param(1, marks=pytest.mark.plain)])
@pytest.mark.parametrize(("call", "hole"), [("write_at_all", 16000), ("read_at_all", 5000)])
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.in_place
def test_collective_calls(pair, way, call, hole, rank):
    sweeps_all = (way, rank) == ("in_node", 1)
    hints = FORCE[way]
    if settings.CONTAINERS:  # whose model is slow, and where each strip is a system call
        hole, hints = 60, hints | {"cb_buffer_size": 400}
    errors = FAULTS if sweeps_all else [errno.EIO, errno.ENOMEM]
    sweep_transfers(pair, call, errors, hole=hole, hints=hints, rank=rank)
    assert set(calls_by_way(pair)) == {way}


@pytest.mark.slow
@pytest.mark.parametrize("rank", [0, 1, 2], ids=["owner", "agent", "alone in its node"])
@pytest.mark.parametrize("call", ["write_at_all", "read_at_all"])
@pytest.mark.plain
def test_collective_calls_in_uneven_nodes(team, call, rank):
    with team.job.narrowed(3):
        hints = EXCHANGE | {"nct_ranks_per_node": 2, "cb_buffer_size": 16384}
        sweep_transfers(team, call, [errno.EIO], hole=3000, hints=hints, rank=rank)
    assert set(calls_by_way(team)) == {"across_nodes"}


@pytest.mark.parametrize(
    ("call", "way", "rank", "ways"),
    [
        ("iwrite_at", "alone", 0, set()),
        ("write_at_all", "alone", 0, {"alone"}),
        pytest.param("write_at_all", "in_node", 0, {*WAYS}, marks=pytest.mark.plain),
        pytest.param("write_at_all", "in_node", 1, {*WAYS}, marks=pytest.mark.plain),
        pytest.param(
            "write_at_all", "across_nodes", 1, {"across_nodes", "alone"}, marks=pytest.mark.plain
        ),
    ],
)
@pytest.mark.in_place
def test_memory_for_the_first_call_of_an_open(pair, call, way, rank, ways):
    """It starts the file's thread, makes its buffers, or sets the exchange up.

    Ranks that cannot share memory send messages, and without buffers they run alone.
    """
    seen = set()

    def attempt(arm, finish):
        with pair.open(pair.with_stats(HINTS | FORCE[way] | tile)):
            pair.set_view(pair.interleaved_views(8, 16000))
            transfer_attempt(pair, call)(arm, finish)
        seen.update(calls_by_way(pair))

    tile = {} if way == "alone" else {"cb_buffer_size": "1M", "cb_nodes": 2}  # one round will do
    pair.fill(100_000)
    failures = sweep(pair, errno.ENOMEM, attempt, rank, system_calls=False)
    assert failures > 0 or way != "alone"
    assert seen == ways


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

    def set_view(arm, finish, hints=None):
        pair.set_view(pair.interleaved_views(), {"nct_buffer_size": 2000})
        arm()
        replies = pair.job.attempt("set_view", **pair.view_arguments(views, hints))
        if not finish(replies, collective=True):
            pair.set_view(pair.interleaved_views())
        pair.exercise()

    assert sweep(pair, errno.ENOMEM, open_and_close, rank) >= 3
    with pair.open():
        sweep(pair, errno.ENOMEM, set_view, rank)  # if the short way fails, the long one is tried
        with_new_hints = functools.partial(set_view, hints={"nct_buffer_size": 1000})
        assert sweep(pair, errno.ENOMEM, with_new_hints, rank) >= 3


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

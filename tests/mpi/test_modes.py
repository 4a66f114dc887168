"""Access modes, sizes, sync and data representations."""

import pytest

from . import settings
from .checked_file import ALWAYS_SIEVE
from .oracle import Buffer


def test_append_starts_both_pointers_at_the_end(pair):
    pair.fill(123)
    with pair.open(mode="RDWR APPEND"):
        pair.check_positions()
        pair.check_shared_position()
        pair.transfer("write", Buffer(pair.types.strided(3, 2), 10), ranks=[1])


def test_a_sequential_file_takes_views_at_the_current_position(file):
    with file.open(mode="WRONLY CREATE SEQUENTIAL"):
        file.set_view(file.strided_view(8, 8), displacement="CURRENT")
        file.transfer("write_shared", file.bytes(21))
        file.set_view(file.strided_view(3, 4, displacement=37), displacement="CURRENT")
        file.transfer("write_ordered", file.bytes(20))
        file.expect_transfer_error("UNSUPPORTED_OPERATION", "write_at", file.bytes(1))


# OMPIO itself cannot open a file that it may not read.
@pytest.mark.parametrize("unreadable", [False, pytest.param(True, marks=pytest.mark.romio)])
def test_write_only_keeps_the_holes(file, unreadable):
    file.fill(1000)
    file.watch(write_only=unreadable)
    with file.open(file.with_stats(ALWAYS_SIEVE), "WRONLY"):
        file.set_view(file.strided_view())
        file.transfer("write", file.bytes(700))
        file.expect_transfer_error("ACCESS", "read", file.bytes(1))
    if not settings.CONTAINERS:  # whose data files the driver leaves readable
        assert (file.stats()["write"]["file_bytes_read"] == 0) == unreadable


def test_read_only_refuses_writes(file):
    file.fill(100)
    with file.open(mode="RDONLY"):
        file.set_view(file.strided_view())
        file.expect_transfer_error("READ_ONLY", "write", file.bytes(20))
        file.transfer("read", file.bytes(20))


def test_delete_on_close_leaves_nothing_behind(pair):
    with pair.open(mode="RDWR CREATE DELETE_ON_CLOSE"):
        pair.set_view(pair.strided_view())
        pair.transfer("write_ordered", pair.bytes(20))
        pair.job.run("sync")
        assert pair.stored() == pair.content
    assert not list(pair.path.parent.iterdir())


def test_failed_opens_report_their_cause(pair):
    hints = {"nct_ds_method": "adaptive"}
    pair.job.expect_error("NO_SUCH_FILE", "open", **pair.open_arguments(hints, "RDWR"))
    with pair.open(hints, "RDWR CREATE EXCL"):
        pair.set_view(pair.interleaved_views())
        pair.exercise()
    pair.job.expect_error("FILE_EXISTS", "open", **pair.open_arguments(hints, "RDWR CREATE EXCL"))


def test_preallocate_ignores_the_view_and_keeps_data_and_pointers(pair):
    pair.fill(300)
    with pair.open():
        pair.set_view(pair.interleaved_views())
        pair.seek(5)
        for size in (100, 5000):
            pair.job.run("preallocate", size=size)
            assert pair.values("get_size") == [max(size, 300)] * 2
        pair.content += pair.stored()[300:]  # the standard leaves these bytes undefined
        assert len(pair.content) == 5000
        pair.check_positions()
        pair.transfer("write", pair.bytes(200))


def test_the_end_of_the_file_follows_set_size(file):
    file.fill(1000)
    with file.open(ALWAYS_SIEVE):
        file.set_view(file.strided_view())
        file.transfer("read_at", file.bytes(400))
        file.job.run("set_size", size=100)
        del file.content[100:]
        file.transfer("read_at", file.bytes(400))
        file.transfer("write_at", file.bytes(100), 30)
        assert file.values("get_size") == [len(file.content)]


def test_a_rank_sees_what_another_appended_after_sync(pair):
    with pair.open(ALWAYS_SIEVE):
        pair.set_view(pair.strided_view())
        pair.transfer("read_at", pair.bytes(100), ranks=[0])
        pair.transfer("write_at", pair.bytes(100), ranks=[1])
        pair.job.run("sync")
        pair.job.run("sync")
        pair.transfer("read_at", pair.bytes(100), ranks=[0])


@pytest.mark.parametrize("hole", [0, 8], ids=["contiguous", "strided"])
@pytest.mark.parametrize("call", ["write", "iwrite_at", "write_shared", "write_all"])
def test_sync_reaches_the_disk_after_each_write(file, call, hole):
    with file.open():
        file.set_view(file.strided_view(8, hole))
        for _ in range(2):
            file.transfer(call, file.bytes(50))
            file.watch()
            file.job.run("sync")
            assert file.counters().sync > 0

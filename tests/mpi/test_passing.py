"""Files and views that pass between NCT and the MPI."""

import pytest

from .checked_file import OPT_IN
from .job import Each
from .ways import EXCHANGE

pytestmark = pytest.mark.plain
OFF = {"nct_ds_method": "off"}


def test_a_view_that_the_mpi_refuses_leaves_the_old_one_working(file):
    file.fill(3000)
    with file.open():
        file.set_view(file.strided_view())
        file.transfer("read", file.bytes(24))
        arguments = file.view_arguments(file.strided_view(4), representation="klingon")
        file.job.expect_error("UNSUPPORTED_DATAREP", "set_view", **arguments)
        file.check_positions()
        file.transfer("read", file.bytes(40))


@pytest.mark.front("preload")
def test_a_device_file_passes_through(file):
    file.job.run("open", **file.open_arguments(file.with_stats(), "RDONLY") | {"path": "/dev/zero"})
    file.expect_served(False)
    file.job.run("close")
    assert not file.stats()["served"]
    assert "regular file" in file.stats()["reason"]


@pytest.mark.romio
def test_a_prefix_with_no_posix_path_is_left_to_the_mpi(pair):
    replies = pair.job.attempt("open", **pair.open_arguments(OPT_IN, prefix="unheard-of:"))
    assert all(reply.error and "NCT" not in reply.message for reply in replies)
    assert not pair.path.exists()


def test_the_shared_pointer_survives_both_changes_of_server(pair):
    pair.fill(3000)
    with pair.open():
        pair.transfer("read_shared", pair.bytes(10), ranks=[1])
        for hints, served in [(OFF, False), (OPT_IN, True)]:
            pair.set_info(hints)
            pair.expect_served(served)
            pair.check_shared_position()
            pair.transfer("write_shared", pair.bytes(7), ranks=[0])
            pair.transfer("read_ordered", Each([pair.bytes(3), pair.bytes(5)]))


def test_the_shared_pointer_needs_a_file_only_for_independent_calls(pair):
    def counters():
        return list(pair.path.parent.glob(".nct-*"))

    with pair.open():
        pair.transfer("write_ordered", pair.bytes(10))
        pair.check_shared_position()
        assert not counters()
        pair.transfer("write_shared", pair.bytes(10), ranks=[1])
        assert len(counters()) == 1
    assert not counters()


def test_views_change_between_exchanges_and_calls_that_the_mpi_serves(pair):
    pair.fill(5000)
    with pair.open(pair.with_stats(OPT_IN | EXCHANGE)):
        for data in (10, 20):
            pair.set_view(pair.interleaved_views(data, 0))
            for call in ("write", "write_all", "read", "read_all", "write_all_begin"):
                pair.transfer(call, pair.bytes(100))
                pair.check_positions()
            pair.job.run("preallocate", size=100)
    assert pair.stats()["two_phase_calls"] == 6


@pytest.mark.parametrize(
    ("error", "arguments"),
    [("COUNT", {"count": -1}), ("ARG", {"offset": -1})],
)
@pytest.mark.parametrize("hints", [{}, EXCHANGE], ids=["default", "exchange"])
def test_a_bad_call_on_one_rank_does_not_hang_a_collective_one(pair, hints, error, arguments):
    pair.fill(1000)
    with pair.open(OPT_IN | hints):
        pair.set_view(pair.interleaved_views())
        good = pair.predict(0, "read_at_all", pair.bytes(40))
        pair.job.send(0, "transfer", **good.arguments)
        pair.job.send(1, "transfer", **good.arguments | arguments)
        good.check(pair.job.receive(0))
        assert pair.job.receive(1).error == error


GROUP_LOCK = "cray_cb_write_lock_mode"


def test_the_mpi_is_not_asked_for_a_group_lock_on_a_served_file(pair):
    with pair.open(OPT_IN | {GROUP_LOCK: 1}):
        assert pair.info().get(GROUP_LOCK, "0") == "0"
        pair.set_info({GROUP_LOCK: 1})
        assert pair.info().get(GROUP_LOCK, "0") == "0"
        pair.transfer("write", pair.bytes(10), ranks=[1])


def test_a_file_on_which_the_mpi_reports_a_group_lock_stays_with_it(pair):
    """This MPI takes no such lock, but hands the key back as Cray's does."""
    with pair.open({GROUP_LOCK: 1}, served=False):
        if pair.info().get(GROUP_LOCK) != "1":
            pytest.skip("the MPI drops keys that it does not know")
        pair.set_info(pair.with_stats())
        pair.transfer("write", pair.bytes(10), ranks=[1])
    assert "group lock" in pair.stats()["reason"]


@pytest.mark.parametrize("hints", [OPT_IN, OFF], ids=["served", "passed on"])
def test_a_long_path_with_the_shared_pointer(pair, hints):
    pair.path = pair.path.parent.joinpath(*["d" * 199] * 3, "data")
    pair.path.parent.mkdir(parents=True)
    with pair.open(hints, served=hints is OPT_IN):
        for rank in pair.job.ranks:
            pair.transfer("write_shared", pair.bytes(10), ranks=[rank])
    assert [path.name for path in pair.path.parent.iterdir()] == ["data"]

"""Views and hints that come again take a short way, which must skip nothing that matters."""

import os

import pytest

from .checked_file import ALWAYS_SIEVE, OPT_IN, as_info
from .job import Each

HINTS = OPT_IN | {"nct_buffer_size": 1000}


def buffer_sizes(file):
    return {info["nct_buffer_size"] for info in file.values("get_info")}


@pytest.fixture
def settled(pair):
    """A file whose view and hints have come twice."""
    pair.fill(3000)
    with pair.open(HINTS):
        for _ in range(2):
            pair.set_view(pair.interleaved_views(), HINTS)
        yield pair


@pytest.mark.front("preload")
@pytest.mark.skipif("NCT_TEST_MANY_FILES" in os.environ, reason="a guest reduces by messages")
def test_a_repeat_costs_one_reduction(settled):
    def cost(call, *arguments):
        (before,) = settled.values("collectives", [0])
        call(*arguments)
        return settled.values("collectives", [0])[0] - before

    assert cost(settled.set_view, settled.interleaved_views(), HINTS) == 1
    assert cost(settled.set_view, settled.interleaved_views(16)) == 1
    assert cost(settled.set_info, HINTS) == 1
    assert cost(settled.set_info, HINTS | {"nct_buffer_size": 2000}) > 1


@pytest.mark.parametrize("call", ["write_all", "write_ordered", "write_shared"])
def test_a_repeated_view_resets_the_pointers(settled, call):
    for _ in range(3):
        settled.set_view(settled.strided_view(), HINTS)
        settled.check_positions()
        settled.check_shared_position()
        image, ranks = settled.random_bytes(1000), [1] if "shared" in call else None
        settled.transfer(call, settled.bytes(30), ranks=ranks, image=image)
        settled.set_info(HINTS)
        settled.check_positions()
        settled.check_shared_position()


@pytest.mark.parametrize("odd", [0, 1])
def test_hints_that_change_on_one_rank_are_noticed(settled, odd):
    job = settled.job
    hints = Each(HINTS | {"nct_buffer_size": 777} if r == odd else HINTS for r in job.ranks)
    job.expect_error("NOT_SAME", "set_info", hints=as_info(hints))
    arguments = settled.view_arguments(settled.strided_view(3, 3), hints)
    job.expect_error("NOT_SAME", "set_view", **arguments)
    assert buffer_sizes(settled) == {"1000"}
    settled.exercise()


def test_hints_that_change_and_come_back_are_taken(settled):
    for size in (2000, 1000, 2000):
        settled.set_view(settled.interleaved_views(), HINTS | {"nct_buffer_size": size})
        assert buffer_sizes(settled) == {str(size)}


def test_a_change_of_one_ranks_environment_is_noticed(settled):
    for value, size in [("nct_buffer_size=555", "555"), (None, "1000")]:
        settled.job.run("set_variable", [0], name="NCT_HINTS", value=value)
        settled.set_view(settled.interleaved_views(), HINTS)
        assert buffer_sizes(settled) == {size}


@pytest.mark.parametrize("odd", [0, 1])
def test_an_illegal_view_on_one_rank_leaves_all_views_as_they_were(settled, odd):
    backwards = settled.byte_view(settled.types.indexed([1, 1], [5, 2], settled.types.int))
    views = Each(backwards if r == odd else settled.strided_view(3, 3) for r in settled.job.ranks)
    settled.seek(9)
    settled.job.expect_error("IO", "set_view", **settled.view_arguments(views, HINTS))
    settled.check_positions()
    settled.exercise()


@pytest.mark.plain
def test_one_ranks_view_that_needs_locks_makes_all_ranks_lock(pair):
    """Only a unique open goes without locks while no view has holes."""
    with pair.open(ALWAYS_SIEVE, "RDWR CREATE UNIQUE_OPEN"):
        for hole in (0, 0, 8, 8, 0):
            pair.set_view(Each([pair.strided_view(8, hole), pair.strided_view(8, 0, 8)]))
            pair.watch()
            pair.transfer("write", pair.bytes(8), ranks=[1])
            assert (pair.counters(1).lock > 0) == (hole > 0)

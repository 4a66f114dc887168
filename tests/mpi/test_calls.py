"""Every form of reading and writing."""

import pytest

from .call_forms import COLLECTIVE, INDEPENDENT, ORDERED, SHARED, calls, direction_of
from .job import Each
from .oracle import Buffer, View


@pytest.mark.parametrize("atomic", [False, True], ids=["nonatomic", "atomic"])
@pytest.mark.parametrize("hole", [0, 12], ids=["contiguous", "strided"])
@pytest.mark.parametrize("call", calls(*INDEPENDENT, *SHARED, *ORDERED, *COLLECTIVE))
def test_every_call_of_one_rank_goes_through_nct(file, call, hole, atomic):
    integer = file.types.int
    filetype = file.types.resized(file.types.contiguous(5, integer), 0, 20 + hole)
    buffers = [
        Buffer(integer, 2),  # inside one block
        Buffer(integer, 0),
        Buffer(integer, 21),
        Buffer(file.types.vector(4, 2, -3, integer), 2, from_bottom=True),
        Buffer(integer, 100),  # across the end of the file
    ]
    file.fill(400)
    with file.open(file.with_stats()):
        file.set_view(View(6, integer, filetype))
        file.job.run("set_atomicity", atomic=atomic)
        assert file.values("get_atomicity") == [atomic]
        for buffer in buffers:
            file.transfer(call, buffer, offset=1)
            file.check_positions()
            file.check_shared_position()
    assert file.stats()[direction_of(call)]["bytes_asked"] == sum(b.size for b in buffers)


@pytest.mark.usefixtures("large_counts")
@pytest.mark.parametrize("call", calls(*INDEPENDENT, *SHARED, *ORDERED, *COLLECTIVE))
def test_large_count_calls(file, call):
    large = file.types.large
    file.fill(400)
    with file.open(file.with_stats()):
        file.set_view(file.byte_view(large.strided(8, 8)))
        file.transfer(f"{call}_c", Buffer(large.vector(5, 3, 4, large.byte), 3), offset=3)
    assert file.stats()[direction_of(call)]["bytes_asked"] == 45


@pytest.mark.parametrize("call", calls(*INDEPENDENT))
def test_independent_calls_need_no_other_rank(pair, call):
    pair.fill(1000)
    with pair.open():
        pair.set_view(pair.interleaved_views())
        for rank in (1, 0, 1):
            pair.transfer(call, pair.bytes(75), offset=2, ranks=[rank])
        pair.check_positions()


@pytest.mark.parametrize("call", calls(*SHARED))
def test_ranks_take_turns_at_the_shared_pointer(pair, call):
    pair.fill(1000)
    with pair.open():
        pair.set_view(pair.strided_view())
        for rank, size in [(1, 13), (0, 30), (0, 2), (1, 41)]:
            pair.transfer(call, pair.bytes(size), ranks=[rank])
        pair.check_shared_position()
        pair.check_positions()


@pytest.mark.parametrize("call", calls(*ORDERED))
def test_ordered_calls_go_by_rank(trio, call):
    trio.fill(300)
    with trio.open():
        trio.set_view(trio.strided_view())
        for sizes in [(13, 0, 30), (50, 41, 60)]:
            trio.transfer(call, Each(map(trio.bytes, sizes)))
        trio.check_shared_position()


@pytest.mark.parametrize("call", calls("i{}", "i{}_at", "i{}_shared", "i{}_all"))
def test_unfinished_requests_keep_the_order_of_their_starts(file, call):
    """These are small, and run at once. test_nonblocking.py has those that wait."""
    file.fill(1000)
    with file.open():
        file.set_view(file.strided_view())
        transfers = [file.predict(0, call, file.bytes(50), offset=60 * i) for i in range(4)]
        for transfer in transfers:
            file.job.run("start", **transfer.arguments)
        for transfer in reversed(transfers):
            transfer.check(*file.job.run("finish_newest"))

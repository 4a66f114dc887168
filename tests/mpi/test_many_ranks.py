"""Five and eight ranks: trees of reductions that are uneven or deep, and ranks with nothing to do.

An open is slow when so many ranks share two cores, so each test does much in one.
"""

import errno
import itertools

from hypothesis import strategies as st

from . import settings, strategies
from .call_forms import COLLECTIVE, INDEPENDENT, ORDERED, SHARED, calls
from .checked_file import OPT_IN, as_info
from .job import Each
from .oracle import Buffer, View
from .strategies import examples
from .ways import EXCHANGE, expect_way

# In bytes. They pass from rank to rank with each turn.
SHARES = [0, 301, 7, 0, 160, 1, 96, 0]


def uneven(file, turn=0):
    shares = SHARES[: file.job.size]
    return Each(file.bytes(shares[(rank + turn) % len(shares)]) for rank in file.job.ranks)


def test_every_form_of_call_with_uneven_shares(crowd):
    crowd.fill(9000)
    hints = EXCHANGE | {"cb_nodes": 3, "cb_buffer_size": 999, "nct_ranks_per_node": 3}
    with crowd.open(crowd.with_stats(OPT_IN | hints), "RDWR UNIQUE_OPEN"):
        crowd.set_view(crowd.interleaved_views(8, 1))
        for turn, call in enumerate(calls(*COLLECTIVE, *INDEPENDENT)):
            crowd.seek(3 * turn)
            crowd.transfer(call, uneven(crowd, turn), offset=5 * turn)
            crowd.check_positions()
    expect_way(crowd, "across_nodes", 8)
    stats = crowd.stats()
    assert stats["ranks"] == crowd.job.size
    assert stats["two_phase_calls"] == (0 if settings.COMPRESSED else 8)
    assert stats["aggregated_calls"] == (8 if settings.CHUNKED else 0)


@examples(0.3)
def test_random_types_and_calls(crowd, data):
    types, ranks = crowd.types, crowd.job.ranks
    tile = data.draw(strategies.views(types))
    turn = tile.filetype.extent
    filetype = types.resized(tile.filetype, tile.filetype.lb, len(ranks) * turn)
    places = data.draw(st.permutations(ranks), "the order of the ranks in the file")
    views = Each(View(tile.displacement + place * turn, tile.etype, filetype) for place in places)
    accesses = [data.draw(strategies.accesses(types, view)) for view in views]
    offsets = Each(access.offset for access in accesses)
    crowd.fill(data.draw(strategies.file_sizes(max(access.end for access in accesses))))
    two_phase = data.draw(st.sampled_from(["enable", "automatic", "disable"]))
    hints = OPT_IN | {"romio_cb_read": two_phase, "romio_cb_write": two_phase}
    steps = [
        (
            data.draw(st.sampled_from(forms)).format(direction),
            data.draw(st.sets(st.sampled_from(ranks), max_size=len(ranks) - 1), "empty ranks"),
        )
        for forms in (COLLECTIVE, INDEPENDENT)
        for direction in ("read", "write", "read")
    ]
    with crowd.open(hints, data.draw(st.sampled_from(["RDWR UNIQUE_OPEN", "RDWR"]))):
        crowd.set_view(views)
        for call, empty in steps:
            buffers = Each(
                Buffer(tile.etype, 0) if r in empty else accesses[r].buffer for r in ranks
            )
            crowd.seek(offsets)
            crowd.transfer(call, buffers, offsets)
            crowd.check_positions()


def test_ordered_and_shared_calls_move_one_pointer(crowd):
    crowd.fill(2500)  # the last reads pass its end
    last = crowd.job.size - 1
    with crowd.open():
        crowd.set_view(crowd.strided_view())
        steps = zip(calls(*ORDERED), calls(*SHARED), strict=True)
        for turn, (ordered, shared) in enumerate(steps):
            crowd.transfer(ordered, uneven(crowd, turn))
            for rank in (last, turn, last - 1):
                crowd.transfer(shared, crowd.bytes(11 + rank), ranks=[rank])
            crowd.check_shared_position()
        crowd.job.run("seek_shared", offset=40, whence="SET")
        crowd.shared_position = 40
        crowd.transfer("read_ordered", uneven(crowd))
        crowd.check_positions()


def test_shared_writes_at_the_same_time_follow_each_other_whole(crowd):
    buffers = [crowd.bytes(20 + rank) for rank in crowd.job.ranks]
    calls_by_rank = [crowd.transfer_arguments("write_shared", buffer) for buffer in buffers]
    records = [
        bytes.fromhex(arguments["memory"])[buffer.origin :][: buffer.size]
        for arguments, buffer in zip(calls_by_rank, buffers, strict=True)
    ]
    with crowd.open():
        for rank, arguments in enumerate(calls_by_rank):
            crowd.job.send(rank, "transfer", **arguments)
        assert [crowd.job.receive(rank).bytes for rank in crowd.job.ranks] == [*map(len, records)]
        crowd.job.run("sync")
        crowd.content = bytearray().join(sorted(records, key=crowd.stored().find))  # in any order
        crowd.shared_position = len(crowd.content)
        crowd.check_shared_position()


def test_all_ranks_see_each_new_size(crowd):
    def expect_size(size):
        del crowd.content[size:]
        assert len(crowd.content) == size
        assert crowd.values("get_size") == [size] * crowd.job.size
        crowd.transfer("read_at_all", crowd.bytes(400))

    crowd.fill(3000)
    with crowd.open():
        crowd.set_view(crowd.interleaved_views())
        crowd.job.run("set_size", size=1234)
        expect_size(1234)
        crowd.transfer("write_at", crowd.bytes(100), 300, ranks=[crowd.job.size - 2])
        crowd.job.run("sync")
        expect_size(len(crowd.content))
        for command, size in [("preallocate", 6000), ("set_size", 7000)]:
            crowd.job.run(command, size=size)
            crowd.content += crowd.stored()[len(crowd.content) :]  # undefined, by the standard
            expect_size(size)
        crowd.job.run("set_size", size=0)
        expect_size(0)


def test_one_rank_whose_hints_differ_is_heard_by_all(crowd):
    job = crowd.job

    def with_odd_rank(odd, size):
        return Each(OPT_IN | {"nct_buffer_size": size if r == odd else "2K"} for r in job.ranks)

    arguments = crowd.open_arguments(with_odd_rank(job.size - 1, "777"))
    for message in job.expect_error("NOT_SAME", "open", **arguments):
        assert "777" in message
    assert not crowd.path.exists()
    with crowd.open(with_odd_rank(3, "2048")):
        refusals = [("NOT_SAME", "777"), ("INFO_VALUE", "lots")]
        for odd, (error_class, size) in itertools.product(job.ranks, refusals):
            hints = as_info(with_odd_rank(odd, size))
            for message in job.expect_error(error_class, "set_info", hints=hints):
                assert "nct_buffer_size" in message
                assert size in message
        assert [info["nct_buffer_size"] for info in crowd.values("get_info")] == ["2048"] * job.size


def test_an_error_on_one_rank_leaves_the_others_working(crowd):
    job, odd = crowd.job, crowd.job.size - 2
    others = [rank for rank in job.ranks if rank != odd]

    def write_beside(error_class, offset):
        good = {rank: crowd.predict(rank, "write_at_all", crowd.bytes(50)) for rank in others}
        for rank, transfer in good.items():
            job.send(rank, "transfer", **transfer.arguments)
        crowd.expect_transfer_error(error_class, "write_at_all", crowd.bytes(50), offset, [odd])
        for rank, transfer in good.items():
            transfer.check(job.receive(rank))

    crowd.fill(3000)
    with crowd.open(OPT_IN | EXCHANGE):
        views = crowd.interleaved_views()
        crowd.set_view(views)
        backwards = crowd.byte_view(crowd.types.indexed([1, 1], [5, 2], crowd.types.int))
        refused = Each(backwards if rank == odd else crowd.strided_view() for rank in job.ranks)
        job.expect_error("IO", "set_view", **crowd.view_arguments(refused))
        write_beside("ARG", 2**62)
        crowd.set_info({"romio_cb_write": "disable"})  # so that no rank writes for another
        crowd.watch([odd], target="write", error=errno.ENOSPC)
        write_beside("NO_SPACE", 0)
        crowd.watch([odd])
        crowd.transfer("write_at_all", crowd.bytes(70))
        crowd.transfer("read_at_all", crowd.bytes(200))

"""Collective calls of two or three ranks, in each way. test_exchange.py has more ranks."""

from pathlib import Path

import pytest
from hypothesis import strategies as st

from . import settings, strategies
from .call_forms import COLLECTIVE, DIRECTIONS, calls, direction_of
from .checked_file import MAY_SIEVE, OPT_IN
from .file_systems import CEPH
from .job import Each
from .oracle import View, gather
from .strategies import examples
from .ways import EXCHANGE, EXCHANGES, FORCE, WAYS, calls_by_way, expect_way

SMALL_TILES = {"cb_config_list": "*:*", "cb_nodes": 2, "cb_buffer_size": 256}
LONG = 3000  # holds every access of check_interleaved, on three ranks too
FILE_SIZES = pytest.mark.parametrize("size", [LONG, 505, 0], ids=["long", "short", "empty"])

# The hints, and what MPI_File_get_info must then report.
VARIANTS = {
    "many rounds": (SMALL_TILES, {"cb_nodes": "2", "cb_buffer_size": "256"}),
    "deferred open": ({"romio_no_indep_rw": "true", "cb_nodes": 1}, {"romio_no_indep_rw": "true"}),
    # NCT turns them off.
    "persistent file realms": (
        {"romio_cb_pfr": "enable", "cb_nodes": 1},
        {"romio_cb_pfr": "disable"},
    ),
}


def expect_in_force(file, expected):
    for info in file.values("get_info"):
        assert {key: info.get(key) for key in expected} == expected


def check_interleaved(file, call, hints, size, in_force=None):
    file.fill(size)
    buffers = Each(file.bytes(301 - 50 * rank) for rank in file.job.ranks)
    with file.open(file.with_stats(OPT_IN | hints), "RDWR"):
        file.set_view(file.interleaved_views())
        file.transfer(call, buffers, offset=3)
        file.transfer(call, buffers, offset=310)
        file.check_positions()
        if in_force:
            expect_in_force(file, in_force)


def expect_interleaved_way(file, call, way, size):
    """Nonblocking calls run alone, and count as independent ones."""
    if call.startswith("i"):
        assert not calls_by_way(file)
    elif settings.CHUNKED and "read" in call and size < LONG:  # no piece lies beyond the end
        assert set(calls_by_way(file)) <= {way, "alone"}
    else:
        expect_way(file, way, 2)


@FILE_SIZES
@pytest.mark.parametrize("call", calls(*COLLECTIVE))
def test_interleaved_ranks(pair, call, size):
    for way in ["in_node"] if call.startswith("i") else WAYS:
        check_interleaved(pair, call, FORCE[way], size)
        expect_interleaved_way(pair, call, way, size)
        assert pair.stats()[direction_of(call)]["bytes_asked"] == 2 * (301 + 251)


@pytest.mark.romio
@FILE_SIZES
@pytest.mark.parametrize("call", calls("{}_all"))
@pytest.mark.parametrize("variant", VARIANTS)
def test_exchanges_under_romios_hints(pair, variant, call, size):
    hints, in_force = VARIANTS[variant]
    pair.watch()
    check_interleaved(pair, call, hints | EXCHANGE, size, in_force=in_force)
    expect_interleaved_way(pair, call, "in_node", size)
    if not settings.CONTAINERS and (size == LONG or "write" in call):
        # Only owners touch the file: both in several rounds a call, or the first alone.
        seen = [pair.counters(rank) for rank in pair.job.ranks]
        first, second = (getattr(each, direction_of(call)) for each in seen)
        if variant == "many rounds":
            assert min(first, second) >= 4
            assert max(each.largest_staged for each in seen) <= 256
        else:
            assert first >= 2 and second == 0


@FILE_SIZES
@pytest.mark.parametrize("way", EXCHANGES)
@pytest.mark.plain
def test_by_default_an_exchange_writes_no_hole(pair, way, size):
    pair.watch(magic=CEPH)  # where nothing is mapped
    check_interleaved(pair, "write_all", FORCE[way] | {"nct_queue_depth": 1}, size)
    assert sum(pair.counters(rank).bytes_written for rank in pair.job.ranks) == 2 * (301 + 251)
    expect_way(pair, way, 2)


@pytest.mark.parametrize("call", calls("{}_at_all"))
def test_three_interleaved_ranks(trio, call):
    check_interleaved(trio, call, EXCHANGE | {"nct_ranks_per_node": 2}, LONG)
    expect_way(trio, "across_nodes", 2)


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.plain
def test_by_default_ranks_that_do_not_interleave_run_alone(pair, direction):
    pair.fill(1300)
    with pair.open(pair.with_stats()):
        pair.set_view(pair.strided_view())
        pair.transfer(f"{direction}_at_all", pair.bytes(300), Each([0, 500]))
    expect_way(pair, "alone", 1)
    assert pair.stats()[direction]["bytes_asked"] == 600


@pytest.mark.romio
@pytest.mark.parametrize("variant", ["deferred open", "persistent file realms"])
def test_independent_calls_between_collective_ones(pair, variant):
    hints, in_force = VARIANTS[variant]
    pair.fill(3000)
    with pair.open(pair.with_stats(OPT_IN | hints | EXCHANGE), "RDWR UNIQUE_OPEN"):
        pair.set_view(pair.interleaved_views())
        for call in ("write_all", "write", "read_all", "read", "write_all"):
            pair.transfer(call, pair.bytes(100))
            pair.check_positions()
        expect_in_force(pair, in_force)
    expect_way(pair, "in_node", 3)


def has_it_open(file, rank):
    descriptors = Path("/proc", str(file.job.identity(rank).pid), "fd")
    return file.path.resolve() in [link.resolve() for link in descriptors.iterdir()]


@pytest.mark.romio
def test_the_first_call_of_a_rank_whose_open_was_deferred_is_a_sieved_write(pair):
    pair.fill(1000)
    hints, in_force = VARIANTS["deferred open"]
    with pair.open(pair.with_stats(MAY_SIEVE | hints)):
        pair.set_view(pair.interleaved_views())
        pair.watch()  # which refuses a mapping
        if not settings.CONTAINERS:  # the preload front opens each file itself, and at once
            assert has_it_open(pair, rank=1) == (settings.FRONT == "preload")
        pair.transfer("write", pair.bytes(100), ranks=[1])
        expect_in_force(pair, in_force)
    assert settings.COMPRESSED or pair.stats()["write"]["windows"]["sieved"] > 0


@pytest.mark.parametrize("direction", DIRECTIONS)
@examples(0.75)
def test_random_types_on_interleaved_ranks(pair, direction, data):
    types = pair.types
    tile = data.draw(strategies.views(types))
    turn = tile.filetype.extent
    filetype = types.resized(tile.filetype, tile.filetype.lb, 2 * turn)
    views = Each(View(tile.displacement + rank * turn, tile.etype, filetype) for rank in (0, 1))
    accesses = [data.draw(strategies.accesses(types, view)) for view in views]
    pair.fill(data.draw(strategies.file_sizes(max(access.end for access in accesses))))
    hints = data.draw(
        st.sampled_from([FORCE["in_node"], FORCE["across_nodes"], {}, FORCE["alone"]])
    )
    mode = data.draw(st.sampled_from(["RDWR", "RDWR UNIQUE_OPEN"]))
    with pair.open(OPT_IN | hints, mode):
        pair.set_view(views)
        pair.seek(Each(access.offset for access in accesses))
        pair.transfer(f"{direction}_all", Each(access.buffer for access in accesses))
        pair.check_positions()


@pytest.mark.parametrize("way", EXCHANGES)
@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.plain
def test_ranks_that_tile_a_range_make_one_request(pair, direction, way):
    pair.fill(LONG)
    with pair.open(pair.with_stats(OPT_IN | FORCE[way])):
        pair.set_view(pair.interleaved_views(8, 0))
        pair.watch()
        pair.transfer(f"{direction}_at_all", pair.bytes(400))
        assert sum(seen.read + seen.write for seen in map(pair.counters, pair.job.ranks)) == 1
    expect_way(pair, way, 1)


def test_ranks_read_overlapping_ranges(trio):
    trio.fill(4000)
    with trio.open(trio.with_stats(OPT_IN | EXCHANGE)):
        trio.set_view(trio.strided_view(648, 15, 2))
        trio.transfer("read_at_all", Each(map(trio.bytes, [33, 156, 191])), Each([850, 1852, 1757]))
    expect_way(trio, "in_node", 1)


@pytest.mark.parametrize("both", [True, False], ids=["both ranks", "one rank"])
def test_a_view_whose_blocks_overlap_is_read_alone(pair, both):
    pair.fill(100)
    overlapping = pair.byte_view(pair.types.hindexed([2, 2], [0, 4], pair.types.int))
    with pair.open(pair.with_stats(OPT_IN | EXCHANGE), "RDONLY"):
        pair.set_view(Each([overlapping, overlapping if both else pair.strided_view()]))
        pair.transfer("read_all", pair.bytes(32))
    # Pieces of chunks may come in any order.
    expect_way(pair, "alone" if both and not settings.CHUNKED else "in_node", 1)


@pytest.mark.parametrize(
    "prefix", ["", pytest.param("nfs:", marks=[pytest.mark.romio, pytest.mark.front("preload")])]
)
@pytest.mark.plain
def test_each_sync_after_an_exchange_reaches_the_disk(pair, prefix):
    with pair.open(pair.with_stats(OPT_IN | EXCHANGE), prefix=prefix):
        pair.set_view(pair.interleaved_views(8, 0))
        for _ in range(3):
            pair.transfer("write_all", pair.bytes(400))
            pair.watch()
            pair.job.run("sync")
            assert pair.counters().sync > 0
    expect_way(pair, "in_node", 3)


@pytest.mark.parametrize("way", EXCHANGES)
@pytest.mark.plain
def test_the_tile_grows_while_the_file_is_open(pair, way):
    with pair.open(pair.with_stats(OPT_IN | FORCE[way] | {"cb_buffer_size": 262144})):
        pair.set_view(pair.interleaved_views(4096, 0))
        pair.transfer("write_at_all", pair.bytes(4096))
        pair.set_info({"cb_buffer_size": 8 << 20})
        pair.watch()
        pair.transfer("write_at_all", pair.bytes(1 << 20))
        assert 262144 < pair.counters().largest_staged <= 8 << 20
    expect_way(pair, way, 2)


@pytest.mark.parametrize("limited", [0, 1])
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.plain
def test_one_rank_meets_its_limit_on_the_size_of_files(pair, way, limited):
    job = pair.job
    # The limit does not stop a store into a mapping, so the other rank must not make room for it.
    sizes = [32768 if way == "alone" and rank != limited else 65536 for rank in job.ranks]
    with pair.open(OPT_IN | FORCE[way] | {"cb_buffer_size": 16384}):
        pair.set_view(pair.interleaved_views(4096, 0))
        transfers = [
            pair.predict(rank, "write_at_all", pair.bytes(sizes[rank])) for rank in job.ranks
        ]
        job.run("limit_file_size", [limited], size=50_000)
        for rank, transfer in enumerate(transfers):
            job.send(rank, "transfer", **transfer.arguments)
        replies = [job.receive(rank) for rank in job.ranks]
        job.run("limit_file_size", [limited])
        for rank, reply in enumerate(replies):
            if rank == limited or way != "alone":
                assert "File too large" in reply.message
            else:
                transfers[rank].check(reply)
                pieces = pair.views[rank].pieces(0, sizes[rank])
                assert gather(pair.stored(), pieces) == gather(pair.content, pieces)
        job.run("sync")
        pair.transfer("write_at_all", pair.bytes(65536))


@pytest.mark.parametrize("way", EXCHANGES)
def test_no_call_waits_for_the_nonblocking_collective_call_of_another_rank(pair, way):
    job, buffer = pair.job, pair.bytes(32)
    with pair.open(OPT_IN | FORCE[way]):
        pair.set_view(pair.interleaved_views(8, 40_000))  # so that it is not small
        first = pair.predict(0, "iwrite_all", buffer)
        job.send(1, "message", **{"from": 0})
        job.run("start", [0], **first.arguments)
        pair.transfer("write_at", buffer, 16, ranks=[0])
        job.run("message", [0], to=1)
        assert not job.receive(1).error
        pair.transfer("iwrite_all", buffer, ranks=[1])
        first.check(*job.run("finish_newest", [0]))


@pytest.mark.parametrize("hints", [{}, *map(FORCE.get, EXCHANGES)], ids=["default", *EXCHANGES])
def test_a_collective_call_comes_after_the_earlier_calls_of_all_ranks(pair, hints):
    job, buffer = pair.job, pair.bytes(100)
    with pair.open(OPT_IN | hints):
        for _ in range(2):  # the first call may settle the way of the second
            write = pair.predict(1, "write_at", buffer)
            reads = [pair.predict(rank, "read_at_all", buffer) for rank in job.ranks]
            job.send(0, "transfer", **reads[0].arguments)
            assert job.is_silent(0, seconds=0.03)
            write.check(*job.run("transfer", [1], **write.arguments))
            reads[1].check(*job.run("transfer", [1], **reads[1].arguments))
            reads[0].check(job.receive(0))

"""Each way of a collective call against the oracle, on 1 to 16 ranks in 1 to 4 pretend nodes."""

import itertools
import random

import pytest
from hypothesis import assume
from hypothesis import strategies as st

from . import settings, strategies
from .call_forms import COLLECTIVE, ORDERED
from .checked_file import MAY_SIEVE, OPT_IN
from .job import Each
from .oracle import Buffer, View
from .strategies import examples
from .ways import ALONE, EXCHANGE, EXCHANGES, FORCE, WAYS, calls_by_way, expect_way, taken

BLOCKING = [form for form in COLLECTIVE if not form.startswith("i")]


def draw_views(data, file, tile, layout):
    ranks, turn = file.job.ranks, tile.filetype.extent
    if layout == "common":
        return Each([tile] * len(ranks))
    filetype, step = tile.filetype, 3
    if layout == "interleaved":
        filetype, step = file.types.resized(filetype, filetype.lb, len(ranks) * turn), turn
    places = data.draw(st.permutations(ranks), "the order of the ranks in the file")
    return Each(View(tile.displacement + place * step, tile.etype, filetype) for place in places)


def draw_hosts(data, ranks, way):
    """Nodes of any sizes, whose ranks need not be in a row."""
    nodes = data.draw(st.integers(2, min(4, ranks)), "nodes") if way == "across_nodes" else 1
    others = [data.draw(st.integers(0, nodes - 1)) for _ in range(ranks - nodes)]
    return Each(f"node{node}" for node in data.draw(st.permutations([*range(nodes), *others])))


def draw_hints(data, ranks, way, end):
    """Tiles so small that the access takes a few windows."""
    owners = data.draw(st.sampled_from([ranks, 1, 2, 3]), "owners")
    windows = data.draw(st.sampled_from([3, 1, 6]), "windows")
    hints = {"cb_nodes": owners, "cb_buffer_size": end // (windows * min(owners, ranks)) | 1}
    if settings.CHUNKED:
        hints["nct_hold_size"] = data.draw(st.sampled_from([0, "1M", 3000]))
    hints |= ALONE if way == "alone" else EXCHANGE
    return hints | data.draw(st.sampled_from([OPT_IN, MAY_SIEVE]))


def check_random_calls(file, way, data):
    types, ranks = file.types, file.job.ranks
    layout = data.draw(st.sampled_from(["interleaved", "common", "overlapping"]))
    views = draw_views(data, file, data.draw(strategies.views(types)), layout)
    # The views differ only in their displacement, so an access fits them all.
    drawn = [data.draw(strategies.accesses(types, views[0])) for _ in ranks[:3]]
    accesses = [drawn[rank % len(drawn)] for rank in ranks]
    assume(accesses[0].buffer.size)
    offsets = Each(access.offset for access in accesses)
    end = max(a.end for a in drawn) + max(v.displacement for v in views) - views[0].displacement
    file.fill(data.draw(strategies.file_sizes(end)))
    hints, hosts = draw_hints(data, len(ranks), way, end), draw_hosts(data, len(ranks), way)
    forms = [*ORDERED, *BLOCKING] if layout == "common" else BLOCKING
    steps = [
        (
            data.draw(st.sampled_from(choices)).format(direction),
            data.draw(st.sets(st.sampled_from(ranks)), "empty ranks") - {0},
        )
        for choices in (forms, COLLECTIVE)
        for direction in ("read", "write")
    ]
    file.job.run("watch")
    with file.open(file.with_stats(hints)):
        file.set_view(views)
        file.job.run("watch", host=hosts)
        for call, empty in steps:
            buffers = Each(
                Buffer(views[0].etype, 0) if r in empty else accesses[r].buffer for r in ranks
            )
            if call.startswith("i") and hints.get("nct_hold_size"):
                file.job.run("sync")  # it runs alone, and would not see what other ranks hold
            file.seek(offsets)
            image = None if "ordered" in call else file.random_bytes(end)
            file.transfer(call, buffers, offsets, image=image)
            file.check_positions()
    counted = [call for call, _ in steps if not call.startswith("i")]
    if not settings.CHUNKED:
        expect_way(file, way, len(counted))
    elif not hints["nct_hold_size"]:  # a held write, or a read beyond the end, moves no piece
        expect_way(file, way, sum("write" in call for call in counted), ["write"])


@pytest.mark.parametrize("way", WAYS)
@examples(0.6)
def test_random_types_calls_and_nodes(team, way, data):
    sizes = [5, 2, 3, 4, 7, 16, 6, 9, 12] + [1] * (way == "alone")
    ranks = data.draw(st.sampled_from([n for n in sizes if n <= settings.MOST_RANKS]), "ranks")
    with team.job.narrowed(ranks):
        check_random_calls(team, way, data)


@pytest.mark.parametrize(
    "ranks",
    [
        pytest.param(ranks, marks=[pytest.mark.slow] * (ranks > 6))
        for ranks in range(1, settings.MOST_RANKS + 1)
    ],
)
def test_every_number_of_ranks(team, ranks):
    """Some ranks are empty, there are holes, and the file ends amid the read."""
    per_node = -(-ranks // (2 + ranks % 3))
    hints = OPT_IN | {"cb_buffer_size": 127, "cb_nodes": 1 + 2 * ranks // 3}
    team.fill(50 * ranks)
    with team.job.narrowed(ranks), team.open(team.with_stats(hints)):
        views = team.interleaved_views(7, 2)
        for turn, way in enumerate(WAYS):
            nodes = {"nct_ranks_per_node": per_node} if way == "across_nodes" else {}
            team.set_view(views, FORCE[way] | nodes)
            shares = [(40 + r) * (r == 0 or (r + turn) % 4 > 0) for r in team.job.ranks]
            team.transfer("write_at_all", Each(map(team.bytes, shares)), 5 * turn)
            team.transfer("read_at_all", Each(team.bytes(2 * share) for share in shares))
    ways = [taken(way) if ranks > 1 else "alone" for way in WAYS]
    assert calls_by_way(team) == {way: 2 * ways.count(way) for way in ways}


@pytest.fixture(params=EXCHANGES)
def way(request):
    return request.param


def in_two_nodes(file, way, hints):
    nodes = {"nct_ranks_per_node": 2} if way == "across_nodes" else {}
    return file.open(file.with_stats(OPT_IN | FORCE[way] | nodes | hints))


@pytest.mark.parametrize("size", [1, 3])
def test_tiles_of_a_few_bytes(team, way, size):
    team.fill(20)
    with team.job.narrowed(3), in_two_nodes(team, way, {"cb_buffer_size": size}):
        team.set_view(team.interleaved_views(2, 1))
        team.transfer("write_at_all", team.bytes(3), 2)
        team.transfer("read_at_all", team.bytes(8))
    expect_way(team, way, 2)


def test_data_that_overflows_the_outboxes(team, way):
    """All ranks move all of each window, which is four tiles. The file ends amid a round."""
    with team.job.narrowed(4), in_two_nodes(team, way, {"cb_buffer_size": 4097}):
        team.set_view(team.strided_view(1000, 0))
        team.transfer("write_at_all", team.bytes(20_000), 11, image=team.random_bytes(20_011))
        team.transfer("read_at_all", team.bytes(24_000), Each([0, 1, 8000, 22_000]))
    expect_way(team, way, 2)


def test_descriptions_that_overflow_the_outboxes(team, way):
    """Single bytes at irregular distances take more room to describe than a small outbox has."""
    places = list(itertools.accumulate(random.Random(0).choices([3, 6, 9], k=5000)))
    filetype = team.types.hindexed_block(1, places, team.types.byte)
    team.fill(places[3000])
    with team.job.narrowed(3), in_two_nodes(team, way, {"cb_buffer_size": 8191}):
        team.set_view(Each(team.byte_view(filetype, rank) for rank in team.job.ranks))
        for call in ("read_at_all", "write_at_all"):
            team.transfer(call, Each(map(team.bytes, [5000, 4000, 4500])))
    expect_way(team, way, 2)


def test_each_rank_has_its_own_count_at_the_end_of_the_file(team, way):
    team.fill(1003)
    with team.job.narrowed(4), in_two_nodes(team, way, {"cb_buffer_size": 101}):
        team.set_view(team.interleaved_views(8, 2))
        team.transfer("read_at_all", team.bytes(150), Each([100, 0, 190, 300]))
    expect_way(team, way, 1)


@pytest.mark.skipif(not settings.CHUNKED, reason="only chunked arrays hold writes")
def test_held_writes_are_exchanged_when_they_are_flushed(team, way):
    with team.job.narrowed(3), in_two_nodes(team, way, {"nct_hold_size": "1M"}):
        team.set_view(team.interleaved_views())
        for _ in range(3):
            team.transfer("write_all", team.bytes(900))
        assert not team.stored()
        team.job.run("sync")
        assert team.stored() == team.content
    assert team.stats()["write"]["collective"]["io_seconds"] > 0

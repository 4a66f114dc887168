"""Collective calls of several ranks: in two phases, and falling back to independent I/O."""

from pathlib import Path

import pytest
from hypothesis import strategies as st

from . import settings, strategies
from .call_forms import COLLECTIVE, DIRECTIONS, calls, direction_of
from .checked_file import MAY_SIEVE, OPT_IN
from .job import Each
from .oracle import View
from .strategies import examples

NO_TWO_PHASE = {"romio_cb_read": "disable", "romio_cb_write": "disable"}
ALL_RANKS_AGGREGATE = {"cb_config_list": "*:*", "cb_buffer_size": 256}
LONG = 3000  # holds every access of check_interleaved, on three ranks too
FILE_SIZES = pytest.mark.parametrize("size", [LONG, 505, 0], ids=["long", "short", "empty"])

# The hints, and what MPI_File_get_info must then report.
VARIANTS = {
    "many rounds": (ALL_RANKS_AGGREGATE, {"cb_nodes": "2", "cb_buffer_size": "256"}),
    "deferred open": ({"romio_no_indep_rw": "true"}, {"romio_no_indep_rw": "true"}),
    # NCT turns them off.
    "persistent file realms": ({"romio_cb_pfr": "enable"}, {"romio_cb_pfr": "disable"}),
}


def expect_in_force(file, expected):
    for info in file.values("get_info"):
        assert {key: info.get(key) for key in expected} == expected


def check_interleaved(file, call, hints, size, mode="RDWR UNIQUE_OPEN", in_force=None):
    """The ranks leave holes, which two-phase writes may touch only in a unique open."""
    file.fill(size)
    buffers = Each(file.bytes(301 - 50 * rank) for rank in file.job.ranks)
    with file.open(file.with_stats(OPT_IN | hints), mode):
        file.set_view(file.interleaved_views())
        file.transfer(call, buffers, offset=3)
        file.transfer(call, buffers, offset=310)
        file.check_positions()
        if in_force:
            expect_in_force(file, in_force)


def two_phase_calls_of(file, call, size):
    """How many of the calls of check_interleaved go to the MPI, by the manual's rules."""
    if settings.CONTAINERS or call.startswith("i"):
        return 0
    return 2 if "write" in call or (size == LONG and not file.is_on_ompio) else 0


@FILE_SIZES
@pytest.mark.parametrize("call", calls(*COLLECTIVE))
def test_interleaved_ranks(pair, call, size):
    check_interleaved(pair, call, {}, size)
    assert pair.stats()["two_phase_calls"] == two_phase_calls_of(pair, call, size)


@pytest.mark.romio
@FILE_SIZES
@pytest.mark.parametrize("call", calls("{}_all"))
@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_of_two_phase(pair, variant, call, size):
    hints, in_force = VARIANTS[variant]
    pair.watch()
    check_interleaved(pair, call, hints, size, in_force=in_force)
    expected = two_phase_calls_of(pair, call, size)
    assert pair.stats()["two_phase_calls"] == expected
    if expected:
        # Only aggregators touch the file: both in several rounds a call, or the first alone.
        seen = [pair.counters(rank) for rank in pair.job.ranks]
        first, second = (getattr(each, direction_of(call)) for each in seen)
        if variant == "many rounds":
            assert min(first, second) >= 2 * expected
            assert max(each.largest_staged for each in seen) <= 256
        else:
            assert first >= expected and second == 0


@FILE_SIZES
@pytest.mark.parametrize("call", ["write_all", "write_at_all"])
def test_by_default_a_write_with_holes_stays_out_of_two_phase(pair, call, size):
    check_interleaved(pair, call, {"romio_cb_write": "enable"}, size, "RDWR")
    assert pair.stats()["two_phase_calls"] == 0


@pytest.mark.parametrize("call", calls("{}_at_all"))
def test_three_interleaved_ranks(trio, call):
    check_interleaved(trio, call, {}, LONG)
    assert trio.stats()["two_phase_calls"] == two_phase_calls_of(trio, call, LONG)


@pytest.mark.romio
@pytest.mark.parametrize("call", calls(*COLLECTIVE))
def test_nct_serves_interleaved_ranks_when_two_phase_is_off(pair, call):
    check_interleaved(pair, call, NO_TWO_PHASE, 505)
    assert pair.stats()["two_phase_calls"] == 0
    assert pair.stats()[direction_of(call)]["bytes_asked"] == 2 * (301 + 251)


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_nct_serves_ranks_that_do_not_interleave(pair, direction):
    pair.fill(1300)
    with pair.open(pair.with_stats()):
        pair.set_view(pair.strided_view())
        pair.transfer(f"{direction}_at_all", pair.bytes(300), Each([0, 500]))
    assert pair.stats()["two_phase_calls"] == 0
    assert pair.stats()[direction]["bytes_asked"] == 600


@pytest.mark.romio
@pytest.mark.parametrize("variant", ["deferred open", "persistent file realms"])
def test_independent_calls_between_collective_ones(pair, variant):
    hints, in_force = VARIANTS[variant]
    pair.fill(3000)
    with pair.open(pair.with_stats(OPT_IN | hints), "RDWR UNIQUE_OPEN"):
        pair.set_view(pair.interleaved_views())
        for call in ("write_all", "write", "read_all", "read", "write_all"):
            pair.transfer(call, pair.bytes(100))
            pair.check_positions()
        expect_in_force(pair, in_force)
    assert pair.stats()["two_phase_calls"] == (0 if settings.CONTAINERS else 3)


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
    two_phase = data.draw(st.sampled_from(["enable", "automatic", "disable"]))
    mode = data.draw(st.sampled_from(["RDWR", "RDWR UNIQUE_OPEN"]))
    with pair.open(OPT_IN | {f"romio_cb_{direction}": two_phase}, mode):
        pair.set_view(views)
        pair.seek(Each(access.offset for access in accesses))
        pair.transfer(f"{direction}_all", Each(access.buffer for access in accesses))
        pair.check_positions()


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.plain
def test_ranks_that_tile_a_range_go_to_two_phase_on_every_mpi(pair, direction):
    pair.fill(LONG)
    with pair.open(pair.with_stats()):
        pair.set_view(pair.interleaved_views(8, 0))
        pair.transfer(f"{direction}_at_all", pair.bytes(400))
    assert pair.stats()["two_phase_calls"] == 1


def test_ranks_read_overlapping_ranges(trio):
    trio.fill(4000)
    with trio.open(trio.with_stats(OPT_IN | {"romio_cb_read": "enable"})):
        trio.set_view(trio.strided_view(648, 15, 2))
        trio.transfer("read_at_all", Each(map(trio.bytes, [33, 156, 191])), Each([850, 1852, 1757]))
    assert trio.stats()["two_phase_calls"] == (0 if settings.CONTAINERS or trio.is_on_ompio else 1)


def test_a_view_whose_blocks_overlap_is_read_alone(pair):
    pair.fill(100)
    with pair.open(pair.with_stats(OPT_IN | {"romio_cb_read": "enable"}), "RDONLY"):
        pair.set_view(pair.byte_view(pair.types.hindexed([2, 2], [0, 4], pair.types.int)))
        pair.transfer("read_all", pair.bytes(32))
    assert pair.stats()["two_phase_calls"] == 0


@pytest.mark.parametrize(
    "prefix", ["", pytest.param("nfs:", marks=[pytest.mark.romio, pytest.mark.front("preload")])]
)
@pytest.mark.plain
def test_each_sync_after_a_two_phase_write_reaches_the_disk(pair, prefix):
    with pair.open(pair.with_stats(), prefix=prefix):
        pair.set_view(pair.interleaved_views(8, 0))
        for _ in range(3):
            pair.transfer("write_all", pair.bytes(400))
            pair.watch()
            pair.job.run("sync")
            assert pair.counters().sync > 0
    assert pair.stats()["two_phase_calls"] == 3

"""What an access costs, in system calls, bytes and pages; never in time."""

import itertools
import random
import re
from pathlib import Path

import pytest

from .call_forms import DIRECTIONS
from .checked_file import ALWAYS_SIEVE, MAY_SIEVE, METHODS, OPT_IN
from .job import Each

pytestmark = pytest.mark.plain

KIB = 1024
MIB = 1024 * KIB


def cost_of(file, hints, direction, filetype, tiles, maps=False):
    """The system calls of one access to `tiles` whole tiles."""
    file.fill(tiles * filetype.extent)
    with file.open(hints):
        file.set_view(file.byte_view(filetype))
        file.watch(maps=maps)
        file.transfer(direction, file.bytes(tiles * filetype.size))
        cost = file.counters()
    # A bound on calls that the driver cannot see, as those of a queue, would always hold.
    assert getattr(cost, direction) > 0
    assert (maps and direction == "write") or bytes_moved(cost) >= tiles * filetype.size
    return cost


def bytes_moved(cost):
    return cost.bytes_read + cost.bytes_written


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("method", METHODS)
def test_blocks_larger_than_the_buffer_are_not_staged_whole(file, method, direction):
    hints = {"nct_ds_method": method, "nct_buffer_size": 16 * KIB}
    cost = cost_of(file, hints, direction, file.types.strided(256 * KIB, 100), tiles=3)
    assert cost.largest_staged <= 16 * KIB
    if method == "adaptive":
        assert cost.read + cost.write <= 3


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_dense_clusters_far_apart_are_sieved_one_by_one(file, direction):
    types, clusters = file.types, 8
    cluster = types.resized(types.vector(1024, 8, 16, types.byte), 0, MIB)
    cost = cost_of(file, OPT_IN, direction, cluster, clusters, maps=True)
    assert max(cost.bytes_read, cost.bytes_written) <= 4 * clusters * cluster.size
    assert max(cost.read, cost.write) <= 2 * clusters


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize(
    "hints",
    [
        {"nct_ds_method": "naive"},
        MAY_SIEVE | {"nct_max_hole": 7},
        ALWAYS_SIEVE | {"romio_ds_read": "disable", "romio_ds_write": "disable"},
        {"nct_ds_method": "simple", "nct_bandwidth": "1K", "nct_node_bandwidth": "1K"},
    ],
    ids=["naive", "max hole", "romio_ds", "slow link"],
)
def test_hints_that_forbid_sieving(file, hints, direction):
    cost = cost_of(file, hints, direction, file.types.strided(8, 8), tiles=100)
    assert bytes_moved(cost) == 800


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize(
    "hints",
    [
        ALWAYS_SIEVE,
        MAY_SIEVE | {"nct_max_hole": "64K"},
        {"nct_ds_method": "extent", "nct_latency_network": "1s"},
        MAY_SIEVE | {"nct_latency_fs": "1s"},
    ],
    ids=["romio", "max hole", "slow network", "slow file system"],
)
def test_hints_that_call_for_sieving(file, hints, direction):
    cost = cost_of(file, hints, direction, file.types.strided(8, 20 * KIB), tiles=50)
    assert max(cost.read, cost.write) <= 10


@pytest.mark.parametrize(
    ("direction", "key"),
    [
        *((direction, "nct_buffer_size") for direction in DIRECTIONS),
        ("read", "ind_rd_buffer_size"),
        ("write", "ind_wr_buffer_size"),
    ],
)
def test_windows_stay_within_the_buffer_size(file, direction, key):
    cost = cost_of(file, ALWAYS_SIEVE | {key: 1000}, direction, file.types.strided(8, 8), 1000)
    assert 500 < cost.largest_staged <= 1000


@pytest.mark.parametrize("separately", [False, True], ids=["shared", "a file each"])
@pytest.mark.parametrize(
    ("hints", "locks"),
    [
        (OPT_IN, False),
        ({"nct_locking": "off"}, False),
        ({"nct_locking": "always"}, True),
        ({"nct_locking": "trusted"}, True),
        (MAY_SIEVE, True),
    ],
)
def test_a_contiguous_program_locks_only_beside_sieving(pair, hints, locks, separately):
    with pair.open(hints, separately=separately):
        pair.watch()
        pair.transfer("write", pair.bytes(100), ranks=[0])
        cost = pair.counters()
    assert (cost.read, cost.write, cost.lock > 0) == (0, 1, locks)


@pytest.mark.parametrize(
    ("hints", "hole", "locks"),
    [
        (OPT_IN, 32, False),
        ({"nct_max_hole": 2 * MIB}, 32, False),
        (MAY_SIEVE, MIB, False),
        (MAY_SIEVE, 100 * KIB, True),
        (ALWAYS_SIEVE, MIB, True),
        (ALWAYS_SIEVE | {"nct_buffer_size": KIB}, 2 * KIB, False),
        (MAY_SIEVE | {"nct_max_hole": 2 * MIB}, MIB, True),
    ],
)
def test_nobody_locks_unless_a_hole_may_be_rewritten(pair, hints, hole, locks):
    """Only a unique open can know that no other has narrower holes."""
    with pair.open(hints, "RDWR CREATE" + " UNIQUE_OPEN" * (hole > 32)):
        pair.set_view(Each([pair.strided_view(8, hole), pair.strided_view(8, 0, displacement=8)]))
        pair.watch()
        pair.transfer("write", pair.bytes(24))
        assert [pair.counters(rank).lock > 0 for rank in (0, 1)] == [locks, locks]
        assert locks or pair.counters().bytes_written == 24


def _private_kib_touched(process):
    """Since the last write to clear_refs, in the mappings that no file backs."""
    smaps = (process / "smaps").read_text()
    mappings = re.findall(r"(?ms)^\w+-\w+ \S+ \S+ \S+ (\d+).*?^Referenced: +(\d+)", smaps)
    return sum(int(kib) for inode, kib in mappings if inode == "0")


@pytest.mark.slow
def test_a_small_call_does_not_walk_a_view_of_a_million_blocks(file):
    # Irregular, so that no compact form can stand in for the list. Walking it touches megabytes.
    gaps = random.Random(0).choices([2, 3, 4], k=10**6)
    filetype = file.types.hindexed_block(1, list(itertools.accumulate(gaps)), file.types.byte)
    file.fill(filetype.lb + filetype.extent)
    with file.open():
        file.set_view(file.byte_view(filetype))
        process = Path("/proc", str(file.job.identity().pid))
        file.transfer("read_at", file.bytes(10))  # whatever is set up lazily
        file.watch()
        (process / "clear_refs").write_text("1")
        file.seek(900_000)
        for call in ("read", "write", "read_at"):
            file.transfer(call, file.bytes(10), 990_000)
        file.check_positions()
        assert 0 < _private_kib_touched(process) < 2 * KIB
        assert 30 <= bytes_moved(file.counters()) < 64 * KIB

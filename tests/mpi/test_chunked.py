"""What only chunked containers do. The rest of the suite runs on them as NCT_TEST_STORAGE=chunked."""

import errno
import itertools
import math
import re
import struct
from pathlib import Path

import pytest

from . import settings
from .checked_file import OPT_IN, CheckedFile, as_info
from .chunked import Array, ChunkedContainer
from .job import Each
from .oracle import Buffer, View
from .storage import ChunkedStorage, PlainStorage
from .ways import EXCHANGE, FORCE

pytestmark = pytest.mark.plain  # they choose their own storage

CHUNKED = {"distribution_name": "chunked_dist"}
CUBE = CHUNKED | {"chunked": "12,20,18", "chunked_item": 4, "nct_chunk_shape": "4,7,9"}
EVEN = CUBE | {"nct_chunk_shape": "4,5,9", "striping_factor": 4}
CUBE_BYTES = 12 * 20 * 18 * 4


class AsHinted(ChunkedStorage):
    def hints(self):
        return {}


@pytest.fixture(autouse=True)
def _as_hinted(request):
    for name in {"file", "pair", "trio"} & set(request.fixturenames):
        file = request.getfixturevalue(name)
        file.storage = AsHinted(file.path.parent)


def stored_array(file):
    return ChunkedContainer.load(file.path).array


def subarray(file, sizes, subsizes, starts, order="C", displacement=0):
    types = file.types
    return View(displacement, types.int, types.subarray(sizes, subsizes, starts, order, types.int))


def columns(file):
    """The ranks take turns along the fastest dimension, so all have a part of every chunk."""
    types, ranks = file.types, file.job.size
    kinds, blocks = ["NONE", "NONE", "CYCLIC"], [None, None, 2]
    return Each(
        View(
            0,
            types.int,
            types.darray(rank, [12, 20, 18], kinds, blocks, [1, 1, ranks], "C", types.int),
        )
        for rank in file.job.ranks
    )


def whole(file, steps=1):
    return Each(file.bytes(steps * view.filetype.size) for view in file.views)


def moved(file, direction):
    counts = file.stats()[direction]
    return counts["file_bytes_read"], counts["file_bytes_written"]


@pytest.mark.parametrize("order", ["lattice", "hilbert", "row_major"])
@pytest.mark.parametrize("steps", [1, 3])
def test_the_bytes_lie_where_the_manual_says(file, order, steps):
    hints = CUBE | {"nct_chunk_order": order, "nct_chunk_steps": steps, "striping_factor": 5}
    with file.open(hints | {"nct_array_offset": 5000}):
        file.transfer("write", file.bytes(4 * CUBE_BYTES))
        info = file.info()
    array = stored_array(file)
    assert array == Array(
        (12, 20, 18), (4, 7, 9), 4, 5000, steps, steps > 1, order, array.coefficients
    )
    assert [path.parent for path in ChunkedContainer.load(file.path).data_files] == [file.path] * 5
    assert info.items() >= {(key, str(hints[key])) for key in hints.keys() - {"nct_chunk_steps"}}
    assert "nct_datafile_dirs" not in info


@pytest.mark.parametrize(("order", "sizes"), [("C", (6, 50, 40)), ("F", (40, 50, 6))])
def test_the_first_array_view_tells_the_array_after_a_header(pair, order, sizes):
    with pair.open(CHUNKED | {"nct_chunk_size": 1000}):
        pair.transfer("write_at", pair.bytes(100), ranks=[0])
        pair.set_view(pair.interleaved_views())
        assert "chunked" not in pair.info()
        nothing = pair.byte_view(pair.types.byte)
        pair.set_view(
            Each([nothing, subarray(pair, [6, 50, 40], [6, 25, 40], [0, 25, 0], order, 100)])
        )
        pair.transfer("write_all", Each([pair.bytes(0), pair.bytes(60000)]))
        pair.set_view(subarray(pair, [7, 7], [3, 3], [1, 1]))
        pair.transfer("read_all", whole(pair, 50))
    array = stored_array(pair)
    assert (array.sizes, array.item, array.offset) == (sizes, 4, 100)
    assert 500 <= 4 * array.shape[0] * array.shape[1] * array.shape[2] <= 4000


@pytest.mark.parametrize(
    "wrap",
    [lambda t, a: t.dup(a), lambda t, a: t.contiguous(2, a), lambda t, a: t.resized(a, 0, 480)],
    ids=["dup", "contiguous", "resized"],
)
def test_the_array_is_found_inside_a_type_that_keeps_or_repeats_it(file, wrap):
    types = file.types
    with file.open(CHUNKED | {"nct_array_offset": 960}):
        inner = types.subarray([10, 12], [5, 5], [2, 2], "C", types.int)
        file.set_view(View(0, types.int, wrap(types, inner)))
        file.transfer("write", whole(file, 5))
    array = stored_array(file)
    assert (array.sizes, array.item, array.offset) == ((10, 12), 4, 960)


def test_an_array_whose_item_fits_no_chunk_stays_flat(file):
    types = file.types
    item = types.resized(types.int, 0, 1 << 31)
    with file.open(CHUNKED):
        file.set_view(View(0, types.int, types.subarray([2], [1], [0], "C", item)))
        file.transfer("write", whole(file))
        assert "chunked" not in file.info()


def test_what_was_written_before_the_view_stays_in_the_prefix(file):
    with file.open(CHUNKED):
        file.transfer("write", file.bytes(500))
        file.set_view(subarray(file, [10, 10], [5, 5], [2, 2], displacement=7))
        file.transfer("write", whole(file, 5))
    assert stored_array(file).offset == 807


def test_opens_of_their_own_agree_on_one_array(pair):
    with pair.open(CHUNKED, separately=True):
        pair.set_view(Each(subarray(pair, [8, 90], [8, 45], [0, 45 * rank]) for rank in (0, 1)))
        pair.transfer("write", whole(pair))
    assert stored_array(pair).sizes == (8, 90)


@pytest.mark.parametrize(
    ("hints", "size"),
    [
        ({"nct_bandwidth": "250MB/s", "nct_latency_fs": "8ms", "nct_latency_network": "1.9ms"}, 68),
        ({"chunked_size": "32x32x32", "nct_chunk_size": "2.5MB"}, 64),
        ({"chunked_size": "100, 100, 100", "nct_chunk_size": "2.5MB"}, 100),
    ],
)
def test_chunks_follow_the_dissertations_rule(file, hints, size):
    with file.open(CHUNKED | {"chunked": "6800,6800,6800", "chunked_item": 8} | hints):
        assert file.info()["nct_chunk_shape"] == f"{size},{size},{size}"


def test_a_collective_call_moves_each_chunk_once_and_whole(trio, shared_jobs):
    with trio.open(trio.with_stats(EVEN | EXCHANGE)):
        trio.set_view(columns(trio))
        trio.transfer("write_all", whole(trio))
    assert moved(trio, "write") == (0, CUBE_BYTES)
    assert trio.stats()["write"]["system_calls"] == 4
    pair = CheckedFile(shared_jobs[2], trio.path.parent)
    pair.storage, pair.content = trio.storage, trio.content
    for views in (columns(pair), pair.byte_view(pair.types.byte)):
        with pair.open(pair.with_stats(OPT_IN | EXCHANGE), "RDONLY"):
            pair.set_view(views)
            pair.transfer("read_all", whole(pair, 1 if isinstance(views, Each) else CUBE_BYTES))
        assert moved(pair, "read") == (CUBE_BYTES, 0)


def test_a_collective_call_of_many_lots_and_large_chunks(pair):
    """One rank has more pieces than a lot takes, and then a chunk is larger than the tile."""
    hints = pair.with_stats(CHUNKED | EXCHANGE | {"cb_buffer_size": "1M"})
    with pair.open(
        hints
        | {"chunked": "200,180", "chunked_item": 2, "nct_chunk_shape": "1,2", "striping_factor": 7}
    ):
        pair.set_view(pair.interleaved_views(1, 0))
        pair.transfer("write_all", Each([pair.bytes(36000), pair.bytes(9000)]))
        pair.transfer("read_all", Each([pair.bytes(100), pair.bytes(40000)]))
    assert pair.stats()["aggregated_calls"] == 2
    pair.job.run("delete", [0], path=str(pair.path))
    pair.content.clear()
    with pair.open(hints | {"chunked": 3 << 20, "chunked_item": 1, "nct_chunk_shape": 3 << 19}):
        pair.set_view(pair.interleaved_views(1 << 17, 0))
        pair.transfer("write_all", pair.bytes(6 << 20))
    assert pair.stats()["aggregated_calls"] == 1


def values_by_chunk(content, sizes, shape):
    """The least item, the largest and the sum of each chunk of little-endian ints."""
    chunks = {}
    points = itertools.product(*map(range, sizes))
    for point, (item,) in zip(points, struct.iter_unpack("<i", content), strict=True):
        chunks.setdefault(
            tuple(at // edge for at, edge in zip(point, shape, strict=True)), []
        ).append(item)
    return [(min(items), max(items), sum(items)) for _, items in sorted(chunks.items())]


@pytest.mark.parametrize("hold", [0, "1M"])
@pytest.mark.parametrize("split", ["halves", "columns"])
@pytest.mark.parametrize("way", FORCE)
def test_each_way_of_overwriting_renews_the_summaries(pair, way, split, hold):
    hints = CUBE | {"nct_chunk_shape": "4,6,4", "nct_chunk_steps": 1, "nct_item_type": "int32"}
    for _ in range(2):
        with pair.open(pair.with_stats(hints | FORCE[way] | {"nct_hold_size": hold})):
            pair.set_view(halves(pair, [12, 20, 18], 0) if split == "halves" else columns(pair))
            pair.transfer("write_all", whole(pair))
        table = (pair.path / "nct-array-summary").read_bytes()
        entries = [entry[:3] for entry in struct.iter_unpack("<dddQ", table[32:])]
        assert entries == values_by_chunk(pair.content, [12, 20, 18], [4, 6, 4])
        assert moved(pair, "read") == (0, 0)


def test_held_steps_go_out_as_whole_chunks(pair):
    with pair.open(
        pair.with_stats(EVEN | EXCHANGE | {"nct_chunk_steps": 4, "nct_hold_size": "80K"})
    ):
        pair.set_view(columns(pair))
        for _ in range(12):
            pair.transfer("write_all", whole(pair))
    assert moved(pair, "write") == (0, 12 * CUBE_BYTES)


@pytest.mark.parametrize("call", ["write", "write_all"])
def test_a_rank_reads_its_held_writes_and_a_sync_stores_them(pair, call):
    with pair.open(CUBE | {"nct_hold_size": "1M"}):
        pair.set_view(columns(pair))
        pair.transfer(call, whole(pair))
        assert not pair.stored() and max(pair.values("get_size")) == CUBE_BYTES
        pair.transfer("read_at", pair.bytes(400), ranks=[1])
        pair.transfer(call, whole(pair))
        pair.job.run("sync")
        assert pair.stored() == pair.content
        pair.transfer(call, whole(pair))
        pair.transfer("read_at_all", whole(pair, 3))


@pytest.mark.skipif("asan" in str(settings.driver_command(1)), reason="it keeps freed memory")
def test_memory_stays_within_the_hold_and_a_constant(file):
    with file.open(CHUNKED | {"chunked": "128,256", "chunked_item": 8, "nct_hold_size": "6M"}):
        process = Path("/proc", str(file.job.identity().pid))

        def kib(field):
            return int(re.search(rf"{field}:\s+(\d+)", (process / "status").read_text())[1])

        step = Buffer(file.types.contiguous(256 << 10, file.types.byte))
        file.set_view(file.byte_view(step.datatype))
        file.transfer("write", step)
        (process / "clear_refs").write_text("5")  # forgets the peak
        before = kib("VmRSS")
        for _ in range(95):
            file.transfer("write", step)
        assert kib("VmHWM") - before < (6 + 8) << 10
    assert stored_array(file).steps == 16


def test_an_owners_error_reaches_all_ranks(pair):
    with pair.open(EVEN | EXCHANGE):
        pair.set_view(columns(pair))
        pair.transfer("write_all", whole(pair))
        pair.job.run("watch", [1], tree=str(pair.path), target="write", error=errno.ENOSPC)
        for rank, view in enumerate(pair.views):
            buffer = Buffer(pair.types.byte, view.filetype.size)
            pair.job.send(rank, "transfer", **pair.transfer_arguments("write_at_all", buffer))
        assert [pair.job.receive(rank).error for rank in (0, 1)] == ["NO_SPACE"] * 2
        pair.job.run("watch")
        pair.transfer("write_at_all", whole(pair))


@pytest.mark.parametrize(
    ("hints", "words"),
    [
        ({"chunked": "12,18,20"}, "chunked is 12,18,20, but the stored array has 12,20,18"),
        ({"chunked": "11,20,18"}, "chunked is 11,20,18"),
        ({"chunked_item": 8}, "chunked_item is 8, but the stored array has 4"),
        ({"nct_chunk_shape": "4,7"}, "nct_chunk_shape is 4,7, but"),
        ({"nct_chunk_steps": 2}, "nct_chunk_steps is 2, but"),
        ({"nct_array_offset": 8}, "nct_array_offset is 8, but"),
        ({"nct_chunk_order": "Hilbert"}, "nct_chunk_order is hilbert, but"),
    ],
)
def test_hints_that_contradict_the_array_are_refused(pair, hints, words):
    with pair.open(CUBE):
        for message in pair.job.expect_error("INFO_VALUE", "set_info", hints=as_info(hints)):
            assert words in message
        pair.set_view(pair.interleaved_views())
        pair.exercise()
    assert words in pair.job.expect_error("INFO_VALUE", "open", **pair.open_arguments(hints))[0]
    for grown in ("40 x 20 x 18", "9,12,20,18"):
        with pair.open({"chunked": grown}):
            pass


@pytest.mark.parametrize(
    ("hints", "words"),
    [
        ({"chunked": "4,4"}, "needs chunked_item"),
        ({"chunked": "4,,4", "chunked_item": 8}, "chunked cannot be"),
        ({"chunked": ",".join("1" * 33), "chunked_item": 8}, "up to 32 counts"),
        ({"chunked": "4e9,4e9", "chunked_item": 8}, "2^62 bytes"),
        (
            {"chunked": "4,4", "chunked_item": 8, "chunked_size": 4},
            "has 1 dimensions, and the array 2",
        ),
        ({"chunked": "1e5,1e5", "chunked_item": 8, "nct_chunk_shape": "1e4,1e4"}, "256 MiB"),
    ],
)
def test_an_impossible_array_leaves_nothing(pair, hints, words):
    arguments = pair.open_arguments(CHUNKED | hints | {"striping_factor": 4})
    assert words in pair.job.expect_error("INFO_VALUE", "open", **arguments)[0]
    assert not list(pair.path.parent.iterdir())


def test_the_reserved_hints_alone_leave_a_file_plain(file):
    file.storage = PlainStorage()
    with file.open(OPT_IN | {"chunked": "4,4", "chunked_item": 8}):
        file.exercise()
        assert "chunked" not in file.info()
    assert file.path.is_file()


def halves(file, sizes, displacement):
    part = [*sizes[:-1], sizes[-1] // 2]
    starts = [[0] * (len(sizes) - 1) + [rank * part[-1]] for rank in (0, 1)]
    return Each(subarray(file, sizes, part, start, displacement=displacement) for start in starts)


@pytest.mark.parametrize("marker", [0, 4], ids=["adjacent", "with_markers"])
@pytest.mark.parametrize("more", [{}, {"striping_factor": 3} | EXCHANGE], ids=["one", "three"])
def test_each_view_of_another_shape_starts_an_array(pair, marker, more):
    shapes, offsets, end = [[30, 41, 22], [300, 202], [9, 11, 13, 26]], [], 100
    with pair.open(CHUNKED | {"nct_chunk_size": 2000} | more):
        for sizes in shapes:
            if marker:
                pair.set_view(View(end, pair.types.byte, pair.types.byte))
                pair.transfer("write", pair.bytes(marker), ranks=[1])
            offsets.append(end + marker)
            pair.set_view(halves(pair, sizes, offsets[-1]))
            pair.transfer("write_all", whole(pair))
            end = offsets[-1] + 4 * math.prod(sizes)
        pair.set_view(pair.interleaved_views(1000, 7))
        pair.transfer("read_all", pair.bytes(end // 2))
    arrays = ChunkedContainer.load(pair.path).arrays
    assert [(list(array.sizes), array.offset) for array in arrays] == list(
        zip(shapes, offsets, strict=True)
    )
    assert all(array.packed for array in arrays) == (not more)


def test_an_array_goes_on_after_another_view(pair):
    with pair.open(CHUNKED | {"nct_chunk_size": 1000}):
        for step in range(3):
            pair.set_view(halves(pair, [40, 50], 8000 * step))
            pair.transfer("write_all", whole(pair))
            pair.set_view(pair.byte_view(pair.types.byte))
    (array,) = ChunkedContainer.load(pair.path).arrays
    assert (array.sizes, array.repeats) == ((40, 50), 3)


def test_a_later_array_may_have_larger_chunks_than_the_exchange(pair):
    with pair.open(CHUNKED | EXCHANGE | {"cb_buffer_size": "64K", "nct_chunk_size": 1000}):
        pair.set_view(halves(pair, [40, 50], 0))
        pair.transfer("write_all", whole(pair))
        pair.job.run("set_info", hints=as_info({"nct_chunk_size": "1500K"}))
        pair.transfer("read_at_all", whole(pair))
        pair.set_view(halves(pair, [1300, 1300], 8000))
        pair.transfer("write_all", whole(pair))
    assert 4 * math.prod(ChunkedContainer.load(pair.path).arrays[1].shape) > 1 << 20

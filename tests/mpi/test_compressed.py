"""What only compressed containers do. The rest of the suite runs on them as NCT_TEST_STORAGE=compressed."""

import errno
import itertools
import os
import random

import pytest

from .checked_file import OPT_IN, CheckedFile
from .compressed import TOMBSTONE, CompressedArray, CompressedContainer
from .job import Each, Job
from .storage import CompressedStorage
from .test_chunked import CUBE, columns, subarray, whole
from .test_container import leftovers, over, refusal
from .test_every_fault import FAULTS, assert_old_or_new, library

pytestmark = pytest.mark.plain  # they choose their own storage

ZSTD = {"nct_codec": "zstd"}
HELD = ZSTD | {"nct_hold_size": "1M"}
NOISE = random.Random(1)


class AsHinted(CompressedStorage):
    def hints(self):
        return {}


@pytest.fixture(autouse=True)
def _as_hinted_with_bytes_that_shrink(request, monkeypatch):
    for name in {"file", "pair", "trio"} & set(request.fixturenames):
        file = request.getfixturevalue(name)
        file.storage = AsHinted(file.path.parent)
    draw = CheckedFile.random_bytes
    monkeypatch.setattr(
        CheckedFile, "random_bytes", lambda self, size: (draw(self, 97) * (size // 97 + 1))[:size]
    )


def log_of(file):
    return CompressedContainer.load(file.path)


@pytest.mark.parametrize(
    ("hint", "name", "number"),
    [
        ("zstd", "zstd:1", 1),
        (" ZSTD : 3", "zstd:3", 1),
        ("Lz4", "lz4:1", 2),
        ("blosc:5", "blosc:5", 3),
    ],
)
def test_one_hint_compresses(pair, hint, name, number):
    with pair.open(pair.with_stats({"nct_codec": hint})):
        pair.set_view(pair.interleaved_views())
        pair.transfer("write_all", pair.bytes(300_000))
        info = pair.info()
    assert (info["nct_codec"], info["nct_codec_memory"]) == (name, str(32 << 20))
    log = log_of(pair)
    assert {record.codec for record in log.records} == {number}
    assert len(log.records) == 2 * -(-300_000 // int(info["nct_chunk_size"]))
    assert (len(log.subfiles), len(log.indexes)) == (2, 1)
    assert pair.stats()["write"]["file_bytes_written"] < 60_000


@pytest.mark.parametrize(
    ("hints", "words"),
    [
        ({"nct_codec": "gzip"}, 'nct_codec cannot be "gzip"'),
        ({"nct_codec": "zstd:20"}, "zstd:19"),
        (ZSTD | {"distribution_name": "varstrip_dist", "nct_strips": "0:1M"}, "varstrip_dist"),
    ],
)
def test_a_mistake_is_named_before_anything_is_created(pair, hints, words):
    assert words in refusal(pair, "INFO_VALUE", hints)
    assert not leftovers(pair)


def test_a_file_that_exists_stays_plain(file):
    file.storage.read = lambda path: path.read_bytes()
    file.path.touch()
    with file.open(ZSTD):
        file.exercise()
        assert file.info()["nct_codec"] == "off"


def test_it_reopens_on_other_ranks_and_later_writes_win(pair, trio):
    with pair.open(ZSTD | {"nct_chunk_size": 5000}):
        pair.set_view(pair.interleaved_views(100, 30))
        pair.transfer("write", pair.bytes(40000))
    trio.content = pair.content
    with trio.open(None, "RDWR"):
        assert trio.info()["nct_chunk_size"] == "5000"
        trio.set_info({"nct_codec": "lz4"})
        for rank in (2, 0, 1):
            trio.transfer("write_at", trio.bytes(9000), 1000 * rank, [rank])
        trio.set_view(trio.interleaved_views(7, 1))
        trio.transfer("read_at", trio.bytes(40000))
    assert {record.codec for record in log_of(pair).records} == {1, 2}


@pytest.mark.parametrize("separately", [False, True], ids=["one open", "an open each"])
@pytest.mark.parametrize("array", [False, True], ids=["flat", "array"])
def test_a_write_that_has_returned_is_in_the_file(pair, array, separately):
    """Parallel HDF5 updates a filtered chunk so, and never syncs."""
    pair.storage.kind = CompressedArray if array else CompressedContainer
    with pair.open(ZSTD | (CUBE if array else {}), separately=separately):
        assert pair.info().get("romio_visibility_immediate") != "false"
        pair.transfer("write_at_all", pair.bytes(900), Each([0, 1000]))
        for turn, rank in enumerate([1, 0, 0, 0, 1, 0, 1]):
            pair.transfer("read_at", pair.bytes(5000), 0, [rank])
            pair.transfer("write_at", pair.bytes(1500), 300 * turn, [rank])
            assert pair.values("get_size") == [len(pair.content)] * 2
            assert pair.stored() == pair.content


@pytest.mark.parametrize("hints", [ZSTD, CUBE], ids=["compressed", "chunked"])
def test_held_writes_are_said_not_to_be_visible_at_once(file, hints):
    file.job.run("open", **file.open_arguments(hints))
    for size in ("1M", "0"):
        file.set_info({"nct_hold_size": size})
        assert (file.info().get("romio_visibility_immediate") == "false") == (size != "0")
    file.job.run("close")


def test_a_collective_call_follows_all_held_writes_without_a_sync(pair):
    with pair.open(HELD):
        pair.transfer("write_at", pair.bytes(900), Each([0, 1000]))
        assert not pair.stored(), "the writes are not held"
        pair.transfer("write_at_all", pair.bytes(500), Each([1200, 200]))
        pair.transfer("read_at_all", pair.bytes(3000))


def test_atomic_mode_holds_nothing(pair):
    with pair.open(HELD):
        pair.job.run("set_atomicity", atomic=True)
        for rank in (0, 1, 0):
            pair.transfer("write_at", pair.bytes(900), 10 * rank, [rank])
            pair.transfer("read_at", pair.bytes(2000), 0, [1 - rank])


def test_subfiles_spread_evenly(file, pair):
    hints = over(file.storage.directories, **ZSTD, nct_codec_memory="64K")
    with file.open(hints):
        file.transfer("write", file.bytes(300 << 10))
    counts = [[record.data_file for record in log_of(file).records].count(i) for i in range(3)]
    assert max(counts) - min(counts) <= 1 < min(counts)
    file.job.run("delete", path=str(file.path))
    assert not leftovers(file)
    with pair.open(hints | {"striping_factor": 2}):
        pair.transfer("write_at", pair.bytes(90000), Each([0, 90000]))
    assert [path.parents[2].name for path in log_of(pair).subfiles] == ["0", "1"]


def test_an_array_is_compressed_chunk_by_chunk(pair):
    pair.storage.kind = CompressedArray
    hints = CUBE | ZSTD | {"nct_chunk_shape": "6,20,18"}
    with pair.open(over(pair.storage.directories, **hints)):
        pair.set_view(columns(pair))
        pair.transfer("write_all", whole(pair, 3))
        pair.transfer("read_at_all", whole(pair, 3))
    assert all(record.end - record.start <= 6 * 20 * 18 * 4 for record in log_of(pair).records)


def noise(size):
    return bytearray(NOISE.randbytes(size))


def stored_size(file):
    return sum(path.stat().st_size for path in log_of(file).subfiles)


def write_slices(file, steps=2):
    """Each rank has a box of an array, and so rows and planes at two strides."""
    width = 18 // file.job.size
    file.set_view(
        Each(
            subarray(file, [12, 21, 18], [12, 20, width], [0, 0, rank * width])
            for rank in file.job.ranks
        )
    )
    file.transfer("write_all", whole(file, steps))


@pytest.mark.parametrize("array", [False, True], ids=["flat", "array"])
def test_a_job_that_runs_again_on_any_ranks_leaves_the_same_size(file, pair, trio, array):
    sizes, content = [], file.content
    for job in (trio, trio, pair, file, trio):
        job.storage.kind = CompressedArray if array else CompressedContainer
        job.content, job.random_bytes = content, noise
        with job.open(ZSTD | (CUBE | {"chunked": "12,21,18"} if array else {})):
            write_slices(job)
        content = job.content
        sizes.append(stored_size(job))
        assert TOMBSTONE not in {record.kind for record in log_of(job).records}
    assert sizes[1] == pytest.approx(sizes[0], rel=0.05)
    assert max(sizes) < 1.1 * sizes[0]


@pytest.mark.parametrize("array", [False, True], ids=["flat", "array"])
def test_a_cut_frees_the_space_of_all_ranks_at_once(pair, array):
    pair.storage.kind = CompressedArray if array else CompressedContainer
    pair.random_bytes = noise
    with pair.open(ZSTD | (CUBE | {"chunked": "12,21,18"} if array else {})):
        write_slices(pair, 8)
        before = stored_size(pair)
        del pair.content[len(pair.content) // 4 :]
        pair.job.run("set_size", size=len(pair.content))
        assert stored_size(pair) < 0.35 * before
        assert pair.stored() == pair.content


@pytest.mark.parametrize("locking", ["auto", "off"])
def test_ranks_that_keep_overwriting_each_other_free_space_as_they_go(pair, locking):
    """Tiny chunks make each call count for much, so that the ranks look after two or three."""
    size, sizes = 20_000, []
    pair.random_bytes = noise
    with pair.open(ZSTD | {"nct_locking": locking, "nct_chunk_size": 16}):
        for step in range(12):
            pair.transfer("write_at", pair.bytes(size), Each([step, size + step][:: (-1) ** step]))
            pair.job.run("sync")
            sizes.append(stored_size(pair))
        assert max(sizes) < 8 * sizes[0]
        assert TOMBSTONE in {record.kind for record in log_of(pair).records}
        assert pair.stored() == pair.content
        pair.transfer("read_at", pair.bytes(3 * size))
    assert stored_size(pair) < 1.5 * sizes[0]


def test_an_open_that_appends_adds_no_file(pair):
    for turn in range(12):
        with pair.open(ZSTD):
            pair.transfer("write_at", pair.bytes(4096), Each([8192 * turn, 8192 * turn + 4096]))
        log = log_of(pair)
        assert (len(log.subfiles), len(log.indexes), len(log.journals)) == (2, 1, 0)


@pytest.mark.parametrize("mode", ["RDWR", "WRONLY", "WRONLY UNIQUE_OPEN"])
@pytest.mark.parametrize("held", [False, True], ids=["default", "held"])
@pytest.mark.slow
def test_a_killed_job_leaves_all_that_it_has_not_held(pair, held, mode):
    pair.job.stop()  # a kill would take the leak report and the coverage of earlier tests along
    hints = (HELD if held else ZSTD) | {"nct_codec_memory": "64K"}
    pair.job.run("open", **pair.open_arguments(hints, f"{mode} CREATE"))
    pair.adopt_byte_views()
    pair.set_view(pair.interleaved_views())
    pair.transfer("write_at", pair.bytes(30000))
    pair.job.run("sync")
    synced = pair.content[:]
    pair.transfer("write_at", pair.bytes(300_000), 7)
    pair.job.kill()
    pair.content = synced if held else pair.content
    with pair.open(OPT_IN, "RDWR"):
        pair.transfer("read_at", pair.bytes(len(pair.content) + 1))
        pair.set_view(pair.interleaved_views())
        pair.exercise()


def test_a_full_disk_is_told_at_the_sync_and_at_the_close_if_writes_are_held(file):
    file.job.run("open", **file.open_arguments(over(file.storage.directories, **HELD)))
    file.adopt_byte_views()
    file.watch(target="write", error=errno.ENOSPC)
    file.transfer("write", file.bytes(1000))
    assert "cannot store earlier writes" in file.job.expect_error("NO_SPACE", "sync")[0]
    file.job.run("count_errors")
    file.job.expect_error("NO_SPACE", "close")
    assert file.values("errors_counted") == [1]


def test_a_file_that_is_never_closed_keeps_its_bytes(tmp_path):
    options = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"  # the file leaks
    file = CheckedFile(Job(1, tmp_path, {"ASAN_OPTIONS": options}), tmp_path)
    try:
        file.job.run("open", **file.open_arguments(HELD))
        file.adopt_byte_views()
        file.transfer("write", file.bytes(1000))
        assert not log_of(file).read(), "the write is not held"
        file.job.stop()
    finally:
        file.job.kill()
    assert log_of(file).read() == file.content


def live_until_an_error(pair):
    """Returns the errors. Each step ends on all ranks, or the job would hang."""
    errors = []
    for step in ("write_at_all", "iwrite_at", "read_at_all", "sync", "close"):
        if "_at" not in step:
            replies = pair.job.attempt(step)
        elif not errors:
            offset = 3000 * (step == "iwrite_at")
            transfers = [pair.predict(r, step, pair.bytes(3000), offset) for r in pair.job.ranks]
            for rank, transfer in enumerate(transfers):
                pair.job.send(rank, "transfer", **transfer.arguments)
            replies = [pair.job.receive(rank) for rank in pair.job.ranks]
            for transfer, reply in zip(transfers, replies, strict=True):
                if not reply.error:
                    transfer.check(reply)
        errors += [reply for reply in replies if reply.error]
    return errors


@pytest.mark.parametrize("atomic", [False, True], ids=["nonatomic", "atomic"])
@pytest.mark.parametrize("error", [errno.ENOSPC, errno.ENOMEM, errno.EINTR])
@pytest.mark.slow
def test_each_fault_is_told_or_overcome(pair, error, atomic):
    failures = 0
    for nth in itertools.count(1):
        pair.fill(9000)
        old = bytes(pair.content)
        pair.job.run("open", **pair.open_arguments(OPT_IN, "RDWR"))
        pair.set_view(pair.interleaved_views(100, 20))
        pair.job.run("set_atomicity", atomic=atomic)
        pair.watch([0], nth=nth, error=error, library=library(pair))
        errors = live_until_an_error(pair)
        struck = pair.counters().nth == 0
        pair.watch()
        assert {reply.error for reply in errors} <= {FAULTS[error]}, errors[0].message
        assert_old_or_new(pair.stored().ljust(len(pair.content), b"\0"), old, pair.content)
        assert errors or pair.stored() == pair.content
        failures += bool(errors)
        if not struck:
            break
    assert nth > 1, "no fault has struck"
    assert (failures > 0) == (FAULTS[error] is not None)


def test_a_log_of_version_1_is_brought_up_to_date_only_by_a_writer(file):
    file.fill(10000)
    with file.open(None, "RDONLY"):
        file.transfer("read_at", file.bytes(10000))
    assert log_of(file).versions == (2, 2)
    with file.open(None, "RDWR"):
        assert log_of(file).versions == (3, 4)
        file.exercise()


def test_damage_is_an_error_that_names_its_place(file):
    file.fill(10000)
    record = log_of(file).records[1]
    subfile = log_of(file).subfile(record)
    whole_subfile = subfile.read_bytes()
    subfile.write_bytes(whole_subfile[::-1])
    with file.open(None, "RDONLY"):
        file.transfer("read_at", file.bytes(3001))
        (message,) = file.expect_transfer_error("IO", "read_at", file.bytes(3002))
        assert "offsets 3001 to 6001" in message and subfile.name in message
        subfile.write_bytes(whole_subfile)
        file.transfer("read_at", file.bytes(10000))

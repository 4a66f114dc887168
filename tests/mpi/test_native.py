"""Layouts on Lustre and OrangeFS, against doubles. tests/unit/test_orangefs.c has more."""

import ctypes
import os

import pytest

from .checked_file import OPT_IN, CheckedFile
from .chunked import ChunkedContainer
from .compressed import CompressedContainer
from .job import Each, Job
from .lustre import DEFAULT, MAGIC, WIDE, Component, K, Lustre, M
from .storage import ChunkedStorage, CompressedStorage
from .ways import FORCE, expect_way

pytestmark = pytest.mark.plain

ORANGEFS = 0x20030528
NAMED = {"distribution_name": "simple_stripe"}


def varstrip(strips, **hints):
    return {"distribution_name": "varstrip_dist", "varstrip_dist:string:strips": strips, **hints}


@pytest.fixture(scope="module")
def lustre(tmp_path_factory):
    return Lustre(tmp_path_factory.mktemp("lustre"))


@pytest.fixture(scope="module")
def lustre_job(lustre, tmp_path_factory):
    job = Job(2, tmp_path_factory.mktemp("job"), lustre.environment)
    yield job
    job.stop()


@pytest.fixture
def striped(lustre, lustre_job, tmp_path):
    lustre.forget()
    lustre_job.run("watch", magic=MAGIC)
    return CheckedFile(lustre_job, tmp_path)


def create(file, hints):
    with file.open(hints, "RDWR CREATE EXCL"):
        file.set_view(file.interleaved_views())
        file.exercise()
        info = file.values("get_info")
    assert info[0] == info[1]
    assert list(file.path.parent.iterdir()) == [file.path]
    return info[0]


def test_loading_the_library_leaves_the_programs_random_numbers_alone(striped):
    library = ctypes.CDLL(None)
    library.srandom(1)
    expected = [library.random() for _ in range(2)]
    striped.job.stop()
    striped.job.run("watch", magic=MAGIC)
    assert striped.values("random", seed=1) == expected[:1] * 2
    create(striped, NAMED)
    # Both ranks load it, but Open MPI's ROMIO calls srand itself on rank 0.
    assert striped.values("random")[1] == expected[1]


@pytest.mark.parametrize(
    ("hints", "size", "targets"),
    [
        ({"striping_factor": 3}, M, [3, 4, 5]),
        ({"striping_unit": "8M"}, 8 * M, [3, 4]),
        ({"start_iodevice": 7}, M, [7, 0]),
        ({"start_iodevice": -2, "striping_factor": 3}, M, [3, 4, 5]),
        ({"striping_factor": -1, "start_iodevice": 0}, M, list(range(8))),
        ({"striping_factor": 5000, "start_iodevice": 0}, M, list(range(8))),
        ({"striping_unit": 100_000, "striping_factor": 1}, 128 * K, [3]),
        (NAMED | {"simple_stripe:int64:strip_size": 8388608}, 8 * M, [3, 4]),
        ({"distribution_name": "basic_dist", "striping_factor": 4}, M, [3]),
        (varstrip("2:1M;0:1M;1:1M"), M, [2, 0, 1]),
        (
            varstrip("0:100M;1:200M;2:52428800;3:150M;4:102400K"),
            50 * M,
            [0, 0, 1, 1, 1, 1, 2, 3, 3, 3, 4, 4],
        ),
        (varstrip("0:64K;1:128K;0:64K", start_iodevice=5), 64 * K, [5, 6, 6, 5]),
        (varstrip("0:6G;1:6G"), 3072 * M, [0, 0, 1, 1]),
    ],
)
def test_hints_become_a_layout(striped, lustre, hints, size, targets):
    info = create(striped, OPT_IN | hints)
    assert lustre.layout(striped.path) == [Component(size, targets)]
    assert info["striping_unit"] == str(size)
    assert info["striping_factor"] == info["nct_io_nodes"] == str(len(set(targets)))
    assert info.get("distribution_name") == hints.get("distribution_name")


def test_too_many_stripes_become_a_progressive_layout(striped, lustre):
    create(striped, varstrip("1:64K;0:200M"))
    for period in (0, 1, 31):
        start = period * (200 * M + 64 * K)
        offsets = (start, start + 64 * K - 1, start + 64 * K, start + 200 * M + 64 * K - 1)
        assert [lustre.target_at(striped.path, offset) for offset in offsets] == [1, 1, 0, 0]
    assert len(lustre.layout(striped.path)[-1].targets) == 2


@pytest.mark.parametrize(
    ("hints", "words"),
    [
        (varstrip("0:100000;1:200000"), "Lustre cannot make strip 1, of 100000 bytes"),
        (NAMED | {"striping_unit": 1000}, "Lustre cannot make strips of 1000 bytes"),
        (NAMED | {"striping_unit": "4G"}, "under 4 GiB"),
        (varstrip("0:1M;8:1M"), "Lustre refuses the layout"),
    ],
)
def test_what_lustre_cannot_do_is_said_and_leaves_nothing(striped, hints, words):
    for message in striped.job.expect_error("INFO_VALUE", "open", **striped.open_arguments(hints)):
        assert words in message
    assert not list(striped.path.parent.iterdir())


def test_a_refused_hint_without_a_distribution_is_left_to_the_mpi(striped, lustre):
    create(striped, OPT_IN | {"start_iodevice": 99})
    assert not lustre.layout(striped.path)


def test_without_the_library_only_a_distribution_fails(pair):
    pair.watch(magic=MAGIC)
    messages = pair.job.expect_error("INFO_VALUE", "open", **pair.open_arguments(NAMED))
    assert "liblustreapi.so.1" in messages[1]
    create(pair, OPT_IN | {"striping_factor": 2})


PROGRESSIVE = [
    Component(64 * K, [1], 0, 128 * K),
    Component(192 * K, [4, 5, 6], 128 * K, 768 * K),
    Component(256 * K, [], 768 * K, count=4),
]


@pytest.mark.parametrize(
    ("layout", "unit", "factor"),
    [
        (PROGRESSIVE, 256 * K, 4),
        ([*PROGRESSIVE, Component(M, [7])], 256 * K, 4),  # a mirror
        ([Component(M, [0], 0, M), Component(DEFAULT, [], M, count=DEFAULT)], M, 1),
        ([Component(2 * M, [], count=WIDE)], 2 * M, 32),
    ],
)
def test_an_existing_layout_is_read_and_kept(striped, lustre, layout, unit, factor):
    striped.fill(900_000)
    lustre.set_layout(striped.path, layout)
    before = lustre.layout(striped.path)
    with striped.open(OPT_IN | {"striping_unit": 4096, "striping_factor": 7}):
        assert striped.info()["striping_unit"] == str(unit)
        assert striped.info()["nct_io_nodes"] == str(factor)
        striped.set_view(striped.interleaved_views(700, 300))
        striped.transfer("read_at", striped.bytes(400_000))
        striped.transfer("write_at", striped.bytes(400_000))
    assert lustre.layout(striped.path) == before


def test_orangefs_leaves_the_users_directory_as_it_was(pair):
    try:
        os.setxattr(pair.path.parent, "user.pvfs2.num_dfiles", b"7")
    except OSError:
        pytest.skip("needs extended attributes")
    pair.watch(magic=ORANGEFS)
    info = create(pair, varstrip("0:100000;1:200000"))
    assert info["varstrip_dist:string:strips"] == "0:100000;1:200000"
    assert os.listxattr(pair.path.parent) == ["user.pvfs2.num_dfiles"]
    assert os.getxattr(pair.path.parent, "user.pvfs2.num_dfiles") == b"7"


@pytest.mark.parametrize(
    ("hints", "targets"),
    [
        ({}, [3, 4]),
        ({"striping_factor": 3, "start_iodevice": 7}, [7, 0, 1]),
        ({"striping_factor": -1, "start_iodevice": 0}, list(range(8))),
    ],
)
def test_the_data_files_of_an_array_get_an_ost_each(striped, lustre, hints, targets):
    striped.storage.read = ChunkedStorage(striped.path.parent).read
    create(striped, {"distribution_name": "chunked_dist", "chunked": 99, "chunked_item": 1} | hints)
    data_files = ChunkedContainer.load(striped.path).data_files
    assert [lustre.layout(path)[0].targets for path in data_files] == [[each] for each in targets]


def test_subfiles_spread_over_the_osts(striped, lustre):
    striped.storage.read = CompressedStorage(striped.path.parent).read
    create(striped, {"nct_codec": "lz4", "striping_factor": 2, "start_iodevice": 5})
    subfiles = CompressedContainer.load(striped.path).subfiles
    assert [lustre.layout(path)[0].targets for path in subfiles] == [[5], [6]]


STRIPED = OPT_IN | {"striping_unit": 64 * K, "striping_factor": 4, "nct_queue_depth": 1}


def test_each_target_has_one_writer_in_every_call(striped, lustre):
    writers = {}
    with striped.open(striped.with_stats(STRIPED | FORCE["across_nodes"])):
        striped.set_view(striped.interleaved_views(8, 0))
        for stripe in (0, 1, 2, 3, 5, 6, 4, 7, 129, 130):
            striped.watch(magic=MAGIC)
            striped.transfer("write_at_all", striped.bytes(80), stripe * 32 * K + 800)
            ranks = {rank for rank in striped.job.ranks if striped.counters(rank).write}
            writers.setdefault(lustre.target_at(striped.path, stripe * 64 * K), set()).update(ranks)
    assert sorted(map(sorted, writers.values())) == [[0], [0], [1], [1]]
    expect_way(striped, "across_nodes", 10)


@pytest.mark.parametrize(("size", "way"), [(1000, "in_node"), (M, "alone")])
def test_only_small_pieces_that_do_not_interleave_are_joined(striped, size, way):
    with striped.open(striped.with_stats(STRIPED)):
        striped.set_view(striped.strided_view(size, 0))
        striped.transfer("write_at_all", striped.bytes(size), Each([0, size]))
    expect_way(striped, way, 1)

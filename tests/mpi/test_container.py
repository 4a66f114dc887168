"""What only containers do. The rest of the suite runs on them under NCT_TEST_STORAGE=container."""

import os
import shutil
import socket

import pytest

from .checked_file import ALWAYS_SIEVE, OPT_IN
from .container import Container
from .job import Each
from .storage import ContainerStorage

pytestmark = pytest.mark.plain  # they choose their own storage

VARSTRIP = {"distribution_name": "varstrip_dist"}
LAYOUT_KEYS = {"distribution_name", "striping_factor", "striping_unit", "start_iodevice"}


class AsHinted(ContainerStorage):
    def hints(self):
        return {}


def as_container(file):
    file.storage = AsHinted(file.path.parent)
    return file.storage.directories


def over(directories, **hints):
    return {"nct_datafile_dirs": ":".join(map(str, directories)), **hints}


def filled(file, size=20000):
    as_container(file)
    file.fill(size)
    return Container.load(file.path)


def leftovers(file):
    return [*file.path.parent.iterdir(), *file.storage.home.glob("*/*")]


def refusal(file, error_class, hints, mode="RDWR CREATE"):
    return file.job.expect_error(error_class, "open", **file.open_arguments(hints, mode))[0]


@pytest.mark.parametrize(
    ("hints", "distribution", "order"),
    [
        ({}, "simple_stripe\nstrip_size=65536", "012"),
        ({"striping_unit": "1K", "striping_factor": 2}, "simple_stripe\nstrip_size=1024", "01"),
        (
            {"simple_stripe:int64:strip_size": 77, "striping_factor": 9},
            "simple_stripe\nstrip_size=77",
            "012",
        ),
        ({"nct_strip_size": 500, "start_iodevice": 2}, "simple_stripe\nstrip_size=500", "201"),
        ({"distribution_name": "Basic_Dist", "start_iodevice": 1}, "basic_dist", "1"),
        (
            VARSTRIP
            | {"varstrip_dist:string:strips": " 1:1 kB; 0:2k ;1:30;", "nct_strip_size": "x"},
            "varstrip_dist\nstrips=1:1000;0:2K;1:30",
            "01",
        ),
    ],
)
def test_hints_lay_a_new_container_out(pair, hints, distribution, order):
    disks = as_container(pair)
    with pair.open(over(disks, **hints)):
        pair.set_view(pair.interleaved_views(1000, 300))
        pair.transfer("write_all", pair.bytes(70000))
        info = pair.info()
    container = Container.load(pair.path)
    assert container.distribution == distribution
    assert [site.name for site in container.sites] == list(order)
    assert container.recorded_sizes() == [path.stat().st_size for path in container.data_files]
    assert {host for host, _, _ in container.addresses} == {socket.gethostname()}
    assert info["distribution_name"] == distribution.split()[0]
    assert info["striping_factor"] == str(len(order))
    assert info["nct_datafile_dirs"] == ":".join(str(disks[int(i)]) for i in order)


def test_striping_hints_alone_leave_a_plain_file_plain(pair):
    hints = VARSTRIP | {"nct_strips": "0:1K;1:2K", "striping_factor": 2, "striping_unit": 4096}
    with pair.open(hints):
        pair.set_view(pair.interleaved_views())
        pair.exercise()
        info = pair.info()
    assert pair.path.is_file()
    assert info["nct_datafile_dirs"] == "off"
    assert not (LAYOUT_KEYS | {"nct_strips"}) & info.keys()


def test_a_distribution_opts_in(file):
    with file.open({"distribution_name": "basic_dist"}):
        file.exercise()


def test_an_existing_file_keeps_its_layout(file):
    file.fill(100)
    disks = AsHinted(file.path.parent).directories
    with file.open(over(disks)):
        assert file.info()["nct_datafile_dirs"] == "off"
    file.path.unlink()
    container = filled(file)
    with file.open(over(disks[:1], striping_unit=64)):
        file.exercise()
        assert file.info()["varstrip_dist:string:strips"] == container.distribution.split("=")[1]


@pytest.mark.parametrize(
    ("hints", "words"),
    [
        ({"distribution_name": "twod_stripe"}, 'distribution_name cannot be "twod_stripe"'),
        ({"simple_stripe:double:strip_size": "1"}, "is int64, not double"),
        (VARSTRIP | {"nct_strips": "0:1M;1-2M"}, 'strip 2, "1-2M"'),
        (VARSTRIP | {"nct_strips": "0:1M;3:1M"}, "strip 2 of varstrip_dist names data file 3"),
        (VARSTRIP, "needs varstrip_dist:string:strips"),
        ({"nct_datafile_dirs": "/tmp:/no/such/disk"}, "/no/such/disk: No such file"),
    ],
)
def test_a_mistake_is_named_before_anything_is_created(pair, hints, words):
    assert words in refusal(pair, "INFO_VALUE", over(as_container(pair)) | hints)
    assert not leftovers(pair)


def test_ranks_must_agree(pair):
    hints = over(as_container(pair), **VARSTRIP)
    assert "strips" in refusal(
        pair, "NOT_SAME", Each(hints | {"nct_strips": s} for s in ("0:1", "0:2"))
    )
    assert not leftovers(pair)
    with pair.open(
        Each(
            [
                hints | {"nct_strips": "0:1K;1:5"},
                hints | {"varstrip_dist:string:strips": "0:1024;1:5;"},
            ]
        )
    ):
        pair.set_view(pair.interleaved_views())
        pair.exercise()


def test_separate_opens_create_one_container(pair):
    disks = as_container(pair)
    for _ in range(10):
        with pair.open(over(disks), separately=True):
            pass
        assert len(leftovers(pair)) == 4
        Container.load(pair.path).remove()


@pytest.mark.parametrize("hints", [None, {"nct_ds_method": "off"}])
def test_it_reopens_with_no_hints_and_other_ranks(file, trio, hints):
    with file.open(over(as_container(file), striping_unit=100)):
        file.transfer("write", file.bytes(5000))
    as_container(trio)
    trio.content = file.content
    with trio.open(hints, "RDWR"):
        trio.set_view(trio.interleaved_views())
        trio.transfer("read_all", trio.bytes(2000))
        trio.set_info({"nct_ds_method": "off"})
        trio.exercise()


def test_it_is_sieved_within_each_data_file(pair):
    with pair.open(pair.with_stats(over(as_container(pair)))):
        pair.set_view(pair.interleaved_views())
        pair.transfer("write", pair.bytes(200_000))
        pair.transfer("read_at", pair.bytes(200_000))
    stats = pair.stats()
    assert (stats["data_files"], stats["sieved_writes"]) == (3, True)
    for figures in (stats["read"], stats["write"]):
        assert (figures["calls"], figures["bytes_moved"]) == (2, 400_000)
        assert 6 <= figures["system_calls"] < 100


def test_it_works_after_a_move(file, tmp_path):
    filled(file)
    (tmp_path / "deep/er").mkdir(parents=True)
    file.path = file.path.rename(tmp_path / "deep/er/moved")
    with file.open(None, "RDWR"):
        file.exercise()
    assert Container.load(file.path).home == str(file.path)


def test_it_works_after_a_move_with_its_disks(file, tmp_path):
    old = tmp_path / "old"
    (old / "disk").mkdir(parents=True)
    as_container(file)
    file.content = file.random_bytes(500)
    Container.create(old / "data", "simple_stripe\nstrip_size=9", [old / "disk"] * 2, file.content)
    file.path = old.rename(tmp_path / "new") / "data"
    with file.open(None, "RDWR"):
        file.exercise()
    assert Container.load(file.path).addresses[1][1] == str(tmp_path / "new/disk")


def test_a_copy_cannot_read_change_or_delete_its_originals_data(file, tmp_path):
    original = filled(file)
    file.path = shutil.copytree(file.path, tmp_path / "copy")
    for mode in ("RDWR", "RDONLY"):
        assert "is a copy" in refusal(file, "ACCESS", None, mode)
    file.job.run("delete", path=str(file.path))
    assert not file.path.exists()
    assert original.read() == file.content


def test_ranks_that_find_different_containers_are_refused(pair, tmp_path):
    filled(pair)
    old = pair.path.rename(tmp_path / "old")
    filled(pair)
    arguments = pair.open_arguments(None, "RDWR") | {"path": Each([str(pair.path), str(old)])}
    for message in pair.job.expect_error("IO", "open", **arguments):
        assert "rank 1 finds another container" in message


def test_delete_takes_the_data_files_along(file, tmp_path):
    filled(file)
    (tmp_path / "link").symlink_to(file.path)
    file.job.run("delete", path=str(tmp_path / "link"))
    assert file.stored() == file.content
    file.job.run("delete", path=f"nct:{file.path}")
    assert not leftovers(file)


def test_delete_on_close_of_a_link_leaves_the_container(pair, tmp_path):
    filled(pair)
    link = tmp_path / "link"
    link.symlink_to(pair.path)
    pair.job.run(
        "open", **pair.open_arguments(OPT_IN, "RDWR DELETE_ON_CLOSE") | {"path": str(link)}
    )
    pair.job.run("close")
    assert not link.is_symlink()
    assert pair.stored() == pair.content


def test_a_missing_data_file_is_an_error_only_for_those_who_need_it(file):
    container = filled(file)
    missing = container.data_files[1]
    hidden = missing.rename(missing.with_name("hidden"))
    with file.open(ALWAYS_SIEVE, "RDWR"):
        file.transfer("write_at", file.bytes(100))
        assert file.values("get_size") == [20000]
        for call in ("read_at", "write_at"):
            (message,) = file.expect_transfer_error("IO", call, file.bytes(10), 95)
            assert (
                f"host {socket.gethostname()} cannot reach data file 1, made on host elsewhere"
                in message
            )
        file.job.expect_error("IO", "set_size", size=10)
        assert (
            "nothing was removed" in file.job.expect_error("IO", "delete", path=str(file.path))[0]
        )
        assert not missing.exists()
        hidden.rename(missing)
        file.transfer("read_at", file.bytes(20000))


def test_a_data_file_that_lost_its_end_gives_no_zeros(file):
    container = filled(file)
    whole = container.data_files[1].read_bytes()
    os.truncate(container.data_files[1], 5000)
    with file.open(None, "RDWR"):
        file.transfer("read_at", file.bytes(4000))
        for call in ("read_at", "write_at"):
            assert (
                "only 5000 of" in file.expect_transfer_error("IO", call, file.bytes(10), 19000)[0]
            )
        file.job.expect_error("IO", "set_size", size=30000)
        container.data_files[1].write_bytes(whole)


def test_each_rank_may_see_only_its_own_disk(pair, tmp_path):
    """Both directories are named through the working directory, which differs between ranks."""
    as_container(pair)
    for rank in pair.job.ranks:
        (tmp_path / f"node{rank}/disk{rank}").mkdir(parents=True)
    pair.job.run("change_directory", path=Each(str(tmp_path / f"node{r}") for r in pair.job.ranks))
    hints = over(
        ["/proc/self/cwd/disk0", "/proc/self/cwd/disk1"], **VARSTRIP, nct_strips="0:300;1:500"
    )
    own = Each([pair.strided_view(300, 500), pair.strided_view(500, 300, 300)])

    pair.job.run("open", **pair.open_arguments(hints))
    pair.adopt_byte_views()
    pair.set_view(own)
    pair.transfer("write_all", Each([pair.bytes(900), pair.bytes(1200)]))
    pair.job.run("sync")
    assert pair.values("get_size") == [len(pair.content)] * 2
    pair.job.run("set_size", size=2000)
    del pair.content[2000:]
    pair.transfer("read_at_all", pair.bytes(1500))
    pair.set_view(pair.strided_view(1, 0))
    assert (
        "cannot reach data file 1"
        in pair.expect_transfer_error("IO", "read_at", pair.bytes(1), 300, [0])[0]
    )
    pair.job.run("close")
    assert [path.stat().st_size for path in sorted(tmp_path.glob("node*/*/*/*/*.[01]"))] == [
        900,
        1100,
    ]

    pair.job.run("open", **pair.open_arguments(None, "RDONLY DELETE_ON_CLOSE"))
    pair.job.run("close")
    pair.job.run("change_directory", path="/")
    assert not [*tmp_path.glob("node*/*/*"), *tmp_path.glob("data")]


@pytest.mark.parametrize(
    "plant", [os.symlink, lambda _, path: os.mkfifo(path)], ids=["link", "fifo"]
)
@pytest.mark.parametrize("name", ["data file", "nct-sizes"])
def test_nothing_is_written_through_what_is_no_regular_file(file, tmp_path, plant, name):
    container = filled(file)
    victim = tmp_path / "victim"
    victim.write_text("precious")
    planted = container.data_files[0] if name == "data file" else file.path / name
    planted.unlink()
    plant(victim, planted)
    file.job.run("open", **file.open_arguments(None, "RDWR"))
    file.expect_transfer_error("IO", "write_at", file.bytes(10))
    file.job.expect_error("IO", "set_size", size=0)
    file.job.attempt("close")
    file.job.attempt("delete", path=str(file.path))
    assert victim.read_text() == "precious"


def test_a_header_cannot_name_another_file(file, tmp_path):
    container = filled(file)
    container.id = "/../victim".rjust(32, "0")
    container.store_header()
    assert "its id is not hexadecimal" in refusal(file, "IO", None, "RDWR")
    file.job.expect_error("IO", "delete", path=str(file.path))


@pytest.mark.skipif(os.geteuid() != 0, reason="needs to give files away")
def test_a_header_cannot_claim_another_users_data_file(file):
    container = filled(file)
    os.chown(file.path, 12345, -1)
    with file.open(None, "RDWR"):
        assert "another owner" in file.expect_transfer_error("ACCESS", "write_at", file.bytes(9))[0]
    file.job.expect_error("ACCESS", "delete", path=str(file.path))
    assert container.read() == file.content


def test_a_damaged_header_is_refused(pair):
    filled(pair)
    header = pair.path / "nct-header"
    header.write_bytes(header.read_bytes().replace(b"0:100", b"0:101"))
    assert "its checksum is wrong" in refusal(pair, "IO", OPT_IN)


def test_a_newer_format_is_read_only_or_refused(file):
    container = filled(file)
    container.versions = (1, 5)
    container.store_header()
    assert "needs a newer NCT" in refusal(file, "READ_ONLY", None, "RDWR")
    with file.open(None, "RDONLY"):
        file.transfer("read", file.bytes(20000))
    container.versions = (5, 5)
    container.store_header()
    assert "has format 5" in refusal(file, "IO", None, "RDONLY")


def test_a_data_file_without_locks_makes_all_writes_exact(pair):
    filled(pair)
    pair.watch([1], refuse_locks=True)
    with pair.open(pair.with_stats(ALWAYS_SIEVE)):
        pair.set_view(pair.interleaved_views())
        pair.exercise()
        pair.job.expect_error("UNSUPPORTED_OPERATION", "set_atomicity", atomic=True)
    assert pair.stats()["write"]["file_bytes_read"] == 0

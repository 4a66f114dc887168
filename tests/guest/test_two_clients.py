"""What two clients of a real file system see of each other's writes and sizes."""

import os
import subprocess
from pathlib import Path

import pytest
from clients.containers import nct_file
from mpi import settings
from mpi.checked_file import ALWAYS_SIEVE, OPT_IN
from mpi.chunked import ChunkedContainer
from mpi.job import Each
from mpi.test_chunked import halves, whole
from mpi.test_races import WRITES_INTO_A_HOLE, expected_outcome, race_for_a_hole

OPERATIONS = os.environ.get("NCT_TEST_OPERATIONS", "300")
HINTS = pytest.mark.parametrize("hints", [OPT_IN, ALWAYS_SIEVE], ids=["default", "sieved"])


@pytest.mark.parametrize("size", [1000, 0], ids=["old holes", "new holes"])
@pytest.mark.parametrize("write", WRITES_INTO_A_HOLE)
def test_a_sieved_write_does_not_undo_a_write_into_its_holes(pair, write, size):
    pair.fill(size)
    with pair.open(ALWAYS_SIEVE):
        race_for_a_hole(pair, write, locks=True)


def test_that_race_is_lost_without_locks(pair):
    pair.fill(1000)
    with expected_outcome(locks=False), pair.open(ALWAYS_SIEVE):
        race_for_a_hole(pair, "sieved", locks=False)


@HINTS
@pytest.mark.parametrize("call", ["write", "iwrite", "write_all"])
@pytest.mark.parametrize("block", [1, 100, 5000])
def test_neighbouring_bytes_survive(pair, block, call, hints):
    pair.fill(20_000)
    with pair.open(hints):
        pair.set_view(pair.interleaved_views(block, 3))
        for _ in range(3):
            pair.transfer(call, pair.bytes(max(300, 2 * block)))


@HINTS
def test_a_read_sees_a_write_that_has_returned(pair, hints):
    pair.fill(10_000)
    with pair.open(hints):
        for turn in range(6):
            pair.transfer("write_at", pair.bytes(700), 300 * turn, [turn % 2])
            pair.transfer("read_at", pair.bytes(9000), 0, [1 - turn % 2])


def size_is_seen(pair, how):
    if how == "read":
        pair.transfer("read_at", pair.bytes(50_000), ranks=[1])
    elif how == "seek":
        pair.job.run("seek", [1], offset=0, whence="END")
        assert pair.values("get_position", [1]) == [len(pair.content)]
    else:
        assert pair.values("get_size", [1]) == [len(pair.content)]


@pytest.mark.parametrize("how", ["get_size", "seek", "read"])
def test_the_other_client_sees_each_new_size(pair, how):
    pair.fill(100)
    with pair.open():
        size_is_seen(pair, how)
        pair.transfer("write_at", pair.bytes(10), 20_000, [0])
        size_is_seen(pair, how)
        pair.job.run("set_size", size=5000)
        del pair.content[5000:]
        size_is_seen(pair, how)
        pair.job.run("preallocate", size=9000)
        pair.content += bytes(4000)
        size_is_seen(pair, how)


def test_the_shared_pointer(pair):
    with pair.open():
        for rank in (0, 1, 1, 0):
            pair.transfer("write_shared", pair.bytes(10), ranks=[rank])
            pair.check_shared_position()
        pair.transfer("write_ordered", Each([pair.bytes(3), pair.bytes(5)]))
    assert [path.name for path in pair.path.parent.iterdir()] == ["data"]


CONTAINERS = {
    "striped": {"nct_datafile_dirs": ".:.", "striping_unit": 1000},
    "chunked": {"distribution_name": "chunked_dist", "chunked": "40,50", "chunked_item": 4},
    "compressed": {"nct_codec": "lz4"},
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_a_container_shows_each_write_and_size_to_the_other_client(pair, kind):
    try:
        pair.job.run("open", **pair.open_arguments(CONTAINERS[kind], "RDWR CREATE DELETE_ON_CLOSE"))
        assert pair.path.is_dir()
        pair.adopt_byte_views()
        for turn in range(6):
            pair.transfer("write_at", pair.bytes(700), 500 * turn, [turn % 2])
            pair.transfer("read_at", pair.bytes(9000), 0, [1 - turn % 2])
            assert pair.values("get_size") == [len(pair.content)] * 2
        pair.job.run("close")
    except BaseException:
        pair.job.kill()
        raise
    assert not os.listdir(pair.path.parent)


def silly_renames(clients):
    """How often NFS has given a hidden name to a file that was removed while it was open."""
    mounts = Path("/proc/self/mountstats").read_text().split("device ")
    ours = [m for m in mounts for client in clients if f" on {client.parent} with fstype nfs" in m]
    return sum(int(mount.split("events:")[1].split()[21]) for mount in ours)


@pytest.mark.parametrize("kind", CONTAINERS)
def test_creating_and_deleting_leave_nfs_no_file_to_remove_later(pair, clients, name, kind):
    if not name.startswith("nfs"):
        pytest.skip("only NFS renames an open file that is removed")
    before = silly_renames(clients)
    with open(clients[0] / "control", "w"):
        (clients[0] / "control").unlink()
    assert silly_renames(clients) == before + 1
    pair.job.run("open", **pair.open_arguments(CONTAINERS[kind], "RDWR CREATE DELETE_ON_CLOSE"))
    pair.job.run("close")
    assert silly_renames(clients) == before + 1


@pytest.mark.parametrize("remover", [0, 1], ids=["same client", "other client"])
def test_a_container_is_deleted_though_a_reader_has_it_open(pair, remover):
    def create():
        pair.job.run("open", **pair.open_arguments(CONTAINERS["compressed"], "RDWR CREATE EXCL"))
        pair.job.run("close")

    create()
    with open(pair.path / "nct-sizes"), open(pair.path / "nct-lock"):
        (pair.path / "nct-lock").unlink()  # as a merge does to an index that others read
        pair.job.run("delete", [remover], path=str(pair.paths[remover]))
        assert "data" not in os.listdir(pair.paths[remover].parent)
    create()
    pair.job.run("delete", [0], path=str(pair.path))
    assert not os.listdir(pair.path.parent)


@pytest.mark.parametrize("mover", [0, 1])
def test_no_client_writes_to_a_container_that_was_moved_aside(pair, mover, tmp_path):
    def write_anew():
        pair.content = bytearray()
        pair.job.run("open", **pair.open_arguments(CONTAINERS["striped"], "RDWR CREATE"))
        pair.adopt_byte_views()
        pair.transfer("write_at", pair.bytes(1500), Each([0, 1500]))
        pair.transfer("read_at", pair.bytes(9000), 0)
        pair.job.run("close")
        return bytes(pair.content)

    try:
        old = write_anew()
        aside = pair.paths[mover].rename(pair.paths[mover].with_name("old"))
        new = write_anew()
    except BaseException:
        pair.job.kill()
        raise
    for path, expected in ((aside, old), (pair.paths[mover], new)):
        nct_file("export", "--force", path, tmp_path / "exported")
        assert (tmp_path / "exported").read_bytes() == expected


def test_each_client_follows_the_arrays_that_the_other_adds(pair):
    hints = {"distribution_name": "chunked_dist", "nct_chunk_size": 1000}
    try:
        pair.job.run("open", **pair.open_arguments(hints, "RDWR CREATE"))
        pair.adopt_byte_views()
        for sizes in ([40, 50], [20, 9, 14], [70, 30]):
            pair.set_view(halves(pair, sizes, len(pair.content)))
            pair.transfer("write", whole(pair))
        pair.set_view(pair.byte_view(pair.types.byte))
        pair.transfer("write_at", pair.bytes(100), 9000, [1])
        pair.transfer("read_at", pair.bytes(30_000), 0)
        pair.job.run("close")
    except BaseException:
        pair.job.kill()
        raise
    container = ChunkedContainer.load(pair.paths[1])
    assert len(container.arrays) == 3 and container.read() == pair.content
    assert "summaries: 8 of 8" in nct_file("info", pair.paths[1])
    nct_file("verify", pair.paths[1])


@pytest.mark.parametrize(
    "options",
    ["", "--container .:.", "--container off --hint nct_codec=lz4"],
    ids=["plain", "containers", "compressed"],
)
def test_torture(clients, options):
    command = settings.driver_command(2, "nct-torture")
    done = subprocess.run(
        [*command, *f"--seed 1 --operations {OPERATIONS} --size 256K {options}".split(), *clients],
        env=settings.driver_environment() | {"NCT_RUN": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr

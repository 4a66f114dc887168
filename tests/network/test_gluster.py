"""libnct and nct-torture on the two clients of a real GlusterFS, from scripts/netfs."""

import contextlib
import ctypes
import os
import random
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mpi.checked_file import CheckedFile
from mpi.job import Each, Job
from mpi.storage import ContainerStorage
from mpi.ways import expect_way

ROOT = Path(__file__).resolve().parents[2]
PREFIX = Path(os.environ.get("NCT_TEST_PREFIX", ROOT / "build/prefix"))
NETFS = ROOT / "scripts/netfs"
DRIVERS = ROOT / "build/release/drivers/mpich"
TRUSTED = 2
LOCKING_FIELD, QUEUE_DEPTH_FIELD = 10, 11  # nct_info is a row of 8-byte fields


def can_mount():
    if os.geteuid() != 0 or not os.access("/dev/fuse", os.R_OK | os.W_OK):
        return False
    return subprocess.run(["unshare", "--net", "true"], check=False).returncode == 0


pytestmark = pytest.mark.skipif(not can_mount(), reason="needs root, FUSE and network namespaces")


@contextlib.contextmanager
def mounted(directory, *options):
    subprocess.run([NETFS, "up", directory, *options], check=True)
    try:
        yield directory / "a/file", directory / "b/file"
    finally:
        subprocess.run([NETFS, "down", directory], check=True)


@pytest.fixture(scope="module", params=[[], ["--page-cache"]], ids=["direct", "page cache"])
def clients(request, tmp_path_factory):
    with mounted(tmp_path_factory.mktemp("netfs"), *request.param) as paths:
        yield paths


def move_on(fd, call, buffer, origin, data, hole, depth=0, locking=0):
    size, pointer = ctypes.c_uint64, ctypes.c_void_p
    library = ctypes.CDLL(str(PREFIX / "lib/libnct.so"))
    library.nct_create_view.restype = pointer
    function = getattr(library, call)
    function.restype = ctypes.c_int64
    info = (size * 27)()
    info[LOCKING_FIELD], info[QUEUE_DEPTH_FIELD] = locking, depth
    view = pointer(
        library.nct_create_view(size(origin), size(0), None, size(1), (size * 2)(data, hole), info)
    )
    assert view
    memory = (ctypes.c_char * len(buffer)).from_buffer(buffer)
    moved = function(fd, memory, size(0), size(len(buffer)), view)
    library.nct_destroy_view(view)
    return moved


def move(call, path, *arguments, **options):
    with open(path, "r+b", buffering=0) as file:
        return move_on(file.fileno(), call, *arguments, **options)


def on_server(path):
    return (path.parents[1] / ".netfs/data" / path.name).read_bytes()


def interleave(parts, block):
    return b"".join(
        part[start : start + block] for start in range(0, len(parts[0]), block) for part in parts
    )


@pytest.mark.parametrize("prefilled", [True, False], ids=["prefilled", "new"])
@pytest.mark.parametrize(
    ("block", "locking"), [(64, TRUSTED), (5000, TRUSTED), (200_000, TRUSTED), (1000, 0)]
)
def test_two_clients_write_into_each_others_holes(clients, block, locking, prefilled):
    parts = [bytearray(random.Random(i).randbytes(3_000_000 // block * block)) for i in (0, 1)]
    clients[0].write_bytes(b"\xff" * (2 * len(parts[0]) if prefilled else 0))
    with ThreadPoolExecutor(2) as pool:
        writes = [
            pool.submit(
                move, "nct_write", clients[i], parts[i], i * block, block, block, 0, locking
            )
            for i in (0, 1)
        ]
    assert [write.result() for write in writes] == [len(part) for part in parts]
    assert on_server(clients[1]) == interleave(parts, block)


@pytest.mark.parametrize(("data", "hole"), [(100, 100), (100, 500_000), (1_000_000, 0)])
def test_a_read_ends_where_the_other_client_has_ended_the_file(clients, data, hole):
    clients[1].write_bytes(b"short")
    contents = random.Random(0).randbytes(5_000_050)
    clients[0].write_bytes(contents)
    expected = b"".join(contents[at : at + data] for at in range(0, len(contents), data + hole))
    buffer = bytearray(2 * len(expected))
    assert move("nct_read", clients[1], buffer, 0, data, hole) == len(expected)
    assert buffer == expected + bytes(len(expected))


def writes_for_200_blocks(path, locking):
    def so_far():
        return int(re.search(r"syscw: (\d+)", Path("/proc/thread-self/io").read_text())[1])

    path.write_bytes(bytes(3200))
    before = so_far()
    assert move("nct_write", path, bytearray(b"x" * 1600), 0, 8, 8, 1, locking) == 1600
    count = so_far() - before
    assert path.read_bytes() == (b"x" * 8 + bytes(8)) * 200
    return count


def test_small_blocks_are_sieved_only_if_that_is_vouched_for(clients):
    assert writes_for_200_blocks(clients[0], TRUSTED) <= 2
    assert writes_for_200_blocks(clients[0], 0) == 200


@pytest.mark.parametrize("depth", [1, 0], ids=["in turn", "queued"])
def test_neither_cached_pages_nor_a_cached_size_cost_a_byte(tmp_path, depth):
    parts = [bytearray(random.Random(i).randbytes(1_000_000)) for i in (0, 1)]
    with mounted(tmp_path, "--page-cache", "--size-cache") as (near, far):
        near.write_bytes(bytes(5000))
        with open(near, "r+b", buffering=0) as file:
            assert file.read() == bytes(5000)
            assert os.fstat(file.fileno()).st_size == 5000
            assert move("nct_write", far, parts[1], 100, 100, 100, 0, TRUSTED) == len(parts[1])
            assert os.fstat(file.fileno()).st_size == 5000, "the client should be out of date"
            assert (
                move_on(file.fileno(), "nct_write", parts[0], 0, 100, 100, depth, TRUSTED) == 10**6
            )
            found = bytearray(10**6)
            assert move_on(file.fileno(), "nct_read", found, 100, 100, 100, depth) == 10**6
        assert found == parts[1]
        assert on_server(near) == interleave(parts, 100)


def test_a_reader_does_not_get_the_pages_of_an_earlier_open(clients):
    for letter in b"ab":
        clients[0].write_bytes(bytes([letter]) * 10000)
        found = bytearray(5000)
        with open(clients[1], "rb") as file:
            assert move_on(file.fileno(), "nct_read", found, 0, 1, 1) == 5000
        assert found == bytes([letter]) * 5000
        clients[1].read_bytes()


@pytest.fixture
def pair(tmp_path, monkeypatch):
    monkeypatch.setenv("NCT_TEST_BIN", str(DRIVERS))
    job = Job(2, tmp_path)
    yield CheckedFile(job, tmp_path)
    job.stop()


def test_a_compressed_write_is_at_once_visible_to_the_other_client(clients, pair):
    paths = Each(str(client.with_name("box")) for client in clients)
    try:
        pair.job.run("open", **pair.open_arguments({"nct_codec": "lz4"}) | {"path": paths})
        assert [info["nct_codec"] for info in pair.values("get_info")] == ["lz4:1"] * 2
        pair.adopt_byte_views()
        for turn in range(20):
            pair.transfer("write_at", pair.bytes(700), 300 * turn, [turn % 2])
            pair.transfer("read_at", pair.bytes(9000), 0, [1 - turn % 2])
        pair.job.run("close")
    except BaseException:
        pair.job.kill()
        raise


def test_small_interleaved_pieces_are_exchanged_unasked(clients, pair):
    pair.path = clients[0].with_name("interleaved")
    paths = Each(str(client.with_name("interleaved")) for client in clients)
    pair.path.write_bytes(b"")
    with pair.open(pair.with_stats(), "RDWR", path=paths):
        pair.set_view(pair.interleaved_views(8, 0))
        pair.transfer("write_all", pair.bytes(80_000))
    expect_way(pair, "in_node", 1)
    assert pair.stats()["write"]["system_calls"] < 10
    assert on_server(pair.path) == pair.content


class OnServers(ContainerStorage):
    STRIPE = 1 << 16

    def __init__(self, directories):
        self.directories = directories

    def hints(self):
        return {
            "nct_datafile_dirs": ":".join(map(str, self.directories)),
            "striping_unit": self.STRIPE,
            "striping_factor": len(self.directories),
            "nct_queue_depth": 1,  # so that the driver sees the writes
        }


def test_each_server_of_a_container_hears_from_one_writer(pair, tmp_path):
    with mounted(tmp_path / "first") as first, mounted(tmp_path / "second") as second:
        pair.storage = OnServers([first[0].parent, second[0].parent])
        writers = []
        with pair.open(pair.with_stats()):
            pair.set_view(pair.interleaved_views(8, 0))
            for offset, server in enumerate(2 * pair.storage.directories):
                pair.job.run("watch", tree=str(server))
                pair.transfer("write_at_all", pair.bytes(3 * OnServers.STRIPE), 40_000 * offset)
                writers.append([rank for rank in pair.job.ranks if pair.counters(rank).write])
        assert writers == [[0], [1], [0], [1]]
        expect_way(pair, "in_node", 4)


def torture(front, paths, options):
    patched = ROOT / "build/mpich/bin"
    command = {
        "preload": ["mpiexec.mpich", "-n", "2", PREFIX / "bin/nct-run", DRIVERS / "nct-torture"],
        "device": [patched / "mpiexec", "-n", "2", patched / "nct-torture"],
    }[front]
    return subprocess.Popen(
        [*command, *options.split(), *(path.parent for path in paths)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def outcome(process):
    try:
        output = process.communicate(timeout=120)[0]
    finally:
        process.terminate()
    return process.returncode, output


@pytest.mark.parametrize("front", ["preload", "device"])
def test_torture(clients, front):
    status, output = outcome(torture(front, clients, "--seed 1 --operations 5000 --size 1M"))
    assert status == 0, output


def test_torture_on_compressed_containers(clients):
    options = "--seed 1 --operations 1500 --size 1M --hint nct_codec=lz4 --container off"
    status, output = outcome(torture("device", clients, options))
    assert status == 0, output


@pytest.mark.parametrize("front", ["preload", "device"])
def test_a_server_that_goes_away_is_an_error_and_no_hang(tmp_path, front):
    with mounted(tmp_path) as paths:
        process = torture(front, paths, "--seed 1")
        while process.poll() is None and not list((tmp_path / ".netfs/data").glob("nct-torture.*")):
            time.sleep(0.01)
        time.sleep(0.3)
        os.kill(int((tmp_path / ".netfs/server.pid").read_text()), signal.SIGKILL)
        status, output = outcome(process)
    assert status in (1, 2), output
    # NCT, the MPI or the program's own check may be the first to notice.
    assert re.search(r"cannot \w+|error", output, re.IGNORECASE), output
    assert not re.search(r"hangs|instead of", output), output

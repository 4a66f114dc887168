"""libnct on the two clients of a real GlusterFS, from scripts/netfs."""

import contextlib
import ctypes
import os
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PREFIX = Path(os.environ.get("NCT_TEST_PREFIX", ROOT / "build/prefix"))
NETFS = ROOT / "scripts/netfs"
QUEUE_DEPTH_FIELD = 11  # nct_info is a row of 8-byte fields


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


@pytest.fixture(scope="module")
def clients(tmp_path_factory):
    with mounted(tmp_path_factory.mktemp("netfs")) as paths:
        yield paths


def move(call, path, buffer, origin, data, hole, depth=0):
    size, pointer = ctypes.c_uint64, ctypes.c_void_p
    library = ctypes.CDLL(str(PREFIX / "lib/libnct.so"))
    library.nct_create_view.restype = pointer
    function = getattr(library, call)
    function.restype = ctypes.c_int64
    info = (size * 27)()
    info[QUEUE_DEPTH_FIELD] = depth
    view = pointer(
        library.nct_create_view(size(origin), size(0), None, size(1), (size * 2)(data, hole), info)
    )
    assert view
    memory = (ctypes.c_char * len(buffer)).from_buffer(buffer)
    with open(path, "r+b", buffering=0) as file:
        moved = function(file.fileno(), memory, size(0), size(len(buffer)), view)
    library.nct_destroy_view(view)
    return moved


def interleave(parts, block):
    return b"".join(
        part[start : start + block] for start in range(0, len(parts[0]), block) for part in parts
    )


@pytest.mark.parametrize("prefilled", [True, False], ids=["prefilled", "new"])
@pytest.mark.parametrize("block", [64, 5000, 200_000])
def test_two_clients_write_into_each_others_holes(clients, block, prefilled):
    parts = [bytearray(random.Random(i).randbytes(3_000_000 // block * block)) for i in (0, 1)]
    clients[0].write_bytes(b"\xff" * (2 * len(parts[0]) if prefilled else 0))
    with ThreadPoolExecutor(2) as pool:
        writes = [
            pool.submit(move, "nct_write", clients[i], parts[i], i * block, block, block)
            for i in (0, 1)
        ]
    assert [write.result() for write in writes] == [len(part) for part in parts]
    assert clients[1].read_bytes() == interleave(parts, block)


@pytest.mark.parametrize(("data", "hole"), [(100, 100), (100, 500_000), (1_000_000, 0)])
def test_a_read_ends_where_the_other_client_has_ended_the_file(clients, data, hole):
    clients[1].write_bytes(b"short")
    contents = random.Random(0).randbytes(5_000_050)
    clients[0].write_bytes(contents)
    expected = b"".join(contents[at : at + data] for at in range(0, len(contents), data + hole))
    buffer = bytearray(2 * len(expected))
    assert move("nct_read", clients[1], buffer, 0, data, hole) == len(expected)
    assert buffer == expected + bytes(len(expected))


def writes_for_200_blocks(path):
    def so_far():
        return int(re.search(r"syscw: (\d+)", Path("/proc/thread-self/io").read_text())[1])

    path.write_bytes(bytes(3200))
    before = so_far()
    assert move("nct_write", path, bytearray(b"x" * 1600), 0, 8, 8, depth=1) == 1600
    count = so_far() - before
    assert path.read_bytes() == (b"x" * 8 + bytes(8)) * 200
    return count


def test_holes_are_rewritten_only_where_the_client_caches_nothing(clients, tmp_path_factory):
    assert writes_for_200_blocks(clients[0]) == 1
    with mounted(tmp_path_factory.mktemp("cached"), "--page-cache") as cached:
        assert writes_for_200_blocks(cached[0]) == 200

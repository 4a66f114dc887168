"""Through nct-file mount, a container is a file to programs that run without NCT."""

import contextlib
import errno
import os
import shutil
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

from .containers import DISKS, NCT_FILE, ZSTD, nct_file, refusal
from .mpis import MPICH, NCT_RUN, OPENMPI, PREFIX, execute
from .test_libraries import SIZES, compile_example

HAS_FUSE = os.access("/dev/fuse", os.R_OK | os.W_OK) and shutil.which("fusermount3")
pytestmark = pytest.mark.skipif(not HAS_FUSE, reason="needs FUSE")

CHUNKED = "distribution_name=chunked_dist chunked=50,40,100 chunked_item=4"
LAYOUTS = {"strips": DISKS, "log": ZSTD, "array": CHUNKED}
KINDS = pytest.mark.parametrize("hints", LAYOUTS.values(), ids=LAYOUTS)


def ints(first, count=200_000):
    """What checkpoint.c writes on two ranks."""
    return np.arange(first, first + count, dtype=np.int32).tobytes()


def make(path, hints, content):
    Path("source").write_bytes(content)
    nct_file("import", "source", path, hints)


def is_mounted(point):
    return f" {Path(point).absolute()} " in Path("/proc/self/mounts").read_text()


@contextlib.contextmanager
def mounted(directory, point):
    Path(point).mkdir(exist_ok=True)
    try:
        nct_file("mount", directory, point)
        yield Path(point)
    finally:
        execute("fusermount3", "-uz", point, may_fail=True)
    assert not is_mounted(point)


@pytest.fixture
def view(job):
    Path("run").mkdir()
    with mounted("run", "view") as point:
        yield point


def assert_fails(number, function, *arguments):
    with pytest.raises(OSError) as failure:
        function(*arguments)
    assert failure.value.errno == number


@KINDS
def test_programs_read_and_map_it(job, view, hints):
    Path("run/deep").mkdir()
    job(hints, "run/deep/box", 1)
    box = view / "deep/box"
    Path("plain").write_bytes(ints(1))
    execute("cmp", "plain", box)
    assert (box.is_file(), box.stat().st_size) == (True, 800_000)
    assert np.fromfile(box, "u1", offset=13).tobytes() == ints(1)[13:]
    assert np.memmap(box, "u1", mode="r")[::-4093].tobytes() == ints(1)[::-4093]
    assert_fails(errno.EROFS, open, box, "r+b")


@pytest.mark.parametrize(
    ("mpi", "name", "package", "dump"),
    [
        (MPICH, "hdf5_columns", "hdf5-mpich", "h5dump"),
        (OPENMPI, "pnetcdf_columns", "pnetcdf", "ncdump"),
    ],
    ids=["h5dump", "ncdump"],
)
def test_a_dump_is_that_of_the_plain_file(view, mpi, name, package, dump):
    program = compile_example(mpi, name, package, Path.cwd())
    mpi.launch(program, "field", *SIZES)
    wanted = execute(dump, "field").stdout
    assert len(wanted) > SIZES[0] * SIZES[1]
    for kind, hints in LAYOUTS.items():
        Path("run", kind).mkdir()
        mpi.launch("env", f"NCT_HINTS={hints}", NCT_RUN, program, f"run/{kind}/field", *SIZES)
        assert Path("run", kind, "field/nct-header").exists()
        assert execute(dump, "field", cwd=view / kind).stdout == wanted


def test_other_files_pass_through(view):
    names = {f"file-with-a-long-name-{i}" for i in range(1500)}
    Path("run/many").mkdir()
    for name in names:
        Path("run/many", name).touch()
    Path("run/plain").write_bytes(ints(3))
    make("run/box", ZSTD, ints(4))
    Path("run/link").symlink_to("box")
    shutil.copytree("run/box", "run/.nct-new-0123")

    assert sorted(os.listdir(view / "many")) == sorted(names)
    kinds = {entry.name: entry.is_dir() for entry in os.scandir(view)}
    assert kinds == {"many": True, "plain": False, "box": False, "link": False}
    assert ((view / "plain").read_bytes(), (view / "link").read_bytes()) == (ints(3), ints(4))
    assert os.stat(view / "plain")[:2] == os.stat("run/plain")[:2]


@KINDS
def test_it_follows_a_job_that_rewrites_grows_and_cuts(job, view, hints):
    job(hints, "run/box", 1, ranks=1)
    with open(view / "box", "rb", buffering=0) as file:
        assert file.read() == ints(1, 100_000)
        job("", "run/box", 7, ranks=1)
        assert os.pread(file.fileno(), 1 << 20, 0) == ints(7, 100_000)
        job("", "run/box", 9)
        assert file.read() == ints(9)[400_000:]
        job("", "run/box", 5, "truncate", ranks=1)
        assert os.pread(file.fileno(), 1 << 20, 0) == ints(5, 100_000)


def test_a_write_in_place_shows_though_only_its_data_file_changes(view):
    make("run/box", DISKS, ints(1))
    data_file = next(Path("a").rglob("nct-*.0"))
    with open(view / "box", "rb", buffering=0) as file, data_file.open("r+b", buffering=0) as data:
        assert file.read(4) == ints(1, 1)
        time.sleep(0.02)  # a tick of the kernel's clock
        data.write(b"next")
        assert os.pread(file.fileno(), 4, 0) == b"next"

        # A new open needs no time stamp.
        before = data_file.stat()
        os.pwrite(data.fileno(), b"last", 0)
        os.utime(data_file, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert (view / "box").read_bytes()[:4] == b"last"


@KINDS
def test_a_replaced_one_is_never_mixed_with_the_new(view, hints):
    make("run/box", hints, ints(1))
    make("run/new", hints, ints(2))
    with open(view / "box", "rb", buffering=0) as old:
        os.rename("run/box", "run/aside")
        os.rename("run/new", "run/box")
        assert (view / "box").read_bytes() == ints(2)
        assert old.read(1000) == ints(1)[:1000]
        nct_file("rm", "run/aside")
        assert os.fstat(old.fileno()).st_size == 800_000
        assert old.read() == ints(1)[1000:]
    nct_file("rm", "run/box")
    assert not (view / "box").exists()
    Path("run/box").write_text("plain")
    assert (view / "box").read_text() == "plain"


def test_damage_gives_errors_and_leaves_the_listing(view):
    for name, hints in {"header": ZSTD, "lost": DISKS, "cut": CHUNKED, "sound": ZSTD}.items():
        make(f"run/{name}", hints, ints(1))
    os.truncate("run/header/nct-header", 70)
    shutil.rmtree(next(Path("b").iterdir()))
    os.truncate(next(Path("run/cut").glob("nct-*.0")), 300_000)

    assert execute("ls", "-l", view).stdout.count("\n-r") == 4
    for name in ("header", "lost", "cut"):
        assert_fails(errno.EIO, (view / name).read_bytes)
    assert execute("tar", "cf", "tar", view / "header", may_fail=True).returncode != 0
    assert (view / "sound").read_bytes() == ints(1)


def test_it_never_waits_for_itself(job):
    """The mount point lies in the directory, and covers a container's data file."""
    make("covered", DISKS, ints(1))
    make("b/box", ZSTD, ints(2))
    with mounted(".", "a"):
        assert "a/a" not in execute("find", "a").stdout.split()
        assert execute("stat", "a/a", may_fail=True).returncode == 1
        execute("cmp", "source", "a/b/box")
        readers = "for i in $(seq 30); do cat a/covered >/dev/null & done; wait"
        assert execute("sh", "-c", readers).stderr.count("Input/output error") == 30


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
def test_no_other_user_gets_in():
    with tempfile.TemporaryDirectory() as name, contextlib.chdir(name):
        os.chmod(name, 0o755)
        Path("private").mkdir(0o700)
        Path("private/run").mkdir(0o755)
        make("private/run/box", ZSTD, ints(1))
        stranger = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
        with mounted("private/run", "view"):
            execute(*stranger, "cmp", "source", "source")
            done = execute(*stranger, "cat", "view/box", may_fail=True)
        assert (done.stdout, "Permission denied" in done.stderr) == ("", True)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
def test_a_user_gets_what_modes_and_acls_allow(job):
    """In its own namespace this user is no root, and has no privilege over another's files."""
    user = ("unshare", "--map-user=1000", "--map-group=1000", "--keep-caps", "--mount")
    if execute(*user, "true", may_fail=True).returncode != 0:
        pytest.skip("needs user namespaces")
    make("a/box", ZSTD, b"box")
    for name in ("granted", "denied"):
        Path("a", name).write_text(name)
    execute("sh", "-c", "chown -R 1234:1234 a/* && chmod 711 a/*")
    # As by setfacl -m u:0:r, in tags for the owner, a user, the group, the mask and others.
    entries = [(1, 6, -1), (2, 4, 0), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    acl = struct.pack("<I" + "HHi" * 5, 2, *sum(entries, ()))
    os.setxattr("a/granted", "system.posix_acl_access", acl)
    done = execute(*user, "sh", "-c", f"{NCT_FILE} mount a b && cat b/*; umount b")
    assert (done.stdout, done.stderr.count("Permission denied")) == ("granted", 2)


def test_in_the_foreground_it_names_causes_and_ends_on_a_signal(job):
    make("a/box", ZSTD, ints(1))
    os.unlink("a/box/nct-manifest")
    command = [NCT_FILE, "mount", "--foreground", "a", "b"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            while server.poll() is None and not is_mounted("b"):
                time.sleep(0.01)
            assert_fails(errno.EIO, open, "b/box")
        finally:
            server.terminate()
        assert server.stderr.read() == "nct-file: box: the container has lost its nct-manifest\n"
    assert (server.returncode, is_mounted("b")) == (0, False)


def test_bad_places_are_named(job):
    make("a/box", ZSTD, ints(1))
    Path("a/below").mkdir()
    for directory, point, cause in [
        ("none", "b", "none: No such file"),
        ("source", "b", "source: it is no directory"),
        ("a/box", "b", "name the directory that holds it"),
        ("a", "none", "none: cannot mount there: No such file"),
        ("a", "a/box", "must be a directory, and no container"),
        ("a", "a/", "would cover the directory"),
        ("a/below", "a", "would cover the directory"),
    ]:
        try:
            assert cause in refusal("mount", directory, point)
        finally:
            execute("fusermount3", "-uz", point, may_fail=True)


def test_no_library_needs_libfuse():
    libraries = [*PREFIX.glob("lib/*.so"), *PREFIX.glob("lib/nct/*.so")]
    assert "libfuse" in execute("readelf", "-d", NCT_FILE).stdout
    assert "libfuse" not in execute("readelf", "-d", *libraries).stdout

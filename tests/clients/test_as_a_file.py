"""Under nct-run, a container is a file to programs that know nothing of MPI."""

import os
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

from .containers import DISKS, NCT_FILE, ZSTD, assert_holds, nct_file, on_disks
from .mpis import NCT_RUN, execute

CHUNKED = "distribution_name=chunked_dist chunked=50,40,100 chunked_item=4"
KINDS = pytest.mark.parametrize("hints", [DISKS, ZSTD, CHUNKED], ids=["strips", "log", "array"])
CONTENT = np.arange(1, 200_001, dtype=np.int32).tobytes()


def served(command, **options):
    return execute(NCT_RUN, "sh", "-c", command, **options)


def python(code):
    start = "import errno, os, numpy\nwanted = numpy.arange(1, 200_001, dtype='i4').tobytes()\n"
    execute(NCT_RUN, sys.executable, "-c", start + textwrap.dedent(code))


@KINDS
def test_tools_read_it(job, hints):
    job(hints, "box", 1)
    served("cp box by-cp; cat box >by-cat; dd if=box of=by-dd bs=999; tail -c 77 box >by-tail")
    served("tar c box | tar xO >by-tar; rsync box by-rsync; cmp box by-cp && md5sum box")
    for tool in ("cp", "cat", "dd", "tar", "rsync"):
        assert Path(f"by-{tool}").read_bytes() == CONTENT, tool
    assert Path("by-tail").read_bytes() == CONTENT[-77:]
    assert (
        served("stat -c '%F %s' box; stat -c %F box/").stdout == "regular file 800000\ndirectory\n"
    )


@KINDS
def test_python_reads_it(job, hints):
    job(hints, "box", 1)
    python("""
        assert os.path.isfile("box") and os.path.getsize("box") == len(wanted)
        assert numpy.fromfile("box", "u1", offset=13).tobytes() == wanted[13:]
        with open("box", "rb") as file:
            assert file.seek(-9, os.SEEK_END) == len(wanted) - 9
            assert (file.read(), file.read()) == (wanted[-9:], b"")
            file.seek(5)
            twin = os.dup(file.fileno())
        parts = [bytearray(3), bytearray(4)]
        assert os.readv(twin, parts) == 7 and b"".join(parts) == wanted[5:12]
        assert os.pread(twin, 100, len(wanted) - 1) == wanted[-1:]
        assert os.lseek(twin, 0, os.SEEK_CUR) == 12
    """)


@pytest.mark.parametrize(
    "first_use",
    [
        "assert os.read(fd, 9) == wanted[:9]",
        "assert os.fstat(fd).st_size == len(wanted)",
        "assert os.lseek(fd, 0, os.SEEK_END) == len(wanted)",
        "assert os.read(os.dup(fd), 9) == wanted[:9]",
        "twin = os.dup(fd); os.close(fd); assert os.read(twin, 9) == wanted[:9]",
        "os.read(os.open(os.__file__, 0), 9); assert os.read(fd, 9) == wanted[:9]",
        "assert os.read(os.open('box', 0), 9) == wanted[:9]",
    ],
)
def test_any_first_use_of_a_descriptor_finds_the_container(job, first_use):
    job(ZSTD, "box", 1)
    python(f"fd = os.open('box', os.O_RDONLY); {first_use}")


@KINDS
def test_a_write_changes_its_time(job, hints):
    job(hints, "box", 1)
    for path in Path().rglob("*"):
        os.utime(path, (0, 0), follow_symlinks=False)
    assert served("stat -c %Y box").stdout == "0\n"
    job("", "box", 2)
    assert served("stat -c %Y box").stdout != "0\n"


@pytest.mark.parametrize(("old", "new"), [(DISKS, DISKS), (ZSTD, CHUNKED), (DISKS, ""), ("", ZSTD)])
@pytest.mark.parametrize(
    "move",
    ["mv", f"{sys.executable} -c 'import os, sys; os.replace(*sys.argv[1:])'"],
    ids=["mv", "rename"],
)
def test_a_new_checkpoint_replaces_the_old(job, old, new, move):
    job(old, "state.dat", 7)
    job(new, "new.dat", 1)
    served(f"{move} new.dat state.dat && cp state.dat copy")
    assert Path("copy").read_bytes() == CONTENT
    assert sorted(os.listdir()) == ["a", "b", "copy", "state.dat"]
    assert len(on_disks()) == 2 * (new == DISKS)
    assert nct_file("orphans", "a", "b") == ""


def test_a_real_directory_is_left_alone(job):
    job(ZSTD, "box", 1)
    Path("folder/file").mkdir(parents=True)
    python("""
        for call, *paths in [(os.rename, "box", "folder"), (os.rename, "folder", "box"),
                             (os.unlink, "folder"), (open, "folder"), (open, "box", "ab")]:
            try:
                call(*paths)
            except OSError as error:
                assert error.errno in (errno.ENOTEMPTY, errno.EISDIR, errno.EROFS), error
            else:
                raise AssertionError(paths)
    """)
    assert_holds("box", 1)
    assert os.listdir("folder") == ["file"]


@KINDS
def test_it_is_cut_and_removed(job, hints):
    job(hints, "box", 1)
    python("""
        os.truncate("box", 1001)
        assert open("box", "rb").read() == wanted[:1001]
    """)
    served("ln -s box link && rm link && test -s box && rm box")
    assert (sorted(os.listdir()), on_disks()) == (["a", "b"], [])


@KINDS
def test_it_is_changed_in_place(job, hints):
    job(hints, "box", 1)
    python("""
        import ctypes
        model = bytearray(wanted)
        with open("box", "r+b", buffering=0) as file, open("box", "rb") as reader:
            file.seek(70_001)
            assert file.write(b"abc") == 3 and os.writev(file.fileno(), [b"de", b"f"]) == 3
            assert os.pwrite(file.fileno(), b"end", 900_000) == 3
            model[70_001:70_007] = b"abcdef"
            assert reader.read() == model + bytes(100_000) + b"end"
            try:
                os.write(reader.fileno(), b"x")
                raise AssertionError
            except OSError as error:
                assert error.errno == errno.EBADF
            file.truncate(500_000)
            os.fsync(file.fileno())
        libc = ctypes.CDLL(None)
        libc.fopen.restype = ctypes.c_void_p
        stream = ctypes.c_void_p(libc.fopen(b"box", b"r+"))
        assert libc.fputs(b"head", stream) >= 0 and libc.fclose(stream) == 0
        os.write(os.open("box", os.O_WRONLY), b"H")  # and it ends with no close
    """)
    served("printf dd | dd of=box bs=1 seek=9 conv=notrunc")
    nct_file("export", "box", "copy")
    expected = (
        b"Head" + CONTENT[4:9] + b"dd" + CONTENT[11:70_001] + b"abcdef" + CONTENT[70_007:500_000]
    )
    assert Path("copy").read_bytes() == expected
    nct_file("verify", "box")


def test_a_plain_file_is_written_in_its_place(job):
    job(DISKS, "box", 1)
    served("echo text >box")
    assert (Path("box").read_text(), on_disks()) == ("text\n", [])


def test_its_directory_stays_open_to_its_readers(job):
    job(ZSTD, "box", 1)
    assert served("chmod a-w,o-r box && stat -c %a box").stdout == "440\n"
    assert os.stat("box").st_mode & 0o777 == 0o550


def test_a_damaged_one_gives_an_error_and_no_bytes(job):
    job(ZSTD, "box", 1)
    os.unlink("box/nct-manifest")
    done = served("cat box", may_fail=True)
    assert (done.stdout, "Input/output error" in done.stderr) == ("", True)


def test_nct_file_still_sees_the_container(job):
    job(DISKS, "box", 1)
    job(ZSTD, "other", 2)
    assert "kind: container" in served(f"{NCT_FILE} info box").stdout
    assert served(f"{NCT_FILE} export --force box other", may_fail=True).returncode == 1
    served(f"{NCT_FILE} gather box && {NCT_FILE} rm other")
    assert_holds("box", 1)

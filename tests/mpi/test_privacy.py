"""A container is as private as a plain file in its place."""

import os
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from .checked_file import CheckedFile
from .compressed import CompressedArray, CompressedContainer
from .container import Container
from .test_chunked import CUBE
from .test_compressed import ZSTD, AsHinted
from .test_container import over, refusal

pytestmark = [pytest.mark.plain, pytest.mark.slow]  # they choose their own storage

NOBODY = 65534
AS_ROOT = pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
LAYOUTS = {
    "strips": (Container, {}),
    "log": (CompressedContainer, ZSTD),
    "array": (CompressedArray, ZSTD | CUBE),
}


@pytest.fixture(params=LAYOUTS)
def box(request, pair):
    """It lies where any user can get, and so do the directories for its data files."""
    top = Path(tempfile.mkdtemp(dir="/tmp"))
    (top / "home").mkdir()
    file = CheckedFile(pair.job, top / "home")
    file.storage = AsHinted(top / "home")
    for directory in (top, top / "home", file.storage.home, *file.storage.directories):
        directory.chmod(0o755)
    file.storage.kind, hints = LAYOUTS[request.param]
    file.hints = over(file.storage.directories, **hints)
    yield file
    if pair.job.running:
        pair.job.run("umask", mask=0o022)
        pair.job.run("capabilities", all=True)
    file.path.chmod(0o700)
    shutil.rmtree(top)


def write(box, umask):
    box.job.run("umask", mask=umask)
    with box.open(box.hints):
        box.set_view(box.interleaved_views())
        box.exercise()
        during = modes(box)
    return during | modes(box)


def parts(box):
    container = Container.load(box.path)
    inside = [path for path in box.path.glob("nct-*") if not path.is_symlink()]
    tags = [path.with_name(f"{path.name}-tag") for path in container.data_files]
    return [*inside, *container.data_files, *tags, *container.subfiles]


def modes(box):
    return {stat.S_IMODE(path.stat().st_mode) for path in parts(box)}


def as_nobody(*command):
    return subprocess.run(
        command,
        user=NOBODY,
        group=NOBODY,
        extra_groups=[],
        cwd="/",
        capture_output=True,
        check=False,
    )


def nobody_reads(box):
    return [as_nobody("cat", path).returncode == 0 for path in parts(box)]


def nobody_finds(box):
    assert bytes(box.storage.directories[0]) in as_nobody("find", box.storage.home).stdout
    return as_nobody("find", box.storage.home, "-type", "f").stdout


@pytest.mark.parametrize(("first", "later"), [(0o077, 0o022), (0o022, 0o077), (0o007, 0o022)])
def test_parts_follow_the_container_and_not_a_later_umask(box, first, later):
    assert write(box, first) == {0o666 & ~first}
    box.path = box.path.rename(box.path.with_name("moved"))  # which has its header written anew
    assert write(box, later) == {0o666 & ~first}


@AS_ROOT
def test_in_a_private_directory_its_data_files_are_private(box):
    box.path.parent.chmod(0o700)
    write(box, 0o022)
    assert not any(nobody_reads(box))
    box.path.parent.chmod(0o755)
    with box.open(None, "RDONLY"):
        assert all(nobody_reads(box))


@AS_ROOT
@pytest.mark.parametrize("closed", ["container", "directory"])
def test_a_chmod_hides_the_data_files_at_once(box, closed):
    write(box, 0o022)
    assert all(nobody_reads(box))
    (box.path if closed == "container" else box.path.parent).chmod(0o700)
    assert not nobody_finds(box)
    assert as_nobody("cat", box.path / "nct-header").returncode != 0
    with box.open(None, "RDONLY"):
        assert not any(nobody_reads(box))


@AS_ROOT
def test_the_data_files_of_an_old_container_are_closed_at_its_next_open(box):
    box.storage.kind = CompressedContainer
    box.fill(10000)
    box.path.parent.chmod(0o700)
    assert any(nobody_reads(box))
    with box.open(None, "RDONLY"):
        assert not any(nobody_reads(box))


@AS_ROOT
def test_a_public_copy_does_not_open_the_data_files_that_it_shares(box):
    write(box, 0o077)
    private, box.path = box.path, shutil.copytree(box.path, box.path.with_name("copy"), True)
    subprocess.run(["chmod", "-R", "a+rX", box.path], check=True)
    assert "is a copy" in refusal(box, "ACCESS", None, "RDONLY")
    box.path = private
    assert modes(box) == {0o600}


@AS_ROOT
def test_what_root_adds_is_the_owners(box):
    write(box, 0o027)
    subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY - 1}", box.path.parents[1]], check=True)
    assert write(box, 0o077) == {0o640}
    assert {(path.stat().st_uid, path.stat().st_gid) for path in parts(box)} == {
        (NOBODY, NOBODY - 1)
    }


@pytest.mark.parametrize(
    ("name", "mode", "refused"),
    [
        ("", 0o555, "RDWR"),
        ("", 0o555, "WRONLY"),
        ("nct-header", 0o444, "RDWR"),
        ("", 0o300, "RDONLY"),
    ],
)
def test_a_permission_that_is_taken_away_is_a_refusal(box, name, mode, refused):
    write(box, 0o022)
    (box.path / name).chmod(mode)
    box.job.run("capabilities", all=False)
    assert "Permission denied" in refusal(box, "ACCESS", None, refused)
    if refused != "RDONLY":
        with box.open(None, "RDONLY"):
            box.transfer("read_at", box.bytes(1000))

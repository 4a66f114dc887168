"""What nct-file makes is as private as what it was made from."""

import os
import stat
import subprocess
from pathlib import Path

import pytest
from test_file import NCT_FILE

LAYOUT = ("nct_codec=zstd", "nct_datafile_dirs=disk")


@pytest.fixture(autouse=True)
def _in_a_directory_with_a_disk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("disk").mkdir()
    Path("plain").write_bytes(b"secret" * 1000)


def nct_file(*arguments, umask=0o022):
    subprocess.run([NCT_FILE, *arguments], umask=umask, check=True)


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def modes_in(directory):
    return {mode_of(path) for path in Path(directory).rglob("*") if path.is_file()}


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644])
def test_import_compact_and_export_keep_the_mode(mode):
    os.chmod("plain", mode)
    nct_file("import", "plain", "box", "nct_codec=zstd")
    assert mode_of("box") == mode | (mode & 0o444) >> 2
    for umask in (0o022, 0o077):
        nct_file("compact", "box", umask=umask)
        assert modes_in("box") == {mode}
    nct_file("export", "box", "copy")
    assert mode_of("copy") == mode


def test_an_export_is_as_private_as_the_file_that_it_replaces():
    os.chmod("plain", 0o644)
    nct_file("import", "plain", "box", "nct_codec=zstd")
    os.chmod("plain", 0o600)
    nct_file("export", "--force", "box", "plain")
    assert mode_of("plain") == 0o600


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_compaction_by_root_leaves_all_to_the_owner():
    nct_file("import", "plain", "box", *LAYOUT, umask=0o077)
    subprocess.run(["chown", "-R", "65534:65533", "."], check=True)
    nct_file("compact", "box")
    assert {(path.stat().st_uid, path.stat().st_gid) for path in Path().rglob("*")} == {
        (65534, 65533)
    }
    assert modes_in("box") == modes_in("disk") == {0o600}


def test_new_parts_get_the_containers_acl():
    name = "system.posix_acl_access"
    # user::rw-, user:65534:rw-, group::---, mask::rw-, other::---
    acl = bytes.fromhex(
        "02000000 01000600ffffffff 02000600feff0000 04000000ffffffff 10000600ffffffff 20000000ffffffff"
    )
    nct_file("import", "plain", "box", "nct_codec=zstd", umask=0o077)
    os.chmod("box", 0o770)
    try:
        os.setxattr("box/nct-header", name, acl)
    except OSError:
        pytest.skip("the file system has no ACLs")
    nct_file("compact", "box")
    assert [os.getxattr(index, name) for index in Path("box").glob("nct-index.*")] == [acl]

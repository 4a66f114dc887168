"""Containers as users treat files: moved, copied, restored, deleted and written again."""

import os
import shutil
from pathlib import Path

import pytest

from .containers import DISKS, NCT_FILE, ZSTD, assert_holds, nct_file, on_disks, refusal, shell

OUTSIDE = pytest.mark.parametrize("hints", [DISKS, f"{DISKS} {ZSTD}"], ids=["strips", "log"])


def assert_refused(job, path, cause):
    assert cause in refusal("verify", path)
    assert cause in refusal("export", path, "plain")
    assert job("", path, 9, may_fail=True).returncode != 0


def stored(path):
    return int(dict(line.split(": ", 1) for line in nct_file("info", path).splitlines())["stored"])


@pytest.mark.parametrize("hints", [ZSTD, ""], ids=["container", "plain"])
def test_a_file_that_mv_puts_into_a_container_is_named(job, hints):
    job(ZSTD, "state.dat", 1)
    job(hints, "new.dat", 2)
    shell("mv new.dat state.dat")
    assert_refused(job, "state.dat", "holds new.dat")
    assert "holds new.dat" in refusal("rm", "state.dat")
    shell("mv state.dat/new.dat . && touch state.dat/.DS_Store")
    assert_holds("state.dat", 1)


@OUTSIDE
def test_a_copy_with_no_data_of_its_own_is_refused(job, hints):
    job(hints, "box", 1)
    shell("mkdir backup && tar c box | tar x -C backup")
    assert_refused(job, "backup/box", "it is a copy with no data file 0")
    job(hints, "box", 2)
    shell("mv box moved")
    assert_refused(job, "backup/box", "written since this copy")
    assert "written since this copy" in refusal("gather", "backup/box")
    nct_file("rm", "backup/box")
    assert_holds("moved", 2)


@OUTSIDE
@pytest.mark.parametrize("words", [[], ["die"]], ids=["closed", "killed"])
def test_a_backup_that_is_restored_does_not_show_a_later_run(job, hints, words):
    job(hints, "box", 1)
    shell("tar cf box.tar box && rm -r box && tar xf box.tar")
    assert_holds("box", 1)
    job(hints, "box", 2, *words, may_fail=bool(words))
    shell("rm -r box && tar xf box.tar")
    assert_refused(job, "box", "written since this copy")
    nct_file("gather", "--force", "box")
    if hints == DISKS:
        assert_holds("box", 2)


@OUTSIDE
@pytest.mark.parametrize(
    "copy",
    [
        "cp -rL box copy",
        "mkdir copy && tar ch -C box . | tar x -C copy",
        "rsync -aL box/ copy",
        f"cp -r box copy && {NCT_FILE} gather copy",
    ],
    ids=["cp", "tar", "rsync", "gather"],
)
def test_a_whole_copy_stands_alone(job, hints, copy):
    job(hints, "box", 1)
    shell(copy)
    job(hints, "box", 2)
    assert_holds("copy", 1)
    job("", "copy", 3)
    assert_holds("box", 2)
    nct_file("rm", "box")
    assert not on_disks()
    assert_holds("copy", 3)
    nct_file("rm", "copy")
    assert sorted(os.listdir()) == ["a", "b"]


@OUTSIDE
def test_gather_empties_the_disks(job, hints):
    job(hints, "box", 1)
    nct_file("gather", "box")
    assert not on_disks()
    assert all(path.is_file() for path in Path("box").iterdir())
    assert_holds("box", 1)
    job("", "box", 2)
    assert_holds("box", 2)


@pytest.mark.parametrize("command", ["gather", "compact"])
def test_a_writer_that_takes_no_locks_is_seen(job, command):
    job(f"{DISKS} {ZSTD} nct_locking=off", "box", 1, "die", may_fail=True)
    assert "takes no locks" in refusal(command, "box")
    nct_file(command, "--force", "box")
    assert_holds("box", 1)
    nct_file("compact", "box")


@OUTSIDE
def test_orphans_are_listed_and_removed_by_name(job, hints, tmp_path):
    job(hints, "kept", 1)
    used = on_disks()
    job(hints, "gone", 2)
    shutil.rmtree("gone")
    found = dict(line.split(": ") for line in nct_file("orphans", "a", "b", "kept").splitlines())
    assert set(found.values()) == {f"its container was last at {tmp_path}/gone"}
    assert "remove that instead" in refusal("rm", used[0])
    nct_file("rm", *found)
    assert on_disks() == used
    assert_holds("kept", 1)


@OUTSIDE
def test_a_container_that_has_moved_has_no_orphans_once_it_is_written(job, hints):
    job(hints, "box", 1)
    shell("mv box moved")
    assert len(nct_file("orphans", "a", "b").splitlines()) == 2
    job("", "moved", 2)
    assert nct_file("orphans", "a", "b") == ""


@pytest.mark.parametrize("earlier_runs", [0, 2])
def test_the_loss_of_any_index_is_an_error(job, earlier_runs):
    for run in range(earlier_runs):
        job(ZSTD, "box", run, *["die"] * run, may_fail=True)
    job(ZSTD, "box", 7, "die", may_fail=True)
    parts = [*Path("box").glob("nct-index.*"), Path("box/nct-manifest")]
    assert len(parts) == 4 + earlier_runs
    for part in parts:
        part.rename("aside")
        for command in (["verify", "box"], ["cat", "box"], ["compact", "box"]):
            assert "has lost" in refusal(*command)
        os.rename("aside", part)
    assert_holds("box", 7)


@pytest.mark.parametrize("hints", [ZSTD, f"{DISKS} {ZSTD}"], ids=["inside", "outside"])
@pytest.mark.parametrize("words", [[], ["strided"], ["truncate"]], ids=["dense", "strided", "cut"])
def test_a_job_that_runs_again_leaves_the_same_size(job, hints, words):
    job(hints, "box", 1, *words)
    size = stored("box")
    for _ in range(2):
        job("", "box", 1, *words)
        assert stored("box") == size
    assert_holds("box", 1)
    nct_file("verify", "box")

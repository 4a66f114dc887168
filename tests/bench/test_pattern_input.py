"""mpi-pattern-bench refuses bad input, and spares files that are not its own."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

ON_DATA = "--cell 64/64 --file data"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "no pattern"),
        ("--cell 8", "DATA/HOLE"),
        ("--cell 0/8", "'0' is too small"),
        ("--cell 2G/8", "less than 2 GiB"),
        ("--cell 1G/1 --size 8G --call-size 3G", "under 2 GiB"),
        ("--cell 1M/1M", "more than the file's size"),
        ("--data 8", "--hole"),
        ("--pattern 8,0-8", "only the last"),
        ("--pattern 0-x", "'x' is not a size"),
        ("--pattern 8", "no data"),
        ("--pattern 8000000T-1,8000000T", "longer than any file"),
        ("--cell 8/8 --size 1000T --call-size 1M", "has room for"),
        ("--cell 8/8 --repeats 0", "--repeats"),
        ("--cell 8/8 --deadline soon", "'soon' is not a time"),
        ("--cell 8/8 --cache tepid", "'tepid' is neither"),
        ("--cell 8/8 --sync", "needs --write"),
        ("--cell 8/8 --setting a=b", "NAME:"),
        ("--cell 8/8 --setting a: --setting a:", "two settings"),
        ("--cell 8/8 --hint a=", "hint 'a'"),
        ("--cell 8/8 --file ufs:data", "colon"),
        ("--cell 8/8 --file missing/data", "No such file"),
        ("--cell 8/8 --file . --overwrite", "not a regular file"),
        ("--cell", "'--cell' needs a value"),
        ("--json=yes", "takes no value"),
        ("--speed", "'--speed'"),
        ("1 1 0-8,8 data enable read", "7 arguments"),
        ("1 1 0-8,8 data enable read 0", "BUFFER"),
    ],
)
def test_bad_input_is_named_once(bench, tmp_path, arguments, cause):
    assert cause in bench.refusal(arguments, ranks=2)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("contents", [b"", b"results\n" * 99, bytes(4096)], ids=len)
@pytest.mark.parametrize("direction", ["--read", "--write"])
def test_a_foreign_file_is_left_alone(bench, tmp_path, contents, direction):
    (tmp_path / "data").write_bytes(contents)
    assert "--overwrite" in bench.refusal(f"{ON_DATA} {direction}")
    assert (tmp_path / "data").read_bytes() == contents


def test_overwrite_takes_a_foreign_file(bench, tmp_path):
    (tmp_path / "data").write_bytes(b"x" * 100_000)
    bench.run(f"{ON_DATA} --write --overwrite")
    assert not list(tmp_path.iterdir())


def test_a_link_is_not_followed(bench, tmp_path):
    (tmp_path / "data").symlink_to("elsewhere")
    assert "not a regular file" in bench.refusal(f"{ON_DATA} --overwrite")
    assert not (tmp_path / "elsewhere").exists()


def test_a_leftover_is_reused_until_somebody_adds_to_it(bench, tmp_path):
    bench.run(f"{ON_DATA} --write --keep")
    bench.run(f"{ON_DATA} --size 1M --keep")
    with (tmp_path / "data").open("ab") as file:
        file.write(b"mine")
    assert "--overwrite" in bench.refusal(ON_DATA)


def test_the_default_file_is_removed(bench, tmp_path):
    bench.run("--cell 64/64", ranks=2)
    assert not list(tmp_path.iterdir())


def interrupt(bench, signal_number):
    """Stops a long run in the middle of its writes, and returns the path of its file."""
    command = bench.command("--cell 64/64 --write --min-time 30")
    with subprocess.Popen(command, cwd=bench.directory, stdout=subprocess.DEVNULL) as launcher:
        while not (files := [f for f in bench.directory.iterdir() if f.stat().st_size > 0]):
            assert launcher.poll() is None
            time.sleep(0.01)
        # The default name holds the process id of rank 0.
        os.kill(int(Path(files[0].stem).suffix[1:]), signal_number)
    return files[0]


def test_a_signal_removes_the_file(bench):
    assert not interrupt(bench, signal.SIGTERM).exists()


def test_the_leftover_of_a_crash_is_recognised(bench):
    leftover = interrupt(bench, signal.SIGKILL)
    assert leftover.exists()
    bench.run(f"--cell 8/8 --file {leftover.name}")
    assert not leftover.exists()

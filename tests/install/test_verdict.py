"""The lines with which nct-run --stats ends."""

import os
import re
from pathlib import Path

import pytest
from installed import LAUNCHERS, PREFIX, compile_for_each_mpi, run

NCT_RUN = PREFIX / "bin/nct-run"


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return compile_for_each_mpi("many_files", tmp_path_factory)


@pytest.fixture
def job(programs, tmp_path):
    def launch(arguments, options="--stats", ranks=1, mpi="mpich", **how):
        command = [NCT_RUN, *options.split(), programs[mpi], *arguments.split()]
        return run(*LAUNCHERS[mpi], "-n", str(ranks), *command, cwd=tmp_path, **how).stderr

    return launch


@pytest.fixture
def tally():
    """The shared memory of a job that has this process's id for its name."""
    path = Path(f"/dev/shm/nct-verdict.{os.geteuid()}.{os.getpid()}")
    yield path
    path.unlink(missing_ok=True)


AS_THIS_JOB = {"options": "--hint nct_stats=stderr", "NCT_VERDICT": os.getpid()}


def verdicts(text):
    return re.findall(r"^nct: verdict on (.*)", text, re.MULTILINE)


@pytest.mark.parametrize("mpi", LAUNCHERS)
@pytest.mark.parametrize(
    ("who", "ranks", "scope", "writes"),
    [
        ("world 200", 2, "200 files", 400),
        ("self 100", 3, "300 files of this node", 300),
        ("last 5", 2, "5 files of this node", 5),
        ("halves 4", 3, "8 files of this node", 12),
        ("mixed 4", 2, "6 files of this node", 8),
    ],
)
def test_many_files_give_one_verdict(job, mpi, who, ranks, scope, writes):
    text = job(f"{who} 1 100 0", ranks=ranks, mpi=mpi)
    assert verdicts(text) == [scope]
    assert f"100% in {writes} writes of 100 B on average" in text
    assert text.count("method adaptive") == 3
    assert "--hint nct_stats=stderr in place of --stats" in text


def test_a_rank_without_nct_is_not_waited_for(programs, tmp_path):
    command = [programs["mpich"], "self", "2", "1", "100", "0"]
    ranks = ["-n", "1", *command, ":", "-n", "1", NCT_RUN, "--stats", *command]
    text = run(*LAUNCHERS["mpich"], *ranks, cwd=tmp_path).stderr
    assert verdicts(text) == ["2 files of this node"]


def test_the_hint_shows_every_file_and_no_verdict(job):
    text = job("world 5 1 100 0", "--hint nct_stats=stderr")
    assert (text.count("method adaptive"), verdicts(text)) == (5, [])


@pytest.mark.parametrize("options", ["", "--stats --hint nct_stats=job.stats"])
def test_nothing_is_printed_unless_text_was_asked_for(job, options):
    assert job("world 5 1 100 0", options) == ""


def test_only_savings_that_were_counted_are_claimed(job):
    text = job("world 2 1 100 900", "--stats --hint nct_ds_method=naive")
    assert "writes: 20 pieces took 20 system calls\n" in text
    assert "2 kB of data moved as 2 kB of the file, and 16.2 kB of holes were skipped" in text

    text = job("world 2 1 100 900", "--stats --hint nct_ds_method=romio")
    calls = sum(map(int, re.findall(r"(\d+) system calls read", text)))
    assert f"20 pieces took {calls} system calls, which saved {20 - calls} requests" in text
    assert "2 kB of data moved as 18.2 kB of the file\n" in text


@pytest.mark.parametrize(
    ("calls", "options", "is_advised"),
    [
        ("500 80 0", "", True),
        ("500 80 0", "--hint nct_hold_size=1M", False),
        ("50 80 0", "", False),
        ("200 70000 0", "", False),
        ("500 8 8", "", False),
    ],
    ids=["small", "held", "few", "large", "strided"],
)
def test_small_calls_get_the_hint_with_its_price(job, calls, options, is_advised):
    text = job(f"world 1 {calls}", f"--stats {options}")
    assert text.count("nct:   hint: ") == 1
    assert ("--hint nct_hold_size=16M" in text) == is_advised
    assert ("a killed job loses them" in text) == is_advised


def test_files_that_the_mpi_served_are_owned_up_to(job):
    text = job("world 2 1 100 0", "--stats --hint nct_ds_method=off")
    assert "NCT left 2 files to the MPI" in text
    assert text.endswith("NCT served no read or write\n")


def test_what_a_killed_job_has_left_is_not_counted(job, tally):
    job("killed 4 1 100 0", check=False, **AS_THIS_JOB)
    assert tally.exists()
    assert verdicts(job("world 1 1 100 0", **AS_THIS_JOB)) == ["1 file"]
    assert not tally.exists()


def test_without_shared_memory_each_process_gives_its_own_verdict(job, tally):
    tally.touch()
    tally.chmod(0o666)
    assert verdicts(job("self 2 1 100 0", ranks=2, **AS_THIS_JOB)) == ["2 files of this node"] * 2
    assert tally.read_bytes() == b""

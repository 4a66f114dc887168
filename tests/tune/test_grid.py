"""nct-tune grid: what it launches, keeps and concludes."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

NCT = "nct:nct_ds_method=adaptive"


def counts(rows):
    return {(row["data"], row["contender"]): int(row["samples"]) for row in rows}


def test_the_real_benchmark_measures_peers_and_nct(tune):
    bench = Path(os.environ["NCT_TEST_BIN"], "mpi-pattern-bench").absolute()
    launcher = Path(os.environ["NCT_TEST_MPIEXEC"]).absolute()
    # Stock sieving is left out, since it fills new holes with stale memory.
    summary = tune.run(
        f"grid --mpi 'm={launcher} {bench}' --cell 64/64,1K/0 --ranks 2 --size 1M --repeats 1 "
        "--min-time 1ms --deadline 5ms --reruns 0 --target prefilled,new --only romio-no-sieving,nct"
    )
    rows = tune.rows()
    assert len(rows) == 3 * 2 * 2  # scenarios, cells, contenders
    assert {row["contender"] for row in rows} == {"romio-no-sieving", "nct"}
    assert all(row["verdict"] == "ok" and float(row["median"]) > 0 for row in rows)
    assert "warm writes, new file, 2 ranks" in summary
    assert not list(tune.directory.glob("*.dat"))


def test_the_default_grid_is_the_thesis_s(tune):
    tune.scripted(["peer:"], "--repeats 1")
    cells = {(int(row["data"]), int(row["hole"])) for row in tune.rows()}
    sizes = [8, 64, 100, 1000, 4096, 32768, 100000, 1000000, 2097152]
    assert cells == {(data, hole) for data in sizes for hole in [0, *sizes, 10000000]}


def test_the_stripe_grid_passes_its_axes(tune):
    tune.scripted(
        ["peer:"],
        "--grid stripes --stripe-counts 5 --stripe-sizes 128K --data-stripes 2 --hole-stripes 3",
    )
    launches = [each for each in tune.launches() if "--pattern=0-262144,393216" in each]
    assert {word for each in launches for word in each if word.startswith("--offset")} == {
        "--offset=0",
        "--offset=65536",
    }
    assert all(
        {"--hint=striping_factor=5", "--hint=striping_unit=131072"} < set(e) for e in launches
    )


def test_ratios_are_against_the_best_peer_of_each_cell(tune):
    summary = tune.scripted(
        ["x:speed8=100,speed64=25", "y@b:speed8=50,speed64=200", f"{NCT},speed8=800,speed64=100"],
        "--cell 8/8,64/8",
    )
    assert "Against x 5.66x" in summary  # of 8 and 4
    assert "Against the best peer 2.00x" in summary  # of 8 and 1/2
    assert "Cells that miss 0.9x 1 Miss 0.50x y at 64/8" in summary


def test_a_cell_whose_interval_reaches_the_floor_is_no_miss(tune):
    summary = tune.scripted(["x:speed=100", f"{NCT},speed=120,jitter8=1.5"], "--cell 8/8")
    assert "Worst cell 0.80x" in summary
    assert "Cells that miss 0.9x 0" in summary


def test_mpis_take_turns(tune):
    tune.scripted(["x:speed=1", "y@b:speed=2"], "--cell 8/8 --rounds 3 --repeats 3")
    turns = [word[-1] for each in tune.launches()[1:] for word in each if "speed=" in word]
    assert turns == ["1", "2", "2", "1", "1", "2"]


def test_a_noisy_cell_is_rerun_for_all_and_loses_no_sample(tune):
    tune.scripted(["x:jitter8=2", "y@b:"], "--cell 8/8,64/8 --repeats 4")
    assert counts(tune.rows()) == {("8", "x"): 6, ("8", "y"): 6, ("64", "x"): 4, ("64", "y"): 4}


def test_an_interrupted_campaign_resumes(tune):
    command = ["x:", "y@b:"], "--cell 8/8"
    assert "resumes" in tune.scripted(*command, status=130, INTERRUPT_AT="4")
    assert "unfinished" in tune.run("report")
    assert "Resuming campaign 1" in tune.scripted(*command)
    assert len(tune.launches()) == 1 + 4 + 1  # the reference, the turns, the one that was cut off
    assert counts(tune.rows()) == {("8", "x"): 5, ("8", "y"): 5}
    assert "Starting campaign 2" in tune.scripted(*command)


@pytest.mark.parametrize(
    ("contender", "verdict"),
    [("x:speed=900,wrong=64", "wrong"), ("x:speed=900,crash=64", "failed")],
)
def test_a_faulty_contender_sets_no_bar_and_spoils_no_other(tune, contender, verdict):
    summary = tune.scripted([contender, "y:", NCT], "--cell 8/8,64/8 --repeats 1", status=1)
    assert f"x does not count in 1 cell(s), as {verdict}" in summary
    rivals = {row["data"]: row["baseline"] for row in tune.rows() if row["contender"] == "nct"}
    assert rivals == {"8": "x", "64": "y"}


def test_nct_that_did_not_serve_does_not_count(tune):
    summary = tune.scripted(["x:", f"{NCT},absent=1"], "--cell 8/8 --repeats 1", status=1)
    assert "NCT did not serve the file" in summary


def test_sizes_are_read_as_people_type_them(tune):
    tune.scripted(["x:"], "--data '4 KiB, 4k,1.5kB' --holes '1 mb' --cache COLD --repeats 1")
    assert [(row["data"], row["hole"]) for row in tune.rows()] == [
        ("4096", "1000000"),
        ("1500", "1000000"),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--data 0", "at least 1"),
        ("--data 1.5", "not a whole number"),
        ("--holes 4Q", "'4Q' is not a size"),
        ("--cell 64", "DATA/HOLE"),
        ("--pattern 1-2-3", "GAP-SIZE"),
        ("--deadline soon", "is not a time"),
        ("--contender z@c:", "there is no MPI 'c'"),
        ("--mpi 'c=nothing here'", "'nothing' is not a program"),
    ],
)
def test_bad_options_are_named(tune, options, message):
    assert message in tune.scripted(["x:"], options, status=2)
    assert not (tune.directory / "nct-tune.db").exists()


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("PRAGMA user_version = 1000", "upgrade it"),
        ("PRAGMA application_id = 7", "another program's"),
    ],
)
def test_a_foreign_or_newer_store_is_left_alone(tune, script, message):
    tune.scripted(["x:"], "--cell 8/8 --repeats 1")
    store = tune.directory / "nct-tune.db"
    with closing(sqlite3.connect(store)) as db:
        db.executescript(script)
    before = store.read_bytes()
    assert message in tune.scripted(["x:"], "--cell 8/8", status=2)
    assert store.read_bytes() == before

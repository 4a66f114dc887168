"""nct-tune patterns: its turns, its arithmetic and its report."""

import json
import re
import sqlite3
import sys
from contextlib import closing
from html import unescape
from pathlib import Path

import pytest

from .tool import BENCH, LAUNCHER

HERE = Path(__file__).parent
STAND_IN = f"{sys.executable} -S {HERE / 'scripted_app_bench.py'}"
MPIS = f"--mpi 'mpich={STAND_IN} 100 true' --mpi 'openmpi={STAND_IN} 200 true' --nct-run env"


def compare(tune, options="", status=0, **environment):
    command = f"patterns . {MPIS} --direction write --repeats 1 {options}"
    return tune.run(command, status, **environment)


def test_ratios_are_over_the_best_stock_mpi_and_over_the_host(tune):
    text = compare(tune, "--repeats 2")
    assert " a 100 200 800 1,600 4.00x 8.00x 8.00x 8.00x b* " in text
    assert "nct-mpich best stock 2 of 2 1.00x 0.25x at b" in text
    assert "nct-mpich romio 2 of 2 2.00x 0.50x at b" in text
    assert "nct-mpich, without holes best stock 1 of 1 4.00x" in text


def test_contenders_rotate_and_a_slow_pass_is_not_repeated(tune):
    text = compare(tune, "--only romio,nct-mpich --pattern collective --repeats 2 --slow 0.015")
    turns = [(any("/env" in word for word in each), each[-2]) for each in tune.launches()]
    both, fast = "--pattern=a,b", "--pattern=a"
    assert turns == [(False, both), (True, both), (True, fast), (False, both)]
    assert "b* 100 50' " in text


def test_ranks_take_the_mounts_in_turn(tune):
    (tune.directory / "other").mkdir()
    compare(tune, "other --only romio --ranks 3")
    (words,) = tune.launches()
    files = [Path(word.removeprefix("--file=")) for word in words if word.startswith("--file=")]
    assert [file.parent.name == "other" for file in files] == [False, True, False]
    assert len({file.name for file in files}) == 1 and words.count(":") == 2


@pytest.mark.parametrize(
    ("fault", "verdict"), [("wrong", "wrong"), ("unserved", "unserved"), ("crash", "failed")]
)
def test_a_fault_voids_only_its_pattern(tune, fault, verdict):
    text = compare(tune, "--only romio,nct-mpich", status=1, FAULT=fault)
    assert f"! nct-mpich on b: {verdict}" in text
    assert "nct-mpich romio 1 of 2 8.00x" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--pattern c", "there is no pattern 'c', only: a, b, alone"),
        ("--only nct", "there is no contender 'nct', only: romio, ompio, nct-mpich"),
        ("--nct-run ./nothing", "'./nothing' is not a program"),
        ("--patched .", "has no mpi-app-bench"),
    ],
)
def test_bad_options_are_named(tune, options, message):
    assert message in compare(tune, options, status=2)
    assert not (tune.directory / "nct-tune.db").exists()


def load(tune, version):
    with closing(sqlite3.connect(tune.directory / "nct-tune.db")) as db:
        db.executescript((HERE / f"store-{version}.sql").read_text())


def test_format_3_is_drawn(tune):
    load(tune, 3)
    rows = tune.rows("patterns", file="nct-tune-patterns.csv")
    ratios = [float(row["over_host"]) for row in rows if row["contender"] == "nct-mpich"]
    assert ratios == pytest.approx([8, 0.5, 100])
    page = (tune.directory / "nct-tune.html").read_text()
    gains, speeds = (json.loads(unescape(f)) for f in re.findall(r"data-figure='([^']*)'", page))
    assert gains["data"][0]["y"] == pytest.approx([4, 0.25, 50])
    assert speeds["data"][1]["y"] == pytest.approx([200] * 3)


def test_an_older_store_takes_a_real_comparison(tune):
    load(tune, 2)
    mpi = f"--mpi 'own={LAUNCHER} {BENCH.with_name('mpi-app-bench')}' --only own"
    tune.run(f"patterns . {mpi} --pattern fields --size 4K --repeats 1")
    rows = tune.rows(file="nct-tune-patterns.csv")
    found = [(row["direction"], row["verdict"], row["fills_range"]) for row in rows]
    assert found == [("write", "ok", "0"), ("read", "ok", "0")]
    assert "ior -w -r" in (tune.directory / "nct-tune-runs.csv").read_text()

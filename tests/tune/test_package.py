"""nct-tune away from the checkout, and stores of older formats."""

import shutil
import sqlite3
import subprocess
import sys
import sysconfig
from contextlib import closing
from pathlib import Path

import pytest
from nct_tune import schema

HERE = Path(__file__).resolve().parent


def run(*command, cwd=None):
    subprocess.run(command, cwd=cwd, check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_and_runs(tune, source):
    """It borrows its dependencies from the tests' environment, but not that one's nct-tune."""
    clone, home = tune.directory / "clone", tune.directory / "venv"
    ignored = shutil.ignore_patterns("build", "*.egg-info", "__pycache__")
    shutil.copytree(HERE.parents[1] / "tune", clone / "tune", ignore=ignored)
    run(sys.executable, "-m", "venv", "--without-pip", home)
    (packages,) = home.glob("lib/*/site-packages")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tune.directory, clone / "tune")
        (package,) = tune.directory.glob("*.whl")
    else:
        run("git", "init", "--quiet", clone)
        run("git", "add", ".", cwd=clone)
        run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-qm.", cwd=clone)
        package = f"git+{clone.as_uri()}#subdirectory=tune"
    run(*pip, "--python", home / "bin/python", "install", "--no-deps", package)
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(clone)
    tune.program = home / "bin/nct-tune"
    tune.scripted(["x:"], "--cell 8/8 --repeats 1")
    tune.run("lustre run true")
    assert len(tune.rows()) == len(tune.rows(file="nct-tune-runs.csv")) == 1


def rows_of(path):
    with closing(sqlite3.connect(path)) as db:
        return {line for line in db.iterdump() if line.startswith("INSERT")}


@pytest.mark.parametrize("version", range(1, schema.VERSION + 1))
def test_a_store_of_each_format_keeps_its_rows_and_takes_new_ones(tune, version):
    store = tune.directory / "nct-tune.db"
    with closing(sqlite3.connect(store)) as db:
        db.executescript((HERE / f"store-{version}.sql").read_text())
    before = rows_of(store)
    tune.run("lustre run true")
    assert rows_of(store) > before


def test_an_older_store_that_cannot_be_written_is_still_read(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as db:
        db.executescript((HERE / "store-1.sql").read_text())
    with closing(sqlite3.connect(f"{(tmp_path / 'old.db').as_uri()}?mode=ro", uri=True)) as db:
        schema.upgrade(db)
        assert db.execute("SELECT count(*) FROM campaigns, series").fetchone() == (0,)
        with pytest.raises(sqlite3.OperationalError, match="readonly"):
            db.execute("INSERT INTO merged VALUES ('lost')")

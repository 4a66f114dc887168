"""NCT as a site gets it: built and used away from the checkout, with the Python of RHEL 9."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PYTHON = ROOT / "build/python3.9/bin/python"
GRID = "grid --cell 64/64 --size 1M --repeats 2 --min-time 1ms --reruns 0 --direction read"

pytestmark = pytest.mark.skipif(not PYTHON.exists(), reason="needs micromamba")


def shell(script, directory, **variables):
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("NCT_", "PYTHON"))}
    done = subprocess.run(
        ["bash", "-euc", script],
        cwd=directory,
        env=environment | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout[-3000:]
    return done.stdout


def from_tarball(directory):
    shell(f"make -s -C {ROOT}/build/release distdir distdir={directory}/source", directory)


def from_git(directory):
    shell(f"git clone -q {ROOT.as_uri()} source && cd source && autoreconf -i", directory)


LONG = pytest.mark.skipif("NCT_TEST_LONG" not in os.environ, reason="scripts/check packages")


@pytest.mark.parametrize("fetch", [from_tarball, pytest.param(from_git, marks=LONG)])
def test_one_command_installs_all(tmp_path, fetch):
    fetch(tmp_path)
    source, prefix = tmp_path / "source", tmp_path / "nct"
    options = f"--prefix={prefix} PYTHON={PYTHON} MPICC=mpicc.mpich MPICC_OPENMPI=no CFLAGS=-O0"
    shell(f"./configure {options} && make -j2 install", source)
    hidden = source.rename(tmp_path / "hidden")

    output = shell(
        f"""set +u; . /usr/share/modules/init/bash
        module use {prefix}/share/modulefiles; module load nct
        cc {hidden}/examples/column.c $(pkg-config --cflags --libs nct) && ./a.out
        mpicc.mpich {hidden}/examples/interleaved.c && mpiexec.mpich -n 2 nct-run --stats ./a.out
        nct-tune {GRID} --only romio,nct && nct-tune report""",
        tmp_path,
    )
    assert "row 999 of column 7 holds 999" in output
    assert "nct: interleaved.dat: method adaptive, 2 ranks" in output
    assert "64/64" in (tmp_path / "nct-tune.csv").read_text()

    shutil.rmtree(prefix / "lib/nct/tune/packages")
    assert "pip install --target" in shell(f"! {prefix}/bin/nct-tune --help", tmp_path)
    shell("make uninstall", hidden.rename(source))
    assert not [path for path in prefix.rglob("*") if not path.is_dir()]

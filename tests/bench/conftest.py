"""Runs the benchmark programs in NCT_TEST_BIN with the launcher in NCT_TEST_MPIEXEC."""

import json
import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest


def from_environment(name):
    if not os.environ.get(name):
        pytest.fail(f"set {name}; see docs/benchmark.md", pytrace=False)
    return os.environ[name]


@pytest.fixture(scope="session")
def launcher():
    program, *flags = shlex.split(from_environment("NCT_TEST_MPIEXEC"))
    return [os.path.abspath(shutil.which(program) or program), *flags]


@pytest.fixture(scope="session")
def faults_library(launcher, tmp_path_factory):
    """faults.c, built by the compiler that belongs to the launcher."""
    mpiexec = Path(launcher[0])
    mpicc = mpiexec.with_name(mpiexec.name.replace("mpiexec", "mpicc"))
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    source = Path(__file__).with_name("faults.c")
    subprocess.run([mpicc, "-shared", "-fPIC", "-o", library, source], check=True)
    return library


@dataclass
class Program:
    launcher: list
    path: Path
    directory: Path
    defaults: str
    faults_library: Path

    def command(self, arguments, ranks=1):
        words = shlex.split(f"{self.defaults} {arguments}")
        preload = ["env", f"LD_PRELOAD={self.faults_library}"] if "fault=" in arguments else []
        return [*self.launcher, "-n", str(ranks), *preload, str(self.path), *words]

    def run(self, arguments, ranks=1, status=0):
        done = subprocess.run(
            self.command(arguments, ranks),
            cwd=self.directory,
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, arguments, ranks=1, status=0):
        return json.loads(self.run(f"{arguments} --json", ranks, status).stdout)

    def refusal(self, arguments, ranks=1):
        """The one message with which the program refuses to run."""
        stderr = self.run(arguments, ranks, status=2).stderr
        messages = [line for line in stderr.splitlines() if line.startswith(f"{self.path.name}: ")]
        assert len(messages) == 1, stderr
        return messages[0]


@pytest.fixture
def program(launcher, faults_library, tmp_path):
    def create(name, defaults):
        path = Path(from_environment("NCT_TEST_BIN")).absolute() / name
        defaults = f"--repeats 1 --min-time 0 {defaults}"
        return Program(launcher, path, tmp_path, defaults, faults_library)

    return create


@pytest.fixture
def bench(program):
    return program("mpi-pattern-bench", "--size 64K --call-size 4K")


@pytest.fixture
def app_bench(program):
    return program("mpi-app-bench", "--size 64K --most-calls 4")


@pytest.fixture
def layout_bench(program):
    return program("mpi-layout-bench", "--size 64K --call 5000")


@pytest.fixture
def view_bench(program):
    return program("mpi-view-bench", "--blocks 1000 --call-size 16K --huge-block 64K")

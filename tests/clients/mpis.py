"""The MPIs under test, and how to build and run a program on each."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build"
PREFIX = Path(os.environ.get("NCT_TEST_PREFIX", BUILD / "prefix")).resolve()
NCT_RUN = PREFIX / "bin/nct-run"

STRICT = ("-Wall", "-Wextra", "-Werror")
_WRAPPERS = {".c": ("mpicc", "-std=c11", *STRICT), ".cpp": ("mpicxx",), ".F90": ("mpifort",)}


def execute(*command, cwd=None, may_fail=False):
    """Runs a command without the caller's hints."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("NCT_HINTS", "ROMIO_"))
    }
    # A launcher ends its ranks on SIGTERM, and would leave them behind on Python's SIGKILL.
    done = subprocess.run(
        ["timeout", "--kill-after=5", os.environ.get("NCT_TEST_TIMEOUT", "60"), *map(str, command)],
        cwd=cwd,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode != 124, f"{command} hung\n{done.stdout}{done.stderr}"
    assert may_fail or done.returncode == 0, f"{command} failed\n{done.stdout}{done.stderr}"
    return done


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    reports: list

    def assert_strided(self, path, blocks, block_size, opens=1):
        """Requires that the front served the file, and moved that many blocks each way in bulk."""
        reports = [report for report in self.reports if report["path"] == str(path)]
        assert len(reports) == opens, f"{self.reports}\n{self.stderr}"
        assert {(report["served"], report["front"]) for report in reports} == {(True, "preload")}
        for direction in ("write", "read"):
            figures = [report[direction] for report in reports]
            assert sum(each["bytes_moved"] for each in figures) >= blocks * block_size
            assert sum(each["windows"]["sieved"] + each["windows"]["mapped"] for each in figures)
            assert sum(each["system_calls"] for each in figures) < blocks / 20


@dataclass
class Mpi:
    name: str
    tools: str  # the path of mpicc, mpiexec and the like, with {} for the name
    launcher_options: tuple = ()

    def compile(self, source, output, *flags):
        wrapper, *options = _WRAPPERS[source.suffix]
        command = (self.tools.format(wrapper), *options, source, "-o", output, *flags)
        execute(*command, cwd=output.parent)
        return output

    def launch(self, *command, ranks=2, **options):
        launcher = (self.tools.format("mpiexec"), *self.launcher_options)
        return execute(*launcher, "-n", ranks, *command, **options)

    def run(self, directory, *command, **options):
        """Launches a command under nct-run, and collects NCT's reports."""
        stats = directory / "stats.json"
        stats.write_text("")
        done = self.launch(
            NCT_RUN, "--hint", f"nct_stats={stats}", *command, cwd=directory, **options
        )
        reports = [json.loads(line) for line in stats.read_text().splitlines()]
        return Run(done.returncode, done.stdout, done.stderr, reports)


MPICH = Mpi("mpich", "{}.mpich")
OPENMPI = Mpi(
    "openmpi",
    "{}.openmpi",
    ("--allow-run-as-root", "--oversubscribe", "--bind-to", "none")
    # Probing for networks takes longer than a test.
    + ("--mca", "pml", "ob1", "--mca", "btl", "self,vader"),
)
MPICH5 = Mpi("mpich5", f"{BUILD}/mpich5/bin/{{}}")
MPICH3 = Mpi("mpich3", f"{BUILD}/mpich3/bin/{{}}")
OPENMPI5 = Mpi("openmpi5", f"{BUILD}/openmpi5/bin/{{}}", OPENMPI.launcher_options)
PATCHED_MPICH = Mpi("patched", f"{BUILD}/mpich/bin/{{}}")

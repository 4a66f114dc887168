"""Runs the nct-tune that is installed beside this Python."""

import csv
import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

INSTALLED = Path(sys.executable).with_name("nct-tune")
LAUNCHER = os.environ.get("NCT_TEST_MPIEXEC", "mpiexec")
BENCH = Path(os.environ.get("NCT_TEST_BIN", ""), "mpi-pattern-bench")
REAL = f"{LAUNCHER} {BENCH}"
SCRIPTED = f"{sys.executable} -S {Path(__file__).with_name('scripted_bench.py')} {{ranks}} true"


@dataclass
class Tune:
    directory: Path
    environment: dict = field(default_factory=dict)
    program: Path = INSTALLED

    def run(self, arguments, status=0, **environment):
        done = subprocess.run(
            # A shell starts background jobs with SIGINT ignored.
            ["env", "--default-signal=INT,HUP", self.program, *shlex.split(arguments)],
            cwd=self.directory,
            env=os.environ | self.environment | environment,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
            start_new_session=True,
        )
        assert status in (done.returncode, None), done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return " ".join((done.stdout + done.stderr).split())

    def scripted(self, contenders, options="", status=0, **environment):
        """Each contender is NAME[@MPI]:HINTS, on the stand-in."""
        names = ",".join(each.split(":")[0].split("@")[0] for each in contenders)
        given = " ".join(f"--contender {shlex.quote(each)}" for each in contenders)
        return self.run(
            f"grid --mpi 'a={SCRIPTED}' --mpi 'b={SCRIPTED}' --direction read {given} "
            f"--only {shlex.quote(names)} {options}",
            status,
            **environment,
        )

    def record(self, hints="", cell="64/64", size="1M", file=None):
        """Of a real read, which is then all that the file `stats` holds."""
        stats = self.directory / "stats"
        options = ["--cell", cell, "--size", size, "--repeats", "1", "--min-time", "0"]
        options += ["--file", file] if file else []
        subprocess.run(
            [*shlex.split(LAUNCHER), "-n", "1", BENCH, *options],
            cwd=self.directory,
            env=os.environ | {"NCT_HINTS": f"nct_stats={stats} {hints}"},
            check=True,
        )
        stats.write_text(stats.read_text().splitlines()[-1])
        return json.loads(stats.read_text())

    def launches(self):
        lines = (self.directory / "launches.log").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def rows(self, options="", file="nct-tune.csv"):
        self.run(f"report {options}")
        with (self.directory / file).open(newline="") as opened:
            return list(csv.DictReader(opened))

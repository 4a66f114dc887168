"""Runs the nct-tune that is installed beside this Python."""

import csv
import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

SCRIPTED = f"{sys.executable} -S {Path(__file__).with_name('scripted_bench.py')} {{ranks}} true"


@dataclass
class Tune:
    directory: Path

    def run(self, arguments, status=0, **environment):
        done = subprocess.run(
            # A shell starts background jobs with SIGINT ignored.
            [
                "env",
                "--default-signal=INT",
                Path(sys.executable).with_name("nct-tune"),
                *shlex.split(arguments),
            ],
            cwd=self.directory,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return " ".join((done.stdout + done.stderr).split())

    def scripted(self, contenders, options="", status=0, **environment):
        """Each contender is NAME[@MPI]:HINTS, on the stand-in."""
        names = ",".join(each.split(":")[0].split("@")[0] for each in contenders)
        field = " ".join(f"--contender {shlex.quote(each)}" for each in contenders)
        return self.run(
            f"grid --mpi 'a={SCRIPTED}' --mpi 'b={SCRIPTED}' --direction read {field} "
            f"--only {shlex.quote(names)} {options}",
            status,
            **environment,
        )

    def launches(self):
        lines = (self.directory / "launches.log").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def rows(self, options=""):
        self.run(f"report {options}")
        with (self.directory / "nct-tune.csv").open(newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def tune(tmp_path):
    return Tune(tmp_path)

"""Looks at the containers that checkpoint.c writes."""

import subprocess
from pathlib import Path

import numpy as np

from .mpis import PREFIX, execute

NCT_FILE = PREFIX / "bin/nct-file"
ZSTD, DISKS = "nct_codec=zstd", "nct_datafile_dirs=a:b"


def shell(command):
    execute("sh", "-c", command)


def nct_file(*arguments):
    return execute(NCT_FILE, *arguments).stdout


def refusal(*arguments):
    done = execute(NCT_FILE, *arguments, may_fail=True)
    assert done.returncode == 1, done.stdout
    return done.stderr


def assert_holds(path, first):
    content = subprocess.run([NCT_FILE, "cat", path], capture_output=True, check=True).stdout
    np.testing.assert_array_equal(np.frombuffer(content, np.int32), first + np.arange(200_000))


def on_disks():
    return [*Path("a").iterdir(), *Path("b").iterdir()]

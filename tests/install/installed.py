"""Where the installations are, and how to run what is in them."""

import os
import shlex
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PREFIX = Path(os.environ.get("NCT_TEST_PREFIX", ROOT / "build/prefix")).resolve()
MPICH = ROOT / "build/mpich"
METHODS = {"nct_register_method", "nct_find_registered_method"}
DISTRIBUTIONS = {"nct_register_distribution", "nct_find_registered_distribution"}
LAUNCHERS = {
    "mpich": ["mpiexec.mpich"],
    "openmpi": ["mpiexec.openmpi", "--allow-run-as-root", "--oversubscribe"],
}


def run(*command, cwd=None, check=True, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NCT_")}
    environment |= {name: str(value) for name, value in variables.items()}
    result = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=120, check=False
    )
    assert not check or result.returncode == 0, result.stderr
    return result


def compile_for_each_mpi(name, tmp_path_factory):
    programs = {mpi: tmp_path_factory.mktemp(mpi) / name for mpi in LAUNCHERS}
    for mpi, program in programs.items():
        run(f"mpicc.{mpi}", HERE / f"{name}.c", "-o", program)
    return programs


def flags(package):
    search = PREFIX / "lib/pkgconfig"
    return shlex.split(
        run("pkg-config", "--cflags", "--libs", package, PKG_CONFIG_PATH=search).stdout
    )


def exported(library):
    return {
        line.split()[-1] for line in run("nm", "-D", "--defined-only", library).stdout.splitlines()
    }


def nct_hints(*arguments, **variables):
    return run(PREFIX / "bin/nct-hints", *arguments, check=False, **variables)


def nct_run(*arguments, **variables):
    return run(PREFIX / "bin/nct-run", *arguments, check=False, **variables)


def compile_text(source, output, *options):
    path = output.with_suffix(".c")
    path.write_text(source)
    run("cc", "-I", PREFIX / "include", path, "-o", output, *options)
    return output

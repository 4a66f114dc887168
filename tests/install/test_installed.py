"""What scripts/build installs, used as the manual says."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PREFIX = ROOT / "build/prefix"
MPICH = ROOT / "build/mpich"


def run(*command, cwd=None, check=True, **variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    result = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=120, check=False
    )
    assert not check or result.returncode == 0, result.stderr
    return result


def libnct_flags():
    found = run("pkg-config", "--cflags", "--libs", "nct", PKG_CONFIG_PATH=PREFIX / "lib/pkgconfig")
    return shlex.split(found.stdout)


def exported(library):
    return {line.split()[-1] for line in run("nm", "-DU", library).stdout.splitlines()}


def test_the_libnct_example(tmp_path):
    run("cc", ROOT / "examples/column.c", *libnct_flags(), cwd=tmp_path)
    assert run("./a.out", cwd=tmp_path).stdout == "row 999 of column 7 holds 999\n"


@pytest.mark.parametrize("compiler", [MPICH / "bin/mpicc", "mpicc.mpich"], ids=["own", "stock"])
def test_the_mpi_example_is_served_whichever_mpich_built_it(tmp_path, compiler):
    run(compiler, ROOT / "examples/interleaved.c", cwd=tmp_path)
    result = run(MPICH / "bin/mpiexec", "-n", "2", "./a.out", cwd=tmp_path)
    assert sorted(result.stdout.splitlines()) == [
        "rank 0 read 199998 last",
        "rank 1 read 199999 last",
    ]
    assert "nct: interleaved.dat: method adaptive, 2 ranks" in result.stderr


def test_mpicc_binds_its_own_library_whatever_the_search_path(tmp_path):
    run(MPICH / "bin/mpicc", ROOT / "examples/interleaved.c", cwd=tmp_path)
    stock = Path(run("cc", "-print-file-name=libmpich.so.12").stdout.strip()).parent
    assert f"{MPICH}/lib/libmpich" in run("ldd", tmp_path / "a.out", LD_LIBRARY_PATH=stock).stdout


@pytest.mark.parametrize("order", ["without libnct", "libnct first", "libnct last"])
def test_a_registered_method_reaches_the_device(tmp_path, order):
    libraries = {
        "without libnct": [],
        "libnct first": libnct_flags(),
        "libnct last": ["-lmpich", *libnct_flags()],
    }[order]
    source = Path(__file__).with_name("own_method.c")
    run(MPICH / "bin/mpicc", source, "-Wl,--no-as-needed", *libraries, cwd=tmp_path)
    assert run("./a.out", cwd=tmp_path).stdout == "asked about 3 holes\n"
    assert (tmp_path / "data").read_bytes() == b"a\0b\0c\0d"


def test_only_public_names_are_exported():
    registry = {"nct_register_method", "nct_find_registered_method"}
    views = {"nct_create_view", "nct_destroy_view", "nct_read", "nct_write", "nct_last_error"}
    assert exported(PREFIX / "lib/libnct.so") == registry | views
    in_mpich = exported(MPICH / "lib/libmpich.so")
    assert {name for name in in_mpich if "nct_" in name.lower()} == registry


def nct_hints(*arguments, **variables):
    return run(PREFIX / "bin/nct-hints", *arguments, check=False, **variables)


def test_the_manual_has_the_current_table_of_hints():
    table = nct_hints("--markdown").stdout
    assert "`nct_ds_method`" in table
    assert table in (ROOT / "docs/hints.md").read_text()


def test_nct_hints_lists_values_and_defaults():
    listing = nct_hints().stdout
    assert "nct_locking" in listing
    assert "auto, always, trusted or off" in listing


def test_nct_hints_prints_what_nct_reads():
    result = nct_hints(
        "NCT_Buffer_Size=4", "MiB", "nct_locking=off", "cb_nodes=2", NCT_HINTS="nct_locking=Always"
    )
    assert result.returncode == 0
    assert result.stdout == "nct_buffer_size=4194304\ncb_nodes=2\nnct_locking=always\n"


def test_nct_hints_reports_every_mistake():
    result = nct_hints("nct_method=naive", "nct_bandwidth=fast")
    assert result.returncode == 1
    assert "did you mean nct_ds_method?" in result.stderr
    assert 'nct_bandwidth cannot be "fast"' in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.tar.gz"], "there is no tarball or tree missing.tar.gz"),
        (["--enable-fortran"], "flags for configure go after --"),
        (["--prefix"], "--prefix needs a directory"),
    ],
)
def test_build_mpich_names_a_bad_argument(arguments, cause):
    result = run(ROOT / "scripts/build-mpich", *arguments, check=False)
    assert result.returncode == 1
    assert cause in result.stderr

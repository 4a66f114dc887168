"""The programs of examples/clients, whose job examples/clients/columns.h describes."""

import re
import sys

import numpy as np
import pytest

from .mpis import BUILD, HERE, MPICH, MPICH5, OPENMPI, PREFIX, ROOT, execute

EXAMPLES = ROOT / "examples/clients"

# The ranks get unequal bands, and the step does not divide a row.
SIZES = ROWS, COLUMNS, STEP = 201, 302, 3


def expected_field():
    field = -np.arange(1.0, ROWS * COLUMNS + 1).reshape(ROWS, COLUMNS)
    field[:, ::STEP] *= -1
    return field.ravel()


def flags_of(package):
    return execute("pkg-config", "--cflags", "--libs", package).stdout.split()


def compile_example(mpi, name, package, directory):
    return mpi.compile(EXAMPLES / f"{name}.c", directory / name, *flags_of(package))


def write_through_nct(mpi, path, *program, opens=1):
    run = mpi.run(path.parent, *program, path, *SIZES)
    assert re.fullmatch(r"write [\d.]+ s\nread [\d.]+ s\n", run.stdout)
    run.assert_strided(path, np.count_nonzero(expected_field() > 0), block_size=8, opens=opens)


def test_hdf5_hyperslabs(mpi, tmp_path):
    program = compile_example(mpi, "hdf5_columns", f"hdf5-{mpi.name}", tmp_path)
    ours, stock, raw = (tmp_path / name for name in ("nct.h5", "stock.h5", "raw"))
    write_through_nct(mpi, ours, program)
    mpi.launch(program, stock, *SIZES)

    # h5diff succeeds, with a remark, on datasets that it cannot compare.
    assert execute("h5diff", ours, stock).stdout == ""
    execute("h5dump", "--dataset=field", "--binary=NATIVE", f"--output={raw}", ours)
    np.testing.assert_array_equal(np.fromfile(raw), expected_field())


def as_options(hints):
    return [
        word for hint in f"nct_datafile_dirs=.:.:. {hints}".split() for word in ("--hint", hint)
    ]


LAYOUTS = pytest.mark.parametrize("hints", ["striping_unit=10000", "nct_codec=zstd"])


def assert_laid_out(container, hints):
    """Either layout has three data files, so the reports do not tell them apart."""
    fact = "codec: zstd" if "nct_codec" in hints else "strip_size: 10000"
    assert fact in execute(PREFIX / "bin/nct-file", "info", container).stdout


@LAYOUTS
def test_hdf5_in_a_container(mpi, tmp_path, hints):
    program = compile_example(mpi, "hdf5_columns", f"hdf5-{mpi.name}", tmp_path)
    container, plain, raw = (tmp_path / name for name in ("nct.h5", "plain.h5", "raw"))
    for layout in (as_options(hints), ()):  # the second run truncates the container that it finds
        run = mpi.run(tmp_path, *layout, program, container, *SIZES)
        assert {report["data_files"] for report in run.reports} == {3}
        assert sum(report["read"]["bytes_moved"] for report in run.reports) > ROWS * COLUMNS * 8 / 3
        assert_laid_out(container, hints)

    reread = mpi.compile(HERE / "reopen_hdf5.c", tmp_path / "reopen", *flags_of(f"hdf5-{mpi.name}"))
    assert mpi.run(tmp_path, reread, container).stdout == f"{expected_field().sum():.0f}\n"
    execute(PREFIX / "bin/nct-file", "export", container, plain)
    execute("h5dump", "--dataset=field", "--binary=NATIVE", f"--output={raw}", plain)
    np.testing.assert_array_equal(np.fromfile(raw), expected_field())


def test_hdf5_updates_filtered_chunks_in_a_compressed_file(mpi, tmp_path):
    program = mpi.compile(HERE / "filtered_hdf5.c", tmp_path / "run", *flags_of(f"hdf5-{mpi.name}"))
    run = mpi.run(tmp_path, "--hint", "nct_codec=zstd", program, tmp_path / "nct.h5")
    assert {report["data_files"] for report in run.reports} == {1}


def test_pnetcdf_independent_vars(tmp_path):
    """Debian builds PnetCDF for Open MPI only."""
    program = compile_example(OPENMPI, "pnetcdf_columns", "pnetcdf", tmp_path)
    ours, stock = tmp_path / "nct.nc", tmp_path / "stock.nc"
    # For independent mode, each rank opens the file once more.
    write_through_nct(OPENMPI, ours, program, opens=3)
    OPENMPI.launch(program, stock, *SIZES)

    verdict = OPENMPI.launch("ncmpidiff", ours, stock, ranks=1).stdout
    assert "All variables of two files are the same" in verdict
    check_dump(OPENMPI.launch("ncmpidump", ours, ranks=1).stdout)


def check_dump(dump):
    values = re.search(r"field =([^;]*);", dump)[1].split(",")
    np.testing.assert_array_equal([float(value) for value in values], expected_field())


@LAYOUTS
def test_pnetcdf_in_a_container(tmp_path, hints):
    program = compile_example(OPENMPI, "pnetcdf_columns", "pnetcdf", tmp_path)
    reread = OPENMPI.compile(HERE / "reopen_pnetcdf.c", tmp_path / "reopen", *flags_of("pnetcdf"))
    container, plain = tmp_path / "nct.nc", tmp_path / "plain.nc"
    for _ in range(2):  # the second run clobbers the container that it finds
        run = OPENMPI.run(tmp_path, *as_options(hints), program, container, *SIZES)
        assert {report["data_files"] for report in run.reports} == {3}
        assert_laid_out(container, hints)
    assert OPENMPI.run(tmp_path, reread, container).stdout == f"{expected_field().sum():.0f}\n"

    execute(PREFIX / "bin/nct-file", "export", container, plain)
    check_dump(OPENMPI.launch("ncmpidump", plain, ranks=1).stdout)
    assert OPENMPI.run(tmp_path, reread, plain).stdout == f"{expected_field().sum():.0f}\n"


def check_mpi4py(mpi, version, path, *python):
    """Stock is no reference here: MPICH 4.0 aborts on the wheel's large-count types."""
    mpi4py = (*python, "-m", "mpi4py")
    assert re.match(version, mpi.launch(*mpi4py, "--mpi-lib-version", ranks=1).stdout)
    write_through_nct(mpi, path, *mpi4py, EXAMPLES / "mpi4py_columns.py")
    np.testing.assert_array_equal(np.fromfile(path), expected_field())


def test_mpi4py_on_openmpi(data):
    check_mpi4py(OPENMPI, "Open MPI", data, "env", "MPI4PY_MPIABI=openmpi", sys.executable)


def test_mpi4py_on_mpich(tmp_path, data):
    # The wheel wants the library under its upstream name, which Debian changes.
    library = execute("cc", "-print-file-name=libmpich.so.12").stdout.strip()
    (tmp_path / "libmpi.so.12").symlink_to(library)
    python = ("env", "MPI4PY_MPIABI=mpich", f"LD_LIBRARY_PATH={tmp_path}", sys.executable)
    check_mpi4py(MPICH, r"MPICH Version:\s+4\.", data, *python)


def test_mpi4py_on_mpich5(data):
    check_mpi4py(MPICH5, r"MPICH Version:\s+5\.", data, BUILD / "mpich5/bin/python")

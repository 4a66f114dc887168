"""The parallel tests of HDF5, PnetCDF and mpi4py: what passes on the stock MPI passes under NCT."""

import functools
import os
import sys

import pytest
from clients.mpis import MPICH5, OPENMPI, execute

LONG = pytest.mark.skipif("NCT_TEST_LONG" not in os.environ, reason="scripts/check long_suites")
HINTS = pytest.mark.parametrize(
    "hints",
    [
        pytest.param("", id="default"),
        pytest.param("nct_codec=zstd", id="compressed"),
        pytest.param("distribution_name=chunked_dist", id="chunked", marks=LONG),
        pytest.param("nct_datafile_dirs=.:.", id="striped", marks=LONG),
    ],
)


def check(mpi, directory, hints, *command, ranks=2):
    options = ["--hint", hints] if hints else []
    run = mpi.run(directory, *options, *command, ranks=ranks, may_fail=True)
    if run.status != 0:
        (directory / "stock").mkdir()
        if mpi.launch(*command, cwd=directory / "stock", ranks=ranks, may_fail=True).returncode:
            pytest.skip("it fails on the stock MPI too")
    assert run.status == 0, (run.stdout + run.stderr)[-3000:]
    assert any(report["served"] for report in run.reports)
    assert any(report["data_files"] for report in run.reports) == bool(hints)


@pytest.fixture(scope="session")
def compiled(source):
    @functools.cache
    def compile_once(project, sources, flags):
        tree = source(project)
        program = tree / sources.split()[0].replace("/", "_").removesuffix(".c")
        (tree / "H5srcdir_str.h").write_text('static const char *config_srcdir = ".";\n')
        compiler = OPENMPI.tools.format("mpicc")
        execute(compiler, "-w", *sources.split(), "-o", program, *flags.split(), "-lm", cwd=tree)
        return program

    return compile_once


HDF5_FLAGS = "-I. -Isrc -Itest -I/usr/include/hdf5/openmpi -lhdf5_openmpi -lz"
HDF5_PARTS = {
    "testphdf5": "t_dset t_file t_file_image t_mdset t_ph5basic t_coll_chunk t_span_tree "
    "t_chunk_alloc t_filter_read t_prop t_coll_md_read",
}


def hdf5_program(compiled, name):
    parts = [f"testpar/{part}.c" for part in [name, *HDF5_PARTS.get(name, "").split()]]
    return compiled("hdf5", " ".join([*parts, "test/h5test.c", "test/testframe.c"]), HDF5_FLAGS)


@HINTS
@pytest.mark.parametrize(
    ("name", "ranks"),
    [
        ("t_mpi", 2),
        ("t_pshutdown", 2),
        ("testphdf5", 2),
        ("t_filters_parallel", 2),
        pytest.param("testphdf5", 3, marks=LONG),
        pytest.param("t_pread", 4, marks=LONG),
        pytest.param("t_shapesame", 2, marks=LONG),
    ],
)
def test_hdf5(compiled, tmp_path, name, ranks, hints):
    check(OPENMPI, tmp_path, hints, hdf5_program(compiled, name), ranks=ranks)


PNETCDF = {
    "testcases": "ncmpi_vars_null_stride vectors collective_error test_varm alignment_test flexible "
    "flexible2 flexible_varm nonblocking noclobber record inq_num_vars varn_int modes one_record "
    "inq_recsize test_vard test_vard_rec test_vard_multiple varn_contig ivarn check_striping add_var "
    "buftype_free last_large_var check_type test_erange scalar redef1 tst_dimsizes mix_collectives "
    "large_var_cdf5 tst_info tst_def_var_fill test_fillvalue tst_free_comm",
    "nonblocking": "test_bput interleaved i_varn_int64 flexible_bput wait_after_indep req_all "
    "i_varn_indef large_num_reqs mcoll_perf",
    "header": "header_consistency",
    "cdf_format": "cdf_type dim_cdf12",
}


@HINTS
@pytest.mark.parametrize(
    "name", [f"{folder}/{name}" for folder, names in PNETCDF.items() for name in names.split()]
)
def test_pnetcdf(compiled, tmp_path, name, hints):
    program = compiled(
        "pnetcdf", f"test/{name}.c test/common/testutils.c", "-Itest/common -lpnetcdf"
    )
    check(OPENMPI, tmp_path, hints, program, "test.nc")


# These tests make each file first, and a hint makes only a new one a container.
WITH_NEW_FILES = """
import os, runpy, sys, tempfile
make = tempfile.mkstemp
def name_only(*arguments, **options):
    descriptor, name = make(*arguments, **options)
    os.unlink(name)
    return descriptor, name
tempfile.mkstemp = name_only
sys.argv = sys.argv[1:]
sys.path.insert(0, os.path.dirname(sys.argv[0]))
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@HINTS
@pytest.mark.parametrize(
    ("name", "mpi"),
    [
        ("test_file.py", OPENMPI),
        ("test_io.py", MPICH5),
        pytest.param("test_file.py", MPICH5, marks=LONG),
        pytest.param("test_io.py", OPENMPI, marks=LONG),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_mpi4py(source, tmp_path, name, mpi, hints):
    python = ["env", "MPI4PY_MPIABI=openmpi", sys.executable]
    python = python if mpi is OPENMPI else [mpi.tools.format("python")]
    python += ["-c", WITH_NEW_FILES] if hints else []
    check(mpi, tmp_path, hints, *python, source("mpi4py") / "test" / name)

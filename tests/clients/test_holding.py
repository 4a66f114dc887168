"""HDF5 and PnetCDF with nct_hold_size. The programs check every value themselves.

NCT_TEST_HDF5 may name the prefix of one more parallel HDF5, with its MPI's bin/mpicc and
bin/mpiexec.
"""

import os

import pytest

from .mpis import HERE, MPICH, OPENMPI, Mpi
from .test_libraries import flags_of

ARRAY = "chunked=64,64 chunked_item=4 nct_chunk_shape=16,32"
# The hints, and the data files that they make.
LAYOUTS = {
    "plain": ("", 0),
    "striped": ("nct_datafile_dirs=.:.:. striping_unit=10000", 3),
    "chunked": (f"nct_datafile_dirs=.:. distribution_name=chunked_dist {ARRAY}", 2),
    "compressed": ("nct_codec=zstd", 1),
}
OTHER_HDF5 = os.environ.get("NCT_TEST_HDF5")
HDF5_MPIS = [MPICH, OPENMPI, *([Mpi("other", f"{OTHER_HDF5}/bin/{{}}")] if OTHER_HDF5 else [])]

HDF5_ROW_BY_ROW = ("contiguous", "chunked", "filled_by_hand", "reused")
HDF5_OTHERS = ("growing", "converted", "filtered", "flushed_by_all", "flushed_by_one")
PNETCDF = ("filled", "moved", "records", "counted")


@pytest.fixture(scope="module", params=HDF5_MPIS, ids=lambda mpi: mpi.name)
def hdf5(request, tmp_path_factory):
    mpi, folder = request.param, f"{OTHER_HDF5}/lib"
    if mpi.name == "other":
        flags = (f"-I{OTHER_HDF5}/include", f"-L{folder}", f"-Wl,-rpath,{folder}", "-lhdf5")
    else:
        flags = flags_of(f"hdf5-{mpi.name}")
    return mpi, mpi.compile(HERE / "held_hdf5.c", tmp_path_factory.mktemp("bin") / "run", *flags)


@pytest.fixture(scope="module")
def pnetcdf(tmp_path_factory):
    program = tmp_path_factory.mktemp("bin") / "run"
    return OPENMPI, OPENMPI.compile(HERE / "held_pnetcdf.c", program, *flags_of("pnetcdf"))


def play(client, directory, layout, scenarios, more_hints=""):
    mpi, program = client
    hints, data_files = LAYOUTS[layout]
    options = [f"--hint={hint}" for hint in f"nct_hold_size=16M {hints} {more_hints}".split()]
    run = mpi.run(directory, *options, program, *scenarios)

    assert tuple(run.stdout.split()) == scenarios
    assert {(each["served"], each["data_files"]) for each in run.reports} == {(True, data_files)}
    return run.reports


def assert_joined(reports, scenarios):
    """Without the hint, each call that extends a file takes a system call or more."""
    for name in scenarios:
        writes = [report["write"] for report in reports if report["path"] == name]
        calls = sum(each["calls"] for each in writes)
        assert calls > 700
        assert sum(each["system_calls"] for each in writes) < calls / 3, name


@pytest.mark.parametrize("layout", LAYOUTS)
def test_hdf5(hdf5, tmp_path, layout):
    assert_joined(play(hdf5, tmp_path, layout, HDF5_ROW_BY_ROW + HDF5_OTHERS), HDF5_ROW_BY_ROW)


def test_hdf5_ranks_join_their_rows(hdf5, tmp_path):
    """With this method, a rank alone makes a request for each of its rows."""
    hints = "romio_cb_write=enable nct_ds_method=naive"
    assert_joined(play(hdf5, tmp_path, "plain", ("reduced",), hints), ["reduced"])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_pnetcdf(pnetcdf, tmp_path, layout):
    assert_joined(play(pnetcdf, tmp_path, layout, PNETCDF), PNETCDF)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_hdf5_where_collective_calls_do_not_meet(hdf5, tmp_path, layout):
    hints = "romio_cb_read=disable romio_cb_write=disable"
    assert_joined(play(hdf5, tmp_path, layout, ("chunked", "filtered"), hints), ["chunked"])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_pnetcdf_where_collective_calls_do_not_meet(pnetcdf, tmp_path, layout):
    hints = "romio_cb_read=disable romio_cb_write=disable"
    assert_joined(play(pnetcdf, tmp_path, layout, PNETCDF, hints), PNETCDF)

"""Today's HDF5 and netCDF-4 from conda-forge, on the MPICH that they come with."""

import re

import numpy as np
import pytest
from clients.mpis import BUILD, HERE, NCT_RUN, PREFIX, ROOT, Mpi, execute
from clients.test_libraries import SIZES, expected_field

HOME = BUILD / "conda"
CONDA = Mpi("conda", f"{HOME}/bin/{{}}")
pytestmark = pytest.mark.skipif(not HOME.exists(), reason="needs micromamba")
HINTS = pytest.mark.parametrize("hint", ["nct_codec=off", "nct_codec=zstd", "nct_hold_size=1M"])


def compile_with(library, source, directory):
    flags = [
        f"-I{HOME}/include",
        f"-L{HOME}/lib",
        f"-Wl,-rpath,{HOME}/lib",
        f"-l{library}",
        "-lmpi",
    ]
    execute("cc", source, "-o", directory / library, *flags)
    return directory / library


@pytest.fixture(scope="module")
def netcdf(tmp_path_factory):
    return compile_with("netcdf", HERE / "netcdf4.c", tmp_path_factory.mktemp("bin"))


def write(directory, hint, program, *arguments):
    """Returns a plain file with what the program has written."""
    run = CONDA.run(directory, "--hint", hint, program, "data", *arguments)
    assert {(report["served"], report["data_files"]) for report in run.reports} == {
        (True, int("zstd" in hint))
    }
    if "zstd" not in hint:
        return directory / "data"
    execute(PREFIX / "bin/nct-file", "export", directory / "data", directory / "plain")
    return directory / "plain"


@HINTS
def test_hdf5(tmp_path, hint):
    program = compile_with("hdf5", ROOT / "examples/clients/hdf5_columns.c", tmp_path)
    plain, raw = write(tmp_path, hint, program, *SIZES), tmp_path / "raw"
    execute(HOME / "bin/h5dump", "--dataset=field", "--binary=NATIVE", f"--output={raw}", plain)
    np.testing.assert_array_equal(np.fromfile(raw), expected_field())
    execute(NCT_RUN, HOME / "bin/h5diff", tmp_path / "data", plain)


@HINTS
def test_netcdf(netcdf, tmp_path, hint):
    dump = execute(HOME / "bin/ncdump", write(tmp_path, hint, netcdf)).stdout
    served = execute(NCT_RUN, HOME / "bin/ncdump", tmp_path / "data").stdout
    assert served.split("\n", 1)[1] == dump.split("\n", 1)[1]  # after the file's name
    values = re.search(r"field =([^;]*);", dump)[1].split(",")
    assert [int(value) for value in values] == list(range(2000))


def test_a_netcdf_program_shows_the_cause_of_a_refused_hint(netcdf, tmp_path):
    hints = ["env", "NCT_HINTS=nct_ds_method=quickest"]  # nct-run itself cannot know the methods
    run = CONDA.run(tmp_path, *hints, netcdf, "data", may_fail=True)
    assert run.status != 0
    assert run.stderr.count('nct: data: nct_ds_method cannot be "quickest"') == 1

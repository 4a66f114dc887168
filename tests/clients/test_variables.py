"""Unchanged programs of HDF5 and PnetCDF get chunks for each of their variables."""

import functools
import re
from pathlib import Path

import numpy as np
import pytest

from .containers import NCT_FILE, nct_file
from .mpis import HERE, NCT_RUN, OPENMPI, ROOT, execute
from .test_libraries import SIZES
from .test_mount import HAS_FUSE, mounted

CHUNKED = ("--hint", "distribution_name=chunked_dist")
HDF5 = ("-I/usr/include/hdf5/openmpi", "-lhdf5_openmpi")
SCALE = 3
SHAPES = {"temperature": (48, 48, 48), "pressure": (72, 45, 61), "humidity": (38, 66, 42)}
DUMP = {"hdf5": "h5dump", "pnetcdf": "ncdump"}


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plain").mkdir()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    @functools.cache
    def compile_once(library):
        folder, flags = ROOT / "benchmarks/model", HDF5 if library == "hdf5" else ["-lpnetcdf"]
        program = tmp_path_factory.mktemp("bin") / library
        return OPENMPI.compile(
            folder / "main.c", program, folder / f"{library}.c", f"-I{ROOT}", *flags
        )

    return compile_once


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    program = tmp_path_factory.mktemp("bin") / "records"
    return OPENMPI.compile(HERE / "records_pnetcdf.c", program, "-lpnetcdf")


def run(*command, **options):
    return OPENMPI.run(Path.cwd(), *command, **options)


def field(shape):
    i, j, k = np.indices(shape)
    value = (31 * i + 17 * j + k) % 1000
    corner = (i < shape[0] // 5) & (j < shape[1] // 5) & (k < shape[2] // 4)
    return value + 1000 * (corner & (value % 50 == 0))


def find(condition, path="data"):
    """The lines, and the chunks that were read and that there are."""
    done = execute(NCT_FILE, "find", "--where", condition, path)
    found, read, chunks = map(int, re.findall(r"\d+", done.stderr))
    assert found == len(done.stdout.splitlines())
    return sorted(done.stdout.splitlines()), read, chunks


def lines(name, values, matches):
    places = map(tuple, np.argwhere(matches))
    return [f"{name}[{','.join(map(str, at))}] {values[at]}" for at in places]


def arrays(path="data"):
    return re.findall(r"^array: (.*)", nct_file("info", path), re.MULTILINE)


def assert_dumps_alike(tool):
    served = execute(NCT_RUN, tool, "data").stdout
    plain = execute(tool, "data", cwd="plain").stdout
    assert len(served) > 100_000 and served.splitlines() == plain.splitlines()
    if HAS_FUSE:
        with mounted(".", "view"):
            assert execute(tool, "data", cwd="view").stdout.splitlines() == plain.splitlines()


@pytest.mark.parametrize("library", DUMP)
@pytest.mark.parametrize(
    ("axis", "hint"), [(0, "nct_codec=off"), (1, "striping_factor=3"), (2, "nct_codec=lz4")]
)
def test_each_variable_has_its_own_chunks(model, library, axis, hint):
    hints = (*CHUNKED, "--hint", hint, "--hint", "nct_chunk_size=4K")
    assert run(*hints, model(library), "write", "data", SCALE, axis).stderr == ""
    assert arrays() == [",".join(map(str, shape)) for shape in SHAPES.values()]
    run(model(library), "read", "data", SCALE, 2, axis)
    OPENMPI.launch(model(library), "write", "plain/data", SCALE, axis)
    assert_dumps_alike(DUMP[library])

    names = SHAPES if library == "pnetcdf" else ("array0", "array1", "array2")
    fields = dict(zip(names, map(field, SHAPES.values()), strict=True))
    found, read, chunks = find(">= 1000")
    assert found == sorted(x for name, f in fields.items() for x in lines(name, f, f >= 1000))
    assert 0 < read < chunks / 20
    name, values = list(fields.items())[1]
    assert find(f"{name}>3 AND <= 5.5")[0] == sorted(
        lines(name, values, (values > 3) & (values < 6))
    )
    assert f"minimum 0, maximum {values.max()}, mean {values.mean():.8}"[:-1] in nct_file(
        "info", "data"
    )
    assert "bytes: 12960\n" in nct_file("info", "data", "--slice", f"{name}[:,:,7]")
    nct_file("verify", "data")


@pytest.mark.parametrize("library", DUMP)
def test_a_second_run_may_have_other_shapes(model, library):
    for scale in (SCALE + 1, SCALE):
        run(*CHUNKED, model(library), "write", "data", scale, 0)
    assert arrays() == [",".join(map(str, shape)) for shape in SHAPES.values()]
    run(model(library), "read", "data", SCALE, 1, 2)


def test_the_close_says_once_that_it_has_found_no_array(tmp_path):
    program = OPENMPI.compile(ROOT / "examples/clients/hdf5_columns.c", tmp_path / "columns", *HDF5)
    assert run(*CHUNKED, program, "data", 8, 8, 2).stderr.count("has found no array") == 1
    assert "has found no array" not in run(program, "other", *SIZES).stderr


@pytest.mark.parametrize("hint", ["nct_hold_size=0", "nct_hold_size=2M", "striping_factor=2"])
def test_record_variables_are_gathered_over_time(records, hint):
    run(*CHUNKED, "--hint", hint, records, "data")
    OPENMPI.launch(records, "plain/data")
    assert_dumps_alike("ncdump")
    (report,) = run(records, "data", "history", ranks=1).reports
    # Most of both is for the header. In a plain file, the 70 steps span 2.5 MB.
    assert report["read"]["system_calls"] < 25 and report["read"]["file_bytes_read"] < 300_000
    assert find("v3 == 6934")[:2] == (["v3[69,4] 6934"], 1)
    assert find("surface = 31234")[0] == ["surface[3,16,34] 31234"]
    assert "v5" in nct_file("info", "data")


def test_variables_that_have_moved_are_whole_but_not_searched(records):
    run(*CHUNKED, records, "data", "grow")
    OPENMPI.launch(records, "plain/data", "grow")
    assert_dumps_alike("ncdump")
    refusal = execute(NCT_FILE, "find", "--where", "v3 > 0", "data", may_fail=True)
    assert (refusal.stdout, "header has changed" in refusal.stderr) == ("", True)
    nct_file("export", "data", "flat")
    nct_file("import", "flat", "again", "distribution_name=chunked_dist")
    assert find("v3 == 6934", "again")[:2] == (["v3[69,4] 6934"], 1)

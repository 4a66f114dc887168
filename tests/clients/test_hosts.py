"""What runs on a stock MPI runs under NCT: sessions, many files, and an older library of an ABI."""

import json

import numpy as np
import pytest

from .mpis import HERE, MPICH, MPICH3, OPENMPI5, PATCHED_MPICH, execute


@pytest.mark.parametrize("hints", ["nct_hold_size=1M", "nct_codec=lz4", "romio_cb_write=enable"])
def test_a_program_of_sessions(tmp_path, data, hints):
    program = OPENMPI5.compile(HERE / "sessions.c", tmp_path / "sessions")
    run = OPENMPI5.run(tmp_path, "--hint", hints, program, data)
    assert [report["served"] for report in run.reports] == [True]
    if "codec" not in hints:
        np.testing.assert_array_equal(np.fromfile(data, np.int32), np.arange(240_000))


@pytest.mark.parametrize("front", ["preload", "device"])
def test_as_many_files_are_open_as_on_the_stock_mpi(tmp_path, front):
    files, stats = 1200, tmp_path / "stats.json"
    program = MPICH.compile(HERE / "open_at_once.c", tmp_path / "run", "-pthread")
    if front == "preload":
        MPICH.run(tmp_path, program, files)
    else:
        PATCHED_MPICH.launch("env", f"NCT_HINTS=nct_stats={stats}", program, files, cwd=tmp_path)
    reports = [json.loads(line) for line in stats.read_text().splitlines()]
    assert [(report["served"], report["front"]) for report in reports] == [(True, front)] * files
    for file in range(files):
        assert np.fromfile(tmp_path / f"{file}.dat", np.int32).tolist() == [*range(file, file + 8)]


def test_a_module_that_was_built_for_mpi_4_serves_mpi_3(tmp_path):
    library = MPICH3.tools.format("../lib/libmpi.so.12")
    assert "PMPI_Type_get_envelope_c" not in execute("nm", "-D", library).stdout
    program = MPICH3.compile(HERE / "open_at_once.c", tmp_path / "run", "-pthread")
    run = MPICH3.run(tmp_path, program, 2)
    assert [report["served"] for report in run.reports] == [True, True], run.stderr
    assert np.fromfile(tmp_path / "1.dat", np.int32).tolist() == [*range(1, 9)]

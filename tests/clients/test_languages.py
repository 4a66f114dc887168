import pytest

from .interleaved import assert_interleaved


def assert_each_rank_saw_the_cause(run, path):
    assert run.stdout.count("caught ") == 2
    assert run.stdout.count(str(path)) == 2, run.stdout


def test_cxx(mpi, build, tmp_path, data):
    run = mpi.run(tmp_path, build("interleaved.cpp"), data)
    assert_interleaved(run, data, independent_calls=1, collective_calls=1)
    assert_each_rank_saw_the_cause(run, data)


@pytest.mark.parametrize("binding", ["MPIF_H", "USE_MPI", "USE_MPI_F08"])
def test_fortran(mpi, build, binding, tmp_path, data):
    run = mpi.run(tmp_path, build("interleaved.F90", f"-D{binding}"), data)
    assert_interleaved(run, data, independent_calls=5, collective_calls=1)
    assert_each_rank_saw_the_cause(run, data)

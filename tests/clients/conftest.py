import functools

import pytest

pytest.register_assert_rewrite(f"{__package__}.mpis", f"{__package__}.interleaved")

from .mpis import HERE, MPICH, OPENMPI


@pytest.fixture(scope="session", params=[MPICH, OPENMPI], ids=lambda mpi: mpi.name)
def mpi(request):
    return request.param


@pytest.fixture(scope="session")
def build(mpi, tmp_path_factory):
    """Compiles a program of this folder, once for each MPI and set of flags."""

    @functools.cache
    def compile_once(source, *flags):
        return mpi.compile(HERE / source, tmp_path_factory.mktemp("bin") / "program", *flags)

    return compile_once


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"

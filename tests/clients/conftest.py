import functools

import pytest

pytest.register_assert_rewrite(
    *(f"{__package__}.{name}" for name in ("mpis", "interleaved", "containers"))
)

from .mpis import HERE, MPICH, NCT_RUN, OPENMPI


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


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    return MPICH.compile(HERE / "checkpoint.c", tmp_path_factory.mktemp("bin") / "checkpoint")


@pytest.fixture
def job(checkpoint, tmp_path, monkeypatch):
    """Runs checkpoint.c in a directory that has two disks."""
    monkeypatch.chdir(tmp_path)
    for disk in "ab":
        (tmp_path / disk).mkdir()

    def run(hints, path, first, *words, **options):
        command = ("env", f"NCT_HINTS={hints}", NCT_RUN, checkpoint)
        return MPICH.launch(*command, path, first, *words, **options)

    return run

"""Other projects' tests. `scripts/check` fetches their sources into build/sources."""

import functools
import tarfile

import pytest
from clients.mpis import BUILD

PARTS = {"hdf5": ("src", "test", "testpar"), "pnetcdf": ("test",), "mpi4py": ("test",)}


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """Unpacks what the tests need of a project, and gives its folder."""

    @functools.cache
    def unpack(project):
        (tarball,) = (
            p for p in BUILD.glob(f"sources/{project}/*.tar.*z") if "debian" not in p.name
        )
        directory = tmp_path_factory.mktemp(project)
        with tarfile.open(tarball) as archive:
            for member in archive:
                if member.isfile() and member.name.split("/")[1] in PARTS[project]:
                    archive.extract(member, directory, filter="data")
        return next(directory.iterdir())

    return unpack

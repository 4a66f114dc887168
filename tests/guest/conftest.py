"""These tests run inside scripts/guest, on each file system that it has mounted."""

import uuid
from pathlib import Path

import pytest
from mpi.checked_file import CheckedFile
from mpi.job import Each, Job
from mpi.oracle import assert_same_bytes
from mpi.storage import PlainStorage

MOUNTS = Path("/run/fs")
NAMES = sorted(path.name for path in MOUNTS.glob("*"))


@pytest.fixture(params=NAMES)
def name(request):
    return request.param


@pytest.fixture
def clients(name):
    """The same new directory, on each client."""
    directory = uuid.uuid4().hex
    (MOUNTS / name / "a" / directory).mkdir()
    return [MOUNTS / name / client / directory for client in "ab"]


class TwoClients(CheckedFile):
    """Each rank has the file from a client of its own."""

    def __init__(self, job, clients, directory):
        super().__init__(job, directory)
        self.storage = PlainStorage()
        self.paths = [client / "data" for client in clients]
        self.path = self.paths[0]

    def fill(self, size):
        """In place: the other client would keep the name of a file that is replaced."""
        self.content = self.random_bytes(size)
        self.path.write_bytes(self.content)

    def stored(self):
        """As any program finds it afterwards, on either client."""
        first, second = (path.read_bytes() for path in self.paths)
        assert_same_bytes(second, first, "the second client's file")
        return first

    def open_arguments(self, *arguments, **options):
        return super().open_arguments(*arguments, **options) | {"path": Each(map(str, self.paths))}

    def watch(self, ranks=None, **rules):
        for rank in ranks or self.job.ranks:
            self.job.run("watch", [rank], path=str(self.paths[rank]), **rules)


@pytest.fixture(scope="session")
def job(tmp_path_factory):
    job = Job(2, tmp_path_factory.mktemp("job"))
    yield job
    job.stop()


@pytest.fixture
def pair(job, clients, tmp_path):
    yield TwoClients(job, clients, tmp_path)
    if job.running:
        job.run("watch")

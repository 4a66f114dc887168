import contextlib
import itertools
import random

import pytest

from . import settings
from .checked_file import CheckedFile
from .job import Job


def pytest_collection_modifyitems(config, items):
    """Keeps a seeded share of each test's cases, and at least one."""
    if settings.THINNING == 1:
        return
    by_test, kept = sorted(items, key=_test_of), set()
    for test, group in itertools.groupby(by_test, _test_of):
        cases = list(group)
        draw = random.Random(test)
        kept.update(draw.sample(cases, -(-len(cases) // settings.THINNING)))
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]


def _test_of(item):
    return item.nodeid.partition("[")[0]


def pytest_runtest_setup(item):
    if settings.COMPRESSED and item.get_closest_marker("in_place"):
        pytest.skip("a log rewrites no hole")
    if settings.CONTAINERS and item.get_closest_marker("plain"):
        pytest.skip("only for plain files")
    for marker in item.iter_markers("front"):
        if marker.args[0] != settings.FRONT:
            pytest.skip(f"only for the {marker.args[0]} front")


@pytest.fixture(scope="session")
def shared_jobs(tmp_path_factory):
    jobs = {size: Job(size, tmp_path_factory.mktemp("job")) for size in (1, 2, 3)}
    yield jobs
    with contextlib.ExitStack() as stack:
        for job in jobs.values():
            stack.callback(job.stop)


def _borrow(job, directory):
    yield CheckedFile(job, directory)
    if job.running:
        job.run("watch")
        job.run("set_variable", name="NCT_HINTS", value=None)
    # UBSan reports and carries on, unless told otherwise.
    stderr = job.take_stderr()
    assert "runtime error:" not in stderr, stderr


@pytest.fixture
def file(shared_jobs, tmp_path):
    """A file of one rank."""
    yield from _borrow(shared_jobs[1], tmp_path)


@pytest.fixture
def pair(shared_jobs, tmp_path):
    """A file of two ranks."""
    yield from _borrow(shared_jobs[2], tmp_path)


@pytest.fixture
def trio(shared_jobs, tmp_path):
    """A file of three ranks. Use it sparingly: ranks that poll are slow when they share a core."""
    yield from _borrow(shared_jobs[3], tmp_path)


@pytest.fixture(scope="module", params=[5, 8], ids="{} ranks".format)
def crowded_job(request, tmp_path_factory):
    job = Job(request.param, tmp_path_factory.mktemp("job"), {"NCT_TEST_NAPS": "1"})
    yield job
    job.stop()


@pytest.fixture
def crowd(crowded_job, tmp_path):
    """A file of five ranks, and of eight."""
    yield from _borrow(crowded_job, tmp_path)


@pytest.fixture(scope="session")
def team_job(tmp_path_factory):
    job = Job(settings.MOST_RANKS, tmp_path_factory.mktemp("job"), {"NCT_TEST_NAPS": "1"})
    yield job
    job.stop()


@pytest.fixture
def team(team_job, tmp_path):
    """A file of as many ranks as `team.job.narrowed` says."""
    yield from _borrow(team_job, tmp_path)


@pytest.fixture(scope="session")
def threaded_job(tmp_path_factory):
    job = Job(1, tmp_path_factory.mktemp("job"), {"NCT_TEST_THREAD_MULTIPLE": "1"})
    yield job
    job.stop()


@pytest.fixture(params=["single", "multiple"])
def file_at_each_thread_level(request, shared_jobs, threaded_job, tmp_path):
    """A file of one rank, under MPI_THREAD_SINGLE and MPI_THREAD_MULTIPLE."""
    yield from _borrow(shared_jobs[1] if request.param == "single" else threaded_job, tmp_path)


@pytest.fixture
def large_counts(file):
    if not file.types.has_large_counts:
        pytest.skip("large counts came with MPI 4.0")

"""With default settings, NCT gets in the way of nobody else who uses the file."""

import mmap
import os

import pytest

from .checked_file import ALWAYS_SIEVE, OPT_IN, CheckedFile
from .job import Each
from .test_races import expected_outcome

pytestmark = pytest.mark.plain

BLOCK, BLOCKS = 64, 500
SIZE = 2 * BLOCK * BLOCKS
HOLES = range(BLOCK, SIZE, 2 * BLOCK)


def fill_holes_by_pwrite(pair, _):
    with pair.path.open("r+b") as file:
        for at in HOLES:
            pair.content[at : at + BLOCK] = pair.random_bytes(BLOCK)
            os.pwrite(file.fileno(), pair.content[at : at + BLOCK], at)


def fill_holes_by_mmap(pair, _):
    with pair.path.open("r+b") as file:
        os.posix_fallocate(file.fileno(), 0, SIZE)
        with mmap.mmap(file.fileno(), SIZE) as mapping:
            for at in HOLES:
                mapping[at : at + BLOCK] = pair.content[at : at + BLOCK] = pair.random_bytes(BLOCK)


def fill_holes_from_another_job(pair, job):
    other = CheckedFile(job, pair.path.parent)
    other.content = pair.content
    job.run("open", **other.open_arguments(OPT_IN))
    other.set_view(other.strided_view(BLOCK, BLOCK, BLOCK))
    other.transfer("write_at", other.bytes(BLOCK * BLOCKS))
    job.run("close")


def fill_holes_through_another_open(pair, _):
    pair.job.run("swap_files", [1])
    pair.transfer("write_at", pair.bytes(BLOCK * BLOCKS), ranks=[1])
    pair.job.run("swap_files", [1])


@pytest.mark.parametrize("way", ["stores", "system calls", "control"])
@pytest.mark.parametrize("size", [SIZE, 0], ids=["old holes", "new holes"])
@pytest.mark.parametrize(
    "neighbour",
    [
        fill_holes_by_pwrite,
        fill_holes_by_mmap,
        fill_holes_from_another_job,
        fill_holes_through_another_open,
    ],
)
def test_a_neighbour_keeps_what_it_writes_into_the_holes(pair, shared_jobs, neighbour, size, way):
    """Rank 0 is stopped just before it writes. The control sieves, and so must lose them."""
    job, exact = pair.job, way != "control"
    views = Each(pair.strided_view(BLOCK, BLOCK, rank * BLOCK) for rank in job.ranks)
    pair.fill(size)
    job.run("open", **pair.open_arguments(OPT_IN))
    pair.set_view(views)
    job.run("swap_files")
    with expected_outcome(exact), pair.open(OPT_IN if exact else ALWAYS_SIEVE):
        pair.set_view(views)
        transfer = pair.predict(0, "write_at", pair.bytes(BLOCK * BLOCKS))
        pair.watch([0], target="write", pause=True, maps=way == "stores")
        job.send(0, "transfer", **transfer.arguments)
        assert job.receive(0).event == "paused"
        neighbour(pair, shared_jobs[1])
        job.send(0, "resume")
        transfer.check(job.receive(0))
        assert (pair.counters().write < 9) == (way != "system calls")
        job.run("swap_files")
        job.run("close")
        job.run("swap_files")


@pytest.mark.parametrize("ofd", [False, True], ids=["classic", "OFD"])
@pytest.mark.parametrize("separately", [False, True], ids=["shared", "a handle each"])
def test_the_programs_own_lock_is_in_nobodys_way(pair, ofd, separately):
    pair.fill(1000)
    pair.job.run("hold_lock", [0], path=str(pair.path), ofd=ofd)
    with pair.open(OPT_IN, "RDWR", separately=separately):
        pair.transfer("write_at", pair.bytes(10), Each([0, 10]))
        pair.job.run("preallocate", size=2000)
        pair.content += bytes(1000)
        pair.set_view(pair.interleaved_views())
        for call in ("write", "iwrite", "write_all", "read_at", "read_at_all"):
            pair.transfer(call, pair.bytes(400))
        pair.job.run("sync")
        if not separately:
            pair.set_view(pair.strided_view())
            pair.transfer("write_shared", pair.bytes(100), ranks=[1])
            pair.transfer("write_ordered", pair.bytes(100))
    pair.job.run("hold_lock", [0])

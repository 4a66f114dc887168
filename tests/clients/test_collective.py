"""Collective calls that are too many or too large for the MPI suite's driver."""

import numpy as np
import pytest

from .mpis import OPENMPI

WAYS = {
    "alone": ["romio_cb_read=disable", "romio_cb_write=disable"],
    "in_node": ["romio_cb_read=enable", "romio_cb_write=enable"],
    "across_nodes": ["romio_cb_read=enable", "romio_cb_write=enable", "nct_ranks_per_node=1"],
}


def take_turns(mpi, build, data, way, *, ranks, header, block, blocks, calls):
    """Checks the bytes and the way, and returns the growth of memory in KiB."""
    hints = [word for hint in [*WAYS[way], f"cb_nodes={ranks}"] for word in ("--hint", hint)]
    program = (build("taking_turns.c", "-O2"), data, header, block, blocks, calls)
    run = mpi.run(data.parent, *hints, *program, ranks=ranks)
    size = header + ranks * block * blocks * calls
    assert np.array_equal(np.fromfile(data, np.uint8), np.resize(np.arange(251, dtype="u1"), size))
    data.unlink()
    (report,) = run.reports
    assert report["write"]["collective"][way]["calls"] == calls
    assert report["read"]["collective"][way]["calls"] == 1
    return int(run.stdout)


@pytest.mark.parametrize("way", WAYS)
def test_thousands_of_small_calls_after_a_header(mpi, build, data, way):
    """Open MPI's own code gets 5% of these bytes wrong."""
    if mpi is not OPENMPI:
        pytest.skip("its ranks poll, which takes minutes where they share a core")
    take_turns(mpi, build, data, way, ranks=4, header=1237, block=56, blocks=5, calls=3000)


@pytest.mark.parametrize("way", WAYS)
def test_memory_does_not_grow_with_the_blocks_of_a_call(mpi, build, data, way):
    shape = {"header": 0, "block": 1, "blocks": 3 * 10**7, "calls": 1}
    assert take_turns(mpi, build, data, way, ranks=2, **shape) < 64 * 1024  # a list takes 480 MB

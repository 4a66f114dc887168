"""The memory that small calls and huge views take."""

import re
from pathlib import Path

import pytest

from .call_forms import calls
from .oracle import Buffer

MEMORY_TYPES = {
    "predefined": lambda types: types.int,
    "padded": lambda types: types.named("DOUBLE_INT"),
    "derived": lambda types: types.vector(3, 1, 2, types.int),
}


@pytest.mark.parametrize("hole", [0, 8], ids=["contiguous", "strided"])
@pytest.mark.parametrize("name", MEMORY_TYPES)
@pytest.mark.plain
def test_small_calls_allocate_nothing(file, name, hole):
    buffer = Buffer(MEMORY_TYPES[name](file.types), 5)
    file.fill(1000)
    with file.open():
        file.set_view(file.strided_view(8, hole))
        for call in calls("{}_at", "{}_at_all"):
            transfer = file.predict(0, call, buffer, offset=3)
            (reply,) = file.job.run("repeat", **transfer.arguments)
            transfer.check(reply)
            assert reply.allocations == 0, call


@pytest.mark.romio
@pytest.mark.plain
def test_the_driver_sees_allocations(file):
    """The control of the test above: ROMIO allocates its buffer anew in each call."""
    file.fill(1000)
    with file.open(None, served=False):
        file.set_view(file.strided_view())
        (reply,) = file.job.run("repeat", **file.transfer_arguments("read_at", file.bytes(20)))
        assert reply.allocations > 0


def _kib(process, field):
    return int(re.search(rf"{field}:\s+(\d+)", (process / "status").read_text())[1])


def test_a_view_of_a_hundred_million_blocks_is_not_flattened(file):
    # The oracle gets the same view as tiles of one block, and the MPI as a single vector.
    vector = file.types.vector(2, 4, 8, file.types.byte).description | {"count": 10**8}
    file.fill(1000)
    with file.open():
        process = Path("/proc", str(file.job.identity().pid))
        (process / "clear_refs").write_text("5")  # forgets the peak
        before = _kib(process, "VmRSS")
        file.set_view(file.strided_view(4, 4), filetype=vector)
        file.exercise()
        assert file.values("get_byte_offset", offset=4 * (10**8 - 1)) == [8 * (10**8 - 1)]
        assert _kib(process, "VmHWM") - before < 16 * 1024  # a list would take 1.6 GB

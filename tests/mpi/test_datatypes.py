"""Random nested datatypes, offsets, counts and hints, against the oracle."""

import pytest
from hypothesis import strategies as st

from . import strategies
from .call_forms import DIRECTIONS
from .checked_file import METHODS
from .oracle import Buffer
from .strategies import COMBINERS, examples


def check_access(file, data, access, direction, method, coarse=False):
    hints = data.draw(strategies.tuning_hints(coarse=coarse)) | {"nct_ds_method": method}
    file.fill(data.draw(strategies.file_sizes(access.end), "file size"))
    with file.open(hints):
        assert file.info()["nct_ds_method"] == method
        file.set_view(access.view)
        if data.draw(st.booleans(), "by the file pointer"):
            file.seek(access.offset)
            file.transfer(direction, access.buffer)
            file.check_positions()
        else:
            file.transfer(f"{direction}_at", access.buffer, access.offset)


@pytest.mark.parametrize("coarse", [False, True], ids=["small blocks", "large blocks"])
@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("method", METHODS)
@examples()
def test_every_method_moves_the_right_bytes(file, method, direction, coarse, data):
    view = data.draw(strategies.views(file.types, coarse=coarse))
    access = data.draw(strategies.accesses(file.types, view, coarse=coarse))
    check_access(file, data, access, direction, method, coarse)


@pytest.mark.parametrize("combiner", COMBINERS)
@examples()
def test_every_combiner_in_file_and_memory(file, combiner, data):
    view = data.draw(strategies.views(file.types, combiner=combiner))
    access = data.draw(strategies.accesses(file.types, view, combiner=combiner))
    direction = data.draw(st.sampled_from(DIRECTIONS))
    check_access(file, data, access, direction, data.draw(st.sampled_from(METHODS)))


@pytest.mark.parametrize("method", METHODS)
@examples(0.25)
def test_calls_on_one_open_file_do_not_disturb_each_other(file, method, data):
    file.fill(500)
    hints = data.draw(strategies.tuning_hints()) | {"nct_ds_method": method}
    steps = []
    for view in data.draw(st.lists(strategies.views(file.types), min_size=1, max_size=2)):
        call = st.sampled_from(["write", "read", "write_at", "read_at"])
        calls = st.tuples(call, strategies.accesses(file.types, view))
        steps.append((view, data.draw(st.lists(calls, min_size=2, max_size=4))))
    with file.open(hints):
        for view, calls in steps:
            file.set_view(view)
            for call, access in calls:
                file.transfer(call, access.buffer, access.offset)
                file.check_positions()


@pytest.mark.parametrize("method", METHODS)
@examples(0.5)
def test_reads_through_overlapping_blocks_and_tiles(file, method, data):
    types = file.types
    blocks = data.draw(
        st.lists(st.tuples(st.integers(0, 60), st.integers(1, 40)), min_size=1, max_size=6)
    )
    starts, lengths = zip(*sorted(blocks), strict=True)
    extent = data.draw(st.integers(1, 120), "extent")
    view = file.byte_view(types.resized(types.hindexed(lengths, starts, types.byte), 0, extent))
    access = data.draw(strategies.accesses(types, view))
    file.fill(access.end)
    with file.open(data.draw(strategies.tuning_hints()) | {"nct_ds_method": method}, "RDONLY"):
        file.set_view(view)
        file.transfer("read_at", access.buffer, access.offset)


@pytest.mark.parametrize("method", METHODS)
def test_block_sizes_that_copy_kernels_specialise_on(file, method):
    file.fill(30000)
    with file.open({"nct_ds_method": method}):
        for size in [*range(1, 18), 24, 31, 32, 33, 48, 63, 64, 65, 127, 128, 129, 256]:
            for hole in (1, size, 3 * size):
                file.set_view(file.strided_view(size, hole, displacement=3))
                for buffer in (file.bytes(70 * size), Buffer(file.types.strided(size, hole), 70)):
                    file.transfer("write_at", buffer, 1)
                    file.transfer("read_at", buffer, size)


def test_a_write_may_take_the_same_memory_many_times(file):
    with file.open():
        file.set_view(file.strided_view(5, 3))
        file.transfer("write", Buffer(file.types.vector(9, 2, 0, file.types.int), 2))
        file.transfer("write", Buffer(file.types.resized(file.types.int, 0, 0), 7))

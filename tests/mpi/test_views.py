"""Views at the edges of what is legal, and types that other implementations get wrong."""

import os

import pytest

from .call_forms import DIRECTIONS
from .checked_file import METHODS
from .job import Each
from .oracle import Buffer, View

DEEPEST_NESTING = 128


def nested(types, depth):
    datatype = types.vector(2, 1, 2, types.int)
    for _ in range(depth - 1):
        datatype = types.contiguous(1, datatype)
    return datatype


# Stock MPICH 4.0.2 moves the wrong bytes for lower bounds and subarrays, and aborts on pair types
# and large-count types.
AWKWARD_TYPES = {
    "lower bound below the data": lambda t: t.resized(t.hindexed([2], [16], t.int), 8, 32),
    "lower bound above the data": lambda t: t.resized(t.vector(2, 1, 2, t.int), 4, 20),
    "lower bound inside a vector": lambda t: t.vector(3, 2, 3, t.resized(t.int, 4, 12)),
    "subarrays in an hindexed": lambda t: t.hindexed(
        [1, 2], [8, 200], t.subarray([4, 6], [2, 3], [1, 2], "C", t.int)
    ),
    "empty blocks at both ends": lambda t: t.indexed([0, 2, 0, 1, 0], [0, 1, 4, 6, 9], t.int),
    "pair type": lambda t: t.named("SHORT_INT"),
    "pair type with padding at its end": lambda t: t.named("DOUBLE_INT"),
    "deepest nesting": lambda t: nested(t, DEEPEST_NESTING),
}

EMPTY_TYPES = {
    "no elements": lambda t: t.contiguous(0, t.int),
    "empty blocks": lambda t: t.vector(3, 0, 2, t.int),
    "only an extent": lambda t: t.resized(t.contiguous(0, t.int), 0, 64),
    "darray share": lambda t: t.darray(2, [2], ["BLOCK"], [None], [3], "C", t.int),
}

ILLEGAL_TYPES = {
    "negative displacement": lambda t: t.hindexed([1, 1], [-8, 8], t.int),
    "decreasing displacements": lambda t: t.indexed([1, 1], [5, 2], t.int),
    "negative stride": lambda t: t.hindexed([1], [64], t.vector(3, 1, -2, t.int)),
    "overlapping blocks": lambda t: t.hindexed([2, 2], [0, 4], t.int),
    "overlapping elements": lambda t: t.contiguous(2, t.resized(t.contiguous(2, t.int), 0, 4)),
    "zero extent": lambda t: t.resized(t.int, 0, 0),
    "negative extent": lambda t: t.resized(t.int, 0, -8),
    "nested too deep": lambda t: nested(t, DEEPEST_NESTING + 1),
}


def check_in_file_and_memory(file, datatype, suffix=""):
    file.fill(2000)
    with file.open():
        file.set_view(file.byte_view(datatype, 7))
        for buffer in (file.bytes(3 * datatype.size), Buffer(datatype, 3)):
            file.transfer(f"read_at{suffix}", buffer, 1)
            file.transfer(f"write_at{suffix}", buffer, 2)


@pytest.mark.parametrize("name", AWKWARD_TYPES)
def test_awkward_types(file, name):
    check_in_file_and_memory(file, AWKWARD_TYPES[name](file.types))


@pytest.mark.usefixtures("large_counts")
@pytest.mark.parametrize("name", AWKWARD_TYPES)
def test_awkward_types_from_large_count_constructors(file, name):
    check_in_file_and_memory(file, AWKWARD_TYPES[name](file.types.large), "_c")


@pytest.mark.usefixtures("large_counts")
@pytest.mark.plain
def test_a_block_longer_than_32_bits(file):
    block, hole = 2**32 + 10, 6
    large = file.types.large
    view = file.byte_view(large.resized(large.contiguous(block, large.byte), 0, block + hole))
    arguments = file.transfer_arguments("write_at", file.bytes(8), offset=block - 4)
    data = bytes.fromhex(arguments["memory"])[arguments["origin"] :]
    with file.open():
        file.set_view(view)
        file.job.run("transfer", **arguments)
        with file.path.open("rb") as sparse:
            sparse.seek(block - 4)
            assert sparse.read(100) == data[:4] + bytes(hole) + data[4:8]
        os.truncate(file.path, 0)  # the oracle cannot hold a file of this size


@pytest.mark.parametrize("name", EMPTY_TYPES)
def test_an_empty_view_moves_nothing(file, name):
    file.fill(100)
    with file.open():
        file.set_view(View(4, file.types.int, EMPTY_TYPES[name](file.types)))
        for call in ("read", "write", "read_at", "write_at", "iwrite", "read_all", "write_all"):
            file.transfer(call, Buffer(file.types.int, 0))
            file.transfer(call, Buffer(file.types.int, 5))


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_one_rank_with_an_empty_view_in_a_collective_call(pair, direction):
    pair.fill(500)
    empty = pair.byte_view(pair.types.contiguous(0, pair.types.byte))
    with pair.open():
        pair.set_view(Each([empty, pair.strided_view()]))
        pair.transfer(f"{direction}_all", Each([pair.bytes(0), pair.bytes(100)]))


@pytest.mark.parametrize("name", ILLEGAL_TYPES)
def test_an_illegal_view_on_one_rank_fails_on_all_and_changes_nothing(pair, name):
    views = Each([pair.strided_view(), pair.byte_view(ILLEGAL_TYPES[name](pair.types))])
    with pair.open():
        pair.set_view(pair.interleaved_views())
        pair.seek(5)
        before = pair.info()
        arguments = pair.view_arguments(views, {"nct_ds_method": "naive"})
        # ROMIO has MPI_ERR_IO for bad displacements, and does not check the others.
        error = "TYPE" if name in ("zero extent", "negative extent", "nested too deep") else "IO"
        pair.job.expect_error(error, "set_view", **arguments)
        assert pair.info() == before
        pair.check_positions()
        pair.exercise()


@pytest.mark.parametrize("extent", [4, 8], ids=["interleaving", "overlapping"])
def test_a_write_must_stay_in_one_of_the_tiles_that_run_into_each_other(file, extent):
    types = file.types
    file.fill(100)
    with file.open():
        file.set_view(file.byte_view(types.resized(types.vector(2, 1, 2, types.int), 0, extent)))
        file.transfer("write_at", file.bytes(8))
        file.expect_transfer_error("TYPE", "write_at", file.bytes(9))
        file.transfer("read_at", file.bytes(30), 2)


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize(("hole", "offset"), [(1000, 2**62), (8, 2**62 - 4), (0, 2**63 - 5)])
def test_an_access_past_64_bits_is_refused(file, hole, offset, direction):
    with file.open():
        file.set_view(file.strided_view(8, hole))
        file.expect_transfer_error("ARG", f"{direction}_at", file.bytes(16), offset)
        file.exercise()


@pytest.mark.parametrize("command", ["get_byte_offset", "seek"])
def test_a_position_past_64_bits_is_refused(file, command):
    with file.open():
        file.set_view(file.strided_view(8, 1000))
        file.job.expect_error("ARG", command, offset=2**62, whence="SET")
        file.check_positions()


def test_get_view_returns_what_was_set(file):
    types = file.types
    filetype = types.resized(types.vector(3, 2, 5, types.int), 4, 80)
    with file.open():
        file.set_view(View(24, types.int, filetype))
        for _ in range(2):  # the driver frees the types it gets, which must not harm the view
            (view,) = file.job.run("get_view")
            assert (view.displacement, view.representation) == (24, "native")
            assert view.etype == {"size": 4, "lb": 0, "extent": 4}
            assert view.filetype == {"size": 24, "lb": 4, "extent": 80}
            file.exercise()


@pytest.mark.parametrize("method", METHODS)
class TestEndOfFile:
    def test_a_read_counts_only_the_bytes_that_exist(self, file, method):
        for size in (0, 2, 3, 7, 11, 15, 19, 20, 200):
            file.fill(size)
            with file.open({"nct_ds_method": method}):
                file.set_view(file.strided_view(displacement=3))
                file.transfer("read", file.bytes(400))
                file.transfer("read", file.bytes(8))
                file.check_positions()

    def test_new_holes_are_zeros_and_the_file_ends_with_the_last_byte(self, file, method):
        file.fill(4000)
        with file.open({"nct_ds_method": method, "nct_buffer_size": 1000}):
            file.set_view(file.strided_view())
            file.transfer("read_at", file.bytes(2000))  # leaves stale bytes in any buffer
            file.transfer("write_at", file.bytes(1003), 1900)
            file.transfer("write_at", file.bytes(1003), 5000)

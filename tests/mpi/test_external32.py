"""Views in external32: the bytes in the file, the sizes and extents, and every form of call."""

import platform
import random
import struct

import pytest
from hypothesis import assume

from . import strategies
from .call_forms import COLLECTIVE, INDEPENDENT, ORDERED, SHARED
from .checked_file import OPT_IN, Transfer
from .external32 import SCALARS, draw, rebuild, scalars_of, size_of
from .job import Each
from .oracle import Buffer, View, gather, scatter
from .typemap import NAMED_BLOCKS
from .ways import EXCHANGES, FORCE, expect_way

IS_X87 = platform.machine() == "x86_64"


def named(types, name):
    if name in NAMED_BLOCKS:
        return types.named(name)
    return types.measured(name, [(0, sum(size_of(native) for native, _ in SCALARS[name]))])


def set_view(file, views):
    """From here on, the oracle has the view as it lies in the file."""
    file.set_view(views, representation="external32")
    file.expect_served(True)
    file.views = [
        View(view.displacement, rebuild(view.etype.description), rebuild(view.filetype.description))
        for view in file.views
    ]


def predict(file, rank, call, buffer, offset, values):
    """The file gets the values, or has them already. Of a short file, a read takes whole ones."""
    external = b"".join(form for _, form in values)
    in_file = Buffer(file.types.byte, len(external))
    pieces = file.views[rank].pieces(file.take_offset(rank, call, in_file, offset), len(external))
    arguments = file.transfer_arguments(call, buffer, offset)
    memory = bytearray.fromhex(arguments["memory"])
    if "write" in call:
        scatter(file.content, pieces, external)
    left, native = len(gather(file.content, pieces)), b""
    for own, form in values:
        left -= len(form)
        native += own * (left >= 0)
    scatter(memory, buffer.pieces, native)
    if "write" in call:
        arguments["memory"] = memory.hex()
    return Transfer(arguments, len(native), memory)


def transfer(file, call, buffer, offset=0, ranks=None):
    transfers = {}
    for rank in ranks or file.job.ranks:
        scalars = scalars_of(buffer.datatype.description, buffer.size)
        values = list(draw(random.Random(rank), scalars, IS_X87))
        transfers[rank] = predict(file, rank, call, buffer, offset, values)
        file.job.send(rank, "transfer", **transfers[rank].arguments)
    for rank, expected in transfers.items():
        expected.check(file.job.receive(rank))


def round_trip(file, view, buffer):
    file.fill(300)
    with file.open():
        set_view(file, view)
        transfer(file, "write_at", buffer, 1)
        transfer(file, "read_at", buffer, 1)


def record(types):
    """Padded in memory, and shorter in the file."""
    return types.struct([1, 2, 1], [0, 8, 24], [named(types, n) for n in ("CHAR", "LONG", "SHORT")])


@pytest.mark.parametrize("name", SCALARS)
def test_each_predefined_type(file, name):
    scalar = named(file.types, name)
    round_trip(file, View(3, scalar, file.types.vector(3, 2, 4, scalar)), Buffer(scalar, 9))


def test_known_values_have_the_standards_bytes(file):
    types = file.types
    members = [named(types, name) for name in ("LONG", "DOUBLE", "WCHAR")]
    buffer = Buffer(types.struct([1, 1, 1], [0, 8, 16], members))
    arguments = file.transfer_arguments("write", buffer)
    memory = bytearray.fromhex(arguments["memory"])
    scatter(memory, buffer.pieces, struct.pack("=qdI", -2, 1.5, 0x20AC))
    with file.open():
        set_view(file, file.byte_view(types.byte))
        file.job.run("transfer", **arguments | {"memory": memory.hex()})
        file.content = bytearray.fromhex("fffffffe 3ff8000000000000 20ac")


MEMORY_TYPES = {
    "padded records": record,
    "data 4 MiB from its origin": lambda t: t.hindexed([5], [4 << 20], t.int),
    "data before its origin": lambda t: t.hindexed([2, 1], [-64, -128], t.named("DOUBLE")),
    "records in an array": lambda t: t.subarray([3, 4], [2, 2], [1, 1], "F", record(t)),
}


@pytest.mark.parametrize("name", MEMORY_TYPES)
def test_memory_types(file, name):
    buffer = Buffer(MEMORY_TYPES[name](file.types), 3)
    round_trip(file, file.strided_view(7, 5), buffer)


@strategies.examples()
def test_any_memory_type(file, data):
    view = file.strided_view(11, 3)
    access = data.draw(strategies.accesses(file.types, view))
    round_trip(file, view, access.buffer)


FILETYPES = {
    "vector": lambda t, e: t.vector(3, 2, 5, e),
    "hvector": lambda t, e: t.hvector(3, 2, 40, e),
    "indexed": lambda t, e: t.indexed([1, 0, 2], [1, 3, 4], e),
    "hindexed_block": lambda t, e: t.hindexed_block(2, [8, 48], e),
    "struct": lambda t, e: t.struct([1, 2], [0, 24], [e, t.vector(2, 1, 2, e)]),
    "struct with stated bounds": lambda t, e: t.struct([1, 1], [0, 16], [e, t.resized(e, -16, 64)]),
    "resized": lambda t, e: t.contiguous(2, t.resized(t.dup(e), 0, 24)),
    "subarray": lambda t, e: t.subarray([4, 5], [2, 3], [1, 2], "C", e),
    "darray": lambda t, e: t.darray(1, [7], ["CYCLIC"], [2], [2], "C", e),
    "nested": lambda t, e: t.vector(2, 1, 2, t.indexed([1, 1], [1, 3], e)),
}


@pytest.mark.parametrize("name", FILETYPES)
def test_a_filetype_scales_where_it_counts_in_elements(file, name):
    etype = named(file.types, "LONG")
    filetype = FILETYPES[name](file.types, etype)
    file.fill(300)
    with file.open():
        set_view(file, View(5, etype, filetype))
        transfer(file, "write", Buffer(etype, 20))
        file.check_positions()
        assert file.values("get_byte_offset", offset=7) == [file.views[0].byte_offset(7)]
        extents = file.values("get_type_extent", type=filetype.description)
        assert extents == [file.views[0].filetype.extent]
        assert file.job.run("get_view")[0].representation == "external32"
        file.set_view(View(5, etype, filetype))
        assert file.values("get_type_extent", type=filetype.description) == [filetype.extent]


@strategies.examples()
def test_the_extent_of_any_type(file, data):
    filetype = data.draw(strategies.views(file.types)).filetype
    assume("'count': 0" not in repr(filetype))  # MPIs differ on what such a type is made of
    with file.open():
        set_view(file, file.byte_view(file.types.byte))
        extents = file.values("get_type_extent", type=filetype.description)
    assert extents == [rebuild(filetype.description).extent]


def interleaved_records(pair):
    etype = record(pair.types)
    return Each(View(0, etype, pair.types.subarray([2], [1], [r], "C", etype)) for r in (0, 1))


@pytest.mark.parametrize("form", INDEPENDENT + COLLECTIVE + SHARED + ORDERED)
def test_every_form_of_call(pair, form):
    etype = record(pair.types)
    is_shared = form in SHARED + ORDERED
    with pair.open():
        for direction in ("write", "read"):
            set_view(pair, View(0, etype, etype) if is_shared else interleaved_records(pair))
            for ranks in ([0], [1]) if form in SHARED else (None,):
                transfer(pair, form.format(direction), Buffer(etype, 5), 2, ranks)
            pair.check_positions()
            pair.check_shared_position()


@pytest.mark.parametrize("way", EXCHANGES)
def test_an_exchange(pair, way):
    with pair.open(pair.with_stats(OPT_IN | FORCE[way])):
        set_view(pair, interleaved_records(pair))
        for call in ("write_at_all", "read_at_all"):
            transfer(pair, call, Buffer(record(pair.types), 50))
    expect_way(pair, way, 2)


def test_a_call_that_runs_on_the_files_thread(file):
    etype = named(file.types, "LONG")
    with file.open():
        set_view(file, View(0, etype, file.types.resized(etype, 0, 50_000)))
        for call in ("iwrite_at", "iread_at"):
            transfer(file, call, Buffer(etype, 5))


@pytest.mark.parametrize("size", [0, 1, 6, 11, 12, 21])
def test_a_read_past_the_end_takes_whole_numbers(file, size):
    buffer = Buffer(record(file.types), 2)
    with file.open():
        set_view(file, file.byte_view(file.types.byte))
        transfer(file, "write_at", buffer)
        file.job.run("set_size", size=size)
        del file.content[size:]
        transfer(file, "read_at", buffer)


@pytest.mark.parametrize(
    ("name", "value"),
    [("LONG", 2**31), ("LONG", -(2**31) - 1), ("UNSIGNED_LONG", 2**32), ("WCHAR", 0x1F600)],
)
def test_a_number_that_does_not_fit_is_refused_and_nothing_is_written(file, name, value):
    buffer = Buffer(named(file.types, name), 2)
    arguments = file.transfer_arguments("write", buffer)
    memory = bytearray.fromhex(arguments["memory"])
    scatter(memory, buffer.pieces, struct.pack(f"=2{SCALARS[name][0][0]}", 1, value))
    with file.open():
        set_view(file, file.byte_view(file.types.byte))
        arguments["memory"] = memory.hex()
        (message,) = file.job.expect_error("CONVERSION", "transfer", **arguments)
        assert "does not fit" in message
        file.check_positions()

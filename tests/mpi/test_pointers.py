"""File pointers and offsets in strided views."""

import pytest
from hypothesis import strategies as st

from . import strategies
from .strategies import examples


@examples(2)
def test_seeking_in_random_views(file, data):
    view = data.draw(strategies.views(file.types))
    offsets = st.integers(0, 3 * view.filetype.size // view.etype.size)
    first, second = data.draw(offsets), data.draw(offsets)
    file.fill(data.draw(strategies.file_sizes(view.byte_offset(first)), "file size"))
    end = view.end_offset(len(file.content))
    with file.open():
        file.set_view(view)
        assert file.values("get_byte_offset", offset=first) == [view.byte_offset(first)]
        for whence, offset, position in [
            ("SET", first, first),
            ("CUR", second - first, second),
            ("END", 0, end),
            ("END", first - end, first),
        ]:
            file.job.run("seek", offset=offset, whence=whence)
            assert file.values("get_position") == [position], whence


@pytest.mark.parametrize("pointer", ["", "_shared"], ids=["individual", "shared"])
@pytest.mark.parametrize(
    ("size", "end"),
    [(0, 0), (4, 0), (9, 5), (12, 8), (15, 8), (20, 8), (21, 9), (1000, 500)],
)
def test_seek_end_in_a_strided_view(file, pointer, size, end):
    file.fill(size)
    with file.open():
        file.set_view(file.strided_view(8, 8, displacement=4))
        file.job.run(f"seek{pointer}", offset=0, whence="END")
        assert file.values(f"get_position{pointer}") == [end]
        file.positions, file.shared_position = [end], end
        file.transfer(f"write{pointer}", file.bytes(20))


def test_the_shared_pointer_seeks_for_all_ranks(pair):
    pair.fill(1000)
    with pair.open():
        pair.set_view(pair.strided_view())
        pair.job.run("seek_shared", offset=30, whence="SET")
        pair.job.run("seek_shared", offset=-9, whence="CUR")
        pair.shared_position = 21
        pair.check_shared_position()
        pair.transfer("read_shared", pair.bytes(20), ranks=[1])


def test_a_seek_before_the_view_is_refused(file):
    with file.open():
        file.set_view(file.strided_view(displacement=100))
        file.seek(5)
        file.job.expect_error("ARG", "seek", offset=-6, whence="CUR")
        file.check_positions()


def test_a_new_view_resets_both_pointers(file):
    with file.open():
        for view in (file.strided_view(8, 8), file.strided_view(3, 5, displacement=200)):
            file.set_view(view)
            file.check_positions()
            file.check_shared_position()
            file.transfer("write", file.bytes(30))
            file.transfer("write_shared", file.bytes(11))

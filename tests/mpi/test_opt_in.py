"""Which files NCT serves."""

import pytest

from .checked_file import OPT_IN
from .job import Each
from .oracle import View

pytestmark = pytest.mark.plain


def check_strided_io(file):
    file.set_view(file.interleaved_views())
    file.exercise()


def nct_keys(file):
    return [key for info in file.values("get_info") for key in info if key.startswith("nct_")]


@pytest.mark.parametrize("hints", [None, {}, {"striping_unit": 4096, "ind_rd_buffer_size": 512}])
def test_a_file_that_does_not_opt_in_is_left_alone(pair, hints):
    with pair.open():  # nothing of a served file may linger
        pass
    pair.fill(3000)
    with pair.open(hints, served=False):
        check_strided_io(pair)
        pair.set_info(hints or {})
        assert not nct_keys(pair)


@pytest.mark.parametrize("hints", [OPT_IN, {"nct_buffer_size": "1M"}, {"nct_locking": "always"}])
def test_any_nct_hint_opts_in(pair, hints):
    with pair.open(hints):
        assert pair.info()["nct_ds_method"] == "adaptive"
        check_strided_io(pair)


@pytest.mark.parametrize("prefix", ["nct:", pytest.param("nct:ufs:", marks=pytest.mark.romio)])
def test_the_prefix_opts_in_and_is_no_part_of_the_name(pair, prefix):
    with pair.open(None, prefix=prefix):
        check_strided_io(pair)
    pair.job.run("delete", [0], path=f"{prefix}{pair.path}")
    assert not pair.path.exists()


def test_the_prefix_with_the_shared_pointer_and_delete_on_close(pair):
    with pair.open(None, "RDWR CREATE DELETE_ON_CLOSE", prefix="nct:"):
        pair.transfer("write_ordered", pair.bytes(10))
    assert not list(pair.path.parent.iterdir())


@pytest.mark.parametrize(("rank", "served"), [(0, True), (1, False)])
def test_only_the_environment_of_rank_0_counts(pair, rank, served):
    pair.fill(3000)
    pair.job.run("set_variable", [rank], name="NCT_HINTS", value="nct_ds_method=extent")
    with pair.open(None, served=served):
        check_strided_io(pair)


def test_opting_in_at_set_view(pair):
    with pair.open(None, served=False):
        pair.set_view(pair.interleaved_views(), pair.with_stats())
        pair.expect_served(True)
        pair.transfer("write", pair.bytes(100))
    assert pair.stats()["write"]["bytes_asked"] == 200


def integer_views(pair):
    types = pair.types
    filetype = types.resized(types.contiguous(3, types.int), 0, 32)
    return Each(View(5 + 16 * rank, types.int, filetype) for rank in pair.job.ranks)


# 24 and 36 bytes end with a block, where a pointer could be left on either side of the hole.
@pytest.mark.parametrize("size", [24, 28])
def test_switching_on_and_off_at_set_info_keeps_view_and_position(pair, size):
    pair.fill(3000)
    with pair.open(None, served=False):
        pair.set_view(integer_views(pair))
        for method in ("adaptive", "off", "naive"):
            pair.transfer("read", pair.bytes(size))
            pair.set_info({"nct_ds_method": method})
            pair.expect_served(method != "off")
            pair.check_positions()
            pair.transfer("write", pair.bytes(36))


def test_off_at_set_view_hands_the_file_back(file):
    file.fill(3000)
    with file.open(file.with_stats()):
        file.transfer("write", file.bytes(10))
        file.set_view(file.strided_view(), {"nct_ds_method": "off"})
        file.expect_served(False)
        file.exercise()
    assert file.stats()["write"]["bytes_asked"] == 10


def test_off_at_open_outweighs_other_hints_and_the_prefix(file):
    file.fill(3000)
    with file.open({"nct_ds_method": "off", "nct_buffer_size": 64}, prefix="nct:", served=False):
        check_strided_io(file)


def test_the_info_of_a_file_that_was_never_served_can_be_fed_back(file):
    with file.open({"nct_ds_method": "off"}, served=False):
        info = file.info()
    with file.open(info, served=False):
        assert file.info()["nct_ds_method"] == "off"

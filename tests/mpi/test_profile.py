"""nct_profile: its figures replace the defaults, and its rules choose by the view."""

import os

import pytest

from .file_systems import CEPH
from .job import Each

pytestmark = pytest.mark.plain

COSTS = "".join(
    f"[{cache} {direction}]\nlatency = {{latency}}\nbandwidth = 1 GB/s\n"
    for cache in ("warm", "cold")
    for direction in ("read", "write")
)


def rule(when, holes="64 to 128", hints="nct_max_hole = 0"):
    return f"[rule]\nwhen = {when}\ndata = 8 to 16\nholes = {holes}\n{hints}\n"


@pytest.fixture
def profile(tmp_path):
    def write(text, name="machine.profile"):
        (tmp_path / name).write_text(f"version = 1\n{text}")
        return {"nct_profile": tmp_path / name}

    return write


def sieves(file, hints, direction="read", data=8, hole=100, cold=False):
    file.fill(200 * (data + hole))
    with file.open(file.with_stats(hints)):
        file.set_view(file.strided_view(data, hole))
        if cold:
            with file.path.open() as opened:
                os.fsync(opened)
                os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        file.transfer(direction, file.bytes(200 * data))
    done = file.stats()[direction]
    if cold and not done["bytes_uncached"]:
        pytest.skip("the file system keeps its pages")
    return done["windows"]["direct"] == 0


@pytest.mark.parametrize("direction", ["read", "write"])
@pytest.mark.parametrize(("latency", "expected"), [("10 ns", False), ("1 ms", True)])
def test_the_figures_decide_what_is_sieved(file, profile, direction, latency, expected):
    if direction == "write":
        file.watch(magic=CEPH)  # where no mapping competes
    hints = profile(COSTS.format(latency=latency)) | {"romio_ds_write": "enable"}
    assert sieves(file, hints, direction) == expected


def test_a_hint_overrules_a_figure(file, profile):
    hints = profile(COSTS.format(latency="10 ns"))
    assert sieves(file, hints | {"nct_latency_fs": "1ms"})


def test_a_rule_holds_for_its_own_case_and_sizes_only(file, profile):
    hints = profile(rule("warm read"))
    assert not sieves(file, hints)
    assert not sieves(file, hints, data=15, hole=64)
    assert sieves(file, hints, "write")
    assert sieves(file, hints, hole=63)
    assert sieves(file, hints, hole=128)
    assert sieves(file, hints, data=16)
    assert sieves(file, hints, cold=True)


def test_a_cold_rule_holds_from_the_first_call(file, profile):
    hints = profile(rule("cold read"))
    assert sieves(file, hints)
    assert not sieves(file, hints, cold=True)


def test_the_first_rule_wins_and_a_hint_over_both(file, profile):
    hints = profile(rule("warm read") + rule("warm read", hints="nct_max_hole = 1M"))
    assert not sieves(file, hints)
    assert sieves(file, hints | {"nct_max_hole": "1K"})


def test_a_rule_sets_the_buffer(file, profile):
    assert sieves(file, profile(rule("warm read", hints="nct_buffer_size = 1080")))
    ruled = file.stats()["read"]["windows"]
    assert sieves(file, {"nct_buffer_size": 1080})
    assert ruled == file.stats()["read"]["windows"] and ruled["sieved"] >= 20


# Without a grant, writes are exact whatever the rule says.
@pytest.mark.parametrize("grant", [{}, {"romio_ds_write": "enable"}], ids=["default", "may sieve"])
def test_no_rule_rewrites_holes_for_which_the_ranks_take_no_locks(pair, profile, grant):
    hints = profile(rule("warm write", "1M to 4M", "nct_max_hole = 4M\nnct_buffer_size = 64M"))
    with pair.open(pair.with_stats(hints | grant)):
        pair.set_view(Each(pair.strided_view(8, 1 << 20, 8 * rank) for rank in pair.job.ranks))
        pair.transfer("write", pair.bytes(32))
    assert pair.stats()["write"]["file_bytes_written"] == 64


def test_all_ranks_get_the_figures_and_a_later_call_changes_them(pair, profile):
    def latencies():
        return [float(info["nct_latency_fs"]) for info in pair.values("get_info")]

    hints = profile(COSTS.format(latency="3 ms"))
    with pair.open(hints):
        assert latencies() == [0.003] * 2
        hints["nct_profile"].unlink()  # it is read once
        pair.set_info({"nct_buffer_size": 1000})
        assert latencies() == [0.003] * 2
        pair.set_info(profile(COSTS.format(latency="5 ms"), "other"))
        assert latencies() == [0.005] * 2
        pair.set_info({"nct_profile": "off"})
        assert latencies()[0] < 0.001


@pytest.mark.parametrize(
    ("text", "words"), [("[cold read]\nlatency = soon\n", "profile:3: latency"), (None, "No such")]
)
def test_a_bad_profile_fails_the_open_on_every_rank(pair, profile, text, words):
    hints = profile(text)
    if not text:
        hints["nct_profile"].unlink()
    for message in pair.job.expect_error("INFO_VALUE", "open", **pair.open_arguments(hints)):
        assert words in message
    assert not pair.path.exists()

"""The report of nct_stats, checked against the system calls that the driver saw."""

import os

import pytest

from . import settings
from .call_forms import DIRECTIONS
from .checked_file import ALWAYS_SIEVE, MAY_SIEVE, METHODS, OPT_IN, CheckedFile
from .file_systems import BEEGFS, CEPH
from .job import Job
from .ways import EXCHANGES, FORCE, WAYS


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.in_place
def test_the_report_sums_what_the_ranks_did(pair, method, direction):
    pair.fill(2400)
    hints = {"nct_ds_method": method, "nct_buffer_size": 1000}
    pair.watch(magic=CEPH)  # where nothing is mapped
    with pair.open(pair.with_stats(hints | {"nct_queue_depth": 1})):
        pair.set_view(pair.interleaved_views())
        pair.watch(magic=CEPH)
        pair.transfer(direction, pair.bytes(600))
        pair.transfer(direction, pair.bytes(400))  # only half of it is in the file
        seen = [pair.counters(rank) for rank in pair.job.ranks]
    report = pair.stats()
    moved = report[direction]
    assert (report["method"], report["ranks"], report["two_phase_calls"]) == (method, 2, 0)
    assert (moved["calls"], moved["bytes_asked"]) == (4, 2000)
    assert moved["bytes_moved"] == (2000 if direction == "write" else 1600)
    assert moved["file_bytes_read"] == sum(rank.bytes_read for rank in seen)
    assert moved["file_bytes_written"] == sum(rank.bytes_written for rank in seen)
    assert moved["system_calls"] == sum(rank.read + rank.write for rank in seen)
    # The driver skips unlocking, and sees the test of locks when a data file is first touched.
    probes = 3 * settings.CONTAINERS
    assert moved["lock_calls"] >= sum(rank.lock - probes for rank in seen)
    assert moved["seconds"]["io"] > 0
    assert report["read" if direction == "write" else "write"]["calls"] == 0


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.in_place
def test_the_ways_of_collective_calls_add_up(pair, direction):
    pair.fill(2400)
    pair.watch(magic=CEPH)
    with pair.open(pair.with_stats(OPT_IN | {"nct_queue_depth": 1})):
        pair.set_view(pair.interleaved_views())
        pair.watch(magic=CEPH)
        pair.transfer(f"{direction}_at", pair.bytes(7))
        for calls, way in enumerate(WAYS, 1):
            pair.set_info(FORCE[way])
            for _ in range(calls):
                pair.transfer(f"{direction}_at_all", pair.bytes(300), 600)  # 200 are in the file
        seen = [pair.counters(rank) for rank in pair.job.ranks]
    moved, each = pair.stats()[direction], 600 if direction == "write" else 400
    ways = moved["collective"]
    assert [(ways[way]["calls"], ways[way]["bytes"]) for way in WAYS] == [
        (calls, calls * each) for calls in (1, 2, 3)
    ]
    assert pair.stats()["two_phase_calls"] == 5
    assert (moved["calls"], moved["bytes_asked"]) == (2 + 12, 14 + 6 * 600)
    assert moved["bytes_moved"] == 14 + 6 * each
    assert moved["file_bytes_read"] == sum(rank.bytes_read for rank in seen)
    assert moved["file_bytes_written"] == sum(rank.bytes_written for rank in seen)
    assert min(ways["alone"]["seconds"], ways["exchange_seconds"], ways["io_seconds"]) > 0
    together = sum(ways[way]["seconds"] for way in EXCHANGES)
    assert ways["exchange_seconds"] + ways["io_seconds"] <= together


def test_the_shape_of_the_report(file):
    file.path = file.path.with_name('a "quoted" \\ näme')
    with file.open(file.with_stats()):
        assert not file.stats_path.exists() or not file.stats_path.read_text()
    report = file.stats()
    assert isinstance(report.pop("file_system"), str)
    nothing = dict.fromkeys(
        [
            *("calls", "bytes_asked", "bytes_moved", "file_bytes_read", "file_bytes_written"),
            *("system_calls", "lock_calls", "bytes_uncached", "bytes_per_second"),
        ],
        0,
    ) | {
        "windows": {"direct": 0, "vectored": 0, "sieved": 0, "mapped": 0},
        "overlap": {"queued_requests": 0, "prefetches": 0, "bytes_by_helpers": 0},
        "seconds": {"io": 0, "copy": 0, "lock": 0, "calls": 0},
        "collective": {"exchange_seconds": 0, "io_seconds": 0}
        | {way: {"calls": 0, "bytes": 0, "seconds": 0} for way in WAYS},
        "signature": {kind: {"bytes": 0, "sizes": {}} for kind in ("data", "holes")},
    }
    assert report.pop("hints").items() >= {*OPT_IN.items(), ("nct_stats", str(file.stats_path))}
    assert report == {
        "version": 1,
        "path": str(file.path),
        "data_files": 3 * settings.CONTAINERS,
        "ranks": 1,
        "served": True,
        "front": settings.FRONT,
        "passed_through": None,
        "method": "adaptive",
        "sieved_writes": settings.CONTAINERS,
        "reason": None if settings.CONTAINERS else "another program may be writing the holes",
        "advice": None,
        "two_phase_calls": 0,
        "aggregated_calls": 0,
        "read": nothing,
        "write": nothing,
    }


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_the_signature_counts_the_blocks_and_holes_of_all_ranks(pair, direction):
    pair.fill(5000)
    with pair.open(pair.with_stats(OPT_IN | {"nct_max_hole": "1 KiB"})):
        pair.set_view(pair.strided_view(20, 300))
        pair.transfer(direction, pair.bytes(205), ranks=[0])
        pair.transfer(direction, pair.bytes(40), ranks=[1])
    assert pair.stats()["hints"]["nct_max_hole"] == "1024"
    moved = pair.stats()[direction]
    assert moved["signature"] == {
        "data": {"bytes": 245, "sizes": {"4": 1, "16": 12}},
        "holes": {"bytes": 3300, "sizes": {"256": 11}},
    }
    slowest = 245 / moved["bytes_per_second"]
    assert 0.499 < slowest / moved["seconds"]["calls"] < 1


@pytest.mark.parametrize(
    ("magic", "hints", "hole", "advises"),
    [
        (CEPH, OPT_IN, 8, True),
        (CEPH, OPT_IN, 1 << 20, False),
        (CEPH, MAY_SIEVE, 8, False),
        (BEEGFS, OPT_IN, 8, False),
        (0, OPT_IN, 8, False),
    ],
    ids=["slow", "wide holes", "sieved", "unsafe to sieve", "mapped"],
)
@pytest.mark.plain
def test_the_hint_that_would_speed_up_exact_writes_is_named(file, magic, hints, hole, advises):
    for target in ("stderr", file.stats_path):
        file.watch(magic=magic, maps=True)
        with file.open(hints | {"nct_stats": target}):
            file.set_view(file.strided_view(8, hole))
            file.transfer("write", file.bytes(8 * (5000 if hole == 8 else 20)))
    for report in (file.job.take_stderr(), file.stats()["advice"] or ""):
        assert ("romio_ds_write=enable if no other program writes" in report) == advises


def test_each_close_appends_one_line(pair):
    for closes in (1, 2):
        with pair.open(pair.with_stats()):
            pass
        assert len(pair.stats_path.read_text().splitlines()) == closes


@pytest.mark.plain
def test_a_file_that_nct_did_not_serve_says_so(file):
    with file.open(file.with_stats({"nct_ds_method": "off"}), served=False):
        file.exercise()
    assert file.stats()["served"] is False
    assert file.stats()["reason"]


def test_the_report_on_stderr(pair):
    with pair.open(OPT_IN | {"nct_stats": "stderr"}):
        pair.transfer("write_at", pair.bytes(10), ranks=[1])
    text = pair.job.take_stderr()
    assert str(pair.path) in text
    assert all(line.startswith("nct:") for line in text.splitlines())


@pytest.mark.parametrize(
    ("kind", "hints", "data", "hole"),
    [
        ("direct", {"nct_ds_method": "naive"}, 8, 8),
        ("sieved", ALWAYS_SIEVE, 8, 8),
        ("vectored", OPT_IN | {"nct_max_hole": 4096}, 40000, 100),
    ],
)
@pytest.mark.plain
def test_windows_are_counted_by_kind(file, kind, hints, data, hole):
    file.fill(10 * (data + hole))
    with file.open(file.with_stats(hints)):
        file.set_view(file.strided_view(data, hole))
        file.transfer("read", file.bytes(10 * data))
    windows = file.stats()["read"]["windows"]
    assert windows[kind] > sum(windows.values()) / 2


@pytest.mark.parametrize(
    ("hints", "call", "words"),
    [
        (OPT_IN, "write", "romio_ds_write=enable joins"),
        (MAY_SIEVE, "write", "none is expected to help"),
        (MAY_SIEVE | {"romio_cb_write": "disable"}, "write_all", "Remove romio_cb_read=disable or"),
    ],
    ids=["exact", "sieved", "kept apart"],
)
@pytest.mark.plain
def test_the_verdict_names_one_hint_for_a_network_file(tmp_path, hints, call, words):
    job = Job(2, tmp_path, {"NCT_VERDICT": str(os.getpid())})
    pair = CheckedFile(job, tmp_path)
    try:
        pair.watch(magic=CEPH)
        with pair.open(hints | {"nct_stats": "stderr"}):
            pair.set_view(pair.interleaved_views())
            pair.transfer(call, pair.bytes(40000))
    finally:
        job.stop()
    text = job.take_stderr()
    assert text.count("nct:   hint: ") == 1
    assert words in text

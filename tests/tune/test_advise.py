"""nct-tune advise, on the records of real runs and on Darshan logs."""

import json
import os
import re
import shlex
import subprocess
from importlib.resources import files
from pathlib import Path

import pytest
from nct_tune import darshan_log

from .tool import BENCH, LAUNCHER, REAL, SCRIPTED

PROFILE = Path(__file__).with_name("version-1.profile")


def test_small_requests_are_named_and_the_hints_cure_them(tune):
    before = tune.record("nct_ds_method=naive")
    shown = tune.run("advise stats")
    assert re.search(r"The time went to about: \d+% waiting for [\d,]+ requests of 64 B", shown)
    after = tune.record(re.search(r"export NCT_HINTS=(\S+)", shown)[1])
    assert after["read"]["system_calls"] < before["read"]["system_calls"] / 100
    assert "No hint is expected to help" in tune.run("advise stats")


def test_holes_that_were_read_are_named(tune):
    tune.record("nct_max_hole=4M", cell="64/500K", size="16M")
    shown = tune.run(f"advise stats --profile {PROFILE}")
    assert re.search(r"about: \d+% moving \S+ MB for the holes", shown)
    assert "nct_max_hole=auto" in shown and "roughly" not in shown


def test_verify_replays_the_pattern_with_and_without_the_hints(tune):
    tune.record("nct_ds_method=naive")
    verify = f"advise stats --verify --directory . --mpi 'a={SCRIPTED}'"
    assert "Verified: 2.00x" in tune.run(verify, SPEED_OF="nct_ds_method=adaptive")
    assert "--pattern=0-64,64" in tune.launches()[-1]
    assert "Not verified: 1.00x" in tune.run(verify)
    assert "in a replay" in tune.run(
        f"advise stats --verify --mpi 'a={REAL}' --size 1M --repeats 2"
    )


def test_a_record_steers_neither_the_terminal_nor_the_replay(tune):
    record = tune.record("nct_ds_method=naive") | {"path": "\x1b[2Jx"}
    record["hints"]["nct_datafile_dirs"] = "/somewhere"
    (tune.directory / "stats").write_text(json.dumps(record))
    shown = tune.run(f"advise stats --verify --mpi 'a={SCRIPTED}'")
    assert "\\x1b[2Jx" in shown
    assert not re.search("somewhere|nct_stats", str(tune.launches()))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("nct: /a/b", "the text of --stats.* nct-run --hint nct_stats=job.stats"),
        ("step 1\nnct: /a/b", "no record of nct_stats.* nct-run --hint nct_stats=job.stats"),
        ("\x89HDF\0", "nct-run --hint nct_stats=job.stats"),
        ("42", "nct-run --hint nct_stats=job.stats"),
        ('{"version": 2}', "needs a newer nct-tune"),
        ('{"version": 1, "hi', "cut short or damaged"),
        ("[" * 10**5, "no record of nct_stats"),
    ],
    ids=lambda text: ascii(text[:9]),
)
def test_a_bad_record_is_named_by_its_line(tune, line, words):
    (tune.directory / "stats").write_text(f"\n{line}\n")
    shown = tune.run("advise stats", 2)
    assert re.search(f"stats:2: .*{words}", shown)
    assert "column" not in shown


def test_a_darshan_log_is_read(tune):
    """PyDarshan's own example: 2048 ranks write 2 TiB to one file, in collective calls."""
    log = files("darshan") / "examples/example_logs/example.darshan"
    shown = tune.run(f"advise {log}")
    assert "writes of 2.2 TB on 2048 rank(s)" in shown and "collective calls" in shown
    (tune.directory / "cut").write_bytes(log.read_bytes()[:200])
    assert "cannot read cut" in tune.run("advise cut", 2)


@pytest.mark.parametrize(
    ("posix", "fill", "sieving"),
    [
        ({"POSIX_BYTES_READ": 10**9, "POSIX_READS": 250}, 0.01, None),
        (
            {"POSIX_BYTES_READ": 10**7, "POSIX_READS": 10**5}
            | {"POSIX_STRIDE1_STRIDE": 300, "POSIX_STRIDE1_COUNT": 10**5},
            0.25,
            "disable",
        ),
    ],
)
def test_the_pattern_is_told_from_darshans_counters(posix, fill, sieving):
    file = darshan_log.File()
    file.add(
        0, {"MPIIO_INDEP_READS": 10, "MPIIO_BYTES_READ": 10**7, "MPIIO_F_READ_TIME": 1} | posix
    )
    (usage,) = darshan_log.usages_of("/a", file, "lustre", 1, 4096)
    data, holes = usage.signature.data.bytes, usage.signature.holes.bytes
    assert data / (data + holes) == pytest.approx(fill, rel=0.01)
    assert usage.hints.get("romio_ds_read") == sieving


def as_a_write(record, **changes):
    return json.dumps(record | {"read": record["write"], "write": record["read"]} | changes)


@pytest.mark.parametrize(
    ("file_system", "reason", "words"),
    [
        ("lustre", "another program may be writing the holes", "romio_ds_write=enable if no other"),
        ("beegfs", "its locks are local to one node", "nct_locking=trusted only if"),
        ("ext4", "another program may be writing the holes", None),
    ],
)
def test_slow_exact_writes_get_their_hint_only_with_its_condition(tune, file_system, reason, words):
    record = tune.record("nct_ds_method=adaptive")
    changes = {"file_system": file_system, "reason": reason, "sieved_writes": False}
    (tune.directory / "stats").write_text(as_a_write(record, **changes))
    shown = tune.run("advise stats")
    assert words in shown if words else "Sieving" not in shown
    assert "export" not in shown


def test_a_job_that_sieves_goes_on_doing_so_under_another_method(tune):
    record = tune.record("nct_ds_method=romio", cell="64/2M", size="16M")
    changes = {"file_system": "lustre", "reason": None, "sieved_writes": True}
    (tune.directory / "stats").write_text(as_a_write(record, **changes))
    assert "'nct_ds_method=adaptive romio_ds_write=enable'" in tune.run("advise stats")


def record_collective_reads(tune, hints):
    """Two ranks interleave blocks of 64 bytes."""
    options = "--collective --cell 64/0 --size 1M --repeats 1 --min-time 0"
    subprocess.run(
        [*shlex.split(LAUNCHER), "-n", "2", BENCH, *options.split()],
        cwd=tune.directory,
        env=os.environ | {"NCT_HINTS": f"nct_stats=all {hints}"},
        check=True,
    )
    return json.loads((tune.directory / "all").read_text().splitlines()[-1])


def advice_on(tune, text):
    (tune.directory / "stats").write_text(text)
    return tune.run("advise stats")


@pytest.mark.parametrize(
    ("hints", "way"),
    [
        ("romio_cb_read=disable", "alone"),
        ("romio_cb_read=enable", "in the node"),
        ("romio_cb_read=enable nct_ranks_per_node=1", "across nodes"),
    ],
)
def test_each_way_of_a_collective_call_is_reported(tune, hints, way):
    record = record_collective_reads(tune, hints)
    shown = advice_on(tune, json.dumps(record))
    calls = record["read"]["calls"] // 2
    assert re.findall(r"(\d+) collective calls ran ([a-z ]+),", shown) == [(str(calls), way)]
    assert ("in I/O as an owner" in shown) == (way != "alone")


@pytest.mark.parametrize(
    ("file_system", "value", "block", "is_advised"),
    [
        ("lustre", "disable", 64, True),
        ("lustre", "disable", 16 << 20, False),
        ("lustre", "automatic", 64, False),
        ("ext4", "disable", 64, False),
    ],
)
def test_a_hint_that_keeps_small_pieces_apart_is_named(tune, file_system, value, block, is_advised):
    record = record_collective_reads(tune, "romio_cb_read=disable")
    record["hints"] = {"romio_cb_write": value}
    record["read"]["signature"]["data"] = {"bytes": 100 * block, "sizes": {block: 100}}
    shown = advice_on(tune, as_a_write(record, file_system=file_system))
    assert ("Remove romio_cb_write=disable" in shown) == is_advised
    assert ("No hint is expected to help" in shown) != is_advised


@pytest.mark.parametrize(
    ("file_system", "exchange", "is_advised"),
    [("ext4", 9, True), ("ext4", 1, False), ("lustre", 9, False)],
)
def test_a_hint_that_forces_a_costly_exchange_is_named(tune, file_system, exchange, is_advised):
    record = record_collective_reads(tune, "romio_cb_read=enable")
    record["read"]["seconds"]["calls"] = 10
    record["read"]["collective"] |= {"exchange_seconds": exchange, "io_seconds": 10 - exchange}
    shown = advice_on(tune, json.dumps(record | {"file_system": file_system}))
    assert f"{exchange}0% in the exchange between ranks" in shown
    assert ("Remove romio_cb_read=enable" in shown) == is_advised


def test_writes_that_owners_have_joined_are_not_told_to_sieve(tune):
    record = record_collective_reads(tune, "romio_cb_read=enable")
    changes = {"file_system": "lustre", "reason": None, "sieved_writes": False}
    assert "Sieving" not in advice_on(tune, as_a_write(record, **changes))
    del record["read"]["collective"]
    assert "Sieving" in advice_on(tune, as_a_write(record, **changes))


def test_a_record_with_no_collective_figures_is_read_and_a_bad_one_refused(tune):
    record = tune.record()
    record["read"]["collective"]["alone"]["calls"] = -1
    (tune.directory / "stats").write_text(json.dumps(record))
    assert "-1 is no count" in tune.run("advise stats", 2)
    del record["read"]["collective"], record["write"]["collective"]
    shown = advice_on(tune, json.dumps(record))
    assert "The time went to" in shown and "collective" not in shown


def small_calls(tune, direction="write", size=80, mapped=0, **changes):
    """A real record, with the figures of 5,000 contiguous calls."""
    record = tune.record(cell="64/0")
    total = 5000 * size
    record["read"] |= {"calls": 5000, "bytes_moved": total, "file_bytes_read": total}
    record["read"] |= {"system_calls": 5000 - mapped, "windows": {"mapped": mapped}}
    record["read"]["signature"]["data"] = {"bytes": total, "sizes": {size: 5000}}
    record |= {"file_system": "ext4"} | changes
    return as_a_write(record) if direction == "write" else json.dumps(record)


@pytest.mark.parametrize(
    ("job", "is_advised"),
    [
        ({}, True),
        ({"mapped": 4900}, True),
        ({"direction": "read"}, True),
        ({"direction": "read", "mapped": 4900}, False),
        ({"size": 16384}, False),
        ({"size": 16384, "file_system": "nfs"}, True),
        ({"hints": {"nct_hold_size": "1048576"}}, False),
        ({"hints": {"nct_hold_size": "0"}}, True),
    ],
    ids=str,
)
def test_small_calls_get_the_hint_that_joins_them_and_its_price(tune, job, is_advised):
    shown = advice_on(tune, small_calls(tune, **job))
    assert ("export NCT_HINTS=nct_hold_size=16M" in shown) == is_advised
    assert ("a killed job loses them" in shown) == is_advised


def test_small_collective_calls_are_not_told_to_hold(tune):
    record = json.loads(small_calls(tune))
    record["write"]["collective"]["alone"] |= {"calls": 5000, "bytes": 400000}
    assert "nct_hold_size" not in advice_on(tune, json.dumps(record))


@pytest.mark.parametrize(("direction", "target"), [("read", "prefilled"), ("write", "new")])
def test_verify_replays_small_calls_up_to_the_close(tune, direction, target):
    (tune.directory / "stats").write_text(small_calls(tune, direction))
    verify = "advise stats --verify --directory . --size 1M --repeats 2 --mpi"
    assert "Verified: 2.00x" in tune.run(f"{verify} 'a={SCRIPTED}'", SPEED_OF="nct_hold_size")
    expected = {"--pattern=0-80,0", "--call-size=80", "--open-to-close", f"--target={target}"}
    assert expected <= set(tune.launches()[-1])
    assert "in a replay" in tune.run(f"{verify} 'a={REAL}'")

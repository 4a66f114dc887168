"""Profiles as people save and type them: nct-tune and the library must read them alike."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from nct_tune import TuneError, profile
from nct_tune.profile import Costs, Rule

ROOT = Path(__file__).resolve().parents[2]
PREFIX = Path(os.environ.get("NCT_TEST_PREFIX", ROOT / "build/prefix"))
SAMPLE = Path(__file__).with_name("version-1.profile")
CLEAN = SAMPLE.read_text()


def explained(path):
    command = [PREFIX / "bin/nct-hints", "--explain", "8/100", "--on", "disk"]
    return subprocess.run(
        [*command, f"nct_profile={path}"], capture_output=True, text=True, check=False
    )


def plans(path):
    done = explained(path)
    assert done.returncode == 0, done.stderr
    return re.sub(r"\S*\.profile", "", done.stdout)


def test_format_1_is_read_whole():
    found = profile.read(SAMPLE)
    assert found.costs["cold read"] == Costs(80e-6, 2e9, 8, 1.5, 1.8e9, 1.9e9, 1e-9)
    assert (found.block_size, found.lock, found.misalignment_penalty) == (4096, 2e-6, 5e-6)
    assert found.rules == [Rule("cold read", (8, 64), (64, 4096), (("nct_max_hole", 0),), 1.2)]
    assert plans(SAMPLE) != plans("off")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.upper(),
        CLEAN.replace("\n", "  \n\t").replace(" = ", "="),
        CLEAN.replace("[cold read]", "[ Cold  Read ] ; the disk").replace("80 us", "80 us # slow"),
        CLEAN.replace("80 us", '"0.08ms"').replace("2 GB/s", "16 Gbit/s").replace("4K", "4 KiB"),
        CLEAN.replace("80 us", "8e-5").replace("2 us", "2 µs").rstrip(),
    ],
    ids=lambda _: "",
)
def test_all_spellings_give_one_profile(tmp_path, text):
    path = tmp_path / "a.profile"
    path.write_bytes(text.encode())
    assert profile.read(path) == profile.read(SAMPLE)
    assert plans(path) == plans(SAMPLE)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("version = 1", "version = 2"),
        ("version = 1", "lock = 1"),
        ("80 us", "80,5 us"),
        ("80 us", "0"),
        ("2 GB/s", "fast"),
        ("latency_gain = 8", "latency_gain = nan"),
        ("latency_gain = 8", "latncy_gain = 8"),
        ("latency_gain = 8", "latency_gain"),
        ("when = cold read", "when = cool read"),
        ("8 to 64", "64 to 8"),
        ("nct_max_hole = 0", "nct_locking = off"),
        ("nct_max_hole = 0", "nct_queue_depth = 1000"),
    ],
)
def test_both_readers_name_the_line(tmp_path, old, new):
    path = tmp_path / "a.profile"
    path.write_text(CLEAN.replace(old, new))
    place = f"a.profile:{CLEAN[: CLEAN.index(old)].count(chr(10)) + 1}: "
    with pytest.raises(TuneError, match=place):
        profile.read(path)
    assert place in explained(path).stderr


def test_saving_rules_keeps_all_else_as_it_was_typed(tmp_path):
    path = tmp_path / "a.profile"
    path.write_text(CLEAN)
    rule = Rule("warm read", (1, 8), (1, 8), (("nct_queue_depth", 1),), 2)
    profile.save_rules(path, ["warm read"], [rule])
    assert path.read_text().startswith(CLEAN)
    profile.save_costs(path, profile.Profile(), "none")
    assert profile.read(path).rules == [*profile.read(SAMPLE).rules, rule]
    profile.save_rules(path, ["cold read"], [])
    assert profile.read(path) == profile.Profile(rules=[rule])

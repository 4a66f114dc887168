"""nct-tune learn and calibrate: on seeded observations, on the stand-in, and on the real thing."""

import json
import math
import random

import pytest
from nct_tune import explorer, learner, profile, settings
from nct_tune.cells import regular
from nct_tune.learn_command import GRID
from nct_tune.observations import Observation
from nct_tune.signature import Signature

from .tool import REAL, SCRIPTED

SETTINGS = [settings.setting_of(hints) for hints in settings.CANDIDATES.values() if hints]
SKIP = settings.setting_of(settings.SKIP)


def observations(seed, gain=lambda cell, setting: 1, cells=GRID):
    """The noise of the defaults' own measurement is shared by all gains of a pattern."""
    source, found = random.Random(seed), []
    for cell in cells:
        shared = source.gauss(0, 0.07)
        gains = {s: math.log(gain(cell, s)) + shared + source.gauss(0, 0.07) for s in SETTINGS}
        found.append(Observation("cold read", Signature.of(cell), gains))
    return found


def test_noise_seldom_gives_rules():
    assert sum(bool(learner.learn("cold read", observations(s)).rules) for s in range(40)) <= 2


def test_a_planted_region_is_found_and_no_rule_reaches_past_what_was_seen():
    def gain(cell, setting):
        return (1.5 if cell.hole >= 50_000 else 0.5) if setting == SKIP else 0.9

    found = profile.Profile(rules=learner.learn("cold read", observations(1, gain)).rules)

    def chosen(data, hole, case="cold read"):
        rule = found.rule_for(case, Signature.of(regular(data, hole)))
        return rule and rule.setting

    assert chosen(1000, 200_000) == chosen(9, 1_000_000) == SKIP
    assert chosen(1000, 2000) is chosen(1000, 10**8) is chosen(9, 10**6, "warm read") is None


def test_repeats_of_a_pattern_are_held_out_together():
    """Each pattern has a quirk of its own, which only a leak into the test fold could learn."""
    cells = GRID[::3]
    quirks = {
        (cell, s): random.Random(f"{cell}{s}").choice([0.8, 1.25])
        for cell in cells
        for s in SETTINGS
    }
    found = observations(2, lambda *key: quirks[key], cells * 6)
    assert learner.fit(found) and not learner.learn("cold read", found).rules


def test_exploring_goes_where_nothing_is_known():
    known = observations(3, cells=[regular(2**d, 2**h) for d in range(3, 12) for h in range(3, 23)])
    cells = explorer.next_cells(known, 8)
    assert len(set(cells)) == 8 and all(cell.data > 2**13 for cell in cells)


def test_a_stored_grid_becomes_rules_in_the_profile(tune):
    tune.run(
        f"grid --mpi 'a={SCRIPTED}' --direction read --settings --only nct,skip --repeats 1 "
        "--data 8,64,1K --holes 8,64,1K,8K",
        SPEED_OF="nct_max_hole=0",
    )
    assert "use nct_max_hole=0: 2.00x" in tune.run("learn --campaign grid")
    rules = profile.read(tune.directory / "nct.profile").rules
    assert {(rule.when, rule.setting) for rule in rules} == {("warm read", SKIP)}


def test_exploring_measures_and_learns(tune):
    shown = tune.run(
        f"learn . --mpi 'a={SCRIPTED}' --direction read --cache cold --explore 1 --repeats 2",
        SPEED_OF="nct_queue_depth=1",
    )
    assert "cold read, 48 patterns: rules beat" in shown and "use nct_queue_depth=1" in shown


@pytest.mark.parametrize(("gain", "rules"), [(1, 0), (1.3, 1)])
def test_records_of_real_runs_teach_too(tune, gain, rules):
    record = tune.record()
    lines = []
    for data, hole in [(d, h) for d in (8, 64, 512) for h in (8, 64, 512, 4096)]:
        for hints, speed in [({}, 1e8), ({"nct_buffer_size": "1048576"}, 1e8 * gain)]:
            sizes = {"data": data, "holes": hole}
            signature = {k: {"bytes": 99 * n, "sizes": {n: 99}} for k, n in sizes.items()}
            read = record["read"] | {"signature": signature, "bytes_per_second": speed}
            lines.append(json.dumps(record | {"read": read, "hints": record["hints"] | hints}))
    (tune.directory / "stats").write_text("\r\n\r\n".join(lines))
    assert "warm read, 12 patterns" in tune.run("learn --stats stats")
    assert (tune.directory / "nct.profile").exists() == bool(rules)


def test_a_calibrated_profile_serves_the_library_and_can_be_checked(tune):
    tune.run(f"calibrate . --mpi 'a={REAL}' --size 2M --repeats 2")
    assert profile.read(tune.directory / "nct.profile").costs.keys() == set(profile.CASES)
    shown = tune.run(
        f"check . --mpi 'a={REAL}' --size 2M --repeats 2 --patterns 2 --direction read --cache warm",
        status=None,
    )
    assert "of no profile (95%) warm read" in shown
    assert not list(tune.directory.glob("*.dat"))


def test_check_fails_a_profile_that_is_slower_than_none(tune):
    (tune.directory / "nct.profile").write_text("version = 1\n")
    arguments = f"check . --mpi 'a={SCRIPTED}' --direction read --cache warm --repeats 2"
    assert "all - 1.00x 1.00x 1.00x" in tune.run(arguments)
    assert "all - 0.50x 0.50x 0.50x" in tune.run(arguments, 1, SPEED_OF="nct_profile", SPEED="0.5")

"""The recommender, on seeded campaigns whose truth is known."""

import math
import random

import pytest
from nct_tune.lustre import recommend
from nct_tune.lustre.benchmark import Outcome
from nct_tune.lustre.history import Trial
from nct_tune.lustre.measures import Measure

OPTIONS = [{}, *({"osc.max_rpcs_in_flight": str(2**power)} for power in range(4, 9))]
PLANTED = OPTIONS[3]
NOISES = {
    "normal": lambda source, option, round_: source.gauss(0, 0.05),
    "stalls": lambda source, *_: source.gauss(0, 0.03) - (source.random() < 0.15) * 0.7,
    "skewed": lambda source, *_: -source.expovariate(1 / 0.15),
    "drift": lambda source, option, round_: source.gauss(0.1 * round_, 0.05),
    "one erratic": lambda source, option, _: source.gauss(0, 0.4 if option == PLANTED else 0.03),
    "erratic baseline": lambda source, option, _: source.gauss(0, 0.03 if option else 0.3),
}


def campaign(seed, noise, gain=1.0, commands=("ior",), rounds=5, options=OPTIONS):
    source = random.Random(seed)

    def trial(round_, option, command):
        speed = math.exp(NOISES[noise](source, option, round_)) * (gain if option == PLANTED else 1)
        return Trial(
            1, round_, option, {}, command, "", {}, Outcome("ok", "", [Measure("", speed, 0)])
        )

    return [trial(r, option, c) for r in range(rounds) for option in options for c in commands]


def recommended(trials):
    findings = (each for contest in recommend.contests(trials) for each in contest.findings)
    return [each.changes for each in findings if each.is_sure]


@pytest.mark.parametrize(("noise", "commands"), [*((n, "a") for n in NOISES), ("normal", "abc")])
def test_noise_is_seldom_recommended(noise, commands):
    alarms = sum(bool(recommended(campaign(seed, noise, commands=commands))) for seed in range(200))
    assert alarms <= 10


def test_a_planted_gain_is_found():
    found = sum(recommended(campaign(seed, "normal", 1.15))[:1] == [PLANTED] for seed in range(100))
    assert found >= 90


def test_two_runs_prove_nothing():
    trials = campaign(0, "normal", 3, rounds=2)
    assert not recommended(trials)
    assert "too few" in recommend.contests(trials)[0].findings[0].verdict


def test_the_next_campaign_goes_past_the_best_end_within_lustres_limits():
    def values(options):
        trials = campaign(0, "normal", 2, options=options)
        (action,) = recommend.next_campaign(trials, recommend.contests(trials))
        return {int(option["osc.max_rpcs_in_flight"]) for option in action.options}

    assert values([{}, PLANTED]) == {32, 64, 128}
    assert 128 in values([{}, OPTIONS[1], PLANTED])
    assert list(recommend.steps_further(OPTIONS[-1], OPTIONS)) == [OPTIONS[-1]] * 2

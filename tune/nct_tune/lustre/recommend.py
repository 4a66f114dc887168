"""Which options of a campaign surely beat its baseline, and what to try next."""

from __future__ import annotations

import math
import statistics
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from ..settings import TUNABLE
from ..units import format_size, parse_size
from . import mdtest
from .campaign_file import MOST_ITEMS, Action
from .history import Trial
from .measures import OPERATIONS_PER_SECOND
from .parameters import LARGEST, Changes, describe, leaf_of, parameters_in
from .runner import distinct

# For all of a campaign's comparisons together. Half of 5%, since times are not quite normal.
SIGNIFICANCE = 0.025
LEAST_GAIN = 1.03
FEWEST_RUNS = 3
BEST_FEW = 3
USUAL_PARAMETERS: list[Changes] = [
    {"osc.max_dirty_mb": "512", "osc.max_rpcs_in_flight": "32"},
    {"osc.max_pages_per_rpc": "1024"},
    {"llite.max_read_ahead_mb": "1024", "llite.max_read_ahead_per_file_mb": "256"},
]
USUAL_FOR_METADATA: list[Changes] = [
    {"mdc.max_rpcs_in_flight": "32"},
    {"llite.statahead_max": "256"},
]
USUAL_HINTS: list[Changes] = [
    {"hints.nct_ds_method": "adaptive"},
    {"hints.nct_buffer_size": "16M", "hints.nct_queue_depth": "128"},
    {"hints.striping_factor": "-1", "hints.striping_unit": "4M"},
]


@dataclass(frozen=True)
class Finding:
    changes: Changes
    runs: int
    gain: float
    is_sure: bool
    has_enough_runs: bool

    @property
    def verdict(self) -> str:
        if not self.has_enough_runs:
            return f"too few runs; it takes {FEWEST_RUNS}"
        if self.is_sure:
            return "recommended"
        return "may be noise" if self.gain >= LEAST_GAIN else "no gain"


@dataclass(frozen=True)
class Contest:
    """One command of one action."""

    action: int
    command: str
    unit: str
    findings: list[Finding]  # the fastest first

    @property
    def winner(self) -> Finding | None:
        return next((each for each in self.findings if each.is_sure), None)


def score(trial: Trial) -> float:
    """Of all its operations; a logarithm, since noise and gains are factors."""
    measures = trial.outcome.measures
    steady = [each for each in measures if not mdtest.is_of_the_tree(each)]
    return statistics.fmean(math.log(each.speed) for each in steady or measures)


def sure_gains(baseline: list[float], samples: list[list[float]], level: float) -> list[bool]:
    """Dunnett's test pools the variances, so an erratic option must also pass Welch's alone."""
    from scipy.stats import dunnett, ttest_ind  # SciPy takes a second to load

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # of equal values
        own = [ttest_ind(s, baseline, equal_var=False, alternative="greater") for s in samples]
        passed = [bool(each.pvalue < level) for each in own]
        if not any(passed):
            return passed
        pooled = dunnett(*samples, control=baseline, alternative="greater", random_state=0).pvalue
    return [alone and bool(p < level) for alone, p in zip(passed, pooled)]


def findings_of(trials: Sequence[Trial], level: float) -> Iterator[Finding]:
    scores, options = defaultdict(list), {}
    for trial in trials:
        scores[describe(trial.changes)].append(score(trial))
        options[describe(trial.changes)] = trial.changes
    if not (baseline := scores.pop(describe({}), None)):
        return
    tested = [name for name in scores if min(len(scores[name]), len(baseline)) >= FEWEST_RUNS]
    sure = dict(zip(tested, sure_gains(baseline, [scores[n] for n in tested], level)))
    for name, own in scores.items():
        gain = math.exp(statistics.fmean(own) - statistics.fmean(baseline))
        is_sure = sure.get(name, False) and gain >= LEAST_GAIN
        yield Finding(options[name], len(own), gain, is_sure, name in sure)


def contests(trials: Sequence[Trial]) -> list[Contest]:
    """Only runs that took turns are compared, since a file system's load drifts."""
    groups = defaultdict(list)
    for trial in trials:
        if trial.outcome.verdict == "ok":
            groups[trial.action, trial.command, trial.outcome.measures[0].unit].append(trial)
    return [
        Contest(*place, sorted(found, key=lambda finding: -finding.gain))
        for place, group in groups.items()
        if (found := list(findings_of(group, SIGNIFICANCE / len(groups))))
    ]


def amount(key: str, value: str) -> int | None:
    """None if it is no size or count that could be doubled."""
    scales = leaf_of(key) in TUNABLE or any(w in key for w in ("max", "size", "unit", "factor"))
    try:
        return parse_size(value) or None if scales else None
    except ValueError:
        return None


def steps_further(best: Changes, tried: Sequence[Changes]) -> Iterator[Changes]:
    """Past the end of the range that was tried, where the best lies at that end."""
    for factor, end in ((2, max), (0.5, min)):
        moved = {}
        for key, value in best.items():
            seen = [size for each in tried if (size := amount(key, each.get(key, "")))]
            if (size := amount(key, value)) and size == end(seen):
                size = max(min(int(size * factor), LARGEST.get(leaf_of(key), 2**40)), 1)
                moved[key] = str(size) if value.isdigit() else format_size(size)
        yield best | moved


def usual_options(contest: Contest, tried: Sequence[Changes]) -> list[Changes]:
    """None is for a server: its settings come up only once a campaign has named them."""
    has_lustre = any(map(parameters_in, tried))
    if contest.unit == OPERATIONS_PER_SECOND:
        return USUAL_FOR_METADATA if has_lustre else []
    return USUAL_PARAMETERS if has_lustre else USUAL_HINTS


def next_options(contest: Contest, tried: Sequence[Changes]) -> list[Changes]:
    hopeful = [each.changes for each in contest.findings if each.gain >= LEAST_GAIN][:BEST_FEW]
    options = list(hopeful)
    options += [a | b for a, b in combinations(hopeful, 2) if not a.keys() & b.keys()]
    base = contest.winner.changes if contest.winner else {}
    measured = [each.changes for each in contest.findings]
    options += steps_further(base, measured) if base else []
    usual = usual_options(contest, tried)
    options += [base | new for new in usual if not any(new.keys() & old.keys() for old in tried)]
    return distinct([dict(sorted(changes.items())) for changes in options])


def next_campaign(trials: Sequence[Trial], found: Sequence[Contest]) -> list[Action]:
    """The hopefuls again, their combinations, a step further, and what is still untried."""
    tried = distinct([trial.changes for trial in trials])
    actions = [Action(next_options(contest, tried), [contest.command]) for contest in found]
    return [action for action in actions if action.options][:MOST_ITEMS]

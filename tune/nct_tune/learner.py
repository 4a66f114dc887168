"""Rules from observations: a small decision tree, which must prove itself on held-out patterns."""

import itertools
import math
import random
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from scipy.stats import ttest_1samp
from sklearn.model_selection import GroupKFold
from sklearn.tree import DecisionTreeRegressor

from .observations import Observation
from .profile import Profile, Rule

FEWEST_PATTERNS = 8
FEWEST_IN_LEAF = 3
MOST_LEAVES = 8
FOLDS = 8
LEAST_GAIN = math.log(1.02)
# How much worse a bad setting is must not decide the splits.
WORST_LOSS = math.log(0.75)
# The folds share most of their patterns, so their results are not quite independent.
SIGNIFICANCE = 0.01

Box = list[tuple[int, int]]  # exponents from and past, of the data and of the holes


@dataclass(frozen=True)
class Lesson:
    case: str
    patterns: int
    rules: list[Rule]  # empty unless they beat the built-in model
    verdict: str


def leaves(tree: Any, node: int, box: Box) -> Iterator[tuple[int, Box]]:
    if tree.children_left[node] < 0:
        yield node, box
        return
    axis, cut = tree.feature[node], math.floor(tree.threshold[node]) + 1
    for child, sides in (
        (tree.children_left[node], (box[axis][0], cut)),
        (tree.children_right[node], (cut, box[axis][1])),
    ):
        yield from leaves(tree, child, [sides if i == axis else old for i, old in enumerate(box)])


def rule_for(members: Sequence[Observation], box: Box) -> Iterator[Rule]:
    """The setting whose mean gain is best once its standard error is taken off, if any gains."""
    scores = []
    for setting in sorted({setting for member in members for setting in member.gains}):
        gains = [member.gains[setting] for member in members if setting in member.gains]
        if len(gains) >= max(FEWEST_IN_LEAF, len(members) / 2):
            mean = statistics.fmean(gains)
            scores.append((mean - statistics.stdev(gains) / math.sqrt(len(gains)), mean, setting))
    score, mean, best = max(scores, default=(0, 0, ()))
    if score > LEAST_GAIN:
        data, holes = ((1 << least, 1 << past) for least, past in box)
        yield Rule(members[0].case, data, holes, best, math.exp(mean))


def fit(observations: Sequence[Observation]) -> list[Rule]:
    """No rule reaches past the sizes that were seen."""
    even = [each for each in observations if each.is_even]
    if not even:
        return []
    settings = sorted({setting for each in even for setting in each.gains})
    points = [each.point for each in even]
    gains = [[max(each.gains.get(s, 0), WORST_LOSS) for s in settings] for each in even]
    tree = DecisionTreeRegressor(
        max_leaf_nodes=MOST_LEAVES, min_samples_leaf=FEWEST_IN_LEAF, random_state=0
    ).fit(points, gains)
    places = tree.apply(points)
    seen = [(min(axis), max(axis) + 1) for axis in zip(*points)]
    return [
        rule
        for leaf, box in leaves(tree.tree_, 0, seen)
        for rule in rule_for([each for each, at in zip(even, places) if at == leaf], box)
    ]


def held_out_gains(observations: Sequence[Observation]) -> list[float]:
    """For each pattern that a rule fitted without it changes, what that was measured to gain."""
    patterns = [str(each.pattern) for each in observations]
    gains: dict[str, list[float]] = {}
    # In their own order, a grid's patterns would fall into the folds row by row.
    distinct = sorted(set(patterns))
    places = dict(zip(random.Random(0).sample(distinct, len(distinct)), itertools.count()))
    for train, test in GroupKFold(FOLDS).split(patterns, groups=[places[p] for p in patterns]):
        rules = Profile(rules=fit([observations[index] for index in train]))
        for index in test:
            each = observations[index]
            if (rule := rules.rule_for(each.case, each.signature)) and rule.setting in each.gains:
                gains.setdefault(patterns[index], []).append(each.gains[rule.setting])
    return [statistics.fmean(values) for values in gains.values()]


def is_significant(gains: Sequence[float]) -> bool:
    if len(gains) < FEWEST_IN_LEAF or statistics.fmean(gains) < LEAST_GAIN:
        return False
    if statistics.stdev(gains) < 1e-9:
        return True
    return bool(ttest_1samp(gains, 0, alternative="greater").pvalue < SIGNIFICANCE)


def learn(case: str, observations: Sequence[Observation]) -> Lesson:
    patterns = len({each.pattern for each in observations})
    if patterns < FEWEST_PATTERNS:
        return Lesson(case, patterns, [], f"too few to cross-validate; it takes {FEWEST_PATTERNS}")
    gains = held_out_gains(observations)
    figures = f"{math.exp(sum(gains) / patterns):.2f}x on held-out patterns ({len(gains)} changed)"
    if is_significant(gains) and (rules := fit(observations)):
        return Lesson(case, patterns, rules, f"rules beat the built-in model, with {figures}")
    return Lesson(case, patterns, [], f"no rules surely beat the built-in model, at {figures}")

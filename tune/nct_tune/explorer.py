"""Which patterns to measure next: those for which it is least clear which setting is best."""

import math
from collections.abc import Sequence
from itertools import product

import numpy
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from .cells import Cell, regular
from .learner import WORST_LOSS
from .observations import Observation
from .settings import CANDIDATES, setting_of

POINTS = list(product(range(3, 21), range(3, 23)))  # exponents of the data and of the holes
# Gains spread by about 30%, change over some four powers of two, and are measured to 7%.
KERNEL = ConstantKernel(0.3**2) * Matern(4.0)
NOISE = 0.07**2
NEAREST = 3


def doubt(observations: Sequence[Observation]) -> list[float]:
    """At each point, by how much some setting might yet beat the one that seems best."""
    means, deviations = [numpy.zeros(len(POINTS))], [numpy.zeros(len(POINTS))]
    for setting in filter(None, map(setting_of, CANDIDATES.values())):
        model = GaussianProcessRegressor(KERNEL, alpha=NOISE, optimizer=None)
        if known := [each for each in observations if each.is_even and setting in each.gains]:
            gains = [max(each.gains[setting], WORST_LOSS) for each in known]
            model.fit([each.point for each in known], gains)
        mean, deviation = model.predict(numpy.array(POINTS), return_std=True)
        means.append(mean)
        deviations.append(deviation)
    mean, deviation = numpy.array(means), numpy.array(deviations)
    leaders, columns = mean.argmax(axis=0), numpy.arange(len(POINTS))
    upsets = mean - mean[leaders, columns] + 2 * numpy.hypot(deviation, deviation[leaders, columns])
    upsets[leaders, columns] = 0
    return [float(value) for value in upsets.max(axis=0)]


def next_cells(observations: Sequence[Observation], count: int) -> list[Cell]:
    """Apart from each other, since one of them will also settle its neighbours."""
    chosen: list[tuple[int, int]] = []
    for _, point in sorted(zip(doubt(observations), POINTS), reverse=True):
        if len(chosen) < count and all(math.dist(point, other) >= NEAREST for other in chosen):
            chosen.append(point)
    return [regular(3 << data >> 1, 3 << hole >> 1) for data, hole in chosen]

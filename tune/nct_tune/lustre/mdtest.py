"""Reads the text that mdtest prints, since it has no summary in JSON."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .measures import OPERATIONS_PER_SECOND, Measure

# No pattern is tied to the start of a line, where a launcher may put the rank.
BANNER = r"\bmdtest-\S+ was launched with"
# Version 4 goes on after an operation has failed, counts it as done, and exits with 0.
FAULT = r"WARNING: unable to .*/(?:file|dir)\.mdtest\..*|ERROR: verifying the data.*"
# Up to 3.3, a colon follows the phase. A row ends in its mean and its deviation.
ROW = r"((?:Directory|File|Tree) [a-z]+) *:?((?: +-?(?:[0-9.]+|inf|nan)){4,7}) *$"


def has_printed(output: str) -> bool:
    return bool(re.search(BANNER, output))


def fault_in(output: str) -> str | None:
    found = re.search(FAULT, output)
    return found and found[0]


def measures(output: str) -> Iterator[Measure]:
    """A phase that did not run has a rate of 0. There is one table for each number of tasks."""
    tables = re.findall(r"(?s)\bSUMMARY(?: rate|:)(.*?)(?=\bSUMMARY|\Z)", output)
    if not tables:
        raise ValueError("mdtest printed no summary of rates; if it has -Z, give it -P instead")
    for phase, numbers in re.findall(ROW, "\n".join(tables), re.MULTILINE):
        mean, deviation = map(float, numbers.split()[-2:])
        if mean:
            yield Measure(phase.lower(), mean, deviation, OPERATIONS_PER_SECOND)


def is_of_the_tree(measure: Measure) -> bool:
    """Rank 0 alone times the tree, which is by default a single directory."""
    return measure.unit == OPERATIONS_PER_SECOND and measure.operation.startswith("tree ")

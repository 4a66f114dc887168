"""One CSV row for each contender in each cell."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from .table import Table

COLUMNS = [
    "campaign",
    "scenario",
    "cell",
    "data",
    "hole",
    "blocks",
    "contender",
    "verdict",
    "problem",
    "samples",
    "bytes_per_call",
    "median",
    "slowest",
    "fastest",
    "baseline",
    "ratio",
    "expected",
    "contiguous",
]


def as_text(value: object) -> object:
    """Keeps a spreadsheet from taking a name for a formula, a date or a number."""
    if isinstance(value, str) and value and not value[0].isalpha():
        return f"'{value}"
    return value


def rows(table: Table, baseline: str) -> Iterator[list[object]]:
    model = table.model
    for name in (contender.name for contender in table.contenders):
        ratios = table.ratios(name, table.rivals(baseline))
        for cell in table.scenario.cells:
            entry, ratio = table.entry(cell, name), ratios.get(cell)
            if not entry.results:
                continue
            result, rates = entry.fault or entry.results[0], entry.rates
            yield [
                *(table.campaign.plan.name, table.scenario.name),
                *(cell.name, cell.data, cell.hole, cell.blocks),
                *(name, result.verdict, result.problem, len(rates)),
                min(each.bytes_per_call for each in entry.results),
                *(table.median(cell, name), min(rates, default=None), max(rates, default=None)),
                *(ratio and ratio.rival, ratio and ratio.value),
                *(model and model.expected(cell), model and model.bandwidth),
            ]


def all_rows(tables: Sequence[Table], baseline: str | None) -> Iterator[list[object]]:
    for table in tables:
        yield from rows(table, baseline or table.baselines()[0])


def write_csv(path: Path, columns: Sequence[str], found: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([as_text(value) for value in row] for row in found)

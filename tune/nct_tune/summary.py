"""How one contender fared in a scenario, in a few lines."""

import statistics
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from .cells import regular
from .table import Ratio, Table
from .units import format_size

FLOOR = 0.9
NEAR = 0.9
DENSE = 0.5


@dataclass(frozen=True)
class Summary:
    title: str
    findings: list[tuple[str, str]]
    faults: list[str]
    matrix_title: str
    matrix: list[list[str]]  # with its headings in the first row and column
    others: list[tuple[str, str]]  # the ratios of the patterns off the grid


def times(value: float) -> str:
    return f"{value:.2f}" if value < 10 else f"{value:.0f}"


def describe(ratio: Ratio) -> str:
    low, high = ratio.interval()
    return (
        f"{times(ratio.value)}x {ratio.rival} at {ratio.cell.name} "
        f"(95%: {times(low)} to {times(high)})"
    )


def ranked(table: Table, subject: str, rivals: list[str]) -> list[Ratio]:
    return sorted(table.ratios(subject, rivals).values(), key=lambda ratio: ratio.value)


def mean(table: Table, ratios: Collection[Ratio]) -> str:
    value = statistics.geometric_mean(ratio.value for ratio in ratios)
    return f"{times(value)}x (geometric mean, {len(ratios)} of {len(table.scenario.cells)} cells)"


def against_peers(table: Table, subject: str, floor: float) -> Iterator[tuple[str, str]]:
    peers = [peer for peer in table.peers if peer != subject]
    for peer in peers:
        if ratios := ranked(table, subject, [peer]):
            yield f"Against {peer}", mean(table, ratios)
    if ratios := ranked(table, subject, [peer for peer in table.exact_peers if peer != subject]):
        yield "Against the best peer that rewrites no holes", mean(table, ratios)
        yield "Worst cell against those", describe(ratios[0])
    if ratios := ranked(table, subject, peers):
        yield "Against the best peer", mean(table, ratios)
        yield "Worst cell", describe(ratios[0])
        misses = [r for r in ratios if r.value < floor and r.interval()[1] < floor]
        yield f"Cells that miss {floor:g}x", str(len(misses))
        yield from (("Miss", describe(miss)) for miss in misses)


def against_methods(table: Table, subject: str) -> Iterator[tuple[str, str]]:
    if ratios := ranked(table, subject, [name for name in table.methods if name != subject]):
        near = sum(ratio.value >= NEAR for ratio in ratios)
        yield (
            "Within 10% of the best fixed method",
            f"{near / len(ratios):.0%} ({near} of {len(ratios)} cells)",
        )
        yield from (("Behind", describe(ratio)) for ratio in ratios if ratio.value < NEAR)


def against_model(table: Table) -> Iterator[tuple[str, str]]:
    if model := table.model:
        yield (
            "Contiguous I/O",
            f"{model.bandwidth / 1e6:.0f} MB/s, {model.latency * 1e6:.1f} us for a small call",
        )


def against_plain_calls(table: Table, subject: str) -> Iterator[tuple[str, str]]:
    """In a cell with no holes, a peer's call is one system call."""
    cells = table.scenario.cells
    plain = [
        max(rates)
        for cell in cells
        if cell.hole == 0
        if (rates := [rate for peer in table.peers if (rate := table.median(cell, peer))])
    ]
    spans = {
        cell.name: rate * (cell.data + cell.hole) / cell.data
        for cell in cells
        if cell.hole and cell.data >= DENSE * (cell.data + cell.hole)
        if (rate := table.median(cell, subject))
    }
    if plain and spans:
        speed, least = statistics.median(plain), min(spans, key=spans.__getitem__)
        yield (
            "Span of dense cells",
            (
                f"{statistics.geometric_mean(spans.values()) / speed:.0%} of a plain call's speed; "
                f"least {spans[least] / speed:.0%} at {least}"
            ),
        )


def faults(table: Table) -> list[str]:
    found = defaultdict(list)
    for entry in table.entries.values():
        if fault := entry.fault:
            found[fault.contender, fault.verdict].append(fault)
    lines = [
        f"{contender} does not count in {len(each)} cell(s), as {verdict}; "
        f"at {each[0].cell}: {each[0].problem}"
        for (contender, verdict), each in found.items()
    ]
    if not table.campaign.finished:
        lines.append("The campaign is unfinished; its command resumes it.")
    return lines


def summarise(table: Table, subject: str, baseline: str, floor: float) -> Summary:
    ratios = table.ratios(subject, table.rivals(baseline))
    shown = defaultdict(lambda: "-", {cell: times(ratio.value) for cell, ratio in ratios.items()})
    data_sizes, holes = table.axes()
    rows = [[format_size(d), *(shown[regular(d, hole)] for hole in holes)] for d in data_sizes]
    return Summary(
        title=table.title,
        findings=[
            *against_peers(table, subject, floor),
            *against_methods(table, subject),
            *against_model(table),
            *against_plain_calls(table, subject),
        ],
        faults=faults(table),
        matrix_title=f"{subject} over {baseline}",
        matrix=[["data\\hole", *map(format_size, holes)], *rows] if rows else [],
        others=[(cell.name, shown[cell]) for cell in table.scenario.cells if not cell.is_regular],
    )

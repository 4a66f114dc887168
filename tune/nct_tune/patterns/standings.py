"""The medians and ratios of a comparison, as text and as charts."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from .. import text
from ..figures import Figure, axis, figure, label
from ..summary import times
from .comparison import Comparison, Contender, Pass

COLUMNS = ["comparison", "direction", "pattern", "collective", "fills_range", "contender"]
COLUMNS += ["verdict", "problem", "samples", "median", "slowest", "fastest"]
COLUMNS += ["over_best", "over_host"]
NOTES = "* The writes leave holes.  ' One pass only.  The means leave out independent patterns."


@dataclass(frozen=True)
class Row:
    """One pattern in one direction."""

    pattern: str
    passes: list[Pass]
    contenders: Sequence[Contender]

    @property
    def collective(self) -> bool:
        return self.passes[0].collective

    @property
    def fills_range(self) -> bool:
        return all(each.fills_range for each in self.passes if each.fills_range is not None)

    def fault(self, name: str | None) -> Pass | None:
        return next((p for p in self.passes if p.contender == name and p.verdict != "ok"), None)

    def rates(self, name: str | None) -> list[float]:
        """One fault voids all of a contender's passes."""
        own = [] if self.fault(name) else [p for p in self.passes if p.contender == name]
        return [each.bytes / each.seconds for each in own]

    def median(self, name: str | None) -> float | None:
        return statistics.median(rates) if (rates := self.rates(name)) else None

    def ratio(self, contender: Contender, rivals: Sequence[str | None]) -> float | None:
        own, best = (
            self.median(contender.name),
            max((self.median(r) or 0 for r in rivals), default=0),
        )
        return own / best if own and best else None

    def over_best(self, contender: Contender) -> float | None:
        return self.ratio(contender, [each.name for each in self.contenders if not each.host])

    def over_host(self, contender: Contender) -> float | None:
        return self.ratio(contender, [contender.host])

    def speed_text(self, name: str) -> str:
        if fault := self.fault(name):
            return fault.verdict.upper()
        if not (median := self.median(name)):
            return "-"
        return f"{median / 1e6:,.{0 if median >= 1e7 else 2}f}" + "'" * (len(self.rates(name)) == 1)


Measure = Callable[[Row, Contender], "float | None"]
MEASURES: dict[str, Measure] = {"best": Row.over_best, "host": Row.over_host}


def ratio_text(ratio: float | None) -> str:
    return f"{times(ratio)}x" if ratio else "-"


@dataclass(frozen=True)
class Standings:
    """One direction of a comparison."""

    comparison: Comparison
    direction: str
    rows: list[Row]

    @property
    def title(self) -> str:
        setup, unfinished = self.comparison.setup, ", unfinished" * (not self.comparison.finished)
        return f"{setup.name}: {self.direction}s on {setup.ranks} ranks{unfinished}"

    @property
    def subjects(self) -> list[Contender]:
        return [each for each in self.comparison.setup.contenders if each.host]

    def name_of(self, row: Row) -> str:
        holes = "*" * (self.direction == "write" and not row.fills_range)
        return row.pattern + holes + " (independent)" * (not row.collective)

    def faults(self) -> list[str]:
        passes = [each for row in self.rows for each in row.passes if each.verdict != "ok"]
        return [f"{p.contender} on {p.pattern}: {p.verdict}: {p.problem}" for p in passes]

    def speeds(self) -> list[list[str]]:
        names = [each.name for each in self.comparison.setup.contenders]
        ratios = [(each, over) for over in MEASURES for each in self.subjects]
        return [["MB/s", *names, *(f"{each.name}/{over}" for each, over in ratios)]] + [
            [
                self.name_of(row),
                *(row.speed_text(name) for name in names),
                *(ratio_text(MEASURES[over](row, each)) for each, over in ratios),
            ]
            for row in self.rows
        ]

    def means(self) -> list[list[str]]:
        table = [["Collective patterns", "Over", "Counted", "Geometric mean", "Worst"]]
        collective = [row for row in self.rows if row.collective]
        groups = {"": collective}
        if self.direction == "write" and not all(row.fills_range for row in collective):
            groups[", without holes"] = [row for row in collective if row.fills_range]
        for suffix, rows in groups.items():
            for each in self.subjects:
                for over, measure in MEASURES.items():
                    ratios = {r.pattern: ratio for r in rows if (ratio := measure(r, each))}
                    rival = "best stock" if over == "best" else str(each.host)
                    table += (
                        [[each.name + suffix, rival, *sum_up(ratios, len(rows))]] if ratios else []
                    )
        return table

    def plain(self) -> str:
        blocks = [f"== {self.title} ==", *(f"! {text.printable(f)}" for f in self.faults())]
        blocks += [text.columns(self.speeds(), ">"), NOTES, ""]
        means = self.means()
        return "\n".join(blocks + [text.columns(means, "<"), ""] * (len(means) > 1)) + "\n"

    def markdown(self) -> str:
        blocks = [
            f"### {text.escape(self.title)}",
            "\n".join(f"- **{text.escape(fault)}**" for fault in self.faults()),
            text.markdown_table(self.speeds(), "---:"),
            text.escape(NOTES),
            text.markdown_table(self.means(), "---"),
        ]
        return "\n\n".join(filter(None, blocks)) + "\n\n"

    def chart(self, title: str, unit: str, bars: dict[str, list[float | None]]) -> Figure:
        x = [label(self.name_of(row)) for row in self.rows]
        traces = [{"type": "bar", "name": label(name), "x": x, "y": y} for name, y in bars.items()]
        drawn = figure(f"{title}: {self.title}", traces, axis("", "category"), axis(unit, "log"))
        drawn["layout"]["showlegend"] = True
        return drawn

    def charts(self) -> list[Figure]:
        ratios = {each.name: [row.over_best(each) for row in self.rows] for each in self.subjects}
        speeds = {
            each.name: [(m := row.median(each.name)) and m / 1e6 for row in self.rows]
            for each in self.comparison.setup.contenders
        }
        gains = self.chart("Speed over the best stock MPI", "Ratio", ratios)
        par = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": 1, "y1": 1}
        gains["layout"]["shapes"] = [par]
        return [gains] * bool(ratios) + [self.chart("Speed", "MB/s", speeds)]

    def records(self) -> Iterator[list[object]]:
        for row in self.rows:
            for each in self.comparison.setup.contenders:
                fault, rates = row.fault(each.name), row.rates(each.name)
                if not (fault or rates):
                    continue
                yield [
                    *(self.comparison.setup.name, self.direction, row.pattern),
                    *(int(row.collective), int(row.fills_range), each.name),
                    *((fault.verdict, fault.problem) if fault else ("ok", "")),
                    *(len(rates), row.median(each.name)),
                    *(min(rates, default=None), max(rates, default=None)),
                    *(row.over_best(each), row.over_host(each)),
                ]


def sum_up(ratios: dict[str, float], of: int) -> list[str]:
    worst = min(ratios, key=lambda pattern: ratios[pattern])
    mean = statistics.geometric_mean(ratios.values())
    return [f"{len(ratios)} of {of}", ratio_text(mean), f"{ratio_text(ratios[worst])} at {worst}"]


def standings_of(comparison: Comparison) -> list[Standings]:
    found: dict[str, dict[str, Row]] = {}
    for each in comparison.passes:
        empty = Row(each.pattern, [], comparison.setup.contenders)
        found.setdefault(each.direction, {}).setdefault(each.pattern, empty).passes.append(each)
    return [Standings(comparison, way, list(rows.values())) for way, rows in found.items()]

"""The report as one HTML page that needs nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass

import jinja2
from plotly.offline import get_plotlyjs  # type: ignore[import-untyped, unused-ignore]

from . import figures
from .lustre.parameters import describe
from .lustre.views import Views
from .patterns.standings import NOTES, Standings
from .summary import Summary
from .table import Table


@dataclass(frozen=True)
class Section:
    table: Table
    summary: Summary
    subject: str
    baseline: str
    libraries: dict[str, str]

    def heat_maps(self) -> list[figures.Figure]:
        """The subject's comes first."""
        others = [c.name for c in self.table.contenders if c.name != self.baseline]
        names = dict.fromkeys([self.subject, *others]) if self.summary.matrix else {}
        return [figures.heat_map(self.table, name, self.baseline) for name in names]

    def curves(self) -> list[figures.Figure]:
        return figures.curves(self.table)


def render(sections: Sequence[Section], views: Views, standings: Sequence[Standings]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("nct_tune", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return templates.get_template("page.html").render(
        sections=sections,
        views=views,
        standings=standings,
        notes=NOTES,
        describe=describe,
        plotly=get_plotlyjs(),
    )

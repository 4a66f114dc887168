"""nct-tune report: from the store to a page, a CSV file and a summary."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import click

from . import TuneError, as_text, export, text
from .contenders import require_known
from .lustre import views
from .lustre.history import History
from .options import store_option
from .page import Section, render
from .patterns import comparison, standings
from .slurm import open_store
from .store import Campaign, Store
from .summary import FLOOR, summarise
from .table import Table


def select(store: Store, wanted: Sequence[str]) -> list[Campaign]:
    """A name stands for its latest campaign."""
    latest = {each.plan.name: each for each in store.campaigns()}
    known = {str(each.id): each for each in store.campaigns()} | latest
    require_known("campaign", wanted, list(known))
    return [known[name] for name in wanted or latest]


def gather(store: Store, wanted: Sequence[str]) -> tuple[list[Campaign], views.Views]:
    """Grids, and the runs of nct-tune lustre. A number stands for a grid."""
    history = History(store)
    series = [each for each in history.series() if not wanted or each.name in wanted]
    names = {each.name for each in series} - {each.plan.name for each in store.campaigns()}
    of_grids = [name for name in wanted if name not in names]
    grids = select(store, of_grids) if of_grids or not wanted else []
    shown = views.Views(series, history.snapshots() if series or not wanted else {})
    return grids, shown


def gather_all(
    store: Store, wanted: Sequence[str]
) -> tuple[list[Campaign], views.Views, list[standings.Standings]]:
    """Also the comparisons of nct-tune patterns. A name may stand for a grid as well."""
    latest = comparison.latest(store)
    numbers = [number for name, number in latest.items() if not wanted or name in wanted]
    tables = [each for n in numbers for each in standings.standings_of(comparison.load(store, n))]
    taken = {each.plan.name for each in store.campaigns()}
    taken |= {each.name for each in History(store).series()}
    others = [name for name in wanted if name in taken or name not in latest]
    grids, shown = gather(store, others) if others or not wanted else ([], views.Views([], {}))
    if not (grids or shown.series or shown.snapshots or tables):
        raise TuneError("the store holds no campaign; run nct-tune grid first")
    return grids, shown, tables


def section(
    store: Store, table: Table, subject: str | None, baseline: str | None, floor: float
) -> Section:
    subject, baseline = subject or table.subject(), baseline or table.baselines()[0]
    require_known("contender", [subject], [each.name for each in table.contenders])
    require_known("baseline", [baseline], table.baselines())
    summary = summarise(table, subject, baseline, floor)
    return Section(table, summary, subject, baseline, store.libraries(table.campaign))


@click.command()
@click.argument("campaigns", nargs=-1)
@store_option(exists=True)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="nct-tune.html",
    help="The page. The CSV file goes beside it.",
)
@click.option("--subject", help="The contender to sum up.  [default: the first with NCT]")
@click.option(
    "--baseline", help="A contender, best-peer, best-exact or best-method.  [default: best-peer]"
)
@click.option("--floor", default=FLOOR, help="A cell misses if its interval lies below this.")
@click.option("--markdown", is_flag=True, help="Print the summary as Markdown.")
def report(
    campaigns: Sequence[str],
    store: Path,
    output: Path,
    subject: str | None,
    baseline: str | None,
    floor: float,
    markdown: bool,
) -> None:
    """Report on CAMPAIGNS, by name or number; by default on the latest of each name."""
    csv, runs = output.with_suffix(".csv"), output.with_name(f"{output.stem}-runs.csv")
    patterns = output.with_name(f"{output.stem}-patterns.csv")
    if len({path.resolve() for path in (store, output, csv, runs, patterns)}) < 5:
        raise TuneError("the store, the page and its CSV file need three different names")
    with open_store(store) as opened:
        grids, shown, compared = gather_all(opened, campaigns)
        sections = [
            section(opened, Table(opened, campaign, scenario), subject, baseline, floor)
            for campaign in grids
            for scenario in campaign.plan.scenarios
        ]
    output.write_text(as_text(render(sections, shown, compared)), encoding="utf-8")
    tables = [each.table for each in sections]
    export.write_csv(csv, export.COLUMNS, export.all_rows(tables, baseline))
    if shown.series:
        export.write_csv(runs, views.COLUMNS, shown.rows())
    if compared:
        records = (record for each in compared for record in each.records())
        export.write_csv(patterns, standings.COLUMNS, records)
    for table in compared:
        click.echo(table.markdown() if markdown else table.plain(), nl=False)
    show = text.markdown if markdown else text.plain
    click.echo("\n".join(show(each.summary) for each in sections), nl=False)
    written = [output, csv] + [runs] * bool(shown.series) + [patterns] * bool(compared)
    click.echo(f"Wrote {' and '.join(map(str, written))}", err=True)

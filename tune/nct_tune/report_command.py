"""nct-tune report: from the store to a page, a CSV file and a summary."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import click

from . import TuneError, text
from .contenders import require_known
from .export import write_csv
from .options import store_option
from .page import Section, render
from .store import Campaign, Store
from .summary import FLOOR, summarise
from .table import Table


def select(store: Store, wanted: Sequence[str]) -> list[Campaign]:
    """A name stands for its latest campaign."""
    latest = {each.plan.name: each for each in store.campaigns()}
    if not latest:
        raise TuneError("the store holds no campaign; run nct-tune grid first")
    known = {str(each.id): each for each in store.campaigns()} | latest
    require_known("campaign", wanted, list(known))
    return [known[name] for name in wanted or latest]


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
@click.option("--baseline", help="A contender, best-peer or best-method.  [default: best-peer]")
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
    csv = output.with_suffix(".csv")
    if len({path.resolve() for path in (store, output, csv)}) < 3:
        raise TuneError("the store, the page and its CSV file need three different names")
    with closing(Store(store)) as opened:
        sections = [
            section(opened, Table(opened, campaign, scenario), subject, baseline, floor)
            for campaign in select(opened, campaigns)
            for scenario in campaign.plan.scenarios
        ]
    output.write_text(render(sections), encoding="utf-8")
    write_csv(csv, [each.table for each in sections], baseline)
    show = text.markdown if markdown else text.plain
    click.echo("\n".join(show(each.summary) for each in sections), nl=False)
    click.echo(f"Wrote {output} and {csv}", err=True)

"""nct-tune report, on a store of format 1 as it was released."""

import json
import re
import sqlite3
from contextlib import closing
from html import unescape
from pathlib import Path

import pytest
from nct_tune.cells import regular
from nct_tune.model import fit


@pytest.fixture
def stored(tune):
    with closing(sqlite3.connect(tune.directory / "nct-tune.db")) as db:
        db.executescript(Path(__file__).with_name("store-1.sql").read_text())
    return tune


def figures(page):
    return [json.loads(unescape(text)) for text in re.findall(r"data-figure='([^']*)'", page)]


def test_format_1_opens_whole(stored):
    rows = stored.rows("--baseline peer")
    assert [(r["data"], r["contender"], r["samples"], float(r["ratio"])) for r in rows] == [
        ("8", "peer", "2", 1),
        ("64", "peer", "2", 1),
        ("8", "nct", "2", 4),
        ("64", "nct", "2", 0.5),
    ]


def test_the_page_has_its_charts_and_needs_no_other_file(stored):
    stored.run("report -o page.html")
    page = (stored.directory / "page.html").read_text()
    heat_map, *_, curves = figures(page)
    assert heat_map["data"][0]["text"] == [["4.00"], ["0.50"]]
    assert [trace["name"] for trace in curves["data"]] == [
        "peer",
        "nct",
        "expected",
        "contiguous I/O",
    ]
    markup = re.sub(r"<script>.*?</script>", "", page, flags=re.DOTALL)
    assert not re.search(r"\b(src|href)=", markup)


def test_names_stay_text(tune):
    name = "=1+1</script><img src=x>'"
    tune.scripted(["+<i>x:wrong=64", "y:"], f'--cell 8/8,64/8 --name "{name}"', status=1)
    (row,) = (row for row in tune.rows() if row["verdict"] == "wrong")
    assert [row[key][:2] for key in ("campaign", "contender", "problem")] == ["'=", "'+", "'="]
    page = (tune.directory / "nct-tune.html").read_text()
    assert not any(text in page for text in ("<img src=x>", "<i>x", "<b>bytes"))
    assert figures(page) and "<i>" not in json.dumps(figures(page))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("nothing", "there is no campaign 'nothing'"),
        ("--baseline nobody", "there is no baseline 'nobody'"),
        ("-o nct-tune.db", "three different names"),
    ],
)
def test_bad_options_are_named(stored, options, message):
    assert message in stored.run(f"report {options}", status=2)


def test_the_model_takes_the_better_of_blocks_and_sieving():
    model = fit("read", {"small read": 8 / 1e-3, "large read": 1e6})
    assert model.expected(regular(10, 30)) == pytest.approx(1e6 / 4)
    assert model.expected(regular(1000, 10**6)) == pytest.approx(1000 / 2e-3)


def test_dense_cells_are_held_against_a_peers_contiguous_call(tune):
    tune.scripted(
        ["peer:speed=100", "nct:nct_ds_method=adaptive,speed=40"], "--cell 8/0,8/8,8/64,24/8"
    )
    assert "65% of a plain call's speed; least 53% at 24/8" in tune.run("report")

"""The report in headless Chromium."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from nct_tune.lustre import campaign_file
from playwright.sync_api import sync_playwright

from .site_double import Site
from .tool import Tune

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
HOSTILE = "=</script><img src=x onerror=alert(1)><b>'"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def show(browser):
    page, troubles = browser.new_page(), []
    for event in ("pageerror", "dialog"):
        page.on(event, troubles.append)
    page.on("request", lambda sent: sent.is_navigation_request() or troubles.append(sent.url))

    def show(tune, store=None):
        if store:
            with closing(sqlite3.connect(tune.directory / "nct-tune.db")) as db:
                db.executescript(Path(__file__).with_name(store).read_text())
        tune.run("report")
        page.goto((tune.directory / "nct-tune.html").as_uri())
        return page

    yield show
    page.close()
    assert not troubles


def drawn(page, chart):
    return page.locator(chart).first.evaluate("chart => chart.data")


def test_a_grid_is_drawn(tune, show):
    page = show(tune, "store-1.sql")
    page.wait_for_selector(".heatmap-label")
    assert sorted(page.locator(".heatmap-label").all_text_contents()) == ["0.50", "4.00"]


def test_format_2_shows_runs_speeds_and_gains_over_a_chosen_baseline(tune, show):
    page = show(tune, "store-2.sql")
    assert page.locator("#runs tbody tr").count() == 7
    assert "refused osc.max_rpcs_in_flight=512" in page.inner_text("#runs .fault")
    write, read = drawn(page, ".speeds")
    assert (write["name"], read["name"]) == ("write", "read")
    assert write["x"] == pytest.approx([100, 130]) and write["error_x"]["array"] == [1, 2]
    assert page.locator(".speeds .errorbar").count() == 4
    assert drawn(page, ".gains")[0]["x"] == pytest.approx([0, 30])
    page.select_option(".benchmark select", index=1)
    assert drawn(page, ".gains")[0]["x"] == pytest.approx([100 / 1.3 - 100, 0])


def test_two_configurations_are_compared(tune, show):
    page = show(tune, "store-2.sql")
    cells = page.locator("#difference td")
    assert cells.all_text_contents() == ["osc.scratch.max_rpcs_in_flight", "8", "32"]
    page.locator("#difference select").last.select_option(index=0)
    assert cells.count() == 0 and page.is_visible("text=They do not differ")
    page.check("#difference input")
    assert "osc.scratch.max_dirty_mb" in cells.all_text_contents()


def test_the_next_campaign_is_downloaded(tune, show):
    page = show(tune, "store-2.sql")
    assert page.inner_text(".recommendation strong") == "osc.max_rpcs_in_flight=32"
    with page.expect_download() as download:
        page.click("text=Download the next campaign")
    (action,) = campaign_file.read(download.value.path()).actions
    assert action.commands == ["ior -w -r"] and {"osc.max_rpcs_in_flight": "64"} in action.options


def test_rates_of_mdtest_are_drawn_apart_from_its_older_wall_times(tune, show):
    page = show(tune, "store-4.sql")
    charts = page.locator(".speeds").evaluate_all(
        "all => all.map(chart => [chart.layout.xaxis.title.text, chart.data[0].x])"
    )
    assert charts == [["runs/s", [0.25]], ["ops/s", [2000, 3000]]]
    assert "MDS: mds1" in page.inner_text(".recommendation")


def test_names_and_commands_stay_text(tmp_path, show):
    site = Site(tune := Tune(tmp_path))
    tune.run(f"lustre snapshot {json.dumps(HOSTILE)}")
    action = {"benchmarks": [{"cmd": f"true {json.dumps(HOSTILE)}"}]}
    flags = f"--rounds 1 --name {json.dumps(HOSTILE)}"
    site.campaign([{"hints": {"note": HOSTILE}}], flags, action=action)
    page = show(tune)
    assert page.locator("img, b").count() == 0
    for place in ("#runs", "#difference tbody", ".recommendation", ".speeds .yaxislayer-above"):
        assert HOSTILE in page.text_content(place)
    assert {row["campaign"] for row in tune.rows(file="nct-tune-runs.csv")} == {f"'{HOSTILE}"}

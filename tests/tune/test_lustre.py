"""nct-tune lustre, against the lctl double."""

import itertools
import json
import shlex
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from .site_double import HOME, LLITE, MDC, OSC, Site, parameters
from .tool import BENCH, LAUNCHER, Tune

RPCS = {"osc": {"max_rpcs_in_flight": 32}}
EVERYTHING = {
    "llite": {
        "max_read_ahead_whole_mb": 100,
        "max_read_ahead_per_file_mb": 200,
        "max_read_ahead_mb": 400,
        "max_cached_mb": "2 GB",
    },
    "osc": {"max_dirty_mb": 16, "max_rpcs_in_flight": 64, "checksum_type": "adler"},
    "mdc": {"max_rpcs_in_flight": 4},
}


@pytest.fixture
def site(tune):
    return Site(tune)


@pytest.fixture
def two(tune):
    return Site(tune, ("here", "far"))


def test_show_gives_settings_alone_and_where_they_differ(two):
    two.write("far", parameters() | {f"{LLITE}.max_cached_mb": 7})
    shown = two.tune.run(f"lustre show --nodes here,far {two.remote} --filesystem scratch")
    assert "osc.scratch.checksum_type crc32c osc.scratch.checksums 1" in shown
    assert "max_cached_mb 1000; 7 on far" in shown
    assert "max_dirty_mb 32; 4 on here:OST0001 far:OST0001" in shown
    assert not any(word in shown for word in ("home", "stats", "grant", "kbytes"))
    assert two.tune.run("lustre show HOME*pages") == "osc.home-2.max_pages_per_rpc 256"


def test_an_option_is_set_in_the_order_that_lustre_needs_and_is_restored(site):
    site.campaign([EVERYTHING], "--rounds 1 --filesystem scratch", action=site.recorder())
    wanted = {f"{LLITE}.{leaf}": value for leaf, value in EVERYTHING["llite"].items()}
    wanted |= {f"{osc}.{leaf}": value for osc in OSC for leaf, value in EVERYTHING["osc"].items()}
    wanted |= {f"{MDC}.max_rpcs_in_flight": 4, f"{MDC}.max_mod_rpcs_in_flight": 3}
    assert site.seen() == [{}, wanted | {f"{LLITE}.max_cached_mb": 2048}]
    assert site.is_as_it_was()


def test_no_option_inherits_from_another(site):
    site.campaign([RPCS, {"llite": {"max_cached_mb": 5}}], "--rounds 2", action=site.recorder())
    assert list(map(len, site.seen())) == [0, 0, 1, 1, 4, 4]


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ({"osc": {"max_rpcs_in_flight": 512, "max_dirty_mb": 1024}}, "Numerical result out of"),
        ({"llite": {"max_read_ahead_mb": 9000}}, "max_read_ahead_mb=9000 on"),
        ({"osc": {"max_rpc_in_flight": 4}}, "has no setting osc.max_rpc_in_flight"),
        ({"osc": {"kbytesfree": 4}}, "has no setting osc.kbytesfree"),
    ],
)
def test_a_refused_or_clamped_option_is_reported_once_and_skipped(site, option, words):
    assert site.campaign([option], "--rounds 2", 1, site.recorder()).count(words) == 1
    assert site.seen() == [{}, {}]
    assert site.is_as_it_was()


def test_privilege_is_used_on_every_node(two):
    flags = f"--rounds 1 --nodes here,far {two.remote}"
    assert "Permission denied" in two.campaign([RPCS], flags, 1, LCTL_NEEDS="root")
    action = {"post": {"revert": False}}
    two.campaign([RPCS], f"{flags} --privilege 'env PRIVILEGE=root'", 0, action, LCTL_NEEDS="root")
    assert [two.values(node)[f"{HOME}.max_rpcs_in_flight"] for node in two.nodes] == [32, 32]
    assert two.tune.run("lustre restore") == "Nothing needs restoring"


def test_what_is_not_reverted_underlies_the_next_action(site):
    actions = [
        {"options": [{"llite": {"max_cached_mb": 5}}], "post": {"revert": False}},
        {"options": [{"mdc": {"max_mod_rpcs_in_flight": 2}}]},
    ]
    campaign = {"actions": [action | site.recorder() for action in actions]}
    (site.tune.directory / "c.json").write_text(json.dumps(campaign))
    site.tune.run("lustre campaign c.json --rounds 1")
    assert list(map(len, site.seen())) == [0, 1, 1, 2]
    assert site.values() == parameters() | {f"{LLITE}.max_cached_mb": 5}


def test_a_dry_run_shows_the_changes_and_makes_none(site):
    shown = site.campaign([RPCS], "--dry-run")
    assert "osc.scratch.max_rpcs_in_flight: 8 -> 32" in shown and "10 runs" in shown
    assert "s" not in site.calls() and not list(site.tune.directory.glob("*.db"))


def stopped(directory, first, last, number):
    """Whether the campaign was still running at that call of lctl."""
    directory.mkdir()
    site = Site(Tune(directory))
    site.write("here", values := {k: v for k, v in parameters().items() if HOME not in k})
    option = {"osc": {"max_rpcs_in_flight": 64}, "llite": {"max_read_ahead_per_file_mb": 10}}
    site.campaign([option], status=None, LCTL_SIGNAL=f"{first} {last} {number}")
    calls = len(site.calls())
    if number == signal.SIGKILL:
        # The first attempt to restore is killed too.
        site.tune.run("lustre restore", None, LCTL_SIGNAL=f"{calls + 3 + first % 7} 999 9")
        site.tune.run("lustre restore")
    assert site.values() == values
    return calls >= first


def test_a_campaign_killed_after_any_call_of_lctl_is_restored(tmp_path):
    def killed(call):
        return stopped(tmp_path / str(call), call, call, signal.SIGKILL)

    with ThreadPoolExecutor(2) as pool:
        for call in itertools.count(1, 2):
            if not any(list(pool.map(killed, [call, call + 1]))):
                break
    assert call > 25


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("call", [10, 20])
def test_a_stop_restores_at_once_however_often_it_is_repeated(tmp_path, call, number):
    assert stopped(tmp_path / "site", call, 999, int(number))


def crash(site, flags=""):
    script = 'grep -q \'flight": 32\' "$LCTL_STATE/here.json" || exit 0; kill -9 $PPID'
    action = {"benchmarks": [{"cmd": f"sh -c {shlex.quote(script)}"}]}
    site.campaign([RPCS], f"--rounds 1 {flags}", -signal.SIGKILL, action)
    assert not site.is_as_it_was()


def test_no_campaign_starts_on_what_a_crash_left(site):
    crash(site)
    assert "lustre restore first" in site.campaign([RPCS], status=2)


def test_a_node_that_is_down_is_restored_later_and_holds_up_no_other(two):
    crash(two, f"--nodes far,here {two.remote}")
    down = """--remote 'sh -c "test {node} = here && NODE=here sh || exit 255"'"""
    assert "cannot use lctl on far" in two.tune.run(f"lustre restore {down}", 2)
    assert two.values() == parameters() != two.values("far")
    assert two.tune.run(f"lustre restore {two.remote}") == "Restored far"
    assert two.is_as_it_was()


def test_a_remounted_file_system_needs_no_restoring(site):
    crash(site)
    site.write("here", {name.replace("ffff", "eeee"): v for name, v in parameters().items()})
    site.tune.run("lustre restore")
    assert site.tune.run("lustre restore") == "Nothing needs restoring"


def test_what_cannot_be_restored_stays_until_it_is_given_up(site):
    crash(site)
    assert "is 32, not 8" in site.tune.run("lustre restore", 2, LCTL_NEEDS="root")
    site.tune.run("lustre restore --forget", 2, LCTL_NEEDS="root")
    assert site.tune.run("lustre restore") == "Nothing needs restoring"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("sh -c 'echo broken >&2; exit 3'", "exit status 3: broken"),
        ("no-such-program", "No such file"),
        ("sleep 60", "no answer in 0.5 s"),
        ("true ior", "ior.json"),
        ("true mpi-pattern-bench", "gives no speed"),
    ],
)
def test_a_failing_benchmark_is_recorded_and_the_settings_return(site, command, words):
    action = {"benchmarks": [{"cmd": command}]}
    assert words in site.campaign([RPCS], "--rounds 1 --timeout 0.5s", 1, action)
    assert site.is_as_it_was()


def test_hints_alone_need_no_lustre_and_reach_nct_and_romio(tune):
    script = 'echo "$NCT_HINTS" >>seen; cat "$ROMIO_HINTS" >>seen'
    action = {"hints": {"nct_strips": "0:1M;1:2M", "cb_nodes": 2}}
    action["benchmarks"] = [{"cmd": f"sh -c {shlex.quote(script)}"}]
    (tune.directory / "c.json").write_text(json.dumps({"actions": [action]}))
    (tune.directory / "own").write_text("cb_nodes 9\nmine 1\n")
    tune.run("lustre campaign c.json --rounds 1", NCT_HINTS="a=1", ROMIO_HINTS="own")
    seen = (tune.directory / "seen").read_text()
    assert (
        'a=1\ncb_nodes="2"\nnct_strips="0:1M;1:2M"\ncb_nodes 2\nnct_strips 0:1M;1:2M\nmine 1\n'
        in seen
    )
    assert "a=1\ncb_nodes 9\n" in seen
    assert not list(tune.directory.glob(".nct-tune-*"))


def test_run_takes_the_speeds_of_the_real_benchmark(tune):
    tune.run(
        f"lustre run --hint nct_stats=stats {LAUNCHER} -n 1 {BENCH} --cell 64/64 --read --write --size 1M "
        "--min-time 0"
    )
    assert (tune.directory / "stats").exists()
    rows = tune.rows(file="nct-tune-runs.csv")
    assert [(row["operation"].split()[0], row["unit"]) for row in rows] == [
        ("read", "B/s"),
        ("write", "B/s"),
    ]


def test_the_winner_is_recommended_and_the_next_campaign_runs(site):
    site.campaign([RPCS, {"osc": {"checksums": "off"}}], "--rounds 3 --filesystem home-2")
    assert "Nothing surely" in site.tune.run("lustre recommend")
    site.campaign([RPCS, {"osc": {"max_rpcs_in_flight": 16}}], "--rounds 4")
    assert "Use osc.max_rpcs_in_flight=32" in site.tune.run("lustre recommend")
    (action,) = json.loads((site.tune.directory / "next-campaign.json").read_text())["actions"]
    assert action["options"][:2] == [RPCS, {"osc": {"max_rpcs_in_flight": 64}}]
    site.tune.run("lustre campaign next-campaign.json --rounds 1")
    assert site.is_as_it_was()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("show --nodes=-oProxyCommand=x", "no list of nodes"),
        ("show --nodes a --remote ssh", "where the node goes"),
        ("show --filesystem other", "no Lustre file system other is mounted"),
        ("restore", "there is no store"),
        ("run 'ior | tee log'", "write sh -c"),
    ],
)
def test_bad_arguments_are_named(site, arguments, words):
    assert words in site.tune.run(f"lustre {arguments}", 2)

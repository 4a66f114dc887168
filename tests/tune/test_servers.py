"""Campaigns that change Lustre's servers, against the doubles of lctl and ssh."""

import json
import signal

import pytest

from .site_double import OSC, Site, parameters, server

HOSTS = {"mds": ["mds1"], "oss": ["oss1", "oss2"]}
IO = "ost.OSS.ost_io"
BRW = {"oss": {"obdfilter.*.brw_size": 16}}
THREADS = {"mds": {"mds.MDS.mdt.threads_max": 128}}
BOTH = THREADS | {"oss": {f"{IO}.threads_min": 256, f"{IO}.threads_max": 512}}


class Cluster(Site):
    """oss3 is named by no campaign."""

    def __init__(self, tune):
        super().__init__(tune)
        self.first = {"here": parameters()}
        self.add("mds1", server("mds"))
        for index in range(3):
            self.add(f"oss{index + 1}", server("oss", index))

    def add(self, host, values):
        self.first[host] = self.first.get(host, {}) | values
        self.write(host, self.first[host])

    def changed(self):
        pairs = (
            (host, self.values(host).items() - old.items()) for host, old in self.first.items()
        )
        return {host: dict(new) for host, new in pairs if new}

    def lines(self, log):
        return (self.state / log).read_text().splitlines() if (self.state / log).exists() else []

    def attempt(self, option, flags="", status=0, hosts=HOSTS, revert=True, cmd="true", **more):
        action = {"options": [option], "benchmarks": [{"cmd": cmd}], "post": {"revert": revert}}
        text = json.dumps({"servers": hosts, "actions": [action]})
        (self.tune.directory / "c.json").write_text(text)
        return self.tune.run(f"lustre campaign c.json --rounds 1 {flags}", status, **more)

    def stop(self, after_set, number, status=None):
        signals = f"{after_set} {after_set} {int(number)}"
        self.attempt(BOTH, status=status, LCTL_SIGNAL=signals, LCTL_COUNTS_SETS="")


@pytest.fixture
def cluster(tune):
    return Cluster(tune)


def test_only_the_named_settings_of_the_named_servers_are_touched(cluster):
    option = {"oss": {"osd-ldiskfs.*.readcache_max_filesize": "2M"}, "llite": {"max_cached_mb": 5}}
    option |= {"mds": {"osp.*.max_rpcs_in_flight": 4}}
    cluster.attempt(option, cmd="sh -c 'cat state/oss2.json >>seen'")
    assert 'filesize": 2097152' in (cluster.tune.directory / "seen").read_text()
    assert {line.partition("=")[0] for line in cluster.lines("sets") if "llite" not in line} == {
        "mds1 osp.scratch-OST0000-osc-MDT0000.max_rpcs_in_flight",
        "oss1 osd-ldiskfs.scratch-OST0000.readcache_max_filesize",
        "oss2 osd-ldiskfs.scratch-OST0001.readcache_max_filesize",
    }
    assert set(cluster.lines("reached")) == {"mds1", "oss1", "oss2"}
    assert not cluster.changed()


@pytest.mark.parametrize(("least", "most"), [(256, 512), (8, 12)])
def test_both_limits_of_threads_move_past_each_other(cluster, least, most):
    wanted = {f"{IO}.threads_min": least, f"{IO}.threads_max": most}
    cluster.attempt({"oss": wanted}, hosts={"oss": "oss1"}, revert=False)
    assert cluster.changed() == {"oss1": wanted}
    assert cluster.tune.run("lustre restore") == "Nothing needs restoring"


def test_a_host_in_all_roles_keeps_them_apart(cluster):
    cluster.add("here", server("mds") | server("oss"))
    option = {"oss": {"osd-ldiskfs.*.read_cache_enable": 0}, "osc": {"max_rpcs_in_flight": 4}}
    cluster.attempt(option, "--filesystem scratch", hosts={"oss": "here"}, revert=False)
    names = {name for name in cluster.changed()["here"] if not name.endswith("max_dirty_mb")}
    assert names == {
        "osd-ldiskfs.scratch-OST0000.read_cache_enable",
        *(f"{osc}.max_rpcs_in_flight" for osc in OSC),
    }


def test_a_server_of_two_file_systems_needs_to_be_told_which(cluster):
    cluster.add("oss1", server("oss", 0, "home-2"))
    assert "hold home-2 and scratch; name one" in cluster.attempt(BRW, status=2)
    cluster.attempt(BRW, "--filesystem home-2", hosts={"oss": "oss1"}, revert=False)
    assert cluster.changed() == {"oss1": {"obdfilter.home-2-OST0000.brw_size": 16}}


@pytest.mark.parametrize(
    ("hosts", "words"),
    [
        (["oss1", "oss9"], "cannot use lctl on oss9: no route"),
        (["oss1", "mds1"], "no OST of a Lustre file system is mounted on mds1"),
        (["other"], "hold archive, which no node has mounted"),
    ],
)
def test_a_wrong_server_stops_the_campaign_before_any_change(cluster, hosts, words):
    cluster.add("other", server("oss", 0, "archive"))
    assert words in cluster.attempt(BRW, status=2, hosts={"oss": hosts})
    assert not cluster.lines("sets")


def test_a_value_that_a_server_rounds_is_skipped_and_restored(cluster):
    shown = cluster.attempt({"mds": {"mds.MDS.mdt.threads_max": 130}}, "", 1, {"mds": "mds1"})
    assert "changed mds.MDS.mdt.threads_max=130 on mds1, which has 128" in shown
    assert not cluster.changed()


@pytest.mark.parametrize("after_set", [1, 10])
def test_servers_are_restored_after_a_kill(cluster, after_set):
    """The option takes 8 calls, and the later ones restore."""
    cluster.stop(after_set, signal.SIGKILL, -signal.SIGKILL)
    assert cluster.changed()
    (cluster.tune.directory / "c.json").unlink()
    assert cluster.tune.run("lustre restore") == "Restored mds1 oss1 oss2"
    assert not cluster.changed()


def test_servers_are_restored_at_a_stop(cluster):
    cluster.stop(5, signal.SIGTERM, 130)
    assert not cluster.changed()


def test_a_server_that_is_down_or_cut_off_stays_on_record(cluster):
    cluster.stop(8, signal.SIGKILL)
    assert "restore first" in cluster.attempt(BRW, status=2)
    assert "no route to oss2" in cluster.tune.run("lustre restore", 2, DOWN="oss2")
    assert list(cluster.changed()) == ["oss2"]
    cut = """--server-remote 'sh -c "NODE={node} sh | head -n 1; exit 255"'"""
    assert "cannot use lctl on oss2" in cluster.tune.run(f"lustre restore {cut}", 2)
    assert cluster.tune.run("lustre restore") == "Restored oss2"
    assert not cluster.changed()


def test_servers_have_their_own_shell_and_privilege_even_in_a_job(cluster):
    job = {"SLURM_JOB_ID": "1", "LCTL_NEEDS": "root", "hosts": {"mds": "mds1"}}
    root = "--privilege 'env PRIVILEGE=root'"
    assert "denied" in cluster.attempt(THREADS, f"{root} --server-privilege ''", 1, **job)
    cluster.attempt(THREADS, f"{root} --remote 'false {{node}}'", revert=False, **job)
    assert list(cluster.changed()) == ["mds1"]


def test_show_and_a_dry_run_read_the_servers(cluster):
    shown = cluster.tune.run("lustre show --mds mds1 --oss oss1,oss2 brw mdt.*max readonly")
    assert shown == (
        "mds.MDS.mdt.threads_max 64 mdt.scratch.max_mod_rpcs_in_flight 8 "
        "obdfilter.scratch.brw_size 4; 5 on oss2:OST0001"
    )
    shown = cluster.attempt(BRW | THREADS, "--dry-run")
    assert "mds.MDS.mdt.threads_max: 64 -> 128 on mds1" in shown and "16 on oss1 oss2" in shown
    assert "brw_size reaches a client only when it mounts" in shown
    assert not cluster.lines("sets")


def test_mdtest_finds_the_better_server_setting_and_the_next_campaign_names_the_server(cluster):
    tune = cluster.tune
    shown = cluster.attempt(THREADS, "--rounds 3", hosts={"mds": "mds1"}, cmd="mdtest -d ior")
    assert "file creation 10 kops/s" in shown or "file creation 9.99 kops/s" in shown  # with noise
    assert "Use mds.MDS.mdt.threads_max=128" in shown
    rows = [row for row in tune.rows(file="nct-tune-runs.csv") if row["changes"] == "unchanged"]
    assert {(row["unit"], row["servers"]) for row in rows} == {("ops/s", "mds mds1")}
    assert {row["operation"]: float(row["speed"]) for row in rows} == pytest.approx(
        {"file creation": 2000, "file stat": 9000, "tree creation": 500}, rel=0.002
    )
    tune.run("lustre recommend")
    following = json.loads((tune.directory / "next-campaign.json").read_text())
    assert following["servers"] == {"mds": ["mds1"]}
    options = following["actions"][0]["options"]
    assert {"mds": {"mds.MDS.mdt.threads_max": 256}} in options
    assert {group for option in options for group in option} == {"mds", "mdc", "llite"}
    assert "128 on mds1" in tune.run("lustre campaign next-campaign.json --dry-run")

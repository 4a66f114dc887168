"""--slurm, on a real Slurm of one node, with its own ports, key and files."""

import getpass
import os
import platform
import secrets
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest

from .site_double import Site
from .tool import REAL, SCRIPTED

RPCS = {"osc": {"max_rpcs_in_flight": 32}}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


class Slurm:
    def __init__(self, home):
        self.environment = {"SLURM_CONF": f"{home}/slurm.conf"}
        settings = {
            "ClusterName": "test",
            "SlurmctldHost": f"{platform.node().partition('.')[0]}(127.0.0.1)",
            "SlurmUser": getpass.getuser(),
            "SlurmdUser": getpass.getuser(),
            "SlurmctldPort": free_port(),
            "SlurmdPort": free_port(),
            "AuthInfo": f"socket={home}/socket",
            "StateSaveLocation": home,
            "SlurmdSpoolDir": home,
            "SlurmctldPidFile": f"{home}/controller.pid",
            "SlurmdPidFile": f"{home}/node.pid",
            "ProctrackType": "proctrack/linuxproc",
            "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
            "SlurmdParameters": "config_overrides",
            "MailProg": "/bin/true",
            "NodeName": "n1 NodeAddr=127.0.0.1 CPUs=2",
            "PartitionName": "all Nodes=n1 Default=YES",
        }
        (home / "slurm.conf").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        (home / "key").touch(0o600)
        (home / "key").write_bytes(secrets.token_bytes(64))
        self.home, self.daemons = home, []

    def start(self, program, *arguments):
        path = shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin")
        self.daemons.append(subprocess.Popen([path, *arguments], env=os.environ | self.environment))

    def ask(self, *command):
        environment = os.environ | self.environment
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, check=False
        ).stdout.split()

    def drain(self):
        wait_for(lambda: not self.ask("squeue", "--noheader"))


@pytest.fixture(scope="module")
def cluster():
    with tempfile.TemporaryDirectory() as name:
        slurm = Slurm(home := Path(name))
        files = [f"--{kind}-file={home}/{kind}" for kind in ("key", "pid", "seed")]
        try:
            slurm.start("munged", "--foreground", "--force", f"--socket={home}/socket", *files)
            wait_for((home / "socket").exists)
            slurm.start("slurmctld", "-D")
            slurm.start("slurmd", "-D", "-N", "n1")
            wait_for(lambda: slurm.ask("sinfo", "--noheader", "--format=%t") == ["idle"])
            yield slurm
        finally:
            for daemon in reversed(slurm.daemons):
                daemon.terminate()
                daemon.wait()


@pytest.fixture
def slurm(cluster, tune):
    # Hydra would take Slurm's name of the node for a host.
    tune.environment |= cluster.environment | {"HYDRA_RMK": "user", "HYDRA_LAUNCHER": "fork"}
    return cluster


def test_jobs_write_only_their_own_shards_and_each_is_merged_once(slurm, tune):
    tune.scripted(["x:speed=100"], "--cell 8/8 --repeats 1 --name here")
    store, shards = tune.directory / "nct-tune.db", tune.directory / "nct-tune.db.jobs"
    before = store.read_bytes()
    for name, speed in [("'one; two'", 200), ("three", 300)]:
        tune.scripted([f"x:speed={speed}"], f"--cell 8/8 --repeats 1 --name {name} --slurm")
    slurm.drain()
    assert store.read_bytes() == before
    copies = {path: path.read_bytes() for path in shards.glob("*.db")}
    for _ in range(2):
        speeds = [(row["campaign"], float(row["median"])) for row in tune.rows()]
        assert speeds == [("here", 1e8), ("one; two", 2e8), ("three", 3e8)]
        assert not list(shards.glob("*.db"))
        for path, data in copies.items():  # as if the merge had died before it removed them
            path.write_bytes(data)
    with closing(sqlite3.connect(store)) as db:
        assert db.execute("SELECT count(*) FROM campaigns").fetchone() == (3,)


def test_a_real_grid_runs_on_two_ranks(slurm, tune):
    shown = tune.run(
        f"grid --mpi 'a={REAL}' --cell 64/64 --ranks 2 --direction read --size 1M --repeats 1 "
        "--only romio,nct --wait"
    )
    assert "Against romio" in shown and len(tune.rows()) == 2


def test_a_job_that_slurm_refuses_is_an_error(slurm, tune):
    arguments = f"grid --mpi 'a={SCRIPTED}' --sbatch '--partition none'"
    assert "invalid partition" in tune.run(arguments, 2)


def test_a_campaign_reaches_the_jobs_nodes_through_srun(slurm, tune):
    site = Site(tune)
    site.campaign([RPCS], "--rounds 1 --slurm", action=site.recorder())
    slurm.drain()
    assert list(map(len, site.seen())) == [0, 4] and site.is_as_it_was()
    assert {row["nodes"] for row in tune.rows(file="nct-tune-runs.csv")} == {"n1"}


@pytest.mark.parametrize("signal", ["TERM", "KILL"])
def test_a_job_that_is_stopped_or_killed_is_restored(slurm, tune, signal):
    site = Site(tune)
    script = "! grep -q 'flight.: 32' state/here.json || { touch changed; exec sleep 60; }"
    site.campaign([RPCS], "--slurm", action={"benchmarks": [{"cmd": f'sh -c "{script}"'}]})
    wait_for((tune.directory / "changed").exists)
    assert "may still be running" in tune.run("lustre restore", 2)
    (job,) = slurm.ask("squeue", "--noheader", "--format=%A")
    slurm.ask("scancel", "--batch", f"--signal={signal}", job)
    slurm.drain()
    if signal == "KILL":
        assert "lustre restore first" in site.campaign([RPCS], "--slurm", 2)
        assert tune.run("lustre restore --remote 'env SLURM_NODE={node}'") == "Restored n1"
    assert site.is_as_it_was()

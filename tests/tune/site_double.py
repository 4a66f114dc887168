"""Hosts with the lctl double, and stand-ins for ssh and for benchmarks that feel the settings."""

import json
import os
import shlex
import sys
from pathlib import Path

OSC = ["osc.scratch-OST0000-osc-ffff8801b7caf000", "osc.scratch-OST0001-osc-ffff8801b7caf000"]
LLITE, MDC = "llite.scratch-ffff8801b7caf000", "mdc.scratch-MDT0000-mdc-ffff8801b7caf000"
HOME = "osc.home-2-OST0000-osc-ffff880334937000"

# The speeds: 100 MiB/s with 1% of noise, and 30% more with 32 requests in flight on this node.
IOR = """
import json, os, random, sys
state = json.load(open(os.environ["LCTL_STATE"] + "/here.json"))
assert "summaryFormat=JSON" in sys.argv
speed = random.gauss(100, 1) * (1.3 if state[OSC + ".max_rpcs_in_flight"] == 32 else 1)
speed *= 2 if "nct_buffer_size" in os.environ.get("NCT_HINTS", "") else 1
summary = [
    {"operation": name, "bwMeanMIB": speed * factor, "bwStdMIB": 1.5}
    for name, factor in [("write", 1), ("read", 2)]
]
json.dump({"summary": summary}, open(sys.argv[-1].partition("=")[2], "w"))
"""

# Five times as fast with 128 threads on mds1, but for the tree, which is then far slower.
MDTEST = """
import json, os, random
state = json.load(open(os.environ["LCTL_STATE"] + "/mds1.json"))
gain = 5 if state["mds.MDS.mdt.threads_max"] == 128 else 1
print("mdtest-4.0.0 was launched with 2 total task(s) on 1 node(s)")
print("SUMMARY rate: (of 2 iterations)")
rates = {"File creation": 2000 * gain, "File stat": 9000 * gain, "File read": 0}
for phase, rate in (rates | {"Tree creation": 500 / gain**3}).items():
    mean = rate * random.uniform(0.999, 1.001)
    print(f"   {phase:22} {mean * 2:14.3f} {mean / 2:14.3f} {mean:14.3f} {rate / 10:14.3f}")
"""

SSH = """#!/bin/sh
test "$1 $2" = "-o BatchMode=yes" || exit 255
echo "$3" >>"$LCTL_STATE/reached"
test -e "$LCTL_STATE/$3.json" && test "$3" != "$DOWN" || { echo "no route to $3" >&2; exit 255; }
NODE=$3 exec "$4"
"""


def server(role, index=0, file_system="scratch"):
    """Each has values of its own. An MDT's osp is also listed as an osc, as in Lustre."""
    threads = {"threads_min": 16, "threads_max": 64 + 4 * index}
    disk = {"read_cache_enable": 1, "readcache_max_filesize": 2**64 - 1}
    mdt, ost = f"{file_system}-MDT{index:04x}", f"{file_system}-OST{index:04x}"
    osp = f"{file_system}-OST0000-osc-MDT{index:04x}"
    devices = {
        "mds": {
            "mds.MDS.mdt": threads,
            f"mdt.{mdt}": {"max_mod_rpcs_in_flight": 8, "readonly": 0},
            f"osd-ldiskfs.{mdt}": disk,
            f"osp.{osp}": {"max_rpcs_in_flight": 8},
            f"osc.{osp}": {"max_rpcs_in_flight": 8},
        },
        "oss": {
            "ost.OSS.ost": threads,
            "ost.OSS.ost_io": threads,
            f"obdfilter.{ost}": {"brw_size": 4 + index, "readonly": 0},
            f"osd-ldiskfs.{ost}": disk,
        },
    }[role]
    return {f"{d}.{leaf}": value for d, leaves in devices.items() for leaf, value in leaves.items()}


def parameters():
    """The devices differ, and one read-ahead limit has been lowered beneath the next."""
    osc = {"max_rpcs_in_flight": 8, "max_pages_per_rpc": 256, "checksum_type": "crc32c"}
    osc |= dict.fromkeys(["ping", "rpc_stats", "cur_grant_bytes", "kbytesfree", "checksums"], 1)
    devices = {
        OSC[0]: osc | {"max_dirty_mb": 32},
        OSC[1]: osc | {"max_dirty_mb": 4},
        HOME: osc | {"max_dirty_mb": 32},
        MDC: {"max_rpcs_in_flight": 8, "max_mod_rpcs_in_flight": 7},
        LLITE: {"max_read_ahead_mb": 40, "max_read_ahead_per_file_mb": 62.5}
        | {"max_read_ahead_whole_mb": 2, "max_cached_mb": 1000},
    }
    return {f"{d}.{leaf}": value for d, leaves in devices.items() for leaf, value in leaves.items()}


class Site:
    remote = "--remote 'env NODE={node}'"

    def __init__(self, tune, nodes=("here",)):
        self.tune, self.nodes, self.state = tune, nodes, tune.directory / "state"
        self.state.mkdir()
        for node in nodes:
            self.write(node, parameters())
        double = Path(__file__).with_name("lctl_double.py")
        (self.state / "lctl").write_text(f"#!{sys.executable} -IS\n{double.read_text()}")
        (self.state / "ior").write_text(f"#!{sys.executable} -IS\nOSC = {OSC[0]!r}\n{IOR}")
        (self.state / "mdtest").write_text(f"#!{sys.executable} -IS\n{MDTEST}")
        (self.state / "ssh").write_text(SSH)
        for program in ("lctl", "ior", "mdtest", "ssh"):
            (self.state / program).chmod(0o755)
        tune.environment |= {"LCTL_STATE": str(self.state)}
        tune.environment |= {"PATH": f"{self.state}:{os.environ['PATH']}"}

    def write(self, node, values):
        (self.state / f"{node}.json").write_text(json.dumps(values))

    def values(self, node="here"):
        return json.loads((self.state / f"{node}.json").read_text())

    def is_as_it_was(self):
        return all(self.values(node) == parameters() for node in self.nodes)

    def calls(self):
        """A letter for each: list, get or set."""
        return (self.state / "calls").read_text()

    def campaign(self, options, flags="--rounds 1", status=0, action=(), **environment):
        action = {"options": options, "benchmarks": [{"cmd": "ior -w -r"}]} | dict(action)
        (self.tune.directory / "c.json").write_text(json.dumps({"actions": [action]}))
        return self.tune.run(f"lustre campaign c.json {flags}", status, **environment)

    def recorder(self):
        """A benchmark that notes the parameters of this node in seen.log."""
        script = 'cat "$LCTL_STATE/here.json" >>seen.log; echo >>seen.log'
        return {"benchmarks": [{"cmd": f"sh -c {shlex.quote(script)}"}]}

    def seen(self):
        lines = (self.tune.directory / "seen.log").read_text().splitlines()
        old = parameters().items()
        return sorted((dict(json.loads(line).items() - old) for line in lines), key=len)

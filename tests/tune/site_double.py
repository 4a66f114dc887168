"""Nodes with the lctl double, and a stand-in for IOR whose speed follows their settings."""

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
        for program in ("lctl", "ior"):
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

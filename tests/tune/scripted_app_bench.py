"""Stands in for a launcher, nct-run and mpi-app-bench together, with made-up speeds.

The first argument is the speed of the stock MPI, in MB/s. FAULT=KIND makes NCT misbehave on `b`.
"""

import json
import os
import sys

GAINS = {"a": 8, "b": 0.5, "alone": 100}
words = sys.argv[1:]
if "--list" in words:
    print("a collective x\nb collective x\nalone independent x")
    sys.exit()
with open("launches.log", "a") as log:
    print(json.dumps(words), file=log)

under_nct = any(word.endswith("/env") for word in words)
names = next(word for word in words if word.startswith("--pattern=")).partition("=")[2].split(",")
fault = os.environ.get("FAULT") if under_nct else None
if fault == "crash" and "b" in names:
    sys.exit("Segmentation fault")


def answer(name):
    own = fault if name == "b" else None
    result = {
        "verdict": "wrong" if own == "wrong" else "ok",
        "problem": "a bad byte" if own == "wrong" else None,
        "served_by_nct": under_nct and own != "unserved",
        "seconds": [1 / float(words[0]) / (GAINS[name] if under_nct else 1)],
    }
    return {
        "pattern": name,
        "direction": "write" if "--write" in words else "read",
        "collective": name != "alone",
        "fills_range": name != "b",
        "bytes": 10**6,
        "results": [result],
    }


print(json.dumps({"version": 1, "patterns": [answer(name) for name in names]}, indent="\t"))

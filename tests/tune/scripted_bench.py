"""A stand-in for `mpiexec mpi-pattern-bench`, whose speeds and mishaps are given as hints.

A contender that has the hint $SPEED_OF is $SPEED times as fast.
"""

import json
import os
import signal
import sys
from pathlib import Path

LOG = Path("launches.log")


def values(option):
    return [word.partition("=")[2] for word in sys.argv if word.startswith(f"--{option}=")]


def result(hints, pattern, repeats):
    data = int(pattern.split(",")[0].split("-")[1])
    speed = float(hints.get(f"speed{data}", hints.get("speed", 100)))
    if any(os.environ.get("SPEED_OF") in (key, f"{key}={value}") for key, value in hints.items()):
        speed *= float(os.environ.get("SPEED", "2"))
    jitter = float(hints.get(f"jitter{data}", 1))
    if hints.get("crash") == str(data):
        sys.exit("the ranks have crashed")
    wrong = hints.get("wrong") == str(data)
    return {
        "verdict": "wrong" if wrong else "ok",
        "problem": "=bad <b>bytes</b>" if wrong else None,
        "served_by_nct": hints["nct_ds_method"] != "off" and "absent" not in hints,
        "bytes_per_call": data,
        "samples": [
            {"bytes": 10**6, "seconds": jitter**i / speed, "passes": 1, "cut_short": False}
            for i in range(repeats)
        ],
    }


with LOG.open("a") as log:
    print(json.dumps(sys.argv[1:]), file=log)
if len(LOG.read_text().splitlines()) == int(os.environ.get("INTERRUPT_AT", "0")):
    os.kill(os.getppid(), signal.SIGINT)
    signal.pause()
settings = [
    dict(hint.split("=") for hint in text.partition(":")[2].split(","))
    for text in values("setting")
]
cells = [
    {"results": [result(hints, pattern, int(values("repeats")[0])) for hints in settings]}
    for pattern in values("pattern")
]
print("a launcher's banner")
print(json.dumps({"version": 1, "mpi_library": "scripted", "cells": cells}, indent="\t"))

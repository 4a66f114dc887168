"""The calibrated model: how long calls with some signature take, under some hints."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from .profile import Costs, Profile
from .settings import setting_of
from .signature import Signature

LARGE_CALL = 2 << 20  # below this, nothing overlaps within a contiguous call
STOCK_BUFFER = {"read": 4 << 20, "write": 512 << 10}

# For want of a profile. The local figures are those of docs/users/performance.md.
CACHE = Costs(1.5e-6, 12e9, 2, 1.3, 12e9, 0, 1e-9), Costs(4e-6, 7e9, 1, 1.1, 6e9, 0, 1e-9)
DISK = Costs(100e-6, 2.4e9, 12, 1, 2.4e9, 0, 1e-9), Costs(4e-6, 2.4e9, 1, 1, 1.5e9, 0, 1e-9)
NETWORK = Costs(500e-6, 0.3e9, 4, 3, 1e9, 0, 1e-9), Costs(500e-6, 0.3e9, 4, 3, 0.5e9, 0, 1e-9)


def usual_profile(remote: bool) -> Profile:
    cold = NETWORK if remote else DISK
    costs = {"warm read": CACHE[0], "warm write": CACHE[1]}
    costs |= {"cold read": cold[0], "cold write": cold[1]}
    return Profile(costs, lock=2 * (NETWORK if remote else CACHE)[0].latency)


@dataclass(frozen=True)
class Manner:
    """What a set of hints comes to."""

    sieves_to: float | None  # the widest hole that is read through; None for whatever is cheaper
    overlaps: bool

    @classmethod
    def of(cls, hints: Mapping[str, str], direction: str, remote: bool, exact: bool) -> Manner:
        """`exact` says that no hole may be rewritten."""
        method, setting = hints.get("nct_ds_method", "adaptive"), dict(setting_of(hints))
        overlaps = method in ("adaptive", "naive") and setting.get("nct_queue_depth") != 1
        disabled = hints.get(f"romio_ds_{direction}") == "disable"
        if direction == "write" and (exact or disabled):
            # Stores into a mapping cost about what sieving does.
            return cls(None if method == "adaptive" and not remote else 0, overlaps)
        if method == "naive" or disabled:
            return cls(0, overlaps)
        buffer = STOCK_BUFFER[direction if method == "off" else "read"]
        if method in ("off", "romio", "scanfile"):
            return cls(setting.get("nct_buffer_size", buffer), overlaps)
        return cls(setting.get("nct_max_hole"), overlaps)


def seconds(profile: Profile, case: str, signature: Signature, calls: int, manner: Manner) -> float:
    """Each hole is skipped or read through, along with the block that follows it."""
    costs, block = profile.costs[case], signature.data.mean
    overlaps = manner.overlaps and (signature.holes.count > 0 or block > LARGE_CALL)
    bandwidth = costs.bandwidth * (costs.bandwidth_gain if overlaps else 1)
    latency = costs.latency / (costs.latency_gain if overlaps else 1)
    sieve_bandwidth = costs.sieve_bandwidth or bandwidth / (2 if "write" in case else 1)
    hole_bandwidth = costs.hole_bandwidth or sieve_bandwidth
    slowdown = max(costs.bandwidth_gain, 1) if costs.sieve_bandwidth and not overlaps else 1

    skipped = latency + block / bandwidth
    if case == "cold write" and block % profile.block_size:
        skipped += 2 * profile.misalignment_penalty
    total = calls * costs.latency
    total += max(signature.data.count - signature.holes.count, 0) * block / bandwidth
    for hole, count in signature.holes.means():
        sieved = slowdown * (block / sieve_bandwidth + hole / hole_bandwidth) + costs.copy_per_block
        if manner.sieves_to is None:
            total += count * min(skipped, sieved)
        else:
            total += count * (sieved if hole <= manner.sieves_to else skipped)
    return total

"""What cost a file its time, in plain words, and which hints should help."""

from collections.abc import Iterator
from dataclasses import dataclass

from . import costs, settings
from .machine import is_remote
from .profile import Profile
from .records import Usage
from .units import format_amount, format_rate, format_time

WORTHWHILE = 1.1
# Whatever overrules the engine's own choices, and the value that gives them back.
RELEASED = settings.ADAPTIVE | dict.fromkeys(settings.TUNABLE, "auto")
RELEASED |= dict.fromkeys(["romio_ds_read", "romio_ds_write"], "automatic")


@dataclass(frozen=True)
class Advice:
    usage: Usage
    lines: list[str]
    hints: dict[str, str]  # to add to the job's own; empty if none would help
    gain: float


@dataclass(frozen=True)
class Adviser:
    usage: Usage
    given: Profile

    @property
    def model(self) -> Profile:
        remote = is_remote(self.usage.file_system)
        return self.given if self.given.costs else costs.usual_profile(remote)

    @property
    def is_held_to_exact_writes(self) -> bool:
        return bool(self.usage.reason) and "romio_ds_write" not in self.usage.reason

    def predict(self, hints: dict[str, str], exact: bool) -> float:
        usage = self.usage
        manner = costs.Manner.of(hints, usage.direction, exact)
        return costs.seconds(self.model, usage.case, usage.signature, usage.calls, manner)

    def best_hints(self) -> tuple[dict[str, str], float]:
        usage, exact = self.usage, self.is_held_to_exact_writes
        hints = {k: v for k, v in RELEASED.items() if usage.hints.get(k, v) != v}
        hints.pop("romio_ds_read" if usage.direction == "write" else "romio_ds_write", None)
        gain = self.predict(usage.hints, exact) / self.predict({}, exact)
        rule = self.given.rule_for(usage.case, usage.signature)
        if (
            rule
            and rule.setting == settings.setting_of(usage.hints)
            and not hints.keys() - dict(rule.setting)
        ):
            return {}, 1
        if rule and (hints or usage.hints.get("nct_profile", "off") == "off"):
            return hints | settings.hints_of(rule.setting), gain * rule.gain
        return (hints, gain) if gain >= WORTHWHILE else ({}, 1)

    def pattern(self) -> str:
        usage, signature = self.usage, self.usage.signature
        calls = f"{usage.calls:,} calls of {format_amount(usage.bytes / usage.calls)}"
        if signature.holes.count == 0:
            return f"It made {calls}, with no holes that could be seen."
        return (
            f"It made {calls}, in blocks of {format_amount(signature.data.mean)} with holes of "
            f"{format_amount(signature.holes.mean)} on average; the data was {usage.case[:4]}."
        )

    def causes(self) -> Iterator[tuple[float, str]]:
        """Each with its share of the time, which the model tells where nothing measured it."""
        usage, figures = self.usage, self.model.costs[self.usage.case]
        overlaps = costs.Manner.of(usage.hints, usage.direction).overlaps
        shares_latency = overlaps and usage.requests > 2 * usage.calls
        waiting = usage.requests * figures.latency / (figures.latency_gain if shares_latency else 1)
        holes = max(usage.file_bytes - usage.bytes, 0)
        locks = min(usage.lock_seconds / usage.seconds, 1) if usage.seconds else 0
        scale = (1 - locks) / (waiting + (usage.bytes + holes) / figures.bandwidth)
        yield locks, "waiting for locks"
        yield scale * usage.bytes / figures.bandwidth, "moving the data itself"
        yield scale * holes / figures.bandwidth, f"moving {format_amount(holes)} for the holes"
        size = format_amount(usage.file_bytes / max(usage.requests, 1))
        yield scale * waiting, f"waiting for {usage.requests:,} requests of {size}"

    def remarks(self) -> Iterator[str]:
        usage, figures = self.usage, self.model.costs[self.usage.case]
        if usage.assumption:
            yield f"This assumes {usage.assumption}."
        if self.is_held_to_exact_writes:
            gain = self.predict({}, exact=True) / self.predict({}, exact=False)
            if gain >= WORTHWHILE:
                yield (
                    f"Its writes were exact, because {usage.reason}. Sieving would be {gain:.1f}x "
                    "as fast, but can lose data here. Set nct_locking=trusted only if the locks "
                    "do work across nodes, and nct-torture passes with it."
                )
        if usage.hints.get("nct_locking") == "always" and usage.lock_seconds > usage.seconds / 5:
            yield "nct_locking=always is needed only while other jobs write the same file."
        if usage.collective_calls:
            yield (
                f"{usage.collective_calls:,} collective calls went to the MPI's two-phase code, "
                "whose speed NCT does not change."
            )
        elif usage.calls > 100 and usage.bytes / usage.calls < figures.latency * figures.bandwidth:
            yield (
                "The calls are too small to hide the latency, and no hint can join them. Move "
                "more in each call, through a file view."
            )

    def advice(self) -> Advice:
        usage = self.usage
        if usage.calls == 0:
            lines = [f"{usage.path}: NCT did not serve it, and saw nothing: {usage.reason}."]
            return Advice(usage, lines, {}, 1)
        causes = [
            f"{share:.0%} {words}" for share, words in sorted(self.causes())[::-1] if share > 0.05
        ]
        heading = (
            f"{usage.path}: {usage.direction}s of {format_amount(usage.bytes)} on {usage.ranks} "
            f"rank(s) took {format_time(usage.seconds / usage.ranks)}, at {format_rate(usage.speed)}"
        )
        lines = [
            heading,
            self.pattern(),
            f"The time went to about: {'; '.join(causes)}.",
            *self.remarks(),
        ]
        return Advice(usage, lines, *self.best_hints())

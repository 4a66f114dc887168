"""What cost a file its time, in plain words, and which hints should help."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from . import collective_advice, costs, settings, small_calls
from .machine import is_remote
from .profile import Profile
from .records import Usage
from .units import format_amount, format_rate, format_time

WORTHWHILE = 1.1
# Whatever overrules the engine's own choices, and the value that gives them back.
RELEASED = settings.ADAPTIVE | dict.fromkeys(settings.TUNABLE, "auto")
RELEASED |= {"romio_ds_read": "automatic"}
# The reasons for exact writes that nct_stats gives where sieving is safe for a sole writer.
LIFTED_BY_A_HINT = (
    "",
    "another program may be writing the holes",
    "romio_ds_write is set to disable",
)


@dataclass(frozen=True)
class Advice:
    usage: Usage
    lines: list[str]
    hints: dict[str, str]  # to add to the job's own; empty if none would help
    gain: float | None  # None where the model cannot tell
    remedies: tuple[str, ...] = ()  # for collective calls, which no replay on one rank can test


@dataclass(frozen=True)
class Adviser:
    usage: Usage
    given: Profile

    @property
    def model(self) -> Profile:
        remote = is_remote(self.usage.file_system)
        return self.given if self.given.costs else costs.usual_profile(remote)

    @property
    def was_exchanged(self) -> bool:
        """The signature is then not the pattern that reached the file, and predicts nothing."""
        return 2 * self.usage.collective.exchanged_bytes > self.usage.bytes

    def manner(self, hints: dict[str, str], exact: bool) -> costs.Manner:
        usage = self.usage
        return costs.Manner.of(hints, usage.direction, is_remote(usage.file_system), exact)

    def predict(self, hints: dict[str, str], exact: bool) -> float:
        usage, manner = self.usage, self.manner(hints, exact)
        return costs.seconds(self.model, usage.case, usage.signature, usage.calls, manner)

    def hints_for_small_calls(self) -> dict[str, str]:
        is_served = self.usage.hints["nct_ds_method"] != "off"
        return ({} if is_served else settings.ADAPTIVE) | small_calls.HINT

    def best_hints(self) -> tuple[dict[str, str], float]:
        """They never make a job rewrite holes that NCT has left alone."""
        usage, exact = self.usage, not self.usage.may_sieve
        if self.was_exchanged:
            return {}, 1
        hints = {k: v for k, v in RELEASED.items() if usage.hints.get(k, v) != v}
        if usage.direction == "write":
            hints.pop("romio_ds_read", None)
            if usage.may_sieve and "nct_ds_method" in hints:
                hints |= settings.SOLE_WRITER  # the method's name was the leave
        gain = self.predict(usage.hints, bool(usage.reason)) / self.predict({}, exact)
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
        overlaps = self.manner(usage.hints, exact=False).overlaps
        shares_latency = overlaps and usage.requests > 2 * usage.calls
        waiting = usage.requests * figures.latency / (figures.latency_gain if shares_latency else 1)
        holes = max(usage.file_bytes - usage.bytes, 0)
        locks = min(usage.lock_seconds / usage.seconds, 1) if usage.seconds else 0
        exchange = usage.collective.exchange_seconds / usage.seconds if usage.seconds else 0
        exchange = min(exchange, 1 - locks)
        scale = (1 - locks - exchange) / (waiting + (usage.bytes + holes) / figures.bandwidth)
        yield locks, "waiting for locks"
        yield exchange, "in the exchange between ranks"
        yield scale * usage.bytes / figures.bandwidth, "moving the data itself"
        yield scale * holes / figures.bandwidth, f"moving {format_amount(holes)} for the holes"
        size = format_amount(usage.file_bytes / max(usage.requests, 1))
        yield scale * waiting, f"waiting for {usage.requests:,} requests of {size}"

    def price_of_exactness(self) -> Iterator[str]:
        usage = self.usage
        gain = self.predict({}, exact=True) / self.predict({}, exact=False)
        if gain < WORTHWHILE:
            return
        if usage.reason in LIFTED_BY_A_HINT:
            yield (
                f"NCT's writes are exact by default. Sieving would be {gain:.1f}x as fast: set "
                "romio_ds_write=enable if no other program writes the file while this one does."
            )
        else:
            yield (
                f"Its writes were exact, because {usage.reason}. Sieving would be {gain:.1f}x "
                "as fast, but can lose data here. Set nct_locking=trusted only if the locks "
                "do work across nodes, and nct-torture passes with it."
            )

    def remedies(self) -> tuple[str, ...]:
        return tuple(collective_advice.remedies(self.usage, self.model.costs[self.usage.case]))

    def waits_for_each_call(self) -> bool:
        usage, figures = self.usage, self.model.costs[self.usage.case]
        are_small = usage.bytes / usage.calls < figures.latency * figures.bandwidth
        are_many = small_calls.MANY < usage.calls < 2 * usage.requests
        return are_small and are_many and not small_calls.dominate(usage)

    def remarks(self) -> Iterator[str]:
        usage = self.usage
        if usage.assumption:
            yield f"This assumes {usage.assumption}."
        if usage.direction == "write" and not usage.may_sieve and not self.was_exchanged:
            yield from self.price_of_exactness()
        if usage.hints.get("nct_locking") == "always" and usage.lock_seconds > usage.seconds / 5:
            yield "nct_locking=always is needed only while other jobs write the same file."
        if usage.unserved_collective_calls:
            yield (
                f"The ranks made {usage.unserved_collective_calls:,} collective calls, whose "
                "pattern Darshan cannot see. Run the program under nct-run, with nct_stats."
            )
        elif self.waits_for_each_call() and not (self.was_exchanged or self.remedies()):
            yield (
                "The calls are too small to hide the latency. Move more in each call, through a "
                "file view."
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
            *collective_advice.report(usage),
            *self.remarks(),
        ]
        if small_calls.dominate(usage):
            lines += small_calls.remarks(usage)
            return Advice(usage, lines, self.hints_for_small_calls(), None, self.remedies())
        return Advice(usage, lines, *self.best_hints(), self.remedies())

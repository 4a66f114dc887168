"""What was measured."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Sample:
    bytes: int
    seconds: float
    passes: int
    cut_short: bool

    @property
    def rate(self) -> float:
        return self.bytes / self.seconds


@dataclass(frozen=True)
class Result:
    """One contender in one cell, in one launch."""

    cell: str
    contender: str
    verdict: str  # ok, wrong, failed, unserved (no NCT though asked for) or intruded (the reverse)
    problem: str = ""
    bytes_per_call: int = 0
    samples: list[Sample] = field(default_factory=list)


@dataclass(frozen=True)
class Run:
    """One launch of a benchmark."""

    started: str
    command: str
    library: str
    messages: str
    results: list[Result]


@dataclass(frozen=True)
class Turn:
    """The place of a run in its campaign."""

    scenario: str
    kind: str  # grid, or reference for plain contiguous I/O
    round: int
    mpi: str

"""A speed that a benchmark has measured, with its unit."""

from dataclasses import dataclass

from ..units import format_rate, format_time, in_thousands

BYTES_PER_SECOND, OPERATIONS_PER_SECOND, RUNS_PER_SECOND = "B/s", "ops/s", "runs/s"


@dataclass(frozen=True)
class Measure:
    operation: str
    speed: float
    deviation: float  # within the one run
    unit: str = BYTES_PER_SECOND

    def __str__(self) -> str:
        if self.unit == RUNS_PER_SECOND:
            return f"{self.operation} {format_time(1 / self.speed)}"
        if self.unit == OPERATIONS_PER_SECOND:
            return f"{self.operation} {in_thousands(self.speed, ['ops/s', 'kops/s', 'Mops/s'])}"
        return f"{self.operation} {format_rate(self.speed)}"

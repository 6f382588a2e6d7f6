"""From a chart's values to places between 0 and 1."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Scale:
    low: float
    high: float

    def at(self, value: float) -> float:
        if self.high == self.low:
            return 0.5
        return min(max((value - self.low) / (self.high - self.low), 0), 1)

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high

    def ticks(self, most_steps: float) -> list[float]:
        """Round values."""
        if self.high == self.low:
            return [self.low]
        least = (self.high - self.low) / most_steps
        power = 10 ** math.floor(math.log10(least))
        step = next(power * times for times in (1, 2, 2.5, 5, 10) if power * times >= least)
        first, last = math.ceil(self.low / step - 1e-6), math.floor(self.high / step + 1e-6)
        return [step * index for index in range(first, last + 1)]

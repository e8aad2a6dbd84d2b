"""What a case finds, and whether that is close enough."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from matplotlib.figure import Figure


@dataclass(frozen=True)
class Check:
    """One value of ours beside its reference. With no tolerance it is only reported."""

    quantity: str
    reference: float
    ours: float
    tolerance: float | None
    relative: bool = False

    @property
    def error(self) -> float:
        difference = self.ours - self.reference
        return difference / self.reference if self.relative else difference

    @property
    def passed(self) -> bool:
        return self.tolerance is None or abs(self.error) <= self.tolerance

    def cells(self) -> list[str]:
        """The quantity, both values, their difference and the tolerance, as text."""
        scale, unit = (100, "%") if self.relative else (1, "")
        error = _number(self.error * scale, 2) + unit
        allowed = "none" if self.tolerance is None else _number(self.tolerance * scale, 2) + unit
        verdict = error if self.passed else f"**{error}, a miss**"
        return [self.quantity, _number(self.reference, 5), _number(self.ours, 5), verdict, allowed]


@dataclass(frozen=True)
class Result:
    checks: list[Check]
    plot: Figure | None = None


def worst(checks: Iterable[Check]) -> Check:
    """The check that lies furthest from its reference. A NaN is furthest of all."""
    return max(checks, key=lambda check: (math.isnan(check.error), abs(check.error)))


def _number(value: float, digits: int) -> str:
    mantissa, _, exponent = f"{value + 0.0:.{digits}g}".partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else mantissa

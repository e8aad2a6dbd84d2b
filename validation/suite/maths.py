"""The numerical tools that the closed forms share."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

GRAVITY = 9.81


def sphere_mass(radius: float, density: float) -> float:
    return 4 / 3 * math.pi * radius**3 * density


def root(function: Callable[[float], float], low: float, high: float) -> float:
    """Bisects an interval over which `function` changes sign."""
    for _ in range(100):
        middle = (low + high) / 2
        if (function(middle) > 0) == (function(low) > 0):
            low = middle
        else:
            high = middle
    return low


def integral(values: Array, at: Array) -> Array:
    """The running integral from the first sample, by trapezoids."""
    return np.concatenate([[0], np.cumsum((values[1:] + values[:-1]) / 2 * np.diff(at))])


def zero_crossings(time: Array, values: Array) -> Array:
    (i,) = np.nonzero(values[:-1] * values[1:] < 0)
    share = values[i] / (values[i] - values[i + 1])
    return np.asarray(time[i] + share * (time[i + 1] - time[i]))


def _means(modulus: float) -> list[tuple[float, float]]:
    """Each arithmetic mean of the AGM of 1 and the complementary modulus, and its half gap."""
    a, b = 1.0, math.sqrt(1 - modulus**2)
    steps = []
    for _ in range(10):
        steps.append(((a + b) / 2, (a - b) / 2))
        a, b = (a + b) / 2, math.sqrt(a * b)
    return steps


def elliptic_k(modulus: float) -> float:
    """The complete elliptic integral of the first kind."""
    return math.pi / (2 * _means(modulus)[-1][0])


def jacobi_sn(argument: Array, modulus: float) -> Array:
    steps = _means(modulus)
    amplitude = 2.0 ** len(steps) * steps[-1][0] * argument
    for mean, gap in reversed(steps):
        amplitude = (amplitude + np.arcsin(gap / mean * np.sin(amplitude))) / 2
    return np.sin(amplitude)

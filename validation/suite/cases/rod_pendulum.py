"""A bob on a rod follows the exact large swing of a pendulum."""

import math

import numpy as np

from ..maths import GRAVITY, elliptic_k, jacobi_sn, zero_crossings
from ..result import Check, Result, worst
from ..sim import Sim

LENGTH, START = 1, math.radians(60)


def measure(sim: Sim) -> Result:
    time, x, y = sim.run(options="--frames csv --every 0.05").track("x y")
    angle = np.arctan2(x, -y)
    modulus, rate = math.sin(START / 2), math.sqrt(GRAVITY / LENGTH)
    quarter = elliptic_k(modulus)
    exact = 2 * np.arcsin(modulus * jacobi_sn(quarter - rate * time, modulus))
    period = 2 * np.diff(zero_crossings(time, angle)).mean()
    return Result(
        [
            Check("Period from 60°, s", 4 * quarter / rate, period, 1e-4, relative=True),
            worst(Check("Angle over 10 s, rad, worst", a, b, 1e-3) for a, b in zip(exact, angle)),
        ]
    )

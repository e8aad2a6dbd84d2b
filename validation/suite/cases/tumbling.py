"""A box that spins near its middle axis turns over at the times that Euler's equations give."""

import math

import numpy as np

from ..maths import elliptic_k, jacobi_sn, zero_crossings
from ..plot import panels
from ..result import Check, Result
from ..sim import Sim

MASS = 3
SIZE = np.array([0.6, 0.4, 0.2])
SPIN = np.array([0.2, 3, 0])


def measure(sim: Sim) -> Result:
    inertia = MASS / 12 * (SIZE @ SIZE - SIZE**2)
    low, middle, high = inertia
    twice_energy, momentum_squared = inertia @ SPIN**2, inertia**2 @ SPIN**2
    below = (middle - low) * (twice_energy * high - momentum_squared)
    above = (high - middle) * (momentum_squared - twice_energy * low)
    rate, modulus = math.sqrt(below / inertia.prod()), math.sqrt(above / below)
    quarter = elliptic_k(modulus)

    run = sim.run(options="--frames csv --every 0.1")
    time, wx, wy, wz, x, y, z, w = run.track("wx wy wz qx qy qz qw")
    spin = 2 * (x * y - w * z) * wx + (1 - 2 * (x**2 + z**2)) * wy + 2 * (y * z + w * x) * wz
    flips = zero_crossings(time, spin)
    between = np.diff(flips).mean()
    energy = run.summary["energy"]["kinetic"]

    figure, (axes,) = panels("Tumbling box", ("Time, s", "Spin about the middle axis, rad/s"))
    axes.plot(time, SPIN[1] * jacobi_sn(quarter + rate * time, modulus), "k", label="Exact")
    axes.plot(time[::4], spin[::4], ".", label="phys")
    checks = [
        Check("Time between flips, s", 2 * quarter / rate, between, 0.001, relative=True),
        Check("Energy after 20 s, J", twice_energy / 2, energy, 1e-4, relative=True),
    ]
    return Result(checks, figure)

"""Test 1 of Chung & Ooi (2011): two elastic spheres meet head on, as Hertz's theory says."""

import math

import numpy as np

from ..maths import Array, integral, sphere_mass
from ..plot import panels
from ..result import Check, Result
from ..sim import Sim

RADIUS, DENSITY, YOUNG, POISSON, CLOSING = 0.01, 2800, 48e9, 0.2, 20


def hertz_impact() -> tuple[Array, Array]:
    """Times and overlaps over the whole impact, from the conservation of energy."""
    mass = sphere_mass(RADIUS, DENSITY) / 2
    stiffness = 4 / 3 * YOUNG / (2 * (1 - POISSON**2)) * math.sqrt(RADIUS / 2)
    peak = (5 * mass * CLOSING**2 / (4 * stiffness)) ** 0.4
    # An overlap of peak (1 - u²) takes the singularity at the turning point out of dt/du.
    u = np.linspace(-1, 1, 2000)
    share = 1 - u**2
    return peak / CLOSING * integral(2 * abs(u) / np.sqrt(1 - share**2.5), u), peak * share


def measure(sim: Sim) -> Result:
    run = sim.run()
    time, overlap = run.table("stats", "time max_overlap") * 1e6
    exact_time, exact = (values * 1e6 for values in hertz_impact())
    last = np.flatnonzero(overlap > 0)[-1]
    parting = time[last] + overlap[last] / (2 * run.final("vx", body=1)[0])

    figure, (axes,) = panels("Chung & Ooi, test 1", ("Time, µs", "Overlap, µm"))
    axes.plot(exact_time, exact, "k", label="Hertz")
    axes.plot(time[: last + 1 : 16], overlap[: last + 1 : 16], "o", label="phys")
    checks = [
        Check("Greatest overlap, µm", exact.max(), overlap.max(), 0.002, relative=True),
        Check("Time in contact, µs", exact_time[-1], parting, 0.005, relative=True),
    ]
    return Result(checks, figure)

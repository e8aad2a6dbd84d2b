"""A grain at rest on a flat mesh has the overlap of one contact, however many triangles it meets.

Two contacts would leave it 37% less.
"""

import math

from ..maths import GRAVITY, sphere_mass
from ..result import Check, Result
from ..sim import Sim

RADIUS, DENSITY, YOUNG, POISSON = 0.005, 2500, 1e7, 0.3
PLACES = {"a face": (0.03, 0.03), "a seam": (0.03, 0), "a corner of four": (0, 0)}


def measure(sim: Sim) -> Result:
    stiffness = 4 / 3 * YOUNG / (2 * (1 - POISSON**2)) * math.sqrt(RADIUS)
    exact = 1e6 * (sphere_mass(RADIUS, DENSITY) * GRAVITY / stiffness) ** (2 / 3)
    checks = []
    for place, (x, z) in PLACES.items():
        (y,) = sim.run({"body.grain.position": [x, RADIUS, z]}).final("y")
        ours = 1e6 * (RADIUS - y)
        checks.append(Check(f"Overlap on {place}, µm", exact, ours, 0.001, relative=True))
    return Result(checks)

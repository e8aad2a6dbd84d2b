"""Test 4 of Chung & Ooi (2011): a sphere strikes a wall at one speed and many angles."""

import math

import numpy as np

from ..plot import panels
from ..result import Check, Result, worst
from ..sim import Sim

SPEED = 3.9
# Degrees from the normal: the tangential restitution, and the spin in rad/s.
# Chung & Ooi, Granular Matter 13 (2011), test 4, as digitised in KratosMultiphysics/Kratos.
PUBLISHED = {
    5: (0.948, 19),
    10: (0.687, 213),
    15: (0.624, 378),
    20: (0.616, 511),
    30: (0.684, 617),
    50: (0.845, 457),
    80: (0.966, 126),
}
# Below this angle the result depends on the tangential law, and is shown with no tolerance.
CHECKED_FROM = 15
QUANTITIES = (("Tangential restitution", 0.01), ("Spin in rad/s", 15))


def rebound(sim: Sim, degrees: int) -> tuple[float, float]:
    along, down = (SPEED * part(math.radians(degrees)) for part in (math.sin, math.cos))
    vx, wz = sim.run({"body.ball.velocity": [along, -down, 0]}, "--every 1").final("vx wz")
    return vx / along, -wz


def measure(sim: Sim) -> Result:
    ours = {degrees: rebound(sim, degrees) for degrees in range(5, 90, 5)}
    labels = (("Angle from the normal, degrees", name) for name, _ in QUANTITIES)
    figure, both = panels("Chung & Ooi, test 4", *labels)
    checks = []
    for i, (axes, (name, tolerance)) in enumerate(zip(both, QUANTITIES)):
        axes.plot(list(ours), np.array(list(ours.values()))[:, i], ".-", label="phys")
        published = [values[i] for values in PUBLISHED.values()]
        axes.plot(list(PUBLISHED), published, "ko", fillstyle="none", label="Chung & Ooi")
        pairs = {degrees: (values[i], ours[degrees][i]) for degrees, values in PUBLISHED.items()}
        shallow = [pair for degrees, pair in pairs.items() if degrees >= CHECKED_FROM]
        steep = [pair for degrees, pair in pairs.items() if degrees < CHECKED_FROM]
        checks += [
            worst(Check(f"{name}, 15° to 80°, worst", *pair, tolerance) for pair in shallow),
            worst(Check(f"{name}, 5° and 10°, worst", *pair, None) for pair in steep),
        ]
    return Result(checks, figure)

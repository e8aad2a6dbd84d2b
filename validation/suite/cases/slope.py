"""A box holds on a slope below its angle of friction, and slides down a steeper one."""

import math

from ..maths import GRAVITY
from ..result import Check, Result
from ..sim import Sim

FRICTION, DURATION = 0.4, 3


def slide(sim: Sim, degrees: float) -> tuple[float, float]:
    """How far the box should go, and how far it does."""
    along, down = (GRAVITY * part(math.radians(degrees)) for part in (math.sin, math.cos))
    (x,) = sim.run({"simulation.gravity": [along, -down, 0]}).final("x")
    return max(along - FRICTION * down, 0) * DURATION**2 / 2, x


def measure(sim: Sim) -> Result:
    return Result(
        [
            Check("Slide in 3 s on 30°, m", *slide(sim, 30), 0.01, relative=True),
            Check("Slide in 3 s on 20°, m", *slide(sim, 20), 0.001),
        ]
    )

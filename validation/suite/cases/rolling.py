"""A solid ball that slides with no spin ends up rolling at 5/7 of its speed."""

import math

from ..result import Check, Result
from ..sim import Sim

SPEED, RADIUS = 3.5, 0.1


def measure(sim: Sim) -> Result:
    vx, vz, wx, wz = sim.run().final("vx vz wx wz")
    ours = {"Speed, m/s": math.hypot(vx, vz), "Rim speed, m/s": RADIUS * math.hypot(wx, wz)}
    return Result([Check(name, 5 / 7 * SPEED, x, 0.001, relative=True) for name, x in ours.items()])

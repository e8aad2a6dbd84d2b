"""A dropped ball keeps the square of its restitution of its height at each bounce."""

import numpy as np

from ..maths import GRAVITY
from ..result import Check, Result, worst
from ..sim import Sim

DROP, RADIUS, RESTITUTION, BOUNCES = 2, 0.1, 0.8, 5


def measure(sim: Sim) -> Result:
    speeds = RESTITUTION ** np.arange(1, BOUNCES + 1)
    heights = DROP * speeds**2
    flights = 2 * speeds * np.sqrt(2 * DROP / GRAVITY)
    peaks = np.sqrt(2 * DROP / GRAVITY) + np.cumsum(flights) - flights / 2
    checks = []
    for model, tolerance in (("impulse", 0.005), ("exact", 1e-9)):
        run = sim.run({"contact.model": model})
        time, energy = run.table("stats", "time total")
        ours = np.interp(peaks, time, energy) / GRAVITY - RADIUS
        quantity = f"Five heights in m, `{model}`, worst"
        checks.append(
            worst(Check(quantity, h, x, tolerance, relative=True) for h, x in zip(heights, ours))
        )
    return Result(checks)

"""A constant torque against rolling stops a ball in 7 v² / (10 μ g)."""

from ..maths import GRAVITY
from ..result import Check, Result
from ..sim import Sim

SPEED, ROLLING_FRICTION = 1, 0.1


def measure(sim: Sim) -> Result:
    exact = 7 * SPEED**2 / (10 * ROLLING_FRICTION * GRAVITY)
    checks = []
    for model in ("impulse", "hertz"):
        (x,) = sim.run({"contact.model": model}).final("x")
        checks.append(Check(f"Stopping distance in m, `{model}`", exact, x, 0.01, relative=True))
    return Result(checks)

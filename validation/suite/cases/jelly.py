"""A hanging bar of jelly stretches as linear elasticity says, with each solver."""

from ..maths import GRAVITY
from ..result import Check, Result
from ..sim import Sim

LENGTH, DENSITY, YOUNG, POINTS_IN_A_LAYER = 0.5, 1000, 5e5, 9


def measure(sim: Sim) -> Result:
    exact = 1000 * DENSITY * GRAVITY * LENGTH**2 / (2 * YOUNG)
    checks = []
    for solver in ("relaxation", "explicit", "implicit"):
        (y,) = sim.run({"jelly.bar.solver": solver}).table("final.bar", "y")
        ours = 1000 * (-y[:POINTS_IN_A_LAYER].mean() - LENGTH)
        checks.append(Check(f"Stretch in mm, `{solver}`", exact, ours, 0.03, relative=True))
    return Result(checks)

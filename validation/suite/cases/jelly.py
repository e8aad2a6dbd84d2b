"""A hanging bar of jelly stretches, and a thin one sags, as elasticity says, with each solver."""

from ..maths import GRAVITY
from ..result import Check, Result
from ..sim import Sim

LENGTH, DENSITY, YOUNG, POINTS_IN_A_LAYER = 0.5, 1000, 5e5, 9
SOLVERS = ("relaxation", "explicit", "implicit")
THICKNESS, STIFF_YOUNG = 0.05, 2e7


def sag(sim: Sim, solver: str) -> Check:
    """Gravity runs across a stiffer bar, which is one cell thick."""
    changes = {
        "simulation.gravity": [GRAVITY, 0, 0],
        "jelly.bar.size": [THICKNESS, LENGTH, THICKNESS],
        "jelly.bar.points": [2, 21, 2],
        "jelly.bar.young": STIFF_YOUNG,
        "jelly.bar.solver": solver,
    }
    (x,) = sim.run(changes).table("final.bar", "x")
    exact = 1000 * 1.5 * DENSITY * GRAVITY * LENGTH**4 / (STIFF_YOUNG * THICKNESS**2)
    ours = 1000 * (x[:4].mean() - THICKNESS / 2)
    return Check(f"Sag of a cantilever in mm, `{solver}`", exact, ours, 0.03, relative=True)


def measure(sim: Sim) -> Result:
    exact = 1000 * DENSITY * GRAVITY * LENGTH**2 / (2 * YOUNG)
    checks = []
    for solver in SOLVERS:
        (y,) = sim.run({"jelly.bar.solver": solver}).table("final.bar", "y")
        ours = 1000 * (-y[:POINTS_IN_A_LAYER].mean() - LENGTH)
        checks.append(Check(f"Stretch in mm, `{solver}`", exact, ours, 0.03, relative=True))
    return Result(checks + [sag(sim, solver) for solver in SOLVERS])

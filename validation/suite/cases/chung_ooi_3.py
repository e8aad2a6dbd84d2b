"""Test 3 of Chung & Ooi (2011): a sphere leaves a wall with the restitution that was set."""

from ..plot import panels
from ..result import Check, Result, worst
from ..sim import Sim

SPEED = 3.9
RESTITUTIONS = (0.2, 0.4, 0.6, 0.8, 1.0)
# A step as long as the run leaves the substep to the engine.
STEPS = (("steps of 20 ns", 2e-8, 0.005, "o"), ("default substeps", 2e-5, 0.01, "x"))


def measure(sim: Sim) -> Result:
    figure, (axes,) = panels("Chung & Ooi, test 3", ("Restitution set", "Rebound / approach"))
    axes.plot([0, 1], [0, 1], "k", label="Equal")
    checks = []
    for name, dt, tolerance, marker in STEPS:
        ours = [
            sim.run({"material.default.restitution": e, "simulation.dt": dt}).final("vy")[0] / SPEED
            for e in RESTITUTIONS
        ]
        axes.plot(RESTITUTIONS, ours, marker, label=f"phys, {name}")
        quantity = f"Restitution from 0.2 to 1, {name}, worst"
        checks.append(worst(Check(quantity, e, x, tolerance) for e, x in zip(RESTITUTIONS, ours)))
    return Result(checks, figure)

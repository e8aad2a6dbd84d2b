"""The mean free time of a hard-sphere gas at a number density of 0.5."""

import math

import numpy as np

from ..plot import panels
from ..result import Check, Result
from ..sim import Sim

# In diameters times √(m/kT): the value that dynamomd/DynamO tests against.
MEAN_FREE_TIME = 0.1303
# The lattice melts before this time.
MELTED = 5
MODELS = (("exact", 0.02, 0.015), ("impulse", 0.004, 0.04))


def measure(sim: Sim) -> Result:
    figure, (axes,) = panels("Hard-sphere gas", ("Time", "Mean free time so far"))
    axes.axhline(MEAN_FREE_TIME, color="k", label="DynamO")
    checks = []
    for model, dt, tolerance in MODELS:
        run = sim.run({"contact.model": model, "simulation.dt": dt}, "--impacts --every 1")
        count = run.summary["bodies"]
        drift = sum(part**2 for part in run.summary["momentum"]) / count
        kt = (2 * run.summary["energy"]["kinetic"] - drift) / (3 * (count - 1))
        (impacts,) = run.table("impacts", "time")
        time = np.linspace(MELTED + 1, run.summary["time"], 100)
        so_far = np.searchsorted(impacts, time) - np.searchsorted(impacts, MELTED)
        free = count * (time - MELTED) / (2 * so_far) * math.sqrt(kt)
        axes.plot(time, free, label=f"phys, {model}")
        quantity = f"Mean free time, `{model}`"
        checks.append(Check(quantity, MEAN_FREE_TIME, free[-1], tolerance, relative=True))
    return Result(checks, figure)

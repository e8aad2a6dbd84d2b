"""Each integrator's error on the pendulum falls with the step at its order."""

import numpy as np

from ..result import Check, Result
from ..sim import Sim, columns, read_rows

ORDERS = {"euler": 1, "symplectic-euler": 1, "midpoint": 2, "trapezoid": 2, "verlet": 2, "rk4": 4}
# Smaller errors are partly rounding.
FLOOR = 1e-11


def measure(sim: Sim) -> Result:
    rows = read_rows(sim.command("pendulum").folder / "error.csv")
    checks = []
    for method, order in ORDERS.items():
        dt, error = columns((row for row in rows if row["method"] == method), "dt max_angle_error")
        dt, error = dt[error > FLOOR][-3:], error[error > FLOOR][-3:]
        checks.append(Check(f"`{method}`", order, np.polyfit(np.log(dt), np.log(error), 1)[0], 0.1))
    return Result(checks)

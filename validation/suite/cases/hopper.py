"""The discharge of a flat-bottomed hopper, from Anand et al. (2008)."""

import numpy as np

from ..maths import sphere_mass
from ..plot import panels
from ..result import Check, Result
from ..sim import Sim

# Seconds, and grams discharged: Anand et al. (2008), as digitised in chaos-polymtl/lethe.
TIMES = (0.206, 0.399, 0.586, 0.783, 1.014, 1.466)
GRAMS = (15.67, 31.40, 47.21, 62.94, 78.75, 89.19)
STEADY = (0, 3)
OPENS = 1.5
FILL = 6790 * sphere_mass(0.00112, 2500) * 1000


def measure(sim: Sim) -> Result:
    run = sim.run()
    time, removed = run.table("stats", "time removed_mass")
    time, grams = time - OPENS, removed * 1000
    ours = np.interp(TIMES, time, grams)
    first, last = STEADY
    span = TIMES[last] - TIMES[first]
    rate, our_rate = ((mass[last] - mass[first]) / span for mass in (np.array(GRAMS), ours))
    held = run.table("final", "mass").sum() * 1000

    figure, (axes,) = panels("Hopper", ("Time since opening, s", "Discharged, g"))
    axes.plot(time[time >= 0], grams[time >= 0], label="phys")
    axes.plot(TIMES, GRAMS, "ko", fillstyle="none", label="Anand et al.")
    checks = [
        Check("Flow from 0.21 to 0.78 s, g/s", rate, our_rate, 0.15, relative=True),
        Check("Discharged by 1.47 s, g", GRAMS[-1], ours[-1], 0.15, relative=True),
        Check("Held plus discharged, g", FILL, held + grams[-1], 1e-6),
    ]
    return Result(checks, figure)

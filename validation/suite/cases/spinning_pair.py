"""A damped spring ends at the length where it supplies a spinning pair's centripetal force."""

import numpy as np

from ..maths import root
from ..result import Check, Result
from ..sim import Sim

STIFFNESS, REST, REDUCED_MASS, SPEED = 200, 0.5, 0.75, 3


def measure(sim: Sim) -> Result:
    momentum = REDUCED_MASS * SPEED * REST
    length = root(
        lambda x: STIFFNESS * (x - REST) - momentum**2 / (REDUCED_MASS * x**3), REST, 10 * REST
    )
    turning = momentum / (REDUCED_MASS * length**2)
    apart = np.diff(sim.run(options="--every 20").table("final", "x y z vx vy vz"))
    gap, speed = np.linalg.norm(apart.reshape(2, 3), axis=1)
    return Result(
        [
            Check("Final length, m", length, gap, 1e-6, relative=True),
            Check("Final rate, rad/s", turning, speed / gap, 1e-6, relative=True),
        ]
    )

"""A limp rope hangs in a catenary."""

import math

import numpy as np

from ..maths import root
from ..plot import panels
from ..result import Check, Result
from ..sim import Sim

HALF_SPAN, HALF_LENGTH = 1, 1.5


def measure(sim: Sim) -> Result:
    scale = root(lambda a: a * math.sinh(HALF_SPAN / a) - HALF_LENGTH, 0.1, 10)
    top = scale * math.cosh(HALF_SPAN / scale)
    x, y = sim.run().table("final.chain", "x y")

    figure, (axes,) = panels("Catenary", ("x, m", "y, m"))
    along = np.linspace(-HALF_SPAN, HALF_SPAN, 100)
    axes.plot(along, scale * np.cosh(along / scale) - top, "k", label="Exact")
    axes.plot(x, y, ".", label="phys")
    return Result([Check("Sag, m", top - scale, -y.min(), 0.01, relative=True)], figure)

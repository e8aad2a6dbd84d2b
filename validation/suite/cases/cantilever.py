"""A clamped rod under its own weight lies on the elastica, for γ = m g L² / EI."""

import numpy as np

from ..maths import GRAVITY, Array, integral
from ..plot import panels
from ..result import Check, Result
from ..sim import Sim

GAMMAS = (1, 10, 100)


def elastica(gamma: float, intervals: int = 240) -> tuple[Array, Array]:
    """The x and y of a unit rod, by Newton's method on finite differences.

    Its angle below the level obeys θ'' = -γ (1 - s) cos θ, with θ(0) = 0 and θ'(1) = 0.
    """
    arc = np.linspace(0, 1, intervals + 1)
    second = np.eye(intervals, k=-1) - 2 * np.eye(intervals) + np.eye(intervals, k=1)
    second[-1, -2] = 2
    second *= intervals**2
    angle = np.zeros(intervals)
    # The load grows by stages, which keeps Newton's method on the branch with no loops.
    for stage in np.geomspace(gamma / 200, gamma, 8):
        load = stage * (1 - arc[1:])
        for _ in range(6):
            jacobian = second - np.diag(load * np.sin(angle))
            angle -= np.linalg.solve(jacobian, second @ angle + load * np.cos(angle))
    whole = np.concatenate([[0], angle])
    return integral(np.cos(whole), arc), -integral(np.sin(whole), arc)


def measure(sim: Sim) -> Result:
    figure, (axes,) = panels("Heavy cantilever", ("x / L", "y / L"))
    checks = []
    for gamma in GAMMAS:
        exact_x, exact_y = elastica(gamma)
        x, y = sim.run({"rope.beam.bending": GRAVITY / gamma}).table("final.beam", "x y")
        axes.plot(exact_x, exact_y, "k", label="Elastica" if gamma == GAMMAS[0] else None)
        axes.plot(x[::2], y[::2], ".", label=f"phys, γ = {gamma}")
        checks += [
            Check(f"Tip's drop / L, γ = {gamma}", -exact_y[-1], -y[-1], 0.01, relative=True),
            Check(f"Tip's reach / L, γ = {gamma}", exact_x[-1], x[-1], 0.02, relative=True),
        ]
    return Result(checks, figure)

"""Friction in an oblique impact is Coulomb's, until it has stopped the slip."""

from ..result import Check, Result
from ..sim import Sim

DOWN, RADIUS, RESTITUTION, FRICTION = 2, 0.2, 0.75, 0.3


def measure(sim: Sim) -> Result:
    checks = []
    for name, along in (("Sliding", 6), ("Gripping", 1)):
        lost = min(FRICTION * (1 + RESTITUTION) * DOWN, 2 / 7 * along)
        vx, wz = sim.run({"body.ball.velocity": [along, -DOWN, 0]}).final("vx wz")
        checks += [
            Check(f"{name}: speed along, m/s", along - lost, vx, 0.001, relative=True),
            Check(f"{name}: spin, rad/s", 5 / 2 * lost / RADIUS, -wz, 0.001, relative=True),
        ]
    return Result(checks)

"""The impacts of two balls and a wall count out the digits of pi."""

import math

from ..result import Check, Result
from ..sim import Sim


def measure(sim: Sim) -> Result:
    checks = []
    for n in (2, 4):
        impacts = sim.run({"body.large.mass": 100**n}, "--every 40").summary["impacts"]
        checks.append(Check(f"Impacts, n = {n}", math.floor(math.pi * 10**n), impacts, 0))
    return Result(checks)

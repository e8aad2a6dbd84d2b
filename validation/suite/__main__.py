"""Runs the validation cases, and rewrites the tables and plots of docs/validation.md."""

import argparse
import importlib
import os
import pkgutil
import shutil
import sys

from . import cases, page, plot
from .paths import PAGE, PLOTS
from .result import Result
from .sim import RunFailed, Sim

CASES = [module.name.replace("_", "-") for module in pkgutil.iter_modules(cases.__path__)]


def validate(program: str, case: str, write: bool) -> bool:
    """Runs one case, prints its checks, and says whether they all passed."""
    module = importlib.import_module(f"{cases.__name__}.{case.replace('-', '_')}")
    result: Result = module.measure(Sim(program, case))
    for check in result.checks:
        line = "{}: {}: reference {}, ours {}, off by {}, allowed {}".format(case, *check.cells())
        print(line, flush=True)

    text = page.replace_rows(PAGE.read_text(encoding="utf-8"), case, result.checks)
    if write:
        PAGE.write_text(text, encoding="utf-8")
        if result.plot is not None:
            plot.save(result.plot, PLOTS / f"{case}.png")
    return all(check.passed for check in result.checks)


def main() -> int:
    parser = argparse.ArgumentParser(prog="validation/run", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--check", action="store_true", help="leave the page and plots alone")
    arguments = parser.parse_args()
    if unknown := [case for case in arguments.cases if case not in CASES]:
        parser.error(f"no case is named {unknown[0]}; choose from {', '.join(CASES)}")
    program = shutil.which(os.environ.get("PHYS_SIM", ""))
    if program is None:
        parser.error("PHYS_SIM must name the phys-sim program")

    failed = []
    for case in arguments.cases or CASES:
        try:
            if not validate(program, case, write=not arguments.check):
                failed.append(case)
        except (RunFailed, page.NoRows) as error:
            print(f"{case}: {error}", file=sys.stderr)
            failed.append(case)
    if failed:
        print(f"failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

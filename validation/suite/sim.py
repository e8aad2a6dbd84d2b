"""Runs phys-sim, and reads what it writes."""

import csv
import json
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .maths import Array
from .paths import RUNS, SCENES

Row = dict[str, str]


class RunFailed(Exception):
    """phys-sim ended with an error."""


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def columns(rows: Iterable[Row], names: str) -> Array:
    """One array for each of the space-separated `names`."""
    keys = names.split()
    return np.array([[float(row[key]) for key in keys] for row in rows]).reshape(-1, len(keys)).T


@dataclass(frozen=True)
class Run:
    """The output of a run. Its files last until the case's next run."""

    folder: Path
    summary: dict[str, Any]

    def table(self, stem: str, names: str) -> Array:
        return columns(read_rows(self.folder / f"{stem}.csv"), names)

    def final(self, names: str, body: int = 0) -> list[float]:
        """One body's values at the end."""
        return [float(value) for value in self.table("final", names)[:, body]]

    def track(self, names: str) -> Array:
        """The times of the CSV frames, then the first body's values in them."""
        (time,) = self.table("stats", "time")
        frames = (self.folder / "frames" / f"frame_{n:06}.csv" for n in range(len(time)))
        return np.vstack([time, columns((read_rows(frame)[0] for frame in frames), names)])


@dataclass(frozen=True)
class Sim:
    """The program, bound to one case's scene and output folder."""

    program: str
    case: str

    def run(self, changes: Mapping[str, object] | None = None, options: str = "") -> Run:
        """Runs the scene, with a `--set` for each of `changes`."""
        sets = [f"--set={path}={json.dumps(value)}" for path, value in (changes or {}).items()]
        return self.command("run", str(SCENES / f"{self.case}.toml"), *sets, *options.split())

    def command(self, *arguments: str) -> Run:
        folder = RUNS / self.case
        folder.mkdir(parents=True, exist_ok=True)
        line = [self.program, *arguments, "--json", "--overwrite", "--out", str(folder)]
        done = subprocess.run(line, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RunFailed(f"phys-sim ended with status {done.returncode}: {done.stderr.strip()}")
        return Run(folder, json.loads(done.stdout))

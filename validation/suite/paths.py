"""Where the suite reads and writes."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCENES = ROOT / "validation" / "scenes"
RUNS = ROOT / "target" / "validation" / "runs"
PAGE = ROOT / "docs" / "validation.md"
PLOTS = ROOT / "docs" / "images" / "validation"

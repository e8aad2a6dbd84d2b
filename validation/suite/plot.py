"""The look that the plots share: references are black, and our values coloured."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def panels(title: str, *labels: tuple[str, str]) -> tuple[Figure, list[Axes]]:
    """A figure with a panel for each pair of axis labels."""
    figure = Figure(figsize=(4.4 * len(labels), 3.2), dpi=90, layout="constrained")
    figure.suptitle(title, fontsize="medium")
    for index, (x, y) in enumerate(labels, start=1):
        figure.add_subplot(1, len(labels), index, xlabel=x, ylabel=y).grid(color="0.92")
    return figure, figure.axes


def save(figure: Figure, path: Path) -> None:
    figure.axes[0].legend(fontsize="small")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, metadata={"Software": None}, pil_kwargs={"optimize": True})

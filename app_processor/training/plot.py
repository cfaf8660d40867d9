"""The loss plot: one HTML file that needs no network."""

from collections.abc import Sequence
from pathlib import Path

from tickguard.app_processor.report.figures import figure, line
from tickguard.app_processor.report.pages import write_page
from tickguard.app_processor.training.checkpoint import Point

FILE_NAME = "loss.html"


def write_plot(folder: Path, curve: Sequence[Point], title: str) -> None:
    traces, lowest = [], 1.0
    for column, name, hue in ((1, "training", "blue"), (2, "held-out episodes", "orange")):
        if points := [(point[0], loss) for point in curve if (loss := point[column]) is not None]:
            steps, losses = zip(*points, strict=True)
            mode = "lines" if len(points) > 1 else "markers"
            traces.append(line(name, hue, steps, losses, mode=mode, hovertemplate="%{y:.4~g}"))
            lowest = min(lowest, *losses)
    y = {"title": "loss", "type": "log" if lowest > 0 else "linear"}
    plot = figure(traces, {"title": "step"}, y, height=500, showlegend=True, hovermode="x unified")
    write_page(folder / FILE_NAME, "figures.html", headline=f"Loss: {title}", figures=[plot])

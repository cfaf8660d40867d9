"""The loss plot: one HTML file that needs no network."""

from collections.abc import Sequence
from pathlib import Path

import plotly.graph_objects as go

from tickguard.app_processor.training.checkpoint import Point

FILE_NAME = "loss.html"


def write_plot(folder: Path, curve: Sequence[Point], title: str) -> None:
    figure = go.Figure()
    lowest = 1.0
    for column, name, colour in ((1, "training", "#3b6fb6"), (2, "held-out episodes", "#d9731a")):
        if points := [(point[0], loss) for point in curve if (loss := point[column]) is not None]:
            steps, losses = zip(*points, strict=True)
            figure.add_scatter(x=steps, y=losses, name=name, line_color=colour, showlegend=True)
            lowest = min(lowest, *losses)
    figure.update_layout(
        title=title,
        template="plotly_white",
        xaxis_title="step",
        yaxis={"title": "loss", "type": "log" if lowest > 0 else "linear"},
        hovermode="x unified",
    )
    figure.write_html(folder / FILE_NAME, div_id="loss", config={"displaylogo": False})

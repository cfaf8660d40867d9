"""The first chunks of each algorithm on the pillar task, side by side."""

import math
from collections.abc import Mapping

import numpy as np
from plotly.subplots import make_subplots

from tickguard.app_processor.report.pages import plotly_page
from tickguard.hil.pillar.expert import RATE_HZ
from tickguard.protocol.arrays import Floats

COLUMNS, DRAWN = 6, 60
COLOURS = {
    "inner route": "rgba(59,111,182,0.45)",
    "neither": "rgba(200,50,40,0.45)",
    "outer route": "rgba(40,150,110,0.45)",
}


def draw(leans: Mapping[str, Floats], taken: float) -> str:
    """A page with a panel for each [chunks, rows]. A chunk that ends past `taken` took a route."""
    rows = math.ceil(len(leans) / COLUMNS)
    figure = make_subplots(
        rows,
        COLUMNS,
        shared_xaxes="all",
        shared_yaxes="all",
        horizontal_spacing=0.015,
        vertical_spacing=0.06,
        subplot_titles=list(leans),
        x_title="seconds into the first chunk",
        y_title="across: -1 is the inner route, 0 leads into the pillar, 1 is the outer route",
    )
    for index, chunks in enumerate(each[:DRAWN] for each in leans.values()):
        sides = np.digitize(chunks[:, -1], (-taken, taken))
        times = np.append(np.arange(chunks.shape[1]) / RATE_HZ, np.nan)
        for side, (name, colour) in enumerate(COLOURS.items()):
            # One trace for all the chunks of a side, with a gap after each.
            lines = np.pad(chunks[sides == side], ((0, 0), (0, 1)), constant_values=np.nan)
            figure.add_scatter(
                x=np.tile(times, len(lines)),
                y=lines.ravel(),
                line={"color": colour, "width": 1},
                name=name,
                showlegend=False,
                row=index // COLUMNS + 1,
                col=index % COLUMNS + 1,
            )
    figure.update_yaxes(range=(-1.3, 1.3), tickvals=(-1, 0, 1))
    figure.update_annotations(font_size=13)
    margin = {"l": 70, "r": 15, "t": 35, "b": 60}
    figure.update_layout(template="plotly_white", height=190 * rows + 90, margin=margin)
    return plotly_page("First chunks on the pillar task", figure)

"""Figures of a run's forecasts beside what then happened, and of their coverage."""

import numpy as np

from tickguard.app_processor.forecasting.tubes.calibration import LEVELS
from tickguard.app_processor.forecasting.tubes.log import TubeSummary
from tickguard.app_processor.report.figures import Figure, band, figure, line

Z_90 = 1.645  # standard deviations to each side that hold 90% of one axis
HUES = ("blue", "orange", "violet", "green")
LAYOUT = {"height": 220, "showlegend": False}


def tube_figures(review: TubeSummary) -> list[Figure]:
    """One for each axis, and then the coverage. Empty if no forecast ran to its end."""
    if not (review.coverage and review.sketches):
        return []
    percent = {"range": [0, 1], "tickformat": ".0%"}
    coverage = figure(
        [line("ideal", "grey", (0, 1), (0, 1)), line("coverage", "blue", LEVELS, review.coverage)],
        {"title": "probability of the region"} | percent,
        {"title": "steps inside the region"} | percent,
        **LAYOUT,
    )
    return [*(_axis(review, axis) for axis in range(len(review.axes))), coverage]


def _axis(review: TubeSummary, axis: int) -> Figure:
    traces = []
    for sketch in review.sketches:
        times = sketch.start_s + np.array(sketch.times)
        means = np.array(sketch.means)[..., axis]
        spreads = Z_90 * np.array(sketch.deviations)[..., axis]
        for mode, weight in enumerate(sketch.weights):
            low, high = means[mode] - spreads[mode], means[mode] + spreads[mode]
            traces += band(times, low, high, HUES[mode % len(HUES)], 0.08 + 0.4 * weight)
        traces.append(line("actual", "ink", times, np.array(sketch.actual)[:, axis]))
    return figure(traces, {"title": "seconds"}, {"title": review.axes[axis]}, **LAYOUT)

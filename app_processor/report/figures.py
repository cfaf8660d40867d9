"""Figures as plain data, which templates/figures.js draws in the page's colours."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tickguard.app_processor.stats.clusters import mean_residual_life
from tickguard.app_processor.stats.fit import MAX_REACH, Fit, Level
from tickguard.app_processor.stats.sequential import SequentialTest
from tickguard.app_processor.stats.tails import ThresholdFit
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError

SHOWN = tuple(10.0**-power for power in range(2, 8))  # chances in a table, down to the one asked
UNASKED_REACH = 10.0  # for levels that a report offers by itself: see `MAX_REACH`
POINTS = 300  # of one line, at most

Figure = dict[str, Any]


def figure(traces: list[Figure], x: Figure, y: Figure, **layout: Any) -> Figure:
    """`x` and `y` each hold a `title`, and any keys of a Plotly axis."""
    return {"traces": traces, "x": x, "y": y, "layout": layout}


def line(name: str, hue: str, x: ArrayLike, y: ArrayLike, **more: Any) -> Figure:
    """`hue` names a colour of page.css. `more` are keys of a Plotly trace."""
    xs, ys = (np.where(np.isfinite(values), values, np.array(None)).tolist() for values in (x, y))
    return {"name": name, "hue": hue, "x": xs, "y": ys} | more  # JSON has no NaN: a gap is null


def band(
    x: Floats, low: Floats, high: Floats, hue: str = "blue", shade: float = 0.15
) -> list[Figure]:
    """The area between two lines, with the opacity `shade`."""
    edge = {"line": {"width": 0}, "showlegend": False}
    return [
        line("low", hue, x, low, **edge),
        line("high", hue, x, high, fill="tonexty", shade=shade, **edge),
    ]


@dataclass(frozen=True)
class Tail:
    """What the macro `tail` shows of an extreme-value fit. Without a fit there are only notes."""

    unit: str
    notes: list[str]
    confidence: float = 0.95
    levels: dict[float, Level] = field(default_factory=dict)  # by chance
    figures: Sequence[Figure] = ()


def describe_tail(fit: Fit, unit: str, probability: float, reach: float = MAX_REACH) -> Tail:
    """A level that the samples cannot support is left out."""
    chances = sorted({probability, *(c for c in SHOWN if c > probability)}, reverse=True)
    levels = {c: level for c in chances if (level := fit.supported_level(c, reach))}
    notes = [fit.describe(), *(f"Doubt: {doubt}." for doubt in fit.caveats(probability))]
    if any(fit.is_empirical(c, reach) and c <= fit.max_probability for c in levels):
        notes.append("Where the fit cannot be trusted, a level is read from the samples.")
    if probability not in levels:
        notes.append(f"The samples support no rarer level. The largest was {fit.sorted[-1]:,.6g}.")
    figures = [_return_levels(fit, unit, probability, reach), _mean_excess(fit, unit)]
    return Tail(unit, notes, fit.confidence, levels, figures)


def fit_tail(samples: ArrayLike, unit: str) -> Tail:
    """The default fit of samples in order of time, out to the power of ten above their count."""
    values = np.asarray(samples, np.float64)
    try:
        rarest = 10.0 ** -len(str(len(values)))
        return describe_tail(ThresholdFit(values), unit, rarest, UNASKED_REACH)
    except InputError as error:
        return Tail(unit, [f"No fit: {error}."])


def sequential_plot(test: SequentialTest, failed: Sequence[bool]) -> Figure:
    """The failures so far, between the counts at which the test would stop."""
    counts = np.cumsum([0, *failed])
    ends = (0, len(failed))
    steps = np.union1d(np.flatnonzero(np.diff(counts)) + 1, ends)
    traces = [
        line(name, hue, ends, [test.failures_at(evidence, end) for end in ends])
        for name, hue, evidence in (
            ("reject at or above", "red", test.reject_at),
            ("accept at or below", "green", test.accept_at),
        )
    ]
    traces.append(line("failures", "blue", steps, counts[steps], line={"shape": "hv"}))
    return figure(traces, {"title": "trials"}, {"title": "failures"})


def operating_plots(test: SequentialTest) -> list[Figure]:
    """How the test ends, and after how many trials, against the true chance of failure."""
    chances = np.geomspace(test.good / 3, min(test.bad * 3, (1 + test.bad) / 2), 21)
    found = [test.operating(float(chance)) for chance in chances]
    x = {"title": "true chance that a trial fails", "type": "log"}
    endings = [
        line(name, hue, chances, [getattr(each, name) for each in found])
        for name, hue in (("accept", "green"), ("reject", "red"), ("inconclusive", "grey"))
    ]
    trials = [line("trials", "blue", chances, [each.expected_trials for each in found])]
    return [
        figure(endings, x, {"title": "chance of the ending"}),
        figure(trials, x, {"title": "expected trials", "rangemode": "tozero"}),
    ]


def _return_levels(fit: Fit, unit: str, probability: float, reach: float) -> Figure:
    count = len(fit.samples)
    chances = np.geomspace(fit.max_probability, min(probability, 0.1 / count), 60).clip(
        max=fit.max_probability
    )
    found = {c: level for c in chances.tolist() if (level := fit.supported_level(c, reach))}
    chances, (levels, lows, highs) = np.array([*found]), np.array([*found.values()]).T
    seen, seen_chances = fit.observed()
    kept = np.unique(np.geomspace(1, len(seen), POINTS).astype(int)) - 1
    traces = [
        *band(1 / chances, lows, highs),
        line("return level", "blue", 1 / chances, levels),
        line("observed", "orange", 1 / seen_chances[kept], seen[kept], mode="markers"),
    ]
    # The axis is capped, because a heavy tail's upper bound would flatten the other lines.
    bottom, top = lows[0], max(levels[-1], seen[0])
    top = max(min(highs[-1], 2 * top - bottom), top)
    pad = (top - bottom) * 0.04
    y: Figure = {"title": unit, "range": [float(bottom - pad), float(top + pad)]}
    if 0 < 20 * bottom < top:
        y |= {"type": "log", "range": np.log10([bottom / 1.2, top * 1.2]).tolist()}
    return figure(traces, {"title": "one sample in", "type": "log", "dtick": 1}, y)


def _mean_excess(fit: Fit, unit: str) -> Figure:
    """Where the model holds, the mean excess is a straight line in the threshold."""
    thresholds, means, errors = mean_residual_life(fit.samples)
    traces = [
        *band(thresholds, means - 2 * errors, means + 2 * errors),
        line("mean residual life", "blue", thresholds, means),
    ]
    if isinstance(fit, ThresholdFit) and len(means):
        height = [0, (means + 2 * errors).max()]
        traces.append(line("threshold", "red", [fit.threshold] * 2, height, line={"dash": "dash"}))
    x = {"title": f"threshold, {unit}" if unit else "threshold"}
    return figure(traces, x, {"title": "mean excess", "rangemode": "tozero"})

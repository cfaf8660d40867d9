"""Fits and tests as pieces of HTML, for a page that has `plotly_source` and the report's style."""

import json
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tickguard.app_processor.stats.clusters import mean_residual_life
from tickguard.app_processor.stats.fit import Fit
from tickguard.app_processor.stats.sequential import SequentialTest
from tickguard.app_processor.stats.tails import ThresholdFit
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError

SHOWN = tuple(10.0**-power for power in range(2, 8))  # chances in a table, down to the one asked
POINTS = 300  # of one line, at most

Figure = dict[str, Any]


def plotly_source() -> str:
    return (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")


def page(title: str, body: str) -> str:
    """A whole page that loads nothing."""
    style = (files("tickguard.app_processor") / "report" / "page.css").read_text("utf-8")
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title><style>{style}</style>'
        f"</head><body><main><h1>{escape(title)}</h1><section>{body}</section></main>"
        f"<script>{plotly_source()}</script></body></html>\n"
    )


def tail_section(
    samples: Floats,
    unit: str,
) -> str:
    """The default fit of samples in order of time, or a sentence on why there is none.

    It reaches to the first power of ten beyond their number, and no further.
    """
    probability = 10.0 ** -len(str(len(samples)))
    try:
        return fit_section(ThresholdFit(samples), unit, probability)
    except InputError as error:
        return f"<p>No fit: {escape(str(error))}.</p>"


def fit_section(fit: Fit, unit: str, probability: float) -> str:
    rows = "".join(
        f"<tr><td>1 in {_amount(1 / chance)}</td>"
        f"<td><b>{_amount(found.level)}</b> {escape(unit)}</td>"
        f"<td>{_amount(found.low)} to {_amount(found.high)}</td></tr>"
        for chance in sorted({*SHOWN, probability}, reverse=True)
        if chance >= probability and (found := fit.level(chance))
    )
    head = f"<tr><th>Chance</th><th>Level passed</th><th>{fit.confidence:.0%} interval</th></tr>"
    notes = [fit.describe(), *(f"Doubt: {doubt}." for doubt in fit.doubts(probability))]
    return (
        f"<table>{head}{rows}</table>"
        + _side_by_side(_return_levels(fit, unit, probability), _mean_excess(fit, unit))
        + "".join(f"<p>{escape(note)}</p>" for note in notes)
    )


def sequential_plot(test: SequentialTest, failed: Sequence[bool]) -> str:
    """The failures so far, between the counts at which the test would stop."""
    counts = np.cumsum([0, *failed])
    ends = (0, len(failed))
    steps = np.union1d(np.flatnonzero(np.diff(counts)) + 1, ends)
    traces = [
        _line(name, hue, ends, [test.failures_at(evidence, end) for end in ends])
        for name, hue, evidence in (
            ("reject at or above", "red", test.reject_at),
            ("accept at or below", "green", test.accept_at),
        )
    ]
    traces.append(_line("failures", "blue", steps, counts[steps], line={"shape": "hv"}))
    return _side_by_side({"traces": traces, "x": {"title": "trials"}, "y": {"title": "failures"}})


def operating_plots(test: SequentialTest) -> str:
    """How the test ends, and after how many trials, against the true chance of failure."""
    chances = np.geomspace(test.good / 3, min(test.bad * 3, (1 + test.bad) / 2), 21)
    found = [test.operating(float(chance)) for chance in chances]
    x = {"title": "true chance that a trial fails", "type": "log"}
    endings = [
        _line(name, hue, chances, [getattr(each, name) for each in found])
        for name, hue in (("accept", "green"), ("reject", "red"), ("inconclusive", "grey"))
    ]
    trials = [_line("trials", "blue", chances, [each.expected_trials for each in found])]
    return _side_by_side(
        {"traces": endings, "x": x, "y": {"title": "chance of the ending"}},
        {"traces": trials, "x": x, "y": {"title": "expected trials", "rangemode": "tozero"}},
    )


def _return_levels(fit: Fit, unit: str, probability: float) -> Figure:
    count = len(fit.samples)
    chances = np.geomspace(fit.reach, min(probability, 0.1 / count), 60).clip(max=fit.reach)
    levels, lows, highs = np.array([fit.level(float(chance)) for chance in chances]).T
    seen, seen_chances = fit.observed()
    kept = np.unique(np.geomspace(1, len(seen), POINTS).astype(int)) - 1
    traces = [
        *_band(1 / chances, lows, highs),
        _line("return level", "blue", 1 / chances, levels),
        _line("observed", "orange", 1 / seen_chances[kept], seen[kept], mode="markers"),
    ]
    # A heavy tail's upper bound can dwarf all else.
    bottom, top = lows[0], max(levels[-1], seen[0])
    top = max(min(highs[-1], 2 * top - bottom), top)
    pad = (top - bottom) * 0.04
    y: Figure = {"title": escape(unit), "range": [float(bottom - pad), float(top + pad)]}
    if 0 < 20 * bottom < top:
        y |= {"type": "log", "range": np.log10([bottom / 1.2, top * 1.2]).tolist()}
    return {"traces": traces, "x": {"title": "one sample in", "type": "log", "dtick": 1}, "y": y}


def _mean_excess(fit: Fit, unit: str) -> Figure:
    """Where the model holds, the mean excess is a straight line in the threshold."""
    thresholds, means, errors = mean_residual_life(fit.samples)
    traces = [
        *_band(thresholds, means - 2 * errors, means + 2 * errors),
        _line("mean residual life", "blue", thresholds, means),
    ]
    if isinstance(fit, ThresholdFit) and len(means):
        height = [0, (means + 2 * errors).max()]
        traces.append(_line("threshold", "red", [fit.threshold] * 2, height, line={"dash": "dash"}))
    x = {"title": escape(f"threshold, {unit}" if unit else "threshold")}
    return {"traces": traces, "x": x, "y": {"title": "mean excess", "rangemode": "tozero"}}


def _amount(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e10 else f"{value:.4g}"


def _line(name: str, hue: str, x: ArrayLike, y: ArrayLike, **more: Any) -> Figure:
    return {
        "name": name,
        "hue": hue,
        "x": np.asarray(x).tolist(),
        "y": np.asarray(y).tolist(),
    } | more


def _band(x: Floats, low: Floats, high: Floats) -> list[Figure]:
    edge = {"line": {"width": 0}, "showlegend": False}
    return [
        _line("low", "blue", x, low, **edge),
        _line("high", "blue", x, high, fill="tonexty", **edge),
    ]


def _side_by_side(*figures: Figure) -> str:
    script = (files("tickguard.app_processor") / "stats" / "plots.js").read_text("utf-8")
    columns = "display:grid;grid-template-columns:repeat(auto-fit,minmax(min(340px,100%),1fr))"
    drawn = (
        '<div style="height:300px;min-width:0"></div><script>'
        + script.replace("FIGURE", json.dumps(figure).replace("<", "\\u003c"))
        + "</script>"
        for figure in figures
    )
    return f'<div style="{columns}">{"".join(drawn)}</div>'

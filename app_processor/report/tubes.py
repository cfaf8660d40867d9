"""A run's tubes over what then happened, and how often their regions held it."""

from html import escape

import numpy as np
from pydantic import ValidationError

from tickguard.app_processor.forecasting.tubes.calibration import LEVELS
from tickguard.app_processor.forecasting.tubes.log import TubeSummary
from tickguard.app_processor.record import JSON
from tickguard.protocol.arrays import Floats

WIDTH, ROW, LEFT, TOP, BOTTOM = 1100, 110, 56, 16, 24  # of the drawing, of one axis, and margins
TUBES_END, SQUARE = 800, 200
NINETY = 1.645  # deviations to each side that hold 90% of one axis
HUES = ("blue", "orange", "violet", "green")


def tubes_section(found: JSON) -> str:
    """Empty unless `found` holds a review."""
    try:
        review = TubeSummary.model_validate(found)
    except ValidationError:
        return ""
    words = (
        f"{review.calls:,} forecasts; {review.slowed:,} slowed the arm, {review.held:,} held it."
    )
    title = f'<div class="title"><h2>Tubes</h2><span>{words}</span></div>'
    if not (review.coverage and review.sketches):
        return f"<section>{title}<p>No forecast ran to its end, so none is judged.</p></section>"
    height = max(ROW * len(review.axes), TOP + SQUARE + BOTTOM) + BOTTOM
    rows = "".join(_axis(review, axis) for axis in range(len(review.axes)))
    return (
        f'<section>{title}<svg viewBox="0 0 {WIDTH} {height}" role="img" font-size="11" '
        f'aria-label="Tubes and their coverage" fill="var(--soft)">{rows}{_coverage(review)}</svg>'
        "<p>Left: a few forecasts of the first subject. Each band holds 90% of one mode, and is "
        "fainter the less likely that mode is; the dark line is what happened. Right: the 90% "
        f"regions held {review.coverage[-1]:.0%} of {review.judged_steps:,} steps. Below the "
        f"diagonal, tubes are too narrow. Mode entropy reached {review.most_entropy:.2f} nats."
        "</p></section>"
    )


def _axis(review: TubeSummary, axis: int) -> str:
    sketches, top = review.sketches, axis * ROW + TOP
    means = [np.array(each.means)[..., axis] for each in sketches]
    reaches = [NINETY * np.array(each.deviations)[..., axis] for each in sketches]
    actuals = [np.array(each.actual)[:, axis] for each in sketches]
    edges = [mean + side * x for mean, x in zip(means, reaches, strict=True) for side in (-1, 1)]
    low, high = min(x.min() for x in edges + actuals), max(x.max() for x in edges + actuals)
    first, last = sketches[0].start_s, sketches[-1].start_s + sketches[-1].times[-1]

    def points(times: Floats, values: Floats) -> str:
        xs = np.interp(times, (first, last), (LEFT, TUBES_END))
        return _points(xs, np.interp(values, (low, high), (top + ROW - TOP - 6, top)))

    parts = [_text(LEFT, top - 4, escape(review.axes[axis]), "start")]
    for y, value in ((top, high), (top + ROW - TOP - 6, low)):
        parts.append(f'<path d="M{LEFT},{y}H{TUBES_END}" stroke="var(--rule)"/>')
        parts.append(_text(LEFT - 8, y + 4, f"{value:.3g}", "end"))
    for sketch, mean, reach, actual in zip(sketches, means, reaches, actuals, strict=True):
        times = sketch.start_s + np.array(sketch.times)
        for mode, weight in enumerate(sketch.weights):
            outline = np.append(mean[mode] + reach[mode], (mean[mode] - reach[mode])[::-1])
            parts.append(
                f'<polygon points="{points(np.append(times, times[::-1]), outline)}" '
                f'fill="var(--{HUES[mode % len(HUES)]})" opacity="{0.08 + 0.4 * weight:.2f}"/>'
            )
        parts.append(_line(points(times, actual), "ink"))
    if axis == len(review.axes) - 1:
        for share in np.linspace(0, 1, 7):
            x, time = LEFT + share * (TUBES_END - LEFT), first + share * (last - first)
            parts.append(_text(x, top + ROW - 4, f"{time:.1f} s"))
    return "".join(parts)


def _coverage(review: TubeSummary) -> str:
    left, bottom = WIDTH - SQUARE - 20, TOP + SQUARE
    xs, ys = left + SQUARE * np.array(LEVELS), bottom - SQUARE * np.array(review.coverage)
    parts = [
        _text(left, TOP - 4, "steps inside the region", "start"),
        _text(left + SQUARE / 2, bottom + 30, "probability of the region"),
        f'<path d="M{left},{TOP}h{SQUARE}v{SQUARE}h-{SQUARE}z" fill="none" stroke="var(--rule)"/>',
        f'<path d="M{left},{bottom}l{SQUARE},-{SQUARE}" stroke="var(--grey)"/>',
        _line(_points(xs, ys), "blue"),
    ]
    for share in (0, 0.5, 1):
        parts.append(_text(left - 8, bottom - SQUARE * share + 4, f"{share:.0%}", "end"))
        parts.append(_text(left + SQUARE * share, bottom + 14, f"{share:.0%}"))
    return "".join(parts)


def _points(xs: Floats, ys: Floats) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))


def _line(points: str, hue: str) -> str:
    return f'<polyline points="{points}" fill="none" stroke="var(--{hue})" stroke-width="1.8"/>'


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'

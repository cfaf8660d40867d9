"""The drift monitors' martingales, drawn for a report or on a page of their own."""

from html import escape
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from tickguard.app_processor.monitors.findings import Findings
from tickguard.app_processor.record import JSON
from tickguard.app_processor.record.folder import replacing

WIDTH, HEIGHT, LEFT, BOTTOM = 1100, 260, 56, 24  # of the drawing, and its margins
MOST_POINTS = 1000  # of a line
HUES = ("blue", "orange", "green", "violet", "grey", "ink")
DASHES = ("none", "7 4", "2 3")


def drift_section(found: JSON) -> str:
    """Empty unless `found` holds findings."""
    try:
        findings = Findings.model_validate(found)
    except ValidationError:
        return ""
    title = f'<div class="title"><h2>Drift</h2><span>{escape(findings.headline)}</span></div>'
    if not any(findings.log10_martingales.values()):
        return f"<section>{title}</section>"
    words = escape(f"{findings.advice} {findings.bound}")
    return f"<section>{title}{_drawing(findings)}<p>{words}</p></section>"


def write_plot(found: JSON, path: Path) -> None:
    style = Path(__file__).with_name("page.css").read_text("utf-8")
    with replacing(path) as file:
        file.write(
            '<!doctype html><html lang="en"><meta charset="utf-8"><title>Drift · tickguard</title>'
            f"<style>{style}</style><main>{drift_section(found)}</main></html>"
        )


def _drawing(findings: Findings) -> str:
    """A logarithmic scale, cut off a little above the threshold: past it, only the order counts."""
    threshold, paths = findings.log10_threshold, findings.log10_martingales
    count = max(map(len, paths.values()))
    first, low, high = findings.episodes - count, -4, int(threshold) + 3

    def x(episode: float) -> float:
        return round(LEFT + (WIDTH - LEFT - 20) * (episode - first) / max(count - 1, 1), 1)

    def y(level: float) -> float:
        share = (high - min(max(level, low), high)) / (high - low)
        return round(8 + (HEIGHT - BOTTOM - 8) * share, 1)

    def rule(level: float, style: str) -> str:
        return f'<path d="M{LEFT},{y(level)}H{WIDTH - 20}" {style}/>'

    parts, keys = [], []
    for level in range(low, high + 1, 2):
        parts.append(rule(level, 'stroke="var(--rule)"'))
        label = f"{10.0**level:g}" if abs(level) < 4 else f"1e{level}"
        parts.append(f'<text x="{LEFT - 8}" y="{y(level) + 4}" text-anchor="end">{label}</text>')
    for episode in range(first, first + count, max(count // 10, 1)):
        parts.append(
            f'<text x="{x(episode)}" y="{HEIGHT - 4}" text-anchor="middle">{episode}</text>'
        )
    parts.append(rule(threshold, 'stroke="var(--red)" stroke-dasharray="4 4"'))
    for index, (tap, path) in enumerate(paths.items()):
        hue, dash = HUES[index % len(HUES)], DASHES[index // len(HUES) % len(DASHES)]
        pen = f'fill="none" stroke="var(--{hue})" stroke-width="1.8" stroke-dasharray="{dash}"'
        shown = np.linspace(0, len(path) - 1, min(len(path), MOST_POINTS)).round().astype(int)
        points = " ".join(f"{x(first + at)},{y(path[at])}" for at in shown.tolist())
        parts.append(f'<polyline points="{points}" {pen}><title>{escape(tap)}</title></polyline>')
        label = escape(tap)
        if (alarm := findings.alarms.get(tap)) is not None:
            label = f"<b>{label}, alarm at {alarm}</b>"
            if first <= alarm < findings.episodes:
                place = f'cx="{x(alarm)}" cy="{y(threshold)}"'
                parts.append(f'<circle {place} r="4" fill="var(--{hue})"/>')
        keys.append(
            f'<span><svg width="24" height="8"><path d="M0,4H18" {pen}/></svg>{label}</span>'
        )
    return (
        f'<div class="keys">{"".join(keys)}</div><svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" '
        f'aria-label="Martingales by episode" font-size="11" fill="var(--soft)">'
        f"{''.join(parts)}</svg>"
    )

"""The geometry of the drift monitors' chart, which templates/martingales.html draws."""

from typing import NamedTuple

import numpy as np

from tickguard.app_processor.monitors.findings import Findings

MAX_POINTS = 1000  # of a line
HUES = ("blue", "orange", "green", "violet", "grey", "ink")
DASHES = ("none", "7 4", "2 3")


class Line(NamedTuple):
    tap: str
    hue: str
    dash: str
    points: str  # for an SVG polyline
    alarm: int | None  # the episode


class DriftChart:
    """Each tap's martingale by episode, on a log scale that ends a little above the threshold."""

    WIDTH, HEIGHT = 1100, 260
    LEFT, RIGHT, TOP, BOTTOM = 56, 1080, 8, 236  # the edges of the plotting area

    def __init__(self, findings: Findings) -> None:
        paths = findings.log10_martingales
        count = max(map(len, paths.values()), default=0)
        self.findings = findings
        self.episodes = range(findings.episodes - count, findings.episodes)
        self.levels = range(-4, int(findings.log10_threshold) + 4)  # powers of ten
        self.lines = [self._line(index, tap) for index, tap in enumerate(paths) if count]

    def x(self, episode: int) -> float:
        share = (episode - self.episodes.start) / max(len(self.episodes) - 1, 1)
        return round(self.LEFT + (self.RIGHT - self.LEFT) * share, 1)

    def y(self, level: float) -> float:
        ends = self.levels[0], self.levels[-1]
        return round(float(np.interp(level, ends, (self.BOTTOM, self.TOP))), 1)

    def _line(self, index: int, tap: str) -> Line:
        path = self.findings.log10_martingales[tap]
        shown = np.linspace(0, len(path) - 1, min(len(path), MAX_POINTS)).round().astype(int)
        points = " ".join(f"{self.x(self.episodes[at])},{self.y(path[at])}" for at in shown)
        hue, dash = HUES[index % len(HUES)], DASHES[index // len(HUES) % len(DASHES)]
        return Line(tap, hue, dash, points, self.findings.alarms.get(tap))

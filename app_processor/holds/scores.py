"""How unlike the known episodes an observation is, and how much a policy's samples disagree."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from tickguard.app_processor.monitors.taps import picture_taps
from tickguard.protocol.arrays import Floats, Image

POSE, SAMPLES = "state.pose", "samples"
LAYOUT, LINES = (12, 12), 96  # cells, and the rows and columns that they are averaged from
# Differences that never count. Those of poses and samples are shares of a joint's range. That of a
# picture is a share of its brightness in a cell, and of `GREYS` in the brightness itself.
RESOLUTION, PICTURE_RESOLUTION, GREYS = {POSE: 0.01, SAMPLES: 0.005}, 0.025, 160.0
NEAR = 0.7  # deviations of the known poses: how far from one its spread still counts

Rows = Mapping[str, Floats]
"""By tap, [observations, values]."""


def observed(pose: Floats, frames: Mapping[str, Image]) -> dict[str, Floats]:
    """The taps of one observation. `pose` is in shares of each joint's range.

    Velocities are left out, since a hold changes them and would then never end. So is a camera's
    noise, which a recording's compression changes.
    """
    rows = {POSE: pose[None]}
    for camera, frame in frames.items():
        cells, brightness = picture_taps(camera, frame, LAYOUT, LINES).values()
        rows[f"image.{camera}"] = np.hstack([cells, brightness / GREYS])
    return rows


def spread(samples: Floats) -> float:
    """Of [samples, rows, columns]: how far apart they are, RMS over rows, in the worst column."""
    with np.errstate(invalid="ignore", over="ignore"):
        return float(np.sqrt(np.square(np.ptp(samples, axis=0)).mean(axis=0)).max(initial=0))


class Neighbours:
    """Known rows. Each value is measured by its own deviation among them."""

    def __init__(self, rows: Floats, resolution: float) -> None:
        self._centre, self._scale = rows.mean(axis=0), np.hypot(rows.std(axis=0), resolution)
        self._points, self._slack = self._standard(rows), resolution / self._scale
        self._half_squares = np.square(self._points).sum(axis=1) / 2

    def remoteness(self, rows: Floats) -> NDArray[np.float32]:
        """[rows, known]: half the squared distances, but for a constant in each row."""
        return np.asarray(self._half_squares - self._standard(rows) @ self._points.T)

    def novelty(self, rows: Floats) -> Floats:
        """The largest difference in any one value from the nearest known row.

        A sum over the values would lose a small object among the cells of a picture.
        """
        gaps = np.abs(self._standard(rows) - self._points[self.remoteness(rows).argmin(axis=1)])
        return np.asarray(np.where(gaps <= self._slack, 0, gaps).max(axis=1))

    def _standard(self, rows: Floats) -> NDArray[np.float32]:
        return np.asarray((rows - self._centre) / self._scale, np.float32)


class Scores:
    """`known` has the rows of each tap. Under `SAMPLES`, a row is a pose and the spread there."""

    def __init__(self, known: Rows) -> None:
        self.known = known
        self._taps = {
            tap: Neighbours(rows, RESOLUTION.get(tap, PICTURE_RESOLUTION))
            for tap, rows in known.items()
            if tap != SAMPLES
        }
        if SAMPLES in known:
            self._sampled = Neighbours(known[SAMPLES][:, :-1], RESOLUTION[POSE])

    def of(self, tap: str, rows: Floats) -> Floats:
        """One for each row: 0 where nothing is amiss, and not finite where the row is not."""
        return self._disagreement(rows) if tap == SAMPLES else self._taps[tap].novelty(rows)

    def _disagreement(self, rows: Floats) -> Floats:
        """The spread, against the widest that good episodes had near that pose.

        So samples may take several routes wherever they did so in good episodes, and only there.
        """
        spreads, least = self.known[SAMPLES][:, -1], RESOLUTION[SAMPLES]
        remoteness = self._sampled.remoteness(rows[:, :-1])
        nearness = np.exp((remoteness.min(axis=1, keepdims=True) - remoteness) / NEAR**2)
        usual = (nearness * spreads).max(axis=1) + least
        return np.asarray(np.maximum(rows[:, -1] - least, 0) / usual)

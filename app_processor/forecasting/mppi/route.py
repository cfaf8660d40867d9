"""A route to follow: the progress along it, the subgoal ahead, and the tube around it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tickguard.app_processor.forecasting.tubes.mixture import Tubes
from tickguard.protocol.arrays import Floats, Ints

POINTS = 128  # evenly spaced along a route
SEARCH_S = 1.0  # how far ahead progress is looked for, so that a loop is never skipped


@dataclass
class Route:
    """One for each problem. Lengths are seconds of travel: each axis is divided by its speed."""

    points: Floats
    """[problems, POINTS, axes]."""
    covariances: Floats
    """The tube's covariance at each point."""
    spacing: Floats
    progress: Ints
    """The index of the point that was reached. It never decreases."""

    @classmethod
    def along(cls, tubes: Tubes, starts: Floats, goals: Floats, speeds: Floats) -> Self:
        """Each forecast's likeliest tube, from its start to its goal."""
        corners = np.concatenate([starts[:, None], tubes.means[:, 0], goals[:, None]], 1) / speeds
        legs = np.diff(corners, axis=1)
        lengths = np.maximum(np.linalg.norm(legs, axis=2), 1e-9)[:, None]
        total = lengths.sum(axis=2, keepdims=True)
        wanted = total * np.linspace(0, 1, POINTS)[:, None]
        shares = ((wanted - lengths.cumsum(axis=2)) / lengths + 1).clip(0, 1)
        nearest = (shares.sum(axis=2).round().astype(np.int64) - 1).clip(0, len(tubes.times) - 1)
        covariances = tubes.covariances[:, 0] / np.outer(speeds, speeds)
        return cls(
            corners[:, :1] + shares @ legs,
            covariances[np.arange(len(starts))[:, None], nearest],
            total[:, 0] / (POINTS - 1),
            np.zeros((len(starts), 1), np.int64),
        )

    def advance(self, positions: Floats) -> None:
        ahead = (np.arange(POINTS) - self.progress) * self.spacing
        distances = np.square(self.points - positions[:, None]).sum(axis=2)
        distances[(ahead < 0) | (ahead > np.maximum(SEARCH_S, self.spacing))] = np.inf
        self.progress = distances.argmin(axis=1, keepdims=True)

    def ahead(self, seconds: Floats) -> tuple[Floats, Floats]:
        """Points and covariances `seconds` ahead, at most at the goal: [problems, seconds, ...]."""
        indices = np.minimum(self.progress + np.ceil(seconds / self.spacing), POINTS - 1)
        at = np.arange(len(indices))[:, None], indices.astype(np.int64)
        return self.points[at], self.covariances[at]

    def take(self, rows: Any) -> Self:
        return type(self)(
            self.points[rows], self.covariances[rows], self.spacing[rows], self.progress[rows]
        )

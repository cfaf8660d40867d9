"""A chunk's spline as the host reads it: in floating-point counts, at any tick."""

import numpy as np

from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.messages import Chunk

ONE_KNOT = 1 << wire.PHASE_BITS
# Powers of the phase, to the weights of a segment's four control points.
BASIS = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6
FOUR = np.arange(4)


class Trajectory:
    """Motion from tick `first` to tick `last`, which stands still before and after."""

    def __init__(self, points: Floats | Ints, first: float, period: float) -> None:
        self.points = points.astype(np.float64)
        self.first = first
        self.period = period
        self.segments = len(points) - 3
        self.last = first + period * self.segments

    @classmethod
    def of(cls, chunk: Chunk) -> "Trajectory":
        return cls(chunk.points, chunk.start - chunk.phase / chunk.rate, ONE_KNOT / chunk.rate)

    @classmethod
    def at_rest(cls, pose: Ints) -> "Trajectory":
        return cls(np.tile(pose, (4, 1)), 0.0, 1.0)

    def positions(self, ticks: Floats) -> Floats:
        """In counts: [ticks, joints]."""
        place = ((ticks - self.first) / self.period).clip(0, self.segments)
        segment = np.minimum(place.astype(np.int64), self.segments - 1)
        weights = (place - segment)[:, None, None] ** FOUR @ BASIS
        return np.asarray(weights @ self.points.take(segment[:, None] + FOUR, axis=0))[:, 0]

    def motion(self, tick: float) -> tuple[Floats, Floats, Floats]:
        """Position, velocity and acceleration, in counts and ticks."""
        place = min(max((tick - self.first) / self.period, 0), self.segments)
        segment = min(int(place), self.segments - 1)
        u = place - segment
        pace = (tick <= self.last) / self.period
        powers = [
            [1, u, u**2, u**3],
            [0, pace, 2 * u * pace, 3 * u**2 * pace],
            [0, 0, 2 * pace**2, 6 * u * pace**2],
        ]
        motion = np.dot(powers, BASIS.dot(self.points[segment : segment + 4]))
        return motion[0], motion[1], motion[2]

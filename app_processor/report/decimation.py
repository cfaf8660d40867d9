"""Min-max decimation: fewer points for a plot, with no peak lost."""

import numpy as np

from tickguard.protocol.arrays import Floats

REDUCTION = 3  # a decimated line is slow to paint, so it gets this many times fewer points


class MinMaxDecimator:
    """Keeps every point of a short signal, and of a long one the extremes of each time slot.

    Slots double in width as the signal grows, so memory is bounded and the length need not be
    known. A NaN is a gap in the line, and each slot keeps its first.
    """

    def __init__(self, max_points: int) -> None:
        self.slot = 0.0  # in ticks; 0 while every point is kept
        self._max_points = max_points
        self._ticks: Floats = np.empty(0)
        self._values: Floats = np.empty(0)

    def add(self, ticks: Floats, values: Floats) -> None:
        self._ticks = np.concatenate([self._ticks, ticks])
        self._values = np.concatenate([self._values, values])
        if len(self._ticks) > 2 * self._max_points:
            self._shrink()

    def points(self) -> tuple[Floats, Floats]:
        """At most `max_points` of the points given, in their order."""
        self._shrink()
        return self._ticks, self._values

    def _shrink(self) -> None:
        if self.slot:
            self._thin()
        while len(self._ticks) > (self._max_points // REDUCTION if self.slot else self._max_points):
            self.slot = 2 * self.slot or 2.0
            self._thin()

    def _thin(self) -> None:
        values, count = self._values, len(self._values)
        starts = np.flatnonzero(np.diff(np.floor(self._ticks / self.slot), prepend=-np.inf))
        sizes = np.diff(starts, append=count)
        least, most = (np.repeat(f.reduceat(values, starts), sizes) for f in (np.fmin, np.fmax))
        kept = np.zeros(count + 1, bool)  # the last entry stands for "none in this slot"
        kept[[0, count - 1]] = True
        for wanted in (values == least, values == most, np.isnan(values)):
            kept[np.minimum.reduceat(np.where(wanted, np.arange(count), count), starts)] = True
        self._ticks, self._values = self._ticks[kept[:-1]], values[kept[:-1]]

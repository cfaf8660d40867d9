"""Min-max decimation: fewer points for a plot, with no peak lost."""

import numpy as np

from tickguard.protocol.arrays import Floats, Ints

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

    def add(self, ticks: Floats, values: Floats, dense: bool = False) -> None:
        """`dense` says that the ticks rise by one each, which lets most be dropped at once."""
        if dense and len(ticks) > self._max_points:
            self.slot = max(
                self.slot, 2.0 ** int(np.log2(len(ticks) * REDUCTION / self._max_points))
            )
        if dense and self.slot:
            kept = self._candidates(int(ticks[0]), values)
            ticks, values = ticks[kept], values[kept]
        self._ticks = np.concatenate([self._ticks, ticks])
        self._values = np.concatenate([self._values, values])
        if len(self._ticks) > (1 if self.slot else 2) * self._max_points:
            self._shrink()

    def points(self) -> tuple[Floats, Floats]:
        """At most `max_points` of the points given, in their order."""
        self._shrink()
        return self._ticks, self._values

    def _candidates(self, first_tick: int, values: Floats) -> Ints:
        """The extremes of each whole slot, and every point of one that is cut or partly a gap."""
        slot = int(self.slot)
        start = min(-first_tick % slot, len(values))
        starts = np.arange(start, len(values) - slot + 1, slot)
        end = start + slot * len(starts)
        slots = values[start:end].reshape(-1, slot)
        least, most = starts + slots.argmin(axis=1), starts + slots.argmax(axis=1)
        kept = np.zeros(len(values), bool)
        kept[:start] = kept[end:] = kept[least] = kept[most] = kept[[0, -1]] = True
        if np.isnan(values[least]).any():  # the first NaN was taken for both extremes
            gaps = np.isnan(slots)
            kept[start:end] |= np.repeat(gaps.any(axis=1), slot) & ~gaps.ravel()
        return np.flatnonzero(kept)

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

"""Quantitative semantics: by how much a formula holds, and which predicate decides that."""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np

from tickguard.app_processor.stl import windows
from tickguard.app_processor.stl.margins import Margins
from tickguard.app_processor.stl.signals import Signals
from tickguard.app_processor.stl.syntax import (
    Flag,
    Formula,
    Junction,
    Not,
    Predicate,
    Temporal,
    Until,
    Window,
)
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError

# What to assume of the samples after the last.
WORST, NOTHING, BEST = -1, 0, 1


@dataclass(frozen=True)
class Decision:
    """A robustness, and the predicate and sample that it comes from, if any does."""

    value: float
    atom: Flag | Predicate | None = None
    sample: int = 0

    def __neg__(self) -> "Decision":
        return Decision(-self.value, self.atom, self.sample)


class Robustness:
    """Evaluates formulas on one set of signals, reading only the samples that matter.

    With `stop`, an outermost unbounded `Temporal` ends before that sample.
    """

    def __init__(self, signals: Signals, stop: int | None = None) -> None:
        self.margins = Margins(signals)
        self.past_end = False  # whether any window reached beyond the last sample
        self._signals, self._stop = signals, stop or signals.length

    def at_zero(self, formula: Formula, assume: int = NOTHING) -> Decision:
        """At time zero. An outermost unbounded `Temporal` also covers the samples before it."""
        now = min(self._signals.origin, self._signals.length - 1)
        return self._decide(formula, now, assume, outermost=True)

    def series(self, node: Formula, start: int, stop: int, assume: int = NOTHING) -> Floats:
        """At each sample from `start` up to `stop`, all of which are in the trace."""
        match node:
            case Flag() | Predicate():
                return self.margins.scaled(node, slice(start, stop))
            case Not((part,)):
                return -self.series(part, start, stop, -assume)
            case Junction(every, parts):
                each = (self.series(part, start, stop, assume) for part in parts)
                return reduce(_extreme(every), each)
            case Temporal(every, window, (part,)):
                return self._temporal(part, *self._samples(window), every, start, stop, assume)
            case Until():
                return self._until(node, start, stop, assume)

    def _temporal(
        self,
        part: Formula,
        first: int,
        last: int | None,
        every: bool,
        start: int,
        stop: int,
        assume: int,
    ) -> Floats:
        if last is not None:
            values = self._padded(part, start + first, stop + last, every, assume)
            return windows.sliding(values, last - first + 1, _extreme(every))
        values = self._padded(part, start + first, self._signals.length, every, assume)
        return self._fill(windows.onward(values, _extreme(every)), stop - start, every, assume)

    def _until(self, node: Until, start: int, stop: int, assume: int) -> Floats:
        """The left side holds until the window opens, and then until a goal inside the window."""
        first, last = self._samples(node.window)
        count, end = stop - start, self._signals.length if last is None else stop + last
        held = self._padded(node.parts[0], start, end, True, assume)
        goal = self._padded(node.parts[1], start + first, end, False, assume)
        values = self._fill(windows.until(held[first:], goal), count, False, assume)
        if last is not None:
            values = np.minimum(values, windows.sliding(goal, last - first + 1, np.maximum))
        if first:
            before = self._fill(held, count + first - 1, True, assume)
            values = np.minimum(values, windows.sliding(before, first, np.minimum))
        return values

    def _decide(self, node: Formula, now: int, assume: int, outermost: bool = False) -> Decision:
        match node:
            case Flag() | Predicate():
                return Decision(float(self.series(node, now, now + 1)[0]), node, now)
            case Not((part,)):
                return -self._decide(part, now, -assume, outermost)
            case Junction(every, parts):
                each = [self._decide(part, now, assume, outermost) for part in parts]
                return (min if every else max)(each, key=lambda decision: decision.value)
            case Temporal(every, window, (part,)):
                first, last = self._samples(window)
                start = now + first
                stop = max(self._signals.length, start + 1) if last is None else now + last + 1
                if outermost and window == Window():
                    start, stop = 0, self._stop
                values = self._padded(part, start, stop, every, assume)
                place = int(values.argmin() if every else values.argmax())
                return self._explain(part, start + place, float(values[place]), assume)
            case Until():
                return self._decide_until(node, now, assume)

    def _decide_until(self, node: Until, now: int, assume: int) -> Decision:
        first, last = self._samples(node.window)
        stop = max(self._signals.length, now + first + 1) if last is None else now + last + 1
        held = self._padded(node.parts[0], now, stop, True, assume)
        goal = self._padded(node.parts[1], now + first, stop, False, assume)
        so_far = np.minimum.accumulate(np.concatenate([[math.inf], held[:-1]]))[first:]
        best = int(np.minimum(so_far, goal).argmax())
        if goal[best] <= so_far[best]:
            return self._explain(node.parts[1], now + first + best, float(goal[best]), assume)
        weakest = int(held[: first + best].argmin())
        return self._explain(node.parts[0], now + weakest, float(so_far[best]), assume)

    def _explain(self, node: Formula, sample: int, value: float, assume: int) -> Decision:
        if sample >= self._signals.length or value == math.inf:
            return Decision(value)
        return self._decide(node, sample, assume)

    def _padded(self, node: Formula, start: int, stop: int, every: bool, assume: int) -> Floats:
        """Like `series`, but it may run past the end of the trace."""
        length = self._signals.length
        if start >= length:
            self.series(node, length - 1, length)  # so that a wrong name is still an error
            return self._fill(np.empty(0), max(stop - start, 0), every, assume)
        known = self.series(node, start, min(stop, length), assume)
        return self._fill(known, stop - start, every, assume)

    def _fill(self, values: Floats, count: int, every: bool, assume: int) -> Floats:
        """Exactly `count` values. With nothing assumed, the added ones never win an extreme."""
        if len(values) >= count:
            return values[:count]
        self.past_end = True
        beyond = math.inf * (assume or (1 if every else -1))
        return np.concatenate([values, np.full(count - len(values), beyond)])

    def _samples(self, window: Window) -> tuple[int, int | None]:
        """The first and last sample in a window. Both are capped at the trace's length."""
        rate, length = self._signals.rate, self._signals.length
        first = math.ceil(min(window.start * rate - 1e-6, length))
        if window.end == math.inf:
            return first, None
        last = math.floor(min(window.end * rate + 1e-6, length))
        if last < first:
            raise InputError(
                f"the window [{window.start:g}, {window.end:g}] holds no sample; "
                f"they are {1 / rate:g} s apart"
            )
        return first, last


def _extreme(every: bool) -> np.ufunc:
    return np.minimum if every else np.maximum

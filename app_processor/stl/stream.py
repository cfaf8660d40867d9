"""Checking a trace segment by segment, holding only the samples that a formula can still read."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from tickguard.app_processor.stl.margins import Margin, Margins
from tickguard.app_processor.stl.outcome import WORST_FIRST, Outcome, evaluate
from tickguard.app_processor.stl.signals import Signal, Signals
from tickguard.app_processor.stl.specification import Specification
from tickguard.app_processor.stl.syntax import Temporal, Window, horizon, is_temporal, names
from tickguard.app_processor.stl.trace_signals import MAX_TICKS
from tickguard.protocol.errors import InputError


class StreamingEvaluator:
    """Gives the outcome that `evaluate` would give on all the segments at once.

    An outermost unbounded `Temporal` is decided in parts, each with its body's horizon of
    samples after it. Any other formula reads no further than its own horizon from time zero.
    """

    def __init__(self, specification: Specification, first: Signals) -> None:
        tree = specification.tree
        self._specification = specification
        self._temporal = tree if isinstance(tree, Temporal) and tree.window == Window() else None
        body = self._temporal.parts[0] if self._temporal else tree
        # The spare samples allow for rounding in windows.
        self._ahead = horizon(body) * first.rate + 2
        self._pointwise = not is_temporal(body)
        self._most = math.inf if self._temporal else first.origin + self._ahead
        self._names, self._rate = list(first.names), first.rate
        self._held: dict[str, list[Signal]] = {name: [] for name in names(tree) & first.names}
        self._first_tick, self._origin, self._length = first.first_tick, first.origin, 0
        self._decided: Outcome | None = None
        self.add(first)

    def add(self, segment: Signals) -> None:
        if self._length >= self._most:
            return
        if self._temporal and self._pointwise:
            self._add_pointwise(self._temporal, segment)
            return
        if self._length + segment.length > MAX_TICKS:
            raise InputError(
                f"{self._specification.place}: it needs more than the limit of {MAX_TICKS:,} ticks "
                "at once; give its inner operators shorter windows"
            )
        for name, parts in self._held.items():
            parts.append(segment[name])
        self._length += segment.length
        if self._temporal and self._length > 2 * self._ahead:  # no sample is read three times
            done = self._length - int(self._ahead)
            self._decided = self._evaluate_until(done)
            self._drop(done)

    def outcome(self) -> Outcome:
        """The outcome if the trace ends with the last segment."""
        if self._decided and not self._length:
            return self._decided
        return self._evaluate_until(self._length)

    def _add_pointwise(self, temporal: Temporal, segment: Signals) -> None:
        """A body without windows holds nothing back, and is evaluated only if it may decide."""
        if early := self._decided:
            margins = Margins(segment)
            with self._specification.located():
                low, high = margins.bounds(temporal.parts[0], slice(0, segment.length))
            # A tie that would change the verdict lies just beyond zero, and so is evaluated.
            if low >= early.robustness if temporal.every else high <= early.robustness:
                if (wider := _widened(early.margins, margins.seen.values())) != early.margins:
                    self._decided = replace(early, margins=wider)
                return
        late = evaluate(self._specification, segment)
        self._decided = _combined(early, late, temporal.every) if early else late

    def _evaluate_until(self, stop: int) -> Outcome:
        factories = {name: partial(self._joined, name) for name in self._names}
        signals = Signals(factories, self._length, self._rate, self._origin, self._first_tick)
        outcome = evaluate(self._specification, signals, stop)
        if self._temporal and self._decided:
            return _combined(self._decided, outcome, self._temporal.every)
        return outcome

    def _joined(self, name: str) -> Signal:
        parts = self._held[name]
        parts[:] = [replace(parts[0], values=np.concatenate([part.values for part in parts]))]
        return parts[0]

    def _drop(self, count: int) -> None:
        for name, parts in self._held.items():
            whole = self._joined(name)
            parts[:] = [replace(whole, values=whole.values[count:].copy())]
        self._first_tick += count
        self._origin -= count
        self._length -= count


def _combined(early: Outcome, late: Outcome, every: bool) -> Outcome:
    """Merge two parts of an `always` or `eventually`. The early one wins a tie."""
    extreme, decisive = (min, "violated") if every else (max, "holds")
    sign = 1 if every else -1
    deciding = min(early, late, key=lambda o: (sign * o.robustness, o.verdict != decisive))
    margins = _widened(early.margins, late.margins)
    verdict = extreme(early.verdict, late.verdict, key=WORST_FIRST.index)
    return replace(deciding, verdict=verdict, past_end=late.past_end, margins=margins)


def _widened(early: Iterable[Margin], late: Iterable[Margin]) -> tuple[Margin, ...]:
    return tuple(
        a
        if a.least <= b.least and a.greatest >= b.greatest
        else replace(a, least=min(a.least, b.least), greatest=max(a.greatest, b.greatest))
        for a, b in zip(early, late, strict=True)
    )

"""Checking specifications on rows as they come, in bounded memory."""

from collections.abc import Iterable, Sequence

import numpy as np

from tickguard.app_processor.stl.outcome import Outcome
from tickguard.app_processor.stl.specification import Specification
from tickguard.app_processor.stl.stream import StreamingEvaluator
from tickguard.app_processor.stl.syntax import Temporal
from tickguard.app_processor.stl.trace_signals import Carried, TraceSignals
from tickguard.protocol.trace import Scale, Trace, join

SEGMENT_TICKS = 30_000
MAX_GAP_TICKS = 60_000


class Checker:
    """Where the ticks start again or leap, as after a governor's restart, a new trace begins.

    Each trace is checked on its own. Time is zero at `zero_tick`, or at a trace's first row.
    """

    def __init__(self, specifications: Sequence[Specification], zero_tick: int | None) -> None:
        self.specifications, self._zero = specifications, zero_tick
        self.start = self.end = 0.0
        """Of the rows checked, in seconds from time zero."""
        self.ticks = self.missing = 0
        self._newest: int | None = None
        self._scale: Scale | None = None
        self._waiting: list[Trace] = []
        self._carried: Carried | None = None
        self._streams: list[StreamingEvaluator] = []
        self._traces: list[list[Outcome]] = []

    def add(self, block: Trace) -> None:
        before = block.ticks[0] - 1 if self._newest is None else self._newest
        steps = np.diff(block.ticks, prepend=before)
        if self._scale not in (None, block.envelope):
            steps[0] = 0  # a daemon's next part may have another profile
        self._scale = block.envelope
        breaks = np.flatnonzero((steps <= 0) | (steps > MAX_GAP_TICKS))
        pieces = zip(np.split(block.ticks, breaks), np.split(block.rows, breaks), strict=True)
        for index, (ticks, rows) in enumerate(pieces):
            if index:
                self._end_trace()
            if len(ticks):
                self._waiting.append(Trace(block.envelope, ticks, rows))
        self._newest = int(block.ticks[-1])
        if self._newest - self._waiting[0].ticks[0] >= SEGMENT_TICKS:
            self._check_segment()

    def outcomes(self) -> list[Outcome]:
        """Call it after the last row. Without any row there are none."""
        self._end_trace()
        return deciding(self.specifications, (o for trace in self._traces for o in trace))

    def _check_segment(self) -> None:
        signals = TraceSignals(join(self._waiting), self._zero, self._carried)
        self._waiting = []
        for stream in self._streams:
            stream.add(signals)
        if not self._streams:
            self._streams = [StreamingEvaluator(each, signals) for each in self.specifications]
        self._carried = signals.carry()
        if not self.ticks:
            self.start = signals.seconds(0)
        self.end = signals.seconds(signals.length - 1)
        self.ticks += signals.length
        self.missing += signals.missing

    def _end_trace(self) -> None:
        if self._waiting:
            self._check_segment()
        self._traces.append([stream.outcome() for stream in self._streams])
        self._carried, self._streams, self._zero = None, [], None


def deciding(specifications: Iterable[Specification], outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Of each name's outcomes on several traces the worst, or for an `eventually` the best."""
    once = {s.name for s in specifications if isinstance(s.tree, Temporal) and not s.tree.every}
    kept: dict[str, Outcome] = {}
    for outcome in outcomes:
        pick, other = max if outcome.name in once else min, kept.get(outcome.name, outcome)
        kept[outcome.name] = pick(other, outcome, key=Outcome.rank)
    return list(kept.values())

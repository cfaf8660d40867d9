"""The proposed positions: each sample comes from the proposal in force at its time."""

import math
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from tickguard.app_processor.record.layout import ProposalBatch
from tickguard.app_processor.record.reader import Run
from tickguard.protocol.arrays import Bools, Floats

SAME_TICK = 1e-3  # two proposals may round the time of one sample differently


class ProposedSamples:
    """Returns a run's samples in order of time, and reads its proposals lazily.

    A proposal is in force from its start, or its arrival if that is later, until the next one
    is. One that holds a NaN never is: the host does not send it.
    """

    def __init__(
        self,
        run: Run,
        watch: Callable[[ProposalBatch], None] | None = None,
        from_start: bool = True,
    ) -> None:
        self._watch, self._start = watch, run.start_tick if from_start else None
        self.count = 0
        self.not_finite = 0
        self.latency_us: Counter[int] = Counter()
        self._spans = self._in_force(run)
        self._ticks: Floats = np.empty(0)
        self._positions: Floats = np.empty((0, len(run.profile.joints)))

    def until(self, tick: float) -> tuple[Floats, Floats]:
        """The ticks and positions of the samples due up to `tick`, each returned once."""
        parts = [(self._ticks, self._positions)]
        while tick > -math.inf and (not len(parts[-1][0]) or parts[-1][0][-1] <= tick):
            if (part := next(self._spans, None)) is None:
                break
            parts.append(part)
        ticks, positions = (np.concatenate(column) for column in zip(*parts, strict=True))
        cut = np.searchsorted(ticks, tick, side="right")
        self._ticks, self._positions = ticks[cut:], positions[cut:]
        return ticks[:cut], positions[:cut]

    def exhaust(self) -> None:
        """Read the proposals that are left, so that the counts are complete."""
        for _ in self._spans:
            pass

    def _in_force(self, run: Run) -> Iterator[tuple[Floats, Floats]]:
        # Samples before the start only hold the first pose, and would understate errors.
        since = -math.inf if self._start is None else self._start - SAME_TICK
        left = self._ticks, self._positions  # of the last proposal so far, from when it is in force
        for batch in run.proposal_batches():
            owner = np.repeat(np.arange(len(batch.rows)), batch.rows)
            finite = np.ones(len(batch.rows), bool)
            finite[owner[~np.isfinite(batch.positions).all(axis=1)]] = False
            self._count(batch, finite)
            if not finite.any():
                continue
            begins = np.where(finite, np.maximum(batch.tick, batch.start) - SAME_TICK, math.inf)
            begins[finite] = np.maximum.accumulate(np.maximum(begins[finite], since))
            ends = np.full(len(begins), math.inf)
            ends[np.flatnonzero(finite)[:-1]] = begins[finite][1:]
            row = np.arange(len(owner)) - (np.cumsum(batch.rows) - batch.rows)[owner]
            due = batch.start[owner] + batch.period[owner] * row
            kept = (due >= begins[owner]) & (due < ends[owner])
            ended = kept & (ends[owner] < math.inf)
            yield _where(left[0] < begins.min(), *left)
            yield _where(ended, due, batch.positions)
            left, since = _where(kept & ~ended, due, batch.positions), begins[finite][-1]
        yield left

    def _count(self, batch: ProposalBatch, finite: Bools) -> None:
        if self._watch:
            self._watch(batch)
        self.count += len(finite)
        self.not_finite += int((~finite).sum())
        tens = np.rint(np.minimum(np.abs(batch.latency_ms), 1e9) * 100).astype(np.int64)
        self.latency_us.update((10 * tens).tolist())


def _where(kept: Bools, ticks: Floats, positions: Floats) -> tuple[Floats, Floats]:
    return ticks[kept], positions[kept]

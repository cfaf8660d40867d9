"""The proposed positions: each sample comes from the proposal in force at its time."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from tickguard.app_processor.record.layout import Proposal
from tickguard.app_processor.record.reader import Run
from tickguard.protocol.arrays import Floats

SAME_TICK = 1e-3  # two proposals may round the time of one sample differently


class ProposedSamples:
    """Returns a run's samples in order of time, and reads its proposals lazily.

    A proposal is in force from its start, or its arrival if that is later, until the next one
    is. One that holds a NaN never is: the host does not send it.
    """

    def __init__(self, run: Run) -> None:
        self.count = 0
        self.not_finite = 0
        self.latency_us: Counter[int] = Counter()
        self._spans = self._in_force(run)
        self._ticks: Floats = np.empty(0)
        self._positions: Floats = np.empty((0, len(run.profile.joints)))

    def until(self, tick: float) -> tuple[Floats, Floats]:
        """The ticks and positions of the samples due up to `tick`, each returned once."""
        parts = [(self._ticks, self._positions)]
        while not len(parts[-1][0]) or parts[-1][0][-1] <= tick:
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
        active = None
        # ProposedSamples before the start only hold the first pose, and would understate errors.
        since = -math.inf if run.start_tick is None else run.start_tick - SAME_TICK
        for proposal in run.proposals():
            self.count += 1
            self.latency_us[round(min(abs(proposal.latency_ms), 1e9) * 100) * 10] += 1
            if not np.isfinite(proposal.positions).all():
                self.not_finite += 1
                continue
            change = max(since, proposal.tick - SAME_TICK, proposal.start - SAME_TICK)
            if active is not None:
                yield _between(active, since, change)
            active, since = proposal, change
        if active is not None:
            yield _between(active, since, math.inf)


def _between(proposal: Proposal, since: float, until: float) -> tuple[Floats, Floats]:
    due = proposal.due
    kept = (due >= since) & (due < until)
    return due[kept], proposal.positions[kept]

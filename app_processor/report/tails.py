"""The tails of a run's tick lateness and of its source's latency."""

from collections import deque

import numpy as np

from tickguard.app_processor.record.layout import ProposalBatch
from tickguard.app_processor.record.measures import BlockMetrics
from tickguard.app_processor.report.figures import Tail, fit_tail
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats

NEWEST = 1_000_000  # samples that are kept for a fit
FEWEST = 300  # below this the default threshold leaves too little to fit


class LatencyTails:
    def __init__(self) -> None:
        self._lateness: deque[Floats] = deque()
        self._calls = deque[float](maxlen=NEWEST)
        self._kept = 0

    def add_proposals(self, batch: ProposalBatch) -> None:
        self._calls.extend(batch.latency_ms.tolist())

    def add(self, metrics: BlockMetrics) -> None:
        self._lateness.append(metrics.trace.word(wire.LATENESS).astype(np.float64))
        self._kept += len(metrics.trace)
        while self._kept - len(self._lateness[0]) >= NEWEST:
            self._kept -= len(self._lateness.popleft())

    def fits(self) -> list[tuple[str, str, Tail]]:
        """The name, what one sample is, and the fit, of each series that is long and varies."""
        series = (
            (
                "tick lateness",
                "recorded tick",
                "µs",
                np.concatenate([[], *self._lateness])[-NEWEST:],
            ),
            ("source latency", "call", "ms", np.array(self._calls)),
        )
        return [
            (name, each, fit_tail(samples, unit))
            for name, each, unit, samples in series
            if len(samples) >= FEWEST and samples.min() < samples.max()
        ]

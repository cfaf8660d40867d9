"""The tails of a run's tick lateness and of its source's latency."""

from collections import deque

import numpy as np

from tickguard.app_processor.record import Run
from tickguard.app_processor.record.measures import Measures
from tickguard.app_processor.stats.plots import tail_section
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats

NEWEST = 1_000_000  # samples that are kept for a fit
FEWEST = 300  # below this the default threshold leaves too little to fit


class Tails:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._lateness: deque[Floats] = deque()
        self._kept = 0

    def add(self, measures: Measures) -> None:
        self._lateness.append(measures.trace.word(wire.LATENESS).astype(np.float64))
        self._kept += len(measures.trace)
        while self._kept - len(self._lateness[0]) >= NEWEST:
            self._kept -= len(self._lateness.popleft())

    def sections(self) -> str:
        """One for each that varies and has enough samples; in virtual time neither does."""
        calls = deque((proposal.latency_ms for proposal in self._run.proposals()), NEWEST)
        series = (
            ("tick lateness", "recorded tick", "µs", np.concatenate([[], *self._lateness])),
            ("source latency", "call", "ms", np.array(calls)),
        )
        return "".join(
            f'<section><div class="title"><h2>Tail of the {name}</h2><span class="hint">'
            f"What one {each} passes, by extreme-value theory. An estimate, not a bound.</span>"
            f"</div>{tail_section(samples, unit)}</section>"
            for name, each, unit, samples in series
            if len(samples) >= FEWEST and samples.min() < samples.max()
        )

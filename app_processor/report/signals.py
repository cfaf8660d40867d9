"""The lines that the page plots, gathered from a run block by block."""

import base64
from functools import partial

import numpy as np

from tickguard.app_processor.record import JSON, Run
from tickguard.app_processor.record.layout import cause_name, state_name
from tickguard.app_processor.record.measures import (
    COUNTERS,
    LIMIT_KINDS,
    BlockMetrics,
    moving,
)
from tickguard.app_processor.record.samples import ProposedSamples
from tickguard.app_processor.report.decimation import MinMaxDecimator
from tickguard.protocol import codes, wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import TICK_S
from tickguard.protocol.robot.workspace import Workspace
from tickguard.protocol.trace import armed

LINE_POINTS = 12_000  # so that a run of up to 12 s shows every tick
DOTS = 1_500  # a browser draws a dot much more slowly than a line's point


class TimeSeries:
    """The time series of a run's report, decimated so that memory is bounded."""

    def __init__(self, run: Run) -> None:
        self._profile = run.profile
        new_line = partial(MinMaxDecimator, LINE_POINTS)
        self._joints = [
            {"command": new_line(), "measured": new_line(), "proposed": MinMaxDecimator(DOTS)}
            for _ in run.profile.joints
        ]
        self._use = {kind: new_line() for kind in LIMIT_KINDS}
        self._age, self._lateness = new_line(), new_line()
        self._workspace = Workspace(run.profile)
        self._margins = {name: new_line() for name in self._workspace.names}
        self._counts = [new_line() for _ in COUNTERS]
        self._totals = np.zeros(len(COUNTERS))
        self._changes: list[tuple[int, int, int]] = []  # tick, state, cause
        self._end = self._shift = 0

    @property
    def first_tick(self) -> int:
        return self._changes[0][0] if self._changes else 0

    def begin(self, part: Run, first_tick: int) -> int:
        """Go on with a part's rows. Return the shift that lays its ticks after those so far."""
        self._samples = ProposedSamples(part)
        if self._changes:
            self._shift = max(self._shift, self._end - first_tick)
        return self._shift

    def add(self, metrics: BlockMetrics) -> None:
        trace = metrics.trace
        ticks, state = trace.ticks.astype(np.float64) + self._shift, trace.word(wire.STATE)
        self._end = int(ticks[-1]) + 1
        self._add_motion(metrics, ticks)
        for series, use in zip(self._use.values(), metrics.use.max(axis=2).T, strict=True):
            series.add(ticks, np.where(armed(trace), 100 * use, np.nan))
        self._age.add(ticks, np.where(moving(trace), trace.evidence_age, np.nan))
        self._lateness.add(ticks, trace.word(wire.LATENESS).astype(np.float64))
        totals = self._totals + np.cumsum(metrics.increments, axis=0)
        self._totals = totals[-1]
        for series, total, gain in zip(self._counts, totals.T, metrics.increments.T, strict=True):
            kept = gain > 0
            kept[[0, -1]] = True
            series.add(ticks[kept], total[kept])
        pairs = np.column_stack([state, trace.word(wire.CAUSE)])
        before = [self._changes[-1][1:] if self._changes else (-1, -1)]
        for row in np.flatnonzero(np.diff(pairs, axis=0, prepend=before).any(axis=1)):
            self._changes.append((int(ticks[row]), int(state[row]), int(pairs[row, 1])))

    def _add_motion(self, metrics: BlockMetrics, ticks: Floats) -> None:
        trace, lower, upper = metrics.trace, self._profile.lower, self._profile.upper
        command, measured = np.where(armed(trace)[:, None], trace.command, np.nan), trace.measured
        due, proposed = self._samples.until(trace.ticks[-1])
        # An outlier would flatten the plot, so it is drawn at most half a range outside.
        proposed = np.clip(proposed, lower - (upper - lower) / 2, upper + (upper - lower) / 2)
        if self._margins:
            margins = 1000 * self._workspace.nearest(trace.command)[0]
            for series, margin in zip(self._margins.values(), margins.T, strict=True):
                series.add(ticks, np.where(armed(trace), margin, np.nan))
        for index, joint in enumerate(self._joints):
            joint["command"].add(ticks, command[:, index])
            joint["measured"].add(ticks, measured[:, index])
            joint["proposed"].add(due + self._shift, proposed[:, index])

    def plotted(self, zero: int) -> dict[str, JSON]:
        """What run.js draws, with times in seconds from tick `zero`."""

        def line(series: MinMaxDecimator) -> dict[str, str]:
            ticks, values = series.points()
            return {"x": _pack((ticks - zero) * TICK_S), "y": _pack(values)}

        def seconds(tick: int) -> float:
            return round((tick - zero) * TICK_S, 3)

        bad_frames, _, *refused = self._counts
        ends = [*(tick for tick, _, _ in self._changes[1:]), self._end]
        return {
            "range": [seconds(self.first_tick), seconds(self._end)],
            "states": [
                [seconds(tick), seconds(end), state_name(state), cause_name(cause) if cause else ""]
                for (tick, state, cause), end in zip(self._changes, ends, strict=False)
            ],
            "joints": [
                {"name": joint.name, "unit": joint.unit, "min": joint.min, "max": joint.max}
                | {name: line(series) for name, series in lines.items()}
                for joint, lines in zip(self._profile.joints, self._joints, strict=True)
            ],
            "use": {kind: line(series) for kind, series in self._use.items()},
            "margins": [[name, line(series)] for name, series in self._margins.items()],
            "age": line(self._age),
            "lease": self._profile.timing.lease_ms,
            "counts": {"corrupt frames": line(bad_frames)}
            | {
                f"refused: {codes.REFUSALS[code]}": line(series)
                for code, series in enumerate(refused, 1)
                if series.points()[1].any()
            },
            "lateness": line(self._lateness),
            "slot": self._lateness.slot,
        }


def _pack(values: Floats) -> str:
    return base64.b64encode(values.astype("<f4").tobytes()).decode()

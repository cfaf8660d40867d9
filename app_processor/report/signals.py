"""The lines that the page plots, gathered from a run block by block."""

import base64

import numpy as np

from tickguard.app_processor.record import JSON, Run
from tickguard.app_processor.record.layout import cause_name, state_name
from tickguard.app_processor.record.measures import COUNTERS, LIMIT_KINDS, Measures, armed
from tickguard.app_processor.record.samples import Samples
from tickguard.app_processor.report.peaks import Peaks
from tickguard.protocol import codes, wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import TICK_S
from tickguard.protocol.robot.workspace import Workspace

LINE_POINTS = 12_000  # so that a run of up to 12 s shows every tick
DOTS = 1_500  # a browser draws a dot much more slowly than a line's point


class Signals:
    def __init__(self, run: Run) -> None:
        self._profile = run.profile
        self._samples = Samples(run)
        self._joints = [
            {"command": Peaks(LINE_POINTS), "measured": Peaks(LINE_POINTS), "proposed": Peaks(DOTS)}
            for _ in run.profile.joints
        ]
        self._use = {kind: Peaks(LINE_POINTS) for kind in LIMIT_KINDS}
        self._age, self._lateness = Peaks(LINE_POINTS), Peaks(LINE_POINTS)
        self._workspace = Workspace(run.profile)
        self._margins = {name: Peaks(LINE_POINTS) for name in self._workspace.names}
        self._counts = [Peaks(LINE_POINTS) for _ in COUNTERS]
        self._totals = np.zeros(len(COUNTERS))
        self._changes: list[tuple[int, int, int]] = []  # tick, state, cause
        self._end = 0

    @property
    def first_tick(self) -> int:
        return self._changes[0][0] if self._changes else 0

    def add(self, measures: Measures) -> None:
        trace = measures.trace
        ticks, state = trace.ticks.astype(np.float64), trace.word(wire.STATE)
        self._end = int(trace.ticks[-1]) + 1
        self._add_motion(measures, ticks)
        for peaks, use in zip(self._use.values(), measures.use.max(axis=2).T, strict=True):
            peaks.add(ticks, np.where(armed(trace), 100 * use, np.nan))
        moving = np.isin(state, (wire.TRACK, wire.BRAKE))
        self._age.add(ticks, np.where(moving, trace.evidence_age, np.nan))
        self._lateness.add(ticks, trace.word(wire.LATENESS).astype(np.float64))
        totals = self._totals + np.cumsum(measures.counted, axis=0)
        self._totals = totals[-1]
        for peaks, total, gain in zip(self._counts, totals.T, measures.counted.T, strict=True):
            kept = gain > 0
            kept[[0, -1]] = True
            peaks.add(ticks[kept], total[kept])
        pairs = np.column_stack([state, trace.word(wire.CAUSE)])
        before = [self._changes[-1][1:] if self._changes else (-1, -1)]
        for row in np.flatnonzero(np.diff(pairs, axis=0, prepend=before).any(axis=1)):
            self._changes.append((int(trace.ticks[row]), int(state[row]), int(pairs[row, 1])))

    def _add_motion(self, measures: Measures, ticks: Floats) -> None:
        trace, lower, upper = measures.trace, self._profile.lower, self._profile.upper
        command, measured = np.where(armed(trace)[:, None], trace.command, np.nan), trace.measured
        due, asked = self._samples.until(ticks[-1])
        # One wild sample would flatten the plot, so it is drawn half a range outside.
        asked = np.clip(asked, lower - (upper - lower) / 2, upper + (upper - lower) / 2)
        if self._margins:
            margins = 1000 * self._workspace.nearest(trace.command)[0]
            for peaks, margin in zip(self._margins.values(), margins.T, strict=True):
                peaks.add(ticks, np.where(armed(trace), margin, np.nan))
        for index, joint in enumerate(self._joints):
            joint["command"].add(ticks, command[:, index])
            joint["measured"].add(ticks, measured[:, index])
            joint["proposed"].add(due, asked[:, index])

    def plotted(self, zero: int) -> dict[str, JSON]:
        """What page.js draws, with times in seconds from tick `zero`."""

        def line(peaks: Peaks) -> dict[str, str]:
            ticks, values = peaks.points()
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
                | {name: line(peaks) for name, peaks in lines.items()}
                for joint, lines in zip(self._profile.joints, self._joints, strict=True)
            ],
            "use": {kind: line(peaks) for kind, peaks in self._use.items()},
            "margins": [[name, line(peaks)] for name, peaks in self._margins.items()],
            "age": line(self._age),
            "lease": self._profile.timing.lease_ms,
            "counts": {"corrupt frames": line(bad_frames)}
            | {
                f"refused: {codes.REFUSALS[code]}": line(peaks)
                for code, peaks in enumerate(refused, 1)
                if peaks.points()[1].any()
            },
            "lateness": line(self._lateness),
            "slot": self._lateness.slot,
        }


def _pack(values: Floats) -> str:
    return base64.b64encode(values.astype("<f4").tobytes()).decode()

"""summary.json: a run's figures, computed from its record alone."""

import json
import math
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import numpy as np

from tickguard.app_processor.progress import show_progress
from tickguard.app_processor.record.folder import SUMMARY, replacing
from tickguard.app_processor.record.layout import JSON, state_name
from tickguard.app_processor.record.measures import (
    COUNTERS,
    LIMIT_KINDS,
    BlockMetrics,
    Stop,
    measure,
    moving,
)
from tickguard.app_processor.record.reader import Run, join
from tickguard.app_processor.record.samples import ProposedSamples
from tickguard.protocol import codes, wire
from tickguard.protocol.robot.envelope import TICK_S
from tickguard.protocol.trace import Trace

VERSION = 1
PLANNED_CAUSES = ("stop", "disarm", "chunk_end")  # how a run that goes to plan ends
PERCENTILES = {"p50": 0.5, "p99": 0.99, "p999": 0.999, "max": 1.0}
MAX_ERROR = 1e100  # a larger error would overflow when squared


def summarize(run: Run) -> dict[str, JSON]:
    """The run's figures, beside the keys of its `about` and `outcome`."""
    builder = SummaryBuilder(run)
    with show_progress("summarizing the run", unit="ticks") as progress:
        for metrics in measure(run):
            builder.add(metrics)
            progress.advance(len(metrics.trace))
        return builder.summary()


def write_summary(folder: Path, summary: dict[str, JSON]) -> None:
    with replacing(folder / SUMMARY) as file:
        file.write(json.dumps(summary, indent=2, default=str) + "\n")


class SummaryBuilder:
    """Running totals over the blocks of a run."""

    def __init__(self, run: Run) -> None:
        joints = len(run.profile.joints)
        self._run = run
        self._samples = ProposedSamples(run)
        self._first_tick = 0
        self._last: Trace | None = None  # the newest row
        self._rows = self._missing = self._due = self._followed = 0
        self._stops: list[Stop] = []
        self._lateness: Counter[int] = Counter()
        self._counts = np.zeros(len(COUNTERS), np.int64)
        self._use = np.zeros((len(LIMIT_KINDS), joints))
        self._limited = {name: np.zeros(joints, np.int64) for name in codes.LIMITS.values()}
        self._outside = np.zeros(joints, np.int64)
        self._outward = np.zeros(joints, np.int64)
        self._squares = np.zeros(joints)
        self._worst = np.zeros(joints)

    def add(self, metrics: BlockMetrics) -> None:
        trace = metrics.trace
        self._rows += len(trace)
        self._missing += metrics.missing
        self._outward += metrics.outward
        self._stops += metrics.stops
        self._counts += metrics.increments.sum(axis=0)
        self._use = np.maximum(self._use, metrics.use.max(axis=0))
        values, counts = np.unique(trace.word(wire.LATENESS), return_counts=True)
        self._lateness.update(dict(zip(values.tolist(), counts.tolist(), strict=True)))
        limited = trace.joint_word(wire.LIMITED)[moving(trace)]
        for bit, name in codes.LIMITS.items():
            self._limited[name] += np.count_nonzero(limited & bit, axis=0)
        if self._last is None:
            self._first_tick = int(trace.ticks[0])
        self._compare(trace if self._last is None else join([self._last, trace]))
        self._last = Trace(trace.envelope, trace.ticks[-1:], trace.rows[-1:])

    def _compare(self, trace: Trace) -> None:
        """Compare the samples due in these rows with the command, in state TRACK only."""
        ticks, proposed = self._samples.until(int(trace.ticks[-1]))
        profile = self._run.profile
        self._due += len(ticks)
        self._outside += ((proposed < profile.lower) | (proposed > profile.upper)).sum(axis=0)
        tracking = np.interp(ticks, trace.ticks, trace.word(wire.STATE) == wire.TRACK, left=0) == 1
        commanded = np.array([np.interp(ticks, trace.ticks, joint) for joint in trace.command.T]).T
        errors = np.minimum(np.abs(commanded - proposed)[tracking], MAX_ERROR)
        self._followed += len(errors)
        self._squares += (errors**2).sum(axis=0)
        self._worst = np.maximum(self._worst, errors.max(axis=0, initial=0))

    def summary(self) -> dict[str, JSON]:
        run, samples, last = self._run, self._samples, self._last
        samples.exhaust()
        end = run.end_tick
        stops = [s for s in self._stops if s.tick < end or s.cause not in PLANNED_CAUSES]
        bad_frames, admitted, *refused = self._counts.tolist()
        figures = {
            "version": VERSION,
            "robot": run.profile.name,
            "finished": run.finished,
            "start_tick": run.start_tick,
            "seconds": round((int(last.ticks[0]) + 1 - self._first_tick) * TICK_S, 3)
            if last
            else 0,
            "final_state": state_name(int(last.rows[0, wire.STATE]) if last else wire.DISARMED),
            "stop_causes": [stop.cause for stop in stops],
            "stops": [_stop(stop) for stop in stops],
            "bad_frames": bad_frames,
            "chunks_admitted": admitted,
            "chunks_refused": {codes.REFUSALS[code]: n for code, n in enumerate(refused, 1) if n},
            "limit_use": dict(zip(LIMIT_KINDS, self._use.max(axis=1).tolist(), strict=True)),
            "lateness_us": _percentiles(self._lateness),
            "proposals": {
                "count": samples.count,
                "not_finite": samples.not_finite,
                "samples": self._due,
                "samples_followed": self._followed,
                "latency_ms": {k: us / 1000 for k, us in _percentiles(samples.latency_us).items()},
            },
            "joints": {name: self._joint(index) for index, name in enumerate(run.profile.names)},
            "rows": self._rows,
            "ticks_missing": self._missing,
            "dropped": run.dropped,
            "record_error": None,
        }
        return figures | {k: v for k, v in (run.about | run.outcome).items() if k not in figures}

    def _joint(self, index: int) -> dict[str, JSON]:
        followed = self._followed
        return {
            "unit": self._run.profile.joints[index].unit,
            "limit_use": dict(zip(LIMIT_KINDS, self._use[:, index].tolist(), strict=True)),
            "ticks_leaving_range": int(self._outward[index]),
            "altered_rms": math.sqrt(self._squares[index] / followed) if followed else None,
            "altered_max": float(self._worst[index]) if followed else None,
            "samples_outside_range": int(self._outside[index]),
            "limited_ticks": {why: int(ticks[index]) for why, ticks in self._limited.items()},
        }


def _stop(stop: Stop) -> dict[str, JSON]:
    """Only a barrier's stop has the keys `barrier` and `point`."""
    return {k: v for k, v in asdict(stop).items() if v is not None or k == "joint"}


def _percentiles(counts: Counter[int]) -> dict[str, int]:
    """By nearest rank; zeros if there are no values."""
    if not counts:
        return dict.fromkeys(PERCENTILES, 0)
    values = sorted(counts)
    ranks = np.cumsum([counts[value] for value in values])
    return {
        name: values[np.searchsorted(ranks, share * ranks[-1])]
        for name, share in PERCENTILES.items()
    }

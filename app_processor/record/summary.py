"""summary.json: a run's figures and its verdict, computed from its record alone."""

import json
import math
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import numpy as np

from tickguard.app_processor.progress import show_progress
from tickguard.app_processor.record.folder import RECORD, SUMMARY, replacing
from tickguard.app_processor.record.layout import JSON, state_name
from tickguard.app_processor.record.marks import count_marks
from tickguard.app_processor.record.measures import (
    COUNTERS,
    LIMIT_KINDS,
    BlockMetrics,
    Stop,
    Watcher,
    measure,
    moving,
    show,
)
from tickguard.app_processor.record.reader import Run
from tickguard.app_processor.record.samples import ProposedSamples
from tickguard.app_processor.record.verdict import Judge, Problem, decide, incomplete
from tickguard.app_processor.runtime.events import HOLDING, SWAPPED
from tickguard.protocol import codes, wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import TICK_S
from tickguard.protocol.robot.workspace import name_culprit
from tickguard.protocol.trace import Trace

VERSION = 1
PLANNED_CAUSES = ("stop", "disarm", "chunk_end")  # how a run that goes to plan ends
PERCENTILES = {"p50": 0.5, "p99": 0.99, "p999": 0.999, "max": 1.0}
LIMITED = (*codes.LIMITS.values(), "barrier")
STANDING_SHARE = 0.05  # of a joint's speed limit: slower than this it is not catching up
HELD_TICKS = 200  # for which it has to stand short of its goal, to count as held back
HELD_SHARE = 0.02  # of its range, by which it has to
MAX_ERROR = 1e100  # a larger error would overflow when squared


def summarize(run: Run, record_error: str | None = None) -> dict[str, JSON]:
    """The run's figures and its verdict, beside the keys of its `about` and `outcome`."""
    return SummaryBuilder(run, record_error).read()


def read_summary(run: Run, anew: bool = False, watcher: Watcher | None = None) -> dict[str, JSON]:
    """What summary.json holds, if that is true of the record as it is; else what it should hold.

    With `anew` only one that tells of a disk error is kept, as the record does not show that.
    """
    stored = _stored(run, anew)
    error = None if run.finished else stored.get("record_error")
    current = error or (run.finished and stored.get("finished") and not anew)
    if current and "verdict" in stored:
        if watcher:
            show(run, watcher)
        return stored
    return (stored if error else {}) | SummaryBuilder(run, error, watcher).read()


def _stored(run: Run, may_be_damaged: bool) -> dict[str, JSON]:
    path = run.folder / SUMMARY
    if run.path.name != RECORD or not path.exists():  # beside a renamed record, it is another's
        return {}
    try:
        summary: dict[str, JSON] = json.loads(path.read_bytes())
        newer = summary["version"] > VERSION
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        if may_be_damaged:
            return {}
        raise InputError(f"{path}: damaged; `tickguard report` writes it again") from None
    if newer:
        raise InputError(
            f"{path}: version: {summary['version']} is newer than this release reads "
            f"({VERSION}); upgrade tickguard"
        )
    return summary


def write_summary(folder: Path, summary: dict[str, JSON]) -> None:
    with replacing(folder / SUMMARY) as file:
        file.write(json.dumps(summary, indent=2, default=str) + "\n")


class SummaryBuilder:
    """Running totals over the blocks of a run.

    With `brief` the summary has only what the verdict and its wording need, which is faster.
    """

    def __init__(
        self,
        run: Run,
        record_error: str | None = None,
        watcher: Watcher | None = None,
        brief: bool = False,
    ) -> None:
        run, joints = run.together(brief), len(run.profile.joints)
        self._run, self._record_error = run, record_error
        self._watcher, self._brief = watcher, brief
        self.judge = Judge(run)
        self._samples = ProposedSamples(run, watcher.add_proposals if watcher else None)
        self._first_tick = 0
        self._last: Trace | None = None  # the newest row
        self._rows = self._missing = self._due = self._followed = 0
        self._stops: list[Stop] = []
        self._lateness: Counter[int] = Counter()
        self._counts = np.zeros(len(COUNTERS), np.int64)
        self._use = np.zeros((len(LIMIT_KINDS), joints))
        self._limited = {name: np.zeros(joints, np.int64) for name in LIMITED}
        self._barriers: dict[str, set[str]] = {name: set() for name in run.profile.names}
        self._outside = np.zeros(joints, np.int64)
        self._outward = np.zeros(joints, np.int64)
        self._squares = np.zeros(joints)
        self._worst = np.zeros(joints)
        self._held = np.zeros(joints)

    def read(self) -> dict[str, JSON]:
        with show_progress("judging the run", unit="ticks") as progress:
            for metrics in measure(self._run, self._samples, self._brief):
                self._add(metrics)
                if self._watcher:
                    self._watcher.add(metrics)
                progress.advance(len(metrics.trace))
            return self._summary()

    def _add(self, metrics: BlockMetrics) -> None:
        trace = metrics.trace
        self._rows += len(trace)
        self._missing += metrics.missing
        self._outward += metrics.outward
        self._stops += metrics.stops
        self._counts += metrics.increments.sum(axis=0)
        self._use = np.maximum(self._use, metrics.use.max(axis=0))
        if self._last is None:
            self._first_tick = int(trace.ticks[0])
        self.judge.add(trace, metrics.with_previous)
        if not self._brief:
            values, counts = np.unique(trace.rows[:, wire.LATENESS], return_counts=True)
            self._lateness.update(dict(zip(values.tolist(), counts.tolist(), strict=True)))
            self._count_limited(trace)
            self._compare(metrics.with_previous, *metrics.samples)
        self._last = trace[np.array([-1])]  # a copy, which lets the block go

    def _count_limited(self, trace: Trace) -> None:
        """Braking for a barrier counts as `barrier`. The run's closing stop is left out."""
        rows = np.flatnonzero(
            (trace.stored(wire.LIMITED) & wire.LIMITS_MASK).max(axis=1) * moving(trace)
        )
        commands = trace.stored(wire.COMMAND)
        trace, moved = trace[rows], commands[rows] != commands[np.maximum(rows - 1, 0)]
        cause = trace.word(wire.CAUSE)
        closing = (trace.ticks >= self._run.end_tick) & (cause == wire.CAUSE_STOP)
        limited = trace.limited * ~closing[:, None]
        barred = limited & wire.LIMITED_BRAKING * (cause == wire.CAUSE_BARRIER)[:, None]
        for bit, name in codes.LIMITS.items():
            self._limited[name] += np.count_nonzero((limited ^ barred) & bit, axis=0)
        barred *= moved  # a still joint lost nothing
        self._limited["barrier"] += np.count_nonzero(barred, axis=0)
        profile, culprits = self._run.profile, trace.word(wire.CULPRIT)
        for joint, rows in zip(profile.names, barred.T, strict=True):
            for culprit in set(culprits[rows != 0].tolist()):
                if barrier := name_culprit(profile, wire.CAUSE_BARRIER, culprit).get("barrier"):
                    self._barriers[joint].add(barrier)

    def _read_events(self) -> tuple[dict[str, JSON], list[Problem]]:
        """The keys that the host's events give, and each process that died unasked."""
        first = self._run.about.get("policy")
        policies, injected, error = [first] if first else [], 0, None
        deaths: dict[str, Problem] = {}
        marks, holds = [], Counter[str]()
        for event in self._run.events():
            injected += event.kind == "fault"
            if event.kind == "policy" and event.text.startswith(SWAPPED):
                policies.append(event.text.removeprefix(SWAPPED))
            elif event.kind in ("episode", "control"):
                marks.append(event)
            elif event.kind == "hold" and event.text.startswith(HOLDING):
                holds[event.text.removeprefix(HOLDING).partition("): ")[0]] += 1
            elif event.kind == "error":
                error = error or event.text
            elif event.kind in ("governor_died", "policy_died"):
                deaths[event.kind] = incomplete(event.kind.removesuffix("_died"), event.text)
            for joint in self._barriers.keys() & event.joints:
                self._barriers[joint].update(event.barriers)
        keys = {
            "policies": list(dict.fromkeys(map(str, policies))),
            "policy_error": error,
            "faults_injected": injected,
            "holds": dict(holds),
            "marks": count_marks(self._run, marks),
            "ticks_lost": self.judge.ticks_lost(injected > 0),
        }
        return keys, list(deaths.values())

    def _compare(self, trace: Trace, ticks: Floats, proposed: Floats) -> None:
        """Compare the samples due in these rows with the command, in state TRACK only."""
        profile = self._run.profile
        self._due += len(ticks)
        self._outside += ((proposed < profile.lower) | (proposed > profile.upper)).sum(axis=0)
        before = np.maximum(np.searchsorted(trace.ticks, ticks, side="right") - 1, 0)
        rows = np.sort(np.append(before, np.minimum(before + 1, len(trace) - 1)))
        if not len(near := trace[rows]):  # the rows on either side of each sample
            return
        tracking = np.interp(ticks, near.ticks, near.word(wire.STATE) == wire.TRACK, left=0) == 1
        commanded = np.array([np.interp(ticks, near.ticks, joint) for joint in near.command.T]).T
        errors = np.minimum(np.abs(commanded - proposed)[tracking], MAX_ERROR)
        self._followed += len(errors)
        self._squares += (errors**2).sum(axis=0)
        self._worst = np.maximum(self._worst, errors.max(axis=0, initial=0))
        later = np.searchsorted(ticks, ticks + HELD_TICKS).clip(max=len(ticks) - 1)
        most = np.array([joint.max_velocity for joint in profile.joints]) * STANDING_SHARE
        stands = np.abs(commanded[later] - commanded) < most * HELD_TICKS * TICK_S
        stands &= (tracking & (ticks[later] >= ticks + HELD_TICKS))[:, None]
        short = np.abs(commanded - proposed.clip(profile.lower, profile.upper))
        held = np.minimum(short, short[later]) * stands
        self._held = np.maximum(self._held, held.max(axis=0))

    def _held_back(self) -> JSON:
        """Of the joints that a barrier altered, the one that stood farthest from its goal."""
        if self._brief:
            return _stored(self._run, may_be_damaged=True).get("held_back")
        joints = self._run.profile.joints
        held = [
            (not joint.gripper, gap / joint.span, index)
            for index, (joint, gap) in enumerate(zip(joints, self._held, strict=True))
            if self._barriers[joint.name] and gap > HELD_SHARE * joint.span
        ]
        if not held:
            return None
        joint = joints[index := max(held)[-1]]
        found = {"joint": joint.name, "distance": float(self._held[index]), "unit": joint.unit}
        return found | {"barriers": sorted(self._barriers[joint.name])}

    def _summary(self) -> dict[str, JSON]:
        run, samples, last = self._run, self._samples, self._last
        end = run.end_tick
        told, deaths = self._read_events()
        stops = [s for s in self._stops if s.tick < end or s.cause not in PLANNED_CAUSES]
        bad_frames, admitted, *refused = self._counts.tolist()
        figures: dict[str, JSON] = {
            "version": VERSION,
            "verdict": None,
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
            "held_back": self._held_back(),
            "rows": self._rows,
            "ticks_missing": self._missing,
            "dropped": run.dropped,
            "video": run.frame_counts(),
            "record_error": self._record_error,
            "first_tick": self._first_tick if last else None,
            "last_tick": int(last.ticks[0]) if last else None,
            "sparse": self.judge.sparse,
            **told,
        }
        if self._brief:
            figures |= {
                "limit_use": {"position": self._use[0].max()},
                "proposals": {"not_finite": samples.not_finite, "latency_ms": {}},
                "lateness_us": {},
                "joints": {},
            }
        figures |= {k: v for k, v in (run.about | run.outcome).items() if k not in figures}
        return decide(figures, self.judge.problems(figures, deaths))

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
            "barriers": sorted(self._barriers[self._run.profile.names[index]]),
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

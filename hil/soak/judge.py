"""The verdict on a governor's own record of every tick, from plain differences of its commands."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tickguard.hil.soak.stops import Stop
from tickguard.protocol import codes, wire
from tickguard.protocol.robot.envelope import TICK_S, Envelope
from tickguard.protocol.trace import Trace, row_words

RATES = ("velocity", "acceleration", "jerk")
SLACK = 1e-6  # of a limit, for the rounding of floats


@dataclass
class Verdict:
    ticks: int = 0
    moving_ticks: int = 0
    missing_ticks: int = 0
    armings: int = 0
    limit_use: dict[str, float] = field(default_factory=lambda: dict.fromkeys(RATES, 0.0))
    ticks_going_out_of_range: int = 0
    ticks_moving_unasked: int = 0
    oldest_evidence_ms: int = 0
    longest_silence_ms: int = 0
    """Both while tracking: braking has to start before they pass the lease and the heartbeat."""
    faults: Counter[str] = field(default_factory=Counter)
    stops: list[Stop] = field(default_factory=list)

    def add(self, envelope: Envelope, path: Path, asked: set[int], began_ms: float) -> None:
        """`asked` numbers the armings that were asked for. Row 0 was due at `began_ms`."""
        rows = np.fromfile(path, np.uint32)
        width = row_words(len(envelope.joints))
        trace = Trace.from_rows(envelope, rows[: len(rows) // width * width].reshape(-1, width))
        self.ticks += len(trace)
        self.missing_ticks += int((np.diff(trace.ticks) - 1).sum())
        for number, arming in _armings(trace):
            self.armings += number > 0
            self._add_promises(arming, number in asked)
            if number:
                self._add_limits(arming)
                self._add_stop(arming, began_ms - int(trace.ticks[0]))

    def failures(self, envelope: Envelope) -> list[str]:
        timing = envelope.profile.timing
        broken = {
            "a limit was exceeded": max(self.limit_use.values()) > 1 + SLACK,
            "a command left its range": self.ticks_going_out_of_range,
            "the arm moved without being armed": self.ticks_moving_unasked,
            "it went on past its lease": self.oldest_evidence_ms > timing.lease_ms,
            "it went on without heartbeats": self.longest_silence_ms > timing.heartbeat_ms,
            "its record has gaps": self.missing_ticks,
        }
        return [text for text, count in broken.items() if count]

    def _add_promises(self, trace: Trace, asked: bool) -> None:
        state, cause = trace.word(wire.STATE), trace.word(wire.CAUSE)
        tracking, powered = state == wire.TRACK, trace.word(wire.POWER) == 1
        stopped = (state == wire.HOLD) & (cause == wire.CAUSE_STOP)
        ended = np.logical_or.accumulate(stopped | ~codes.is_armed(state))
        moved = np.diff(trace.command, axis=0).any(axis=1) & powered[1:]
        self.ticks_moving_unasked += int((moved & (ended[:-1] | (not asked))).sum())
        self.moving_ticks += int(tracking.sum())

        heard = np.diff(trace.word(wire.HEARD), prepend=-1) != 0
        silence = trace.ticks - np.maximum.accumulate(trace.ticks * heard)
        self.longest_silence_ms = int(silence[tracking].max(initial=self.longest_silence_ms))
        ages = trace.evidence_age[tracking]
        self.oldest_evidence_ms = int(ages.max(initial=self.oldest_evidence_ms))
        self.faults.update(codes.CAUSES[code] for code in cause[state == wire.FAULT][:1].tolist())

    def _add_stop(self, trace: Trace, zero_ms: float) -> None:
        cause = trace.word(wire.CAUSE)
        ordered = (cause == wire.CAUSE_STOP) | (cause == wire.CAUSE_DISARM)
        latched = (cause >= wire.CAUSE_HEARTBEAT) | (trace.word(wire.STATE) == wire.FAULT)
        for row in np.flatnonzero(ordered | latched)[:1]:
            due = zero_ms + int(trace.ticks[row])
            late_ms = int(trace.word(wire.LATENESS)[row]) / 1000
            self.stops.append(Stop(codes.CAUSES[cause[row]], due, due + late_ms))

    def _add_limits(self, trace: Trace) -> None:
        profile = trace.envelope.profile
        signal = trace.command[trace.word(wire.POWER) == 1]
        beyond = np.maximum(signal - profile.upper, profile.lower - signal).clip(min=0)
        self.ticks_going_out_of_range += int((np.diff(beyond, axis=0) > 1e-12).any(axis=1).sum())
        for rate in RATES:
            signal = np.diff(signal, axis=0) / TICK_S
            use = np.abs(signal) / [getattr(joint, f"max_{rate}") for joint in profile.joints]
            self.limit_use[rate] = float(use.max(initial=self.limit_use[rate]))


def _armings(trace: Trace) -> Iterator[tuple[int, Trace]]:
    numbers = trace.word(wire.ARMING)
    for number in np.unique(numbers).tolist():
        within = numbers == number
        yield number, Trace(trace.envelope, trace.ticks[within], trace.rows[within])

"""The timing budget: the lease and horizon that a policy needs to keep the arm moving.

The host asks one question at a time, so a chunk has to last through its own call, through the
next call, and until that call's chunk has crossed the line and taken over.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tickguard.app_processor.budget.pacing import (
    ASK_EVERY_MS,
    FIRST_LEAD,
    LEAST_MARGIN,
    TOP_UP_LEADS,
)
from tickguard.app_processor.motion.grid import (
    bytes_per_tick,
    knot_budget,
    line_ticks,
    regrid,
    setpoint_ticks,
)
from tickguard.protocol.frames import line_bytes
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.trace import row_words

HEADROOM = 0.1  # over the slowest call that was seen
SLACK_MS = 20  # for the host's scheduler, a USB adapter and the drives' bus
LEASE_STEP = 10
MOST_LEASE_MS = 60_000


@dataclass(frozen=True)
class Need:
    """What unbroken motion takes."""

    lease_ms: int
    horizon: int  # rows
    link_ms: float  # from an answer until its chunk has taken over
    line_keeps_up: bool  # whether a chunk holds more motion than it takes to send

    def is_met(self, profile: Profile, horizon: int) -> bool:
        enough = profile.timing.lease_ms >= self.lease_ms and horizon >= self.horizon
        return enough and self.line_keeps_up


@dataclass(frozen=True)
class Pace:
    """A policy on a robot, apart from how long its calls take."""

    envelope: Envelope
    rate_hz: float
    horizon: int
    camera_ms: float = 0.0  # the age of the oldest camera's newest frame

    def need(self, latency_ms: float) -> Need:
        """For calls that never take longer than `latency_ms`."""
        if self.horizon == 1:
            return self._for_setpoints(latency_ms)
        # A longer lease makes for longer chunks, which take longer to send.
        lease = LEASE_STEP
        while (least := self._under(lease, latency_ms)).lease_ms > lease:
            lease = least.lease_ms
        held = self._under(max(lease, self.envelope.profile.timing.lease_ms), latency_ms)
        rows = max(least.horizon, held.horizon)
        return Need(lease, rows, least.link_ms, least.line_keeps_up and held.line_keeps_up)

    def fits(self, latency_ms: float) -> bool:
        return self.need(latency_ms).is_met(self.envelope.profile, self.horizon)

    def shortfall(self, latency_ms: float, planned_ms: float | None = None) -> str:
        """What falls short for such calls, if anything, and what calls of `planned_ms` need."""
        profile, need = self.envelope.profile, self.need(latency_ms)
        if need.is_met(profile, self.horizon):
            return ""
        advice, lease = self.need(planned_ms or latency_ms), profile.timing.lease_ms
        if not need.line_keeps_up:
            result = "At this baud the line cannot keep up with the motion: raise baud"
        elif lease < self.camera_ms + latency_ms + need.link_ms:
            result = "Chunks will come too late to be used, and the arm may not move at all"
        elif lease < need.lease_ms:
            result = "The arm may stop between chunks"
            if lease + profile.timing.resume_ms < need.lease_ms:
                result += ", and a stop that outlasts resume_ms latches a fault"
        else:
            result = "The arm may have to move and wait"
        beyond = f", past the most of {MOST_LEASE_MS}" if advice.lease_ms > MOST_LEASE_MS else ""
        return (
            f"with calls of up to {planned_ms or latency_ms:.0f} ms, unbroken motion needs "
            f"lease_ms = {advice.lease_ms} ({profile.name} has {lease}{beyond}) and a horizon of "
            f"{advice.horizon} rows at {self.rate_hz:g} Hz (the policy has {self.horizon}). "
            f"{result}."
        )

    def _for_setpoints(self, latency_ms: float) -> Need:
        """Each has to last until the next has come."""
        profile = self.envelope.profile
        link = 2 * _state_ticks(profile) + setpoint_ticks(profile)
        calls = latency_ms + max(latency_ms, 1000 / self.rate_hz)
        lease = self.camera_ms + profile.link.state_ms + calls + link + SLACK_MS
        return Need(math.ceil(lease / LEASE_STEP) * LEASE_STEP, 1, link, True)

    def _under(self, lease: int, latency_ms: float) -> Need:
        profile, lookahead = self.envelope.profile, self.envelope.lookahead
        timing = profile.timing.model_copy(update={"lease_ms": lease})
        row_ms = 1000 / self.rate_hz
        rows = max(self.horizon, math.ceil(min(lease, MOST_LEASE_MS) / row_ms))
        leased = profile.model_copy(update={"timing": timing})
        _, knot_ms = regrid(np.zeros((rows, 1)), row_ms, leased)
        budget = knot_budget(profile)
        state_line = _state_ticks(profile)

        seen = profile.link.state_ms + state_line  # the age of the newest STATE
        transit = seen + state_line + LEAST_MARGIN
        sending = line_ticks(profile, min(math.ceil(lease / knot_ms) + 6, budget))
        link = transit + sending + 1 + knot_ms  # a chunk takes over at a knot
        turn = link + seen  # no chunk is sent until the one before is known to run
        answer = max(latency_ms, turn)
        calls = max(answer, ASK_EVERY_MS) + answer
        chunk_ms = (budget - 3) * knot_ms
        if chunk_ms < max(answer, ASK_EVERY_MS) + TOP_UP_LEADS * (link + lookahead):
            calls += turn  # an answer may wait behind the rest of the chunk before it
        # The first chunk is asked for early, and waits for the start.
        first = answer + ASK_EVERY_MS + FIRST_LEAD + lookahead + seen
        lease_ms = self.camera_ms + seen + max(calls, first) + link + SLACK_MS
        reach_ms = seen + calls + link + lookahead + SLACK_MS
        return Need(
            lease_ms=math.ceil(lease_ms / LEASE_STEP) * LEASE_STEP,
            horizon=math.ceil(reach_ms / row_ms) + 1,
            link_ms=link,
            line_keeps_up=chunk_ms > turn + knot_ms,
        )


def _state_ticks(profile: Profile) -> float:
    return line_bytes(row_words(len(profile.joints))) / bytes_per_tick(profile)


def planned_ms(calls_ms: Sequence[float]) -> float:
    """The latency to plan for: the slowest call, with more headroom the fewer were seen."""
    return max(calls_ms) * (1 + max(HEADROOM, 1 / (len(calls_ms) + 1)))

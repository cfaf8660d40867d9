"""Motion that comes one action at a time, as from a teleoperation or evaluation script."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from tickguard.app_processor.runtime.sources import MotionRequest, Proposal, Source
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.robot.envelope import Envelope

ROW_MS = 10.0
DELAY_MS = 170.0  # a 30 Hz script's period, the streamer's, the line and the least bridge
REACH_MS = 300.0  # of a chunk
CREEP = 0.25  # of the velocity limits, on the way to a leader that stands elsewhere
NEAR_MS = 50.0  # of such creeping: from there on it follows at speed
KEPT_MS = 1000.0  # of actions that have been played


class ActionSource(Source):
    """Plays each action `DELAY_MS` after it came, and stays at the last. It never extrapolates.

    An action tells nothing of the future, and a chunk has to hold some: hence the delay. With a
    shorter one each chunk would have to bridge a gap, and the arm would lag more, not less.
    """

    keeps_time = creeps = True

    def __init__(
        self,
        envelope: Envelope,
        clock: Callable[[], float] = lambda: time.monotonic() * 1000,
    ) -> None:
        self.envelope, self._clock = envelope, clock
        self.dropped = 0
        self._lease = envelope.profile.timing.lease_ms
        self._actions: deque[tuple[float, Floats]] = deque()  # when each is due, in host ms
        self._evidence = -math.inf
        self._creep = np.array([j.max_velocity for j in envelope.profile.joints]) * CREEP / 1000
        self._approaching = False
        self._lock = threading.Lock()

    def add(self, positions: Floats, command: Floats, age_ms: float = 0.0) -> str:
        """Take an action that rests on an observation so old. Return why not, if it is dropped.

        `command` is the governor's. After a pause the arm goes slowly from there to the actions.
        """
        if len(positions) != (joints := len(self.envelope.joints)):
            raise InputError(f"positions: {len(positions)} given, for {joints} joints")
        why = ""
        if not np.isfinite(positions).all():
            why = "it holds NaN or infinity"
        elif age_ms > self._lease:
            why = f"its observation is {age_ms:.0f} ms old; the lease is {self._lease}"
        with self._lock:
            now, actions = self._clock(), self._actions
            if why:
                self.dropped += 1
                return why
            self._evidence = max(self._evidence, now - age_ms)
            due, goal = now + DELAY_MS, self.envelope.clamp(positions)
            if not actions or due - actions[-1][0] > self._lease:
                actions.append((due, command))
                self._approaching = self.creeps
            if self._approaching:
                then, last = actions[-1]
                needed_ms = float((np.abs(goal - last) / self._creep).max())
                if needed_ms > max(due - then, NEAR_MS):
                    goal = last + (goal - last) * (due - then) / needed_ms
                else:
                    self._approaching = False
            actions.append((due, goal))
            while actions[0][0] < now - KEPT_MS:
                actions.popleft()
        return ""

    def status(self) -> dict[str, Any]:
        return {"dropped": self.dropped}

    def reset(self, seed: int) -> None:
        with self._lock:
            self._actions.clear()

    def propose(self, request: MotionRequest) -> Proposal:
        with self._lock:
            actions, evidence = list(self._actions), self._evidence
        if not actions:
            raise TickguardError("no action has come yet")
        due = np.array([due for due, _ in actions]) + request.clock_offset
        # One grid for every chunk, so that each repeats the knots of the one before.
        first = request.sensed // ROW_MS * ROW_MS
        ticks = first + ROW_MS * np.arange(REACH_MS // ROW_MS)
        joints = np.array([positions for _, positions in actions]).T
        rows = np.column_stack([np.interp(ticks, due, joint) for joint in joints])
        return Proposal(rows, first, ROW_MS, math.floor(evidence + request.clock_offset))

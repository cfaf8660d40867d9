"""Motion that comes one action at a time, as from a teleoperation or evaluation script."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from tickguard.app_processor.runtime.sources import MotionRequest, Proposal, Source
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.robot.envelope import Envelope


class ActionSource(Source):
    """Offers the latest action as a setpoint, as soon as it has come."""

    keeps_time = instant = creeps = True
    setpoint_ms = 0.0

    def __init__(
        self,
        envelope: Envelope,
        clock: Callable[[], float] = lambda: time.monotonic() * 1000,
    ) -> None:
        self.envelope, self._clock = envelope, clock
        self.dropped = 0
        self._lease = envelope.profile.timing.lease_ms
        self._action: Floats | None = None  # until it has been proposed
        self._evidence = -math.inf  # in host ms
        self._lock = threading.Lock()

    def add(self, positions: Floats, age_ms: float = 0.0) -> str:
        """Take an action that rests on an observation so old. Return why not, if it is dropped."""
        if len(positions) != (joints := len(self.envelope.joints)):
            raise InputError(f"positions: {len(positions)} given, for {joints} joints")
        why = ""
        if not np.isfinite(positions).all():
            why = "it holds NaN or infinity"
        elif age_ms > self._lease:
            why = f"its observation is {age_ms:.0f} ms old; the lease is {self._lease}"
        with self._lock:
            if why:
                self.dropped += 1
                return why
            self._evidence = max(self._evidence, self._clock() - age_ms)
            self._action = np.array(positions, np.float64)
        return ""

    def has_news(self) -> bool:
        return self._action is not None

    def status(self) -> dict[str, Any]:
        return {"dropped": self.dropped}

    def reset(self, seed: int) -> None:
        with self._lock:
            self._action = None

    def propose(self, request: MotionRequest) -> Proposal:
        with self._lock:
            action, evidence, self._action = self._action, self._evidence, None
        if action is None:
            raise TickguardError("no action has come yet")
        tick = math.floor(evidence + request.clock_offset)
        return Proposal(action[None], request.origin, 1.0, tick)

"""Slowing a policy down or holding it still, as the drift monitors and tubes may ask."""

import math
import threading

import numpy as np

from tickguard.app_processor.motion.trajectory import Trajectory
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import Envelope

SLOWEST = 0.05  # the lowest share of the policy's own speed, other than 0 for a hold
HOLD_PERIOD = 25.0  # ticks between the rows of a hold
BRAKING_SHARE = 0.3  # of the acceleration limits, on the way into a hold
LEAST_BRAKING = 150.0  # ticks. The bridge would overshoot a shorter stop, and come back


class Throttle:
    """Named caps on the share of its own speed at which a policy plays. The lowest applies.

    At 0 the arm comes to rest on its path and stays armed, and the policy is still asked. Any
    thread may set a cap; it takes effect with the next chunk.
    """

    def __init__(self) -> None:
        self.caps: dict[str, float] = {}
        """By name. It is replaced and never changed, so reading it needs no lock."""
        self._lock = threading.Lock()

    @property
    def speed(self) -> float:
        return min(self.caps.values(), default=1.0)

    def limit(self, name: str, speed: float) -> None:
        if speed != 0 and not SLOWEST <= speed <= 1:
            raise InputError(f"speed {speed:g}: it must be {SLOWEST:g} to 1, or 0 to hold")
        with self._lock:
            self.caps = self.caps | {name: speed}

    def release(self, name: str) -> None:
        with self._lock:
            self.caps = {other: speed for other, speed in self.caps.items() if other != name}


class PolicyClock:
    """The time that a policy sees. It slows down with the throttle."""

    def __init__(self) -> None:
        self._start_tick: int | None = None
        self._ticks = self._lost = 0.0
        self._speed = 1.0

    def read(self, tick: int, start_tick: int, speed: float) -> float:
        """Seconds from `start_tick`. From `tick` on it runs at `speed`."""
        ticks = max(tick - start_tick, 0)
        if start_tick != self._start_tick or 2 * ticks < self._ticks:  # or with a new governor
            self._start_tick, self._ticks, self._lost = start_tick, 0.0, 0.0
        self._lost += (1 - self._speed) * (ticks - self._ticks)
        self._ticks, self._speed = ticks, speed
        return (ticks - self._lost) / 1000


def coming_to_rest(envelope: Envelope, current: Trajectory, tick: float, takeover: float) -> Floats:
    """Counts every `HOLD_PERIOD` from `tick`: `current`, slowing to rest from `takeover`."""
    limits = np.array([joint.acceleration for joint in envelope.joints]) * BRAKING_SHARE
    braking = max(float((np.abs(current.motion(takeover)[1]) / limits).max()), LEAST_BRAKING)
    rows = math.ceil(envelope.profile.timing.lease_ms / HOLD_PERIOD) + 8
    since = np.minimum(tick + HOLD_PERIOD * np.arange(rows) - takeover, braking)
    return current.positions(takeover + since - np.maximum(since, 0) ** 2 / (2 * braking))

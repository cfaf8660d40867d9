"""A recording as a source of motion."""

import math

import numpy as np

from tickguard.app_processor.motion.approach import is_at, slow_path
from tickguard.app_processor.motion.detour import find_way
from tickguard.app_processor.motion.grid import regrid
from tickguard.app_processor.runtime.sources import MotionRequest, Proposal, Source
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.obstacles import NO_ZONES, Zones


class ReplaySource(Source):
    """Plays samples from `start_tick` on, standing at the first before and the last after."""

    keeps_time = True

    def __init__(
        self, positions: Floats, rate_hz: float, envelope: Envelope, speed: float = 1.0
    ) -> None:
        """`speed` slows the approach to the first sample."""
        self.envelope, self._speed = envelope, speed
        profile = envelope.profile
        span = profile.upper - profile.lower
        bounded = np.clip(positions, profile.lower - 1e3 * span, profile.upper + 1e3 * span)
        self._samples, self._period = regrid(bounded, 1000 / rate_hz, profile)
        self._rows = math.ceil(profile.timing.lease_ms / self._period) + 8
        self._before = 0  # rows that lead up to the first sample
        self._way: list[Floats] = []  # through which they go
        self.duration = (len(self._samples) - 1) * self._period

    def check_start(self, pose: Floats, zones: Zones = NO_ZONES) -> None:
        self._way = find_way(self.envelope, pose, self.envelope.clamp(self._samples[0]), zones)

    def approach(self, pose: Floats) -> int:
        """A real arm stands anywhere, and is taken slowly to the first sample."""
        poses = [pose, *self._way, self._samples[0]]
        path = slow_path(self.envelope, poses, self._period, self._speed)
        self._before, self._samples = len(path), np.concatenate([path, self._samples])
        return math.ceil(self._before * self._period)

    def propose(self, request: MotionRequest) -> Proposal:
        first = math.floor((request.sensed - request.start_tick) / self._period)
        rows = self._samples.take(np.arange(self._rows) + (first + self._before), 0, mode="clip")
        due = request.start_tick + first * self._period
        return Proposal(rows, due, self._period, request.sensed)

    def due(self, ticks: float) -> Floats:
        """The row that is due so long after `start_tick`."""
        row = math.floor(ticks / self._period) + self._before
        return np.asarray(self._samples.take(row, 0, mode="clip"))

    def has_arrived(self, command: Floats) -> bool:
        return is_at(self.envelope, command, self._samples[-1])

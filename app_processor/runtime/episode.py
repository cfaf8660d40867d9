"""An arming with an end: it lasts for a time, or until its recording has been played."""

import math
from collections.abc import Callable

import numpy as np

from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.protocol.robot.envelope import STILL_SHARE

LINGER = 300  # ticks recorded after a stop that nobody planned
CATCH_UP = 60_000  # ticks that an arm may take to reach a recording's last sample
BLOCKED = 1000  # ticks without progress toward it


class Episode:
    """Make it once the loop is armed. Without `seconds`, a policy runs until it is stopped."""

    def __init__(self, loop: HostLoop, seconds: float | None = None) -> None:
        assert loop.supervisor
        assert loop.start_tick is not None
        self.loop, self.start_tick, self._seconds = loop, loop.start_tick, seconds
        self._source = (loop.override or loop.supervisor.latest).source
        length = self._source.duration if seconds is None else seconds * 1000
        self.end_tick = math.inf if length is None else self.start_tick + length
        self._judged_at = -1
        self._moved_at, self._moved_to = 0, np.full(len(loop.envelope.joints), np.inf)

    def run(self, whole: bool = False, until: Callable[[], object] = lambda: False) -> str:
        """Return what ended it. A `whole` one goes its length, to show that a stop lasts."""
        loop, whole = self.loop, whole and self.end_tick < math.inf

        def is_over(may_stop: bool = True) -> object:
            return loop.interrupted or (may_stop and not loop.armed) or until()

        loop.wait(lambda: loop.tick >= self.end_tick or is_over(not whole))
        if self._seconds is None:
            loop.wait(lambda: is_over() or self._has_arrived(), CATCH_UP)
        if loop.interrupted:
            return "interrupt"
        if not loop.armed:
            loop.wait(lambda: whole or loop.interrupted, LINGER)
            return "stop"
        return "source" if self._seconds is None else "time"

    def _has_arrived(self) -> bool:
        state, profile = self.loop.state, self.loop.envelope.profile
        if state.tick < self.end_tick or state.tick == self._judged_at:
            return False
        self._judged_at = state.tick
        command = self.loop.command
        if (np.abs(command - self._moved_to) > STILL_SHARE * (profile.upper - profile.lower)).any():
            self._moved_at, self._moved_to = state.tick, command
        elif profile.has_barriers and state.tick - self._moved_at > BLOCKED:
            return True  # as near as a barrier lets it come
        return self._source.has_arrived(command)

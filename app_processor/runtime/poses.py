"""The measured poses that a loop has heard, for the part that takes its cameras' frames."""

from collections import deque

import numpy as np

from tickguard.app_processor.cameras.taps import Recent
from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.protocol import wire
from tickguard.protocol.messages import State


class HeardPoses:
    """Keeps those of the last `ms`, until they are taken. Use it under the loop's lock."""

    def __init__(self, loop: HostLoop, ms: int) -> None:
        self._loop = loop
        self.states: deque[State] = deque(maxlen=2 + ms // loop.envelope.profile.link.state_ms)
        self._newest: State | None = None

    def listen(self) -> None:
        """Call it at each turn."""
        if self._loop.states and self._loop.state is not self._newest:
            self._newest = self._loop.state
            self.states.append(self._newest)

    def take(self) -> Recent:
        loop, states = self._loop, list(self.states)
        self.states.clear()
        ticks = np.array([state.tick - state.age(wire.SENSED) for state in states], np.float64)
        measured = np.array([state.joints(wire.MEASURED) for state in states])
        poses = loop.envelope.to_units(measured.reshape(-1, len(loop.envelope.joints)))
        return Recent(ticks, poses, loop.start_tick or 0, loop.link.tick_at(0.0))

"""Holding a policy still while there is a doubt about it, and saying so."""

from collections.abc import Callable
from typing import NamedTuple

from tickguard.app_processor.motion.throttle import Throttle
from tickguard.app_processor.policies.base import Observation
from tickguard.app_processor.runtime.events import HOLDING

NAME = "doubt"  # of its cap on the throttle
# A hold ends once this many ticks and calls have raised no doubt. Samples may agree once by chance.
CALM_TICKS, CALM_CALLS = 500, 3


class Doubt(NamedTuple):
    cause: str
    text: str


Judge = Callable[[Observation, bool], Doubt | None]
"""Told that it is only being timed, it makes all its checks and heeds none but the last."""
TUBES = Doubt("tubes", "the policy's tubes are too wide, or its modes too even")


class Holds:
    def __init__(self, throttle: Throttle) -> None:
        self.judge: Judge = lambda *_: None
        self.file: str | None = None
        """The calibration that `judge` goes by."""
        self.tell: Callable[[str], object] = lambda _: None
        self.doubt: Doubt | None = None
        """Why the policy is held; None if it is not."""
        self._throttle = throttle
        self._began = self._doubted = self._calm_calls = 0

    @property
    def is_doubted(self) -> bool:
        return NAME in self._throttle.caps

    def see(self, observation: Observation, tick: int) -> None:
        """Call it before the answer to `observation` is used."""
        if doubt := self.judge(observation, False):
            self._throttle.limit(NAME, 0)
            self._doubted, self._calm_calls = tick, 0
        elif self.is_doubted:
            self._calm_calls += 1
            if self._calm_calls < CALM_CALLS or 0 <= tick - self._doubted < CALM_TICKS:
                return
            self._throttle.release(NAME)
        doubt = doubt or (TUBES if self._throttle.caps.get(TUBES.cause) == 0 else None)
        if doubt and not self.doubt:
            self._began = tick
            self.tell(f"{HOLDING}{doubt.cause}): {doubt.text}")
        elif self.doubt and not doubt:
            self.tell(f"going on, after a hold of {(tick - self._began) / 1000:.1f} s")
        self.doubt = doubt

    def clear(self) -> None:
        """For a new start, which is judged afresh."""
        self._throttle.release(NAME)
        self.doubt = None

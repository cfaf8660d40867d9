"""Asking a user's tracker for obstacles, so that no slow call holds up the loop."""

import math
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.app_processor.runtime.obstacles import slotted
from tickguard.protocol.errors import InputError, TickguardError, describe_error
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.obstacles import Obstacle, read_age, read_obstacles

PERIOD_MS = 30.0
NAME = "the tracker"

Tracker = Callable[[float], Iterable[Obstacle] | tuple[Iterable[Obstacle], float] | None]
"""From the time in seconds to the obstacles, to those and their age, or to None for no news."""


class Tracking:
    """Calls a `tracker` at once, and then every PERIOD_MS: from a virtual `loop` or a thread.

    `clock` gives the governor's tick and the run's time. `give` takes obstacles and their tick.
    """

    def __init__(
        self,
        tracker: Tracker,
        clock: Callable[[], tuple[float, float]],
        give: Callable[[tuple[Obstacle, ...], float], object],
        warn: Callable[[str], object],
        loop: HostLoop | None,
    ) -> None:
        self._tracker, self._clock, self._give, self._warn = tracker, clock, give, warn
        self._asked_at, self._failing = -math.inf, False
        self._closing = threading.Event()
        self._ask()
        if loop and loop.transport.virtual:
            loop.watchers.append(self._ask_if_due)
        else:
            threading.Thread(target=self._work, name="tracker", daemon=True).start()

    def close(self) -> None:
        self._closing.set()

    def _ask_if_due(self, loop: HostLoop) -> None:
        if (now := loop.transport.now()) >= self._asked_at + PERIOD_MS:
            self._asked_at = now
            self._ask()

    def _work(self) -> None:
        with suppress(TickguardError):  # the host has gone
            while not self._closing.wait(PERIOD_MS / 1000):
                self._ask()

    def _ask(self) -> None:
        tick, seconds = self._clock()
        try:
            answer = ask_tracker(self._tracker, seconds)
        except InputError as error:
            if not self._failing:
                self._warn(str(error))
            self._failing = True
            return
        self._failing = False
        if answer:
            self._give(answer[0], tick - 1000 * answer[1])


def ask_tracker(tracker: Tracker, seconds: float) -> tuple[tuple[Obstacle, ...], float] | None:
    """Its obstacles and their age. Whatever goes wrong is an `InputError`."""
    if not callable(tracker):
        raise InputError(
            f"obstacles: should be a function from the time to a list, not {tracker!r:.60}"
        )
    try:
        match tracker(seconds):
            case None:
                return None
            case (obstacles, age) if not isinstance(obstacles, Obstacle):
                return read_obstacles(obstacles), read_age(age)
            case obstacles:
                return read_obstacles(obstacles), 0.0
    except Exception as error:
        raise InputError(f"{NAME} failed: {describe_error(error)}") from error


def check_tracker(envelope: Envelope, tracker: Tracker | None) -> None:
    """Raise `InputError` now, before anything moves, if it cannot work."""
    if tracker is not None:
        slotted(envelope)
        ask_tracker(tracker, 0.0)


def track(loop: HostLoop, tracker: Tracker) -> Tracking:
    """Feed a loop from a tracker in this process. Its time is that of an `Observation`."""

    def clock() -> tuple[float, float]:
        tick, start = loop.tick, loop.start_tick
        return tick, 0.0 if start is None else max(tick - start, 0) / 1000

    loop.obstacles.expect(NAME)
    give, warn = partial(loop.obstacles.update, NAME), partial(loop.log.alert, "obstacles")
    return Tracking(tracker, clock, give, warn, loop)

"""A daemon for one script, in LeRobot's names and units.

It is a process of its own, so the script's threads never hold up a heartbeat.
"""

import logging
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from tickguard._lerobot.child import PluginDaemon
from tickguard.app_processor.daemon.client import Client
from tickguard.app_processor.daemon.settings import Settings
from tickguard.protocol import codes
from tickguard.protocol.child import START_S, Child
from tickguard.protocol.errors import InputError, TickguardError, suggest
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.units import conversion

WARN_EVERY_S = 1.0
FINISH_S = 120.0  # for the daemon to brake, and to write the report of a long record

logger = logging.getLogger("tickguard")


class Guard:
    """Making one starts the daemon and arms it. If the script dies, the daemon brakes and ends."""

    def __init__(self, settings: Settings, units: Sequence[str], acknowledge: bool) -> None:
        self.client = Client(settings.socket)
        self._daemon = Child("tickguard's daemon", PluginDaemon, settings).started(3 * START_S)
        try:
            self._daemon.post("serve")
            # As the daemon has it: within the calibrated ranges, which `normalized` spans.
            profile = Profile.model_validate(self.client.request("profile"))
            if (status := self.client.status())["state"] == "FAULT":
                if not (acknowledge or status["cause"] in codes.HOST_CAUSES):
                    mend = "see to the arm, then add --robot.acknowledge=true"
                    raise InputError(f"a fault is latched: {status['text']}; {mend}")
                logger.warning("clearing the last run's fault: %s", status["text"])
            status = self.client.arm(acknowledge=status["state"] == "FAULT")
        except BaseException:
            self._end()
            raise
        self.view: str | None = status["view"]
        self._keys = [f"{name}.pos" for name in profile.names]
        scales = list(map(conversion, units, profile.joints))
        self._scale, self._offset = np.array(scales).T
        self._range = profile.lower, profile.upper
        self._goal = np.array([status["joints"][name]["command"] for name in profile.names])
        self._observed_at: float | None = None
        self._warned_at = -np.inf

    def observe(self) -> dict[str, float]:
        """The measured positions. They are the evidence for the next action."""
        self._observed_at = time.monotonic()
        return self.peek()

    def peek(self) -> dict[str, float]:
        return self._named(self.client.request("observe"))

    def act(self, action: Mapping[str, float]) -> dict[str, float]:
        """Return the goal in force. A joint that is not named keeps its own."""
        goal = self._goal.copy()
        for key, value in action.items():
            if key not in self._keys:
                raise InputError(f"action: unknown key '{key}'; {suggest(key, self._keys)}")
            index = self._keys.index(key)
            goal[index] = float(value) * self._scale[index] + self._offset[index]
        now, observed_at, self._observed_at = time.monotonic(), self._observed_at, None
        age_ms = 0.0 if observed_at is None else (now - observed_at) * 1000
        if not (why := self.client.request("act", positions=goal.tolist(), age_ms=age_ms)):
            self._goal = np.clip(goal, *self._range)
        elif now - self._warned_at >= WARN_EVERY_S:
            self._warned_at = now
            logger.warning("an action was dropped: %s", why)
        return self._named(self._goal)

    def close(self, release: bool | None) -> None:
        """Brake. With `release` None, torque goes off only if the arm is parked."""
        try:
            with suppress(TickguardError):  # the daemon has gone, and the governor has stopped
                unparked = self.client.stop()["unparked"]
                if release or (release is None and not unparked):
                    self.client.disarm()
                elif release is None:
                    logger.warning("%s, so torque stays on; `tickguard park` folds it", unparked)
        finally:
            self._end()

    def _named(self, positions: object) -> dict[str, float]:
        values = (np.array(positions) - self._offset) / self._scale
        return dict(zip(self._keys, values.tolist(), strict=True))

    def _end(self) -> None:
        self._daemon.close(FINISH_S)

"""The monitors beside a running policy. A chunk waits only for one append to a queue."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import numpy as np

from tickguard.app_processor.monitors import taps
from tickguard.app_processor.monitors.diagnosis import cause_of
from tickguard.app_processor.monitors.settings import Response, import_taps, read_settings
from tickguard.app_processor.monitors.state import MonitorState, claiming, restart
from tickguard.app_processor.policies.base import Observation, internals
from tickguard.app_processor.record import JSON
from tickguard.app_processor.runtime.sources import MotionRequest, PolicySource
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError

NAME = "drift"  # of its cap on the throttle
POLL_S = 0.1
SENDING_S = 0.012  # for a prediction to leave as a chunk; the lull before the next comes then
MAX_WAITING = 64  # predictions; more are passed over
PICTURE_EVERY = 500  # ticks
LEAST_PREDICTIONS = 3  # in an episode
SEVERITY: tuple[Response, ...] = ("warn", "slow", "stop")


class OnlineMonitor:
    """Set `warn`, `stop` and `is_armed`, `attach` each source, `start` it, and at last `close` it.

    An episode runs from mark to mark. Until a mark comes it is an arming, or `episode_s` of one.
    """

    def __init__(self, path: Path) -> None:
        self.settings, self._path = read_settings(path)
        self.warn: Callable[[str], object] = lambda _: None
        self.stop: Callable[[], object] = lambda: None
        self.is_armed: Callable[[], bool] = lambda: True
        self.response: Response | None = None
        """The strictest that the standing alarms call for."""
        self.status: dict[str, JSON] = {}
        """It is replaced and never changed, so reading it needs no lock."""
        self._functions = import_taps(self.settings, path)
        self._waiting: deque[Callable[[], None]] = deque()
        self._lock, self._closing = threading.RLock(), threading.Event()
        self._predicted = threading.Event()
        self._thread: threading.Thread | None = None
        self._marked, self._error = False, ""
        self._begin_episode()
        self._state = MonitorState(self.settings)
        with ExitStack() as stack:
            stack.enter_context(claiming(self._path))
            if self._path.exists():
                self._state.load(self._path)
            self._claim = stack.pop_all()
        self._publish()

    @property
    def verdict(self) -> str:
        findings = self._state.findings()
        then = "Then restart the monitors, with --new-reference if the change is meant."
        return f"{findings.headline} {findings.advice} {then}"

    def attach(self, source: PolicySource) -> PolicySource:
        def observe(request: MotionRequest, observation: Observation, positions: Floats) -> None:
            if len(self._waiting) < MAX_WAITING:
                seen = (source, request, observation, positions, internals(source.policy).features)
                self._waiting.append(partial(self._sample, *seen))
            if not self._thread:
                self.catch_up()
            self._throttle(source)
            self._predicted.set()

        source.observers.append(observe)
        recent = taps.RECENT_STATES * source.envelope.profile.link.state_ms
        source.memory = max(source.memory, recent)
        self._throttle(source)
        return source

    def start(self) -> None:
        """Work on a thread of its own. Without one, as in virtual time, each chunk waits."""
        self._thread = threading.Thread(target=self._work, name="drift", daemon=True)
        self._thread.start()

    def mark(self, kind: str) -> None:
        """An episode starts, or ends in any other `kind` of mark. This does not wait."""
        self._waiting.append(partial(self._mark, kind))

    def policy_swapped(self) -> bool:
        """The policy's own taps need a new reference. Return whether the monitors restarted."""
        with self._lock:
            state = self._state
            state.reference = {
                tap: rows for tap, rows in state.reference.items() if tap not in taps.POLICY_TAPS
            }
            # A new policy mends no sensor, so an alarm about one stands.
            if restarts := self.status["cause"] in (None, "environment"):
                self.restart(new_reference=not state.reference)
            else:
                with suppress(OSError):  # the end of the next episode saves again, and warns
                    state.save(self._path)
            return restarts

    def restart(self, new_reference: bool = False) -> None:
        """After an intervention: drop the alarms. With `new_reference`, the change is meant."""
        with self._lock:
            self._state, self._error = restart(self._state, self._path, new_reference), ""
            self._waiting.clear()
            self._begin_episode()
            self._publish()

    def catch_up(self) -> None:
        with self._lock:
            while self._waiting:
                self._waiting.popleft()()

    def close(self) -> None:
        """The episode under way ends here, unless marks were to end it."""
        self._closing.set()
        if self._thread:
            self._thread.join(timeout=5.0)
        with self._claim:
            if not (self._thread and self._thread.is_alive()):  # a user's tap may hang
                self.stop = lambda: None
                self.catch_up()
                self._end_arming()

    def _work(self) -> None:
        while not self._closing.wait(POLL_S):
            self._predicted.clear()
            self._predicted.wait(POLL_S)
            self._closing.wait(SENDING_S)
            armed = self.is_armed()
            self.catch_up()
            if not armed:
                self._end_arming()
            elif self.response == "stop":
                self.stop()

    def _throttle(self, source: PolicySource) -> None:
        if self.response == "stop":
            source.throttle.limit(NAME, 0)
            if not self._thread:
                self.stop()
        elif self.response == "slow":
            source.throttle.limit(NAME, self.settings.alarm.slow_speed)
        elif NAME in source.throttle.caps:
            source.throttle.release(NAME)

    def _begin_episode(self) -> None:
        self._episode, self._spoilt = taps.Episode(), ""
        self._predictions = self._arming = self._began = 0
        self._pictured = -PICTURE_EVERY

    def _sample(
        self,
        source: PolicySource,
        request: MotionRequest,
        observation: Observation,
        positions: Floats,
        features: Floats | None,
    ) -> None:
        tick, arming = request.sensed, request.states[-1][wire.ARMING]
        length = 1000 * (self.settings.episode_s or np.inf)
        if self._predictions and (arming != self._arming or tick - self._began >= length):
            self._end_arming()
        if self.response == "stop":
            return
        if not self._predictions:
            self._arming, self._began = arming, tick
        self._predictions += 1
        try:
            samples = taps.live_taps(source.envelope, request.states, positions, features)
            if not 0 <= tick - self._pictured < PICTURE_EVERY:
                self._pictured = tick
                for camera, frames in observation.images.items():
                    samples |= taps.image_taps(camera, frames[-1])
                for name, function in self._functions.items():
                    samples[name] = taps.own_tap(name, function, observation)
            self._episode.add(samples)
        except (InputError, ValueError) as error:
            self._spoilt = str(error)

    def _mark(self, kind: str) -> None:
        self._marked = True
        if kind == "start":
            self._begin_episode()
        else:
            self._end_episode()

    def _end_arming(self) -> None:
        with self._lock:
            if not self._marked:
                self._end_episode()

    def _end_episode(self) -> None:
        episode, predictions, error = self._episode, self._predictions, self._spoilt
        self._begin_episode()
        if predictions < LEAST_PREDICTIONS:
            return
        raised = []
        try:
            if error:
                raise InputError(error)
            raised = self._state.take(episode.rows())
            self._state.save(self._path)
        except InputError as failure:
            error = f"an episode was left out: {failure}"
        except OSError as failure:
            error = f"{self._path}: the state was not saved: {failure.strerror}"
        if error and error != self._error:
            self.warn(f"drift monitors: {error}")
        self._error = error
        self._publish()
        for tap in raised:
            self.warn(self.verdict if tap == self.status["first"] else f"Drift in '{tap}' too.")

    def _publish(self) -> None:
        findings, settings = self._state.findings(), self.settings
        raised = [tap for tap, episode in findings.alarms.items() if episode is not None]
        responses = [getattr(settings.alarm, cause_of(tap, settings.causes)) for tap in raised]
        self.response = max(responses, key=SEVERITY.index, default=None)
        words = {"text": findings.headline, "response": self.response, "error": self._error}
        self.status = findings.model_dump() | words

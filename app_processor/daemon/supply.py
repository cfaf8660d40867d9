"""What keeps the daemon supplied with a source of motion."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from tickguard.app_processor.daemon.journal import Journal
from tickguard.app_processor.policies.base import Policy
from tickguard.app_processor.policies.process import ProcessPolicy
from tickguard.app_processor.record import JSON
from tickguard.app_processor.runtime.sources import PolicySource, Source
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import TickguardError

PROBE_S = 0.2
FIRST_PAUSE_S = 0.25
LONGEST_PAUSE_S = 30.0
WELL_S = 10.0  # a part that has lived this long is forgiven its earlier deaths


class Backoff:
    """Pauses that double while a part keeps dying young."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._pause = 0.0
        self._born: float | None = None

    def started(self) -> None:
        self._born = self._clock()

    def pause(self) -> float:
        """Seconds to wait, now that it has died or failed to start."""
        if self._born is not None and self._clock() - self._born >= WELL_S:
            self._pause = 0.0
        self._born = None
        self._pause = min(max(2 * self._pause, FIRST_PAUSE_S), LONGEST_PAUSE_S)
        return self._pause


@dataclass(frozen=True, eq=False)
class Ready:
    """A source that is warm."""

    source: Source
    latency_ms: float


class Supply(ABC):
    ready: Ready | None = None
    """What to fly. When it changes, the arm comes to rest before it goes on."""

    @abstractmethod
    def status(self) -> dict[str, JSON]:
        """At least `name`, `state`, and an `error` that says why it gives no motion."""

    @abstractmethod
    def begin(self) -> None:
        """An arming starts. This must not wait."""


class PolicySupply(Supply):
    """Keeps one policy alive in its process, and changes it for another."""

    def __init__(
        self,
        spec: str,
        start: Callable[[str], ProcessPolicy],
        observe: Callable[[Policy], PolicySource],
        journal: Journal,
        pose: Floats,
        seed: int = 0,
    ) -> None:
        self._start, self._observe, self._journal = start, observe, journal
        self._pose, self._seed = pose, seed
        self._spec, self._error, self._loading = spec, "", ""
        self._restarts = 0
        self._changing, self._swapping = threading.Lock(), threading.Lock()
        self._closing = threading.Event()
        self._policy, self._source, self.ready = self._load(spec)
        threading.Thread(target=self._supervise, name="policy", daemon=True).start()

    def status(self) -> dict[str, JSON]:
        ready = self.ready is not None
        error = self._policy.error if ready else self._error
        return {
            "name": self._spec,
            "state": ("failing" if error else "ready") if ready else "restarting",
            "pid": self._policy.process.pid if ready else None,
            "restarts": self._restarts,
            "error": error,
            "loading": self._loading or None,
            "task": self._source.task,
        }

    def begin(self) -> None:
        self._seed += 1
        self._policy.reset(self._seed)

    def set_task(self, text: str) -> None:
        with self._changing:
            self._source.task = text
        self._journal.note("task", f"the task is now: {text}")

    def swap(self, spec: str, pose: Floats) -> None:
        """The old policy runs on until the new one is warm and fits a robot at `pose`."""
        if not self._swapping.acquire(blocking=False):
            raise TickguardError(f"{self._loading} is still loading; try again after it")
        try:
            self._loading = spec
            self._install(spec, pose, instead_of=None)
        except TickguardError as error:
            self._journal.warn("policy", f"kept {self._spec}, and refused {error}")
            raise
        finally:
            self._loading = ""
            self._swapping.release()
        self._journal.note("policy", f"changed to {spec}")

    def close(self) -> None:
        with self._changing:
            self._closing.set()
            self.ready = None
        self._policy.close()

    def _load(
        self, spec: str, task: str | None = None, pose: Floats | None = None
    ) -> tuple[ProcessPolicy, PolicySource, Ready]:
        policy = self._start(spec)
        try:
            source = self._observe(policy)
            source.task = source.task if task is None else task
            ready = Ready(source, source.warm_up(self._pose, self._seed))
            if pose is not None:
                source.check_start(pose)
        except BaseException:
            policy.close()
            raise
        if shortfall := source.shortfall():
            self._journal.warn("policy", shortfall)
        return policy, source, ready

    def _install(self, spec: str, pose: Floats | None, instead_of: ProcessPolicy | None) -> None:
        policy, source, ready = self._load(spec, self._source.task, pose)
        with self._changing:
            spare = policy  # if a swap overtook this restart, or the daemon is leaving
            if instead_of in (None, self._policy) and not self._closing.is_set():
                spare, source.task = self._policy, self._source.task
                self._spec, self._policy, self._source, self.ready = spec, policy, source, ready
        spare.close()

    def _supervise(self) -> None:
        backoff, failing = Backoff(), None
        while not self._closing.wait(PROBE_S):
            policy = self._policy
            policy.probe()
            error = policy.error
            if error and not policy.failure and failing is not policy:
                failing = policy
                self._journal.warn("policy", f"the policy failed: {error}")
            elif not error and failing is policy:
                failing = None
                self._journal.note("policy", "the policy answers again")
            with self._changing:
                if not policy.failure or policy is not self._policy:
                    continue
                self.ready, self._error = None, policy.failure
            self._restart(policy, backoff)

    def _restart(self, dead: ProcessPolicy, backoff: Backoff) -> None:
        dead.close()
        while dead is self._policy and not self._closing.is_set():
            pause = backoff.pause()
            self._journal.warn("policy", f"the policy failed: {self._error}; retry in {pause:g} s")
            if self._closing.wait(pause) or dead is not self._policy:
                return
            try:
                self._install(self._spec, None, instead_of=dead)
            except (TickguardError, OSError) as error:
                self._error = str(error)
            else:
                backoff.started()
                self._restarts += 1
                self._journal.note("policy", "the policy is running again")

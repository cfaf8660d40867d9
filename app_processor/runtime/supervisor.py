"""Keeps the host loop supplied with a source of motion: restarts it, and swaps it for another."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from tickguard.app_processor.runtime.events import SWAPPED, TASKED, EventLog
from tickguard.app_processor.runtime.restarter import Restarter
from tickguard.app_processor.runtime.sources import Source
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import TickguardError


@dataclass(frozen=True, eq=False)
class WarmSource:
    """A source that is ready to run, and the ms that one call of it takes."""

    source: Source
    latency_ms: float = 0.0
    shortfall: str = ""  # what it lacks for unbroken motion

    def close(self) -> None:
        self.source.close()


class PolicySupervisor:
    """`load` gives the source of a name, and may be slow. In virtual time it is called `inline`."""

    def __init__(
        self,
        name: str,
        load: Callable[[str], WarmSource],
        log: EventLog,
        *,
        seed: int = 0,
        inline: bool = False,
    ) -> None:
        self.name, self._load, self._log, self._seed = name, load, log, seed
        self._dead = self.latest = load(name)
        """The source loaded last, even if it has died since."""
        self._starts = 0
        self._loading, self._failing, self._closed = "", False, False
        self._lock, self._swapping = threading.Lock(), threading.Lock()
        self._restarter = Restarter(self._reload, self._warn, inline)

    @classmethod
    def of(cls, source: Source, latency_ms: float = 0.0, name: str = "") -> Self:
        """For a source that needs no loading and cannot die, such as a recording."""
        return cls(name, lambda _: WarmSource(source, latency_ms), EventLog())

    @property
    def ready(self) -> WarmSource | None:
        """What to run; None while it is being restarted."""
        return None if self._restarter.cause else self.latest

    @property
    def is_down(self) -> bool:
        """Whether it has died, even if `tend` has not yet seen that."""
        return self.ready is None or self.latest.source.health().dead

    @property
    def error(self) -> str:
        """Why it gives no motion, if that is known."""
        return self._restarter.cause or self.latest.source.health().error

    def status(self) -> dict[str, object]:
        source, ready, error = self.latest.source, self.ready, self.error
        child = source.health().child
        return source.status() | {
            "name": self.name,
            "state": ("failing" if error else "ready") if ready else "restarting",
            "pid": child.pid if child and ready else None,
            "restarts": self._restarter.restarts,
            "error": error,
            "loading": self._loading or None,
            "task": source.task,
        }

    def tend(self, now: float) -> None:
        """Call it at each turn of the loop."""
        with self._lock:
            if self._restarter.cause:
                if warm := self._restarter.poll(now):
                    self._install(warm)
                    self._log.note("policy", "the policy is running again")
                return
            health = self.latest.source.health()
            if health.dead:
                self._dead = self.latest
                if health.child and not health.child.killed:
                    self._log.note("policy_died", f"the policy died: {health.error}")
                self._restarter.begin(health.error, now)
            elif health.error and not self._failing:
                self._warn(health.error)
            elif self._failing and not health.error:
                self._log.note("policy", "the policy answers again")
            self._failing = bool(health.error) and not health.dead

    def begin(self, seed: int | None = None) -> None:
        """Each time that it gets the arm it has the next seed. Warm-up has set the first."""
        if self._starts or seed is not None:
            self.latest.source.reset(self._seed + self._starts if seed is None else seed)
        self._starts += 1

    def set_task(self, text: str) -> None:
        with self._lock:
            self.latest.source.task = text
        self._log.note("task", TASKED + text)

    def swap(self, name: str, pose: Floats) -> None:
        """The old source runs on until the new one is warm and fits a robot at `pose`."""
        if not self._swapping.acquire(blocking=False):
            raise TickguardError(f"{self._loading} is still loading; try again after it")
        spare = None
        try:
            self._loading = name
            spare = self._load(name)
            spare.source.check_start(pose)
            with self._lock:
                if not self._closed:
                    self._restarter.cancel()
                    self.name, spare = name, self._install(spare)
        except TickguardError as error:
            self._log.alert("policy", f"kept {self.name}, and refused {error}")
            raise
        finally:
            self._loading = ""
            self._swapping.release()
            if spare:
                spare.close()
        self._log.note("policy", SWAPPED + name)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._restarter.cancel()
        self.latest.close()

    def _install(self, warm: WarmSource) -> WarmSource:
        """Return the one that it replaces."""
        warm.source.task = self.latest.source.task
        old, self.latest, self._failing = self.latest, warm, False
        return old

    def _reload(self) -> WarmSource:
        self._dead.close()
        return self._load(self.name)

    def _warn(self, error: str) -> None:
        self._log.alert("policy", f"the policy failed: {error}")

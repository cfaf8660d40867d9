"""A policy in a process of its own, which is killed if it hangs or outgrows its memory."""

import mmap
import os
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from tickguard.app_processor.daemon.client import LOAD_S
from tickguard.app_processor.policies.base import (
    InspectedPolicy,
    Observation,
    internals,
    velocity_joints,
)
from tickguard.app_processor.policies.loading import load_policy
from tickguard.app_processor.policies.seams import steadied
from tickguard.protocol.arrays import Floats
from tickguard.protocol.child import Child, ChildError
from tickguard.protocol.config.python_files import is_python
from tickguard.protocol.errors import InputError, TickguardError, describe_error
from tickguard.protocol.robot.profile import Profile

SPARE_S = 2.0  # a call has hung once it takes this much longer than the lease, and
SLOWDOWN = 5  # this many times as long as the last call of its warm-up
VIRTUAL_SPARE_S = 60.0  # in virtual time a slow call costs nothing, so only a long one has hung
PROBE_S = 0.2
RETRY_S = 1.0  # without a call, before a prediction that failed is tried again
REMARK_S = 20.0  # of loading, before the user is told that it goes on
NICENESS = 5  # the host loop goes first
OOM_SCORE = 800  # and when memory runs out, the kernel should end this process


class ProcessPolicy(InspectedPolicy):
    """Every call waits, so none is for the host loop. Once `failure` is set, it is over."""

    def __init__(
        self,
        spec: str | Path,
        profile: Profile,
        options: Mapping[str, object] | None = None,
        *,
        warn: Callable[[str], object] | None = None,
        memory_mb: float | None = None,
        spare_s: float = SPARE_S,
        is_ending: Callable[[], object] = lambda: False,
    ) -> None:
        """Once its caller `is_ending`, a call gets no more than `SPARE_S`."""
        self.error = ""
        """Why the latest prediction failed, as when its server is down; empty if it did not."""
        self._failure = ""
        self._retry: tuple[float, Observation] | None = None  # when, and with what
        self._memory_mb, self._is_ending, self._called_at = memory_mb, is_ending, time.monotonic()
        self._patience_s, self._last_call_s = LOAD_S, 0.0
        self._hang_s: float | None = profile.timing.lease_ms / 1000 + spare_s  # until warm
        self._seed: int | None = None
        self._lock = threading.RLock()
        self.child = Child(str(spec), PolicyHost, spec, profile, dict(options or {}), sys.path)
        self.child.watch, self.child.warn = self._watch, warn or self.child.warn
        try:
            self.child.started(LOAD_S, REMARK_S)
        except ChildError as error:
            raise InputError(f"{spec}: cannot be loaded: {error.cause}") from None
        vars(self).update(self._call("describe"))
        threading.Thread(target=self._probe, name="policy", daemon=True).start()

    @property
    def failure(self) -> str:
        if not self._failure and self.child.wait() is not None:
            return self.child.ending()
        return self._failure

    def predict(self, observation: Observation) -> Floats:
        seed, self._seed, began = self._seed, None, time.monotonic()
        positions, *shown = self._predict(observation, seed)
        self.features, self.outlook, self.note, self.moves_tool, self.way = shown
        self._last_call_s = time.monotonic() - began
        return np.asarray(positions)

    def sample(self, observation: Observation, count: int) -> Floats:
        seed, self._seed = self._seed, None
        return np.asarray(self._call("sample", observation, count, seed, calls=count))

    def reset(self, seed: int) -> None:
        """It goes with the next call, and so does not wait. The first marks the end of warm-up."""
        self._seed = seed
        if self._hang_s is not None:
            self._patience_s = max(self._hang_s, round(SLOWDOWN * self._last_call_s, 1))
            self._hang_s = None

    def check_start(self, pose: Floats) -> None:
        try:
            self._call("check_start", pose)
        except TickguardError:
            if self.failure:
                raise TickguardError(f"the policy failed: {self.failure}") from None
            raise

    def close(self) -> None:
        self._failure = self.failure or "it was closed"
        self.child.close(grace_s=0)

    def _probe(self) -> None:
        """Find out whether a process that nobody is calling is still well, or is well again."""
        while not self.failure:
            time.sleep(PROBE_S)
            with self._lock, suppress(TickguardError):
                if self._retry and time.monotonic() > self._retry[0]:
                    self._predict(self._retry[1], None)  # its answer goes nowhere
                else:
                    self._call("describe")

    def _predict(self, observation: Observation, seed: int | None) -> Any:
        with self._lock:
            try:
                result = self._call("predict", observation, seed)
            except TickguardError as error:
                self.error, self._retry = str(error), (time.monotonic() + RETRY_S, observation)
                raise
            self.error, self._retry = "", None
        return result

    def _call(self, name: str, *arguments: object, calls: int = 1) -> Any:
        with self._lock:
            if not self.failure:
                self._called_at = time.monotonic()
                try:
                    return self.child.call(name, *arguments, within_s=calls * self._patience_s)
                except ChildError as error:
                    self._failure = self._failure or error.cause
            raise TickguardError(self.failure)

    def _watch(self) -> None:
        if self._is_ending() and time.monotonic() - self._called_at > SPARE_S:
            self.child.fail("it had not answered when the run was ended")
        if self._memory_mb is None:
            return
        with suppress(OSError):  # only Linux tells
            pages = int(Path(f"/proc/{self.child.pid}/statm").read_text().split()[1])
            if pages * mmap.PAGESIZE > self._memory_mb * 1e6:
                self.child.fail(f"it took more than its {self._memory_mb:g} MB of memory")


class PolicyHost:
    """The policy's side. `path` is the parent's `sys.path`."""

    def __init__(
        self, spec: str | Path, profile: Profile, options: dict[str, Any], path: list[str]
    ) -> None:
        os.nice(NICENESS)
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text(str(OOM_SCORE))
        sys.path += [folder for folder in path if folder not in sys.path]
        self._policy = steadied(load_policy(spec, profile, **options), profile)
        self.check_start, self._is_users = self._policy.check_start, is_python(spec)

    def describe(self) -> dict[str, object]:
        names = ("rate_hz", "history", "horizon", "cameras")
        described = {name: getattr(self._policy, name) for name in names}
        return described | {"velocity_joints": velocity_joints(self._policy)}

    def predict(self, observation: Observation, seed: int | None) -> tuple[object, ...]:
        positions = self._attempt(lambda: self._policy.predict(observation), seed)
        return positions, *internals(self._policy)

    def sample(self, observation: Observation, count: int, seed: int | None) -> Floats:
        return self._attempt(lambda: self._policy.sample(observation, count), seed)

    def _attempt(self, call: Callable[[], Floats], seed: int | None) -> Floats:
        if seed is not None:
            self._policy.reset(seed)
        try:
            return np.asarray(call(), np.float64)
        except Exception as error:
            if not self._is_users:
                raise
            raise TickguardError(describe_error(error)) from None  # it is dropped, with no restart

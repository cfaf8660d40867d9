"""A policy in another process, which is killed if it hangs or outgrows its memory."""

import mmap
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from tickguard.app_processor.daemon.client import LOAD_S
from tickguard.app_processor.policies.base import Observation, Policy
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.robot.profile import Profile

WATCH_S = 0.05  # between looks at the memory of a process that is working
SPARE_S = 2.0  # a call that takes this much longer than the lease has hung
RETRY_S = 1.0  # without a call, before a prediction that failed is tried again


class ProcessPolicy(Policy):
    """Every call waits, so none is for the control loop. Once `failure` is set, it is over."""

    def __init__(
        self,
        spec: str,
        profile: Profile,
        warn: Callable[[str], None],
        *,
        memory_mb: float | None = None,
        options: Mapping[str, object] | None = None,
    ) -> None:
        self.failure = ""
        self.error = ""
        """Why the latest prediction failed, as when its server is down; empty if it did not."""
        self._retry: tuple[float, Observation] | None = None  # when, and with what
        self._warn, self._memory_mb = warn, memory_mb
        self._patience_s = LOAD_S
        self._hang_s = profile.timing.lease_ms / 1000 + SPARE_S
        self._seed: int | None = None
        self._lock = threading.RLock()
        self._socket, theirs = socket.socketpair()
        self._stream = self._socket.makefile("rb")
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-Pm", f"{__package__}.policy_host", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=2,  # what a policy prints is no part of the command's output
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        try:
            vars(self).update(self._call("load", spec, profile, dict(options or {})))
        except BaseException as error:
            failure = self.failure
            self.close()
            if failure:
                raise InputError(f"{spec}: cannot be loaded: {failure}") from error
            raise

    def predict(self, observation: Observation) -> Floats:
        seed, self._seed = self._seed, None
        positions, self.features, self.outlook = self._predict(observation, seed)
        return np.asarray(positions)

    def reset(self, seed: int) -> None:
        """It goes with the next call, and so does not wait. It also marks the end of warm-up."""
        self._seed, self._patience_s = seed, self._hang_s

    def check_start(self, pose: Floats) -> None:
        self._call("check_start", pose)

    def probe(self) -> None:
        """Find out whether a process that nobody is calling is still well, or is well again."""
        if self._lock.acquire(blocking=False):
            with suppress(TickguardError):
                if self._retry and time.monotonic() > self._retry[0]:
                    self._predict(self._retry[1], None)  # its answer goes nowhere
                else:
                    self._call("describe")
            self._lock.release()

    def close(self) -> None:
        self.failure = self.failure or "it was closed"
        self.process.kill()  # which ends a call in flight
        with self._lock, self.process:
            self._stream.close()
            self._socket.close()

    def _predict(self, observation: Observation, seed: int | None) -> Any:
        with self._lock:
            try:
                result = self._call("predict", observation, seed)
            except TickguardError as error:
                self.error, self._retry = str(error), (time.monotonic() + RETRY_S, observation)
                raise
            self.error, self._retry = "", None
        return result

    def _call(self, name: str, *arguments: object) -> Any:
        with self._lock:
            if self.failure:
                raise TickguardError(self.failure)
            try:
                self._socket.settimeout(self._patience_s)
                self._socket.sendall(pickle.dumps((name, arguments)))
                self._await_reply()
                result, warnings = pickle.load(self._stream)
            except TimeoutError:
                self._fail(f"it hung for {self._patience_s:g} s")
            except (OSError, EOFError, pickle.UnpicklingError):
                self._fail(self._ending())
        for text in warnings:
            self._warn(text)
        if isinstance(result, TickguardError):
            raise result
        if isinstance(result, Exception):
            self._fail(f"it raised {result}")
        return result

    def _await_reply(self) -> None:
        deadline = time.monotonic() + self._patience_s
        self._socket.settimeout(WATCH_S)
        while True:
            self._check_memory()
            try:
                self._socket.recv(1, socket.MSG_PEEK)
                break
            except TimeoutError:
                if time.monotonic() > deadline:
                    raise
        self._socket.settimeout(self._patience_s)

    def _check_memory(self) -> None:
        if self._memory_mb is None:
            return
        with suppress(OSError):  # only Linux tells
            pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
            if pages * mmap.PAGESIZE > self._memory_mb * 1e6:
                self._fail(f"it took more than its {self._memory_mb:g} MB of memory")

    def _ending(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            code = self.process.wait(1.0)
            how = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"status {code}"
            return f"its process ended with {how}"
        return "its process stopped answering"

    def _fail(self, cause: str) -> NoReturn:
        self.failure = self.failure or cause
        self.process.kill()
        raise TickguardError(self.failure)

"""Starting, calling and ending child processes. Every wait on one has a deadline."""

import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NoReturn, Self

from tickguard.protocol.errors import TickguardError
from tickguard.protocol.terminal import guard_streams

START_S = 60.0
GRACE_S = 5.0  # from SIGTERM to SIGKILL
POLL_S = 0.05
HEADER_BYTES = 8


class ChildError(TickguardError):
    """A child process died, hung or raised an error that is not ours. It has been killed."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.cause = cause

    def __str__(self) -> str:
        return ": ".join(self.args)


class Process:
    """A program whose standard input is a socket to us, and its standard output too if it `speaks`.

    It has a session of its own, so Ctrl-C reaches only the parent, which can brake first.
    """

    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        *,
        speaks: bool = False,
        descriptors: Sequence[int] = (),
        environment: Mapping[str, str] | None = None,
        log: IO[bytes] | None = None,
    ) -> None:
        self.name = name
        self.watch: Callable[[], object] = lambda: None
        """Called every `POLL_S` while a reply is awaited. It may call `fail`."""
        self.killed = False
        """Whether it was sent SIGKILL on purpose, as an injected fault."""
        self._socket, theirs = socket.socketpair()
        self._received, self._failure = bytearray(), ""
        with theirs:
            self._process = subprocess.Popen(
                command,
                stdin=theirs.fileno(),
                stdout=theirs.fileno() if speaks else log or 2,  # ours may be carrying JSON
                stderr=log,
                pass_fds=descriptors,
                start_new_session=True,
                env=os.environ | dict(environment or {}),
            )
        self.pid = self._process.pid

    def send(self, data: bytes, within_s: float) -> None:
        try:
            self._socket.settimeout(within_s)
            self._socket.sendall(data)
        except TimeoutError:
            self.fail(f"it hung for {within_s:g} s")
        except OSError:
            self.fail(self.ending())

    def read_line(self, within_s: float) -> bytes:
        self._receive(lambda: b"\n" in self._received, within_s, time.monotonic())
        line, _, self._received = self._received.partition(b"\n")
        return bytes(line)

    def signal(self, number: int) -> None:
        self.killed |= number == signal.SIGKILL
        self._process.send_signal(number)

    def wait(self, within_s: float = 0.0) -> int | None:
        """Its exit status, or None if it is still running by then."""
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(within_s) if within_s else self._process.poll()
        return None

    def ending(self) -> str:
        """Why it no longer answers, in words."""
        if self._failure or (code := self.wait(1.0)) is None:
            return self._failure or "its process stopped answering"
        how = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"status {code}"
        return f"its process ended with {how}"

    def fail(self, cause: str) -> NoReturn:
        self._failure = cause
        self._process.kill()
        raise ChildError(self.name, cause)

    def close(self, grace_s: float = GRACE_S) -> None:
        """Send SIGTERM, and SIGKILL if it has not ended within `grace_s`."""
        try:
            self._process.terminate()
            self.wait(grace_s)
        finally:
            self._process.kill()
            self.wait(GRACE_S)
            self._socket.close()

    def _receive(self, enough: Callable[[], bool], within_s: float, since: float) -> None:
        while not enough():
            self.watch()
            try:
                self._socket.settimeout(POLL_S)
                data = self._socket.recv(1 << 16)
            except TimeoutError:
                if time.monotonic() - since > within_s:
                    self.fail(f"it hung for {within_s:g} s")
                continue
            except OSError:
                data = b""
            self._received += data or self.fail(self.ending())


class Child(Process):
    """The object `make(*arguments)` in a Python process of its own, with its methods as calls.

    Warnings and any `TickguardError` are raised again in the parent. Two methods are special:
    `serve` gives no result, and the process ends with it; `orphaned` is called on another thread
    once the parent has died, and SIGTERM follows it.
    """

    def __init__(
        self,
        name: str,
        make: Callable[..., object],
        *arguments: object,
        descriptors: Sequence[int] = (),
        environment: Mapping[str, str] | None = None,
    ) -> None:
        # It runs this very copy of the package, wherever that lies.
        root = str(Path(__file__).absolute().parents[2])
        code = f"import sys; sys.path.insert(0, {root!a}); import {__name__} as child; "
        code += f"del sys.path[0]; child.main({os.getpid()})"
        command = [sys.executable, "-Pc", code, make.__name__]  # the name is for `ps`
        super().__init__(name, command, descriptors=descriptors, environment=environment)
        self.warn: Callable[[str], object] = lambda text: warnings.warn(text, stacklevel=1)
        self.post(make, *arguments)

    def started(self, within_s: float = START_S, remark_s: float | None = None) -> Self:
        """Wait until the object is made, with a warning after `remark_s`. On failure, close."""
        watch, began = self.watch, time.monotonic()

        def remark() -> None:
            watch()
            if remark_s is not None and time.monotonic() - began > remark_s:
                self.watch = watch
                text = (
                    f"{self.name}: not started after {remark_s:g} s; waiting up to {within_s:g} s"
                )
                self.warn(text)

        self.watch = remark
        try:
            self.result(within_s)
        except BaseException:
            self.close()
            raise
        self.watch = watch
        return self

    def call(self, method: str, *arguments: object, within_s: float) -> Any:
        self.post(method, *arguments, within_s=within_s)
        return self.result(within_s)

    def post(self, method: object, *arguments: object, within_s: float = START_S) -> None:
        """Begin a call. Calls run in order, and `result` gives the oldest one's."""
        self.send(_pack(method, arguments), within_s)

    def result(self, within_s: float) -> Any:
        since, received = time.monotonic(), self._received

        def size() -> int:
            return HEADER_BYTES + int.from_bytes(received[:HEADER_BYTES])

        while True:
            self._receive(lambda: len(received) >= size(), within_s, since)
            kind, value = pickle.loads(received[HEADER_BYTES : size()])
            del received[: size()]
            if kind == "result":
                return value
            if kind == "error":
                raise value
            if kind == "crash":
                self.fail(f"it raised {value}")
            self.warn(value)


def run_tool(
    name: str,
    command: Sequence[str],
    within_s: float,
    folder: str | None = None,
    advice: str = "",
    environment: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run a program to its end and capture its output, or kill it after `within_s`."""
    try:
        return subprocess.run(
            command,
            cwd=folder,
            env=environment,
            capture_output=True,
            errors="replace",
            timeout=within_s,
            check=False,
        )
    except subprocess.TimeoutExpired:
        message = f"{name} did not finish within {within_s:g} s"
        raise TickguardError(f"{message}; {advice}" if advice else message) from None


def main(parent: int) -> None:
    """The main function of a `Child`."""
    guard_streams()
    channel, lock = socket.socket(fileno=os.dup(0)), threading.Lock()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    requests, made = channel.makefile("rb"), list[Any]()

    def say(kind: str, value: object) -> None:
        with lock, suppress(OSError):
            channel.sendall(_pack(kind, value))

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(4 * POLL_S)
        for each in made:
            getattr(each, "orphaned", lambda: None)()
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=end_with_parent, name="parent", daemon=True).start()
    warnings.showwarning = lambda text, *_, **__: say("warning", str(text))
    with suppress(ConnectionError, KeyboardInterrupt):
        while header := requests.read(HEADER_BYTES):
            method, arguments = pickle.loads(requests.read(int.from_bytes(header)))
            if method == "serve":  # from here on the parent reads no more
                warnings.showwarning = lambda text, *_, **__: print(f"warning: {text}", flush=True)
                made[0].serve(*arguments)
                return
            try:
                if made:
                    say("result", getattr(made[0], method)(*arguments))
                else:
                    made.append(method(*arguments))
                    say("result", None)
            except TickguardError as error:
                say("error", error)
            except Exception as error:
                say("crash", repr(error))


def _pack(*message: object) -> bytes:
    data = pickle.dumps(message)
    return len(data).to_bytes(HEADER_BYTES) + data

"""Transports carry bytes between the host and a governor, and own the clock that goes with them."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack

from tickguard.protocol.child import GRACE_S, START_S, Child
from tickguard.protocol.line import SerialLine
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Profile

HOST_PERIOD = 2  # ms between two turns of the host loop, when nothing wakes it sooner
LEAST_WAIT = 0.5  # ms of that, in which other threads may run


class Transport(ABC):
    name = "a simulated governor"
    virtual = False
    """Whether time passes only in `exchange`."""
    records_ticks = False
    """Whether the far end records every tick. If not, the host records its STATE messages."""
    child: Child | None = None
    """The process at the far end, if it was started here."""
    granted: tuple[str, ...] = ()
    """The real-time privileges that this process got."""

    @property
    def is_open(self) -> bool:
        return True

    def now(self) -> float:
        """The host's clock, in ms."""
        return time.monotonic() * 1000

    @abstractmethod
    def exchange(self, data: bytes) -> bytes:
        """Send `data`, let a tick or two pass, and return what has arrived."""

    @abstractmethod
    def close(self) -> None: ...


class TransportWrapper(Transport):
    """Passes everything on to `inner`. Subclass it to watch or alter the bytes."""

    def __init__(self, inner: Transport) -> None:
        self.wrap(inner)

    def wrap(self, inner: Transport) -> None:
        self.inner, self.name, self.virtual = inner, inner.name, inner.virtual
        self.records_ticks = inner.records_ticks
        self.child, self.granted = inner.child, inner.granted

    @property
    def is_open(self) -> bool:
        return self.inner.is_open

    def now(self) -> float:
        return self.inner.now()

    def close(self) -> None:
        self.inner.close()


class SerialTransport(Transport):
    """A serial port or a socket, to a governor on a board or on another computer."""

    def __init__(self, url: str, profile: Profile) -> None:
        self.name = url
        self.line = SerialLine(url, profile.link.baud)
        self._woke = self.now()

    @property
    def is_open(self) -> bool:
        return self.line.is_open

    def exchange(self, data: bytes) -> bytes:
        self.line.write(data)
        self.line.wait(max(self._woke + HOST_PERIOD - self.now(), LEAST_WAIT) / 1000)
        self._woke = self.now()
        return self.line.read()

    def close(self) -> None:
        self.line.close()


class ProcessTransport(SerialTransport):
    """A pty to the governor `make(line, profile, *arguments)`, in a process of its own."""

    records_ticks = True
    child: Child

    def __init__(
        self, name: str, envelope: Envelope, make: Callable[..., object], *arguments: object
    ) -> None:
        master, slave = os.openpty()
        with ExitStack() as always, ExitStack() as on_failure:
            always.callback(os.close, master)
            always.callback(os.close, slave)
            super().__init__(os.ttyname(slave), envelope.profile)
            on_failure.callback(self.line.close)
            self.name, self._grace_s = name, GRACE_S + envelope.stopping_ticks / 1000
            self.child, self.granted = start_governor(
                name, make, master, envelope.profile, *arguments
            )
            on_failure.pop_all()

    def close(self) -> None:
        self.child.close(self._grace_s)  # on SIGTERM it brakes, if it has to, and then ends
        super().close()


def start_governor(
    name: str, make: Callable[..., object], line: int | str, *arguments: object
) -> tuple[Child, tuple[str, ...]]:
    """Start it ticking on `line`, a descriptor or a URL. Return its real-time privileges too."""
    descriptors = [line] if isinstance(line, int) else []
    one_thread = {"OPENBLAS_NUM_THREADS": "1"}
    child = Child(name, make, line, *arguments, descriptors=descriptors, environment=one_thread)
    # Longer than a drive may take to start, so that the drive's own error is the one shown.
    granted = child.started(2 * START_S).call("claim_real_time", within_s=START_S)
    child.post("serve")
    return child, tuple(granted)

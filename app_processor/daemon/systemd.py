"""What the daemon asks of the system, and tells systemd."""

import gc
import math
import os
import shlex
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PRIORITY = 40  # below the governor's
SWITCH_S = 0.001  # how long another thread may keep the interpreter from the host loop
UNITS = {"daemon": "tickguard@.service", "governor": "tickguard-governor@.service"}


def unit_text(name: str) -> str:
    """A unit, with this installation's Python filled in."""
    python = shlex.quote(sys.executable).replace("%", "%%")
    text = (Path(__file__).with_name("units") / UNITS[name]).read_text("utf-8")
    return text.replace("ExecStart=/usr/bin/env tickguard", f"ExecStart={python} -Pm tickguard")


class Notifier:
    """The sd_notify protocol. Without systemd it does nothing."""

    def __init__(self) -> None:
        address = os.environ.pop("NOTIFY_SOCKET", "")  # a child must not speak for the daemon
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._period = int(os.environ.get("WATCHDOG_USEC", "0")) / 4e6
        self._due = 0.0 if self._period else math.inf

    def tell(self, text: str) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as out:
                out.sendto(text.encode(), socket.MSG_DONTWAIT, self._address)

    def beat(self) -> None:
        """Call it from the host loop, so that a hung loop is restarted."""
        if (now := time.monotonic()) >= self._due:
            self._due = now + self._period
            self.tell("WATCHDOG=1")


@contextmanager
def prioritising_this_thread() -> Iterator[None]:
    """Give the host loop what priority it may have.

    An ordinary thread that loses its core while it holds the interpreter would hold up the
    heartbeats. So the other threads get the lowest real-time priority, which their children do
    not inherit: the policy and the view stay ordinary.
    """
    gc.collect()
    gc.freeze()
    sys.setswitchinterval(SWITCH_S)

    def on_start(*_: object) -> None:
        sys.setprofile(None)
        _lift(0)

    threading.setprofile(on_start)
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        _lift(thread.native_id or 0)
    with suppress(AttributeError, OSError):
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(PRIORITY))
    try:
        yield
    finally:
        with suppress(AttributeError, OSError):
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))


def _lift(thread: int) -> None:
    with suppress(AttributeError, OSError):
        os.sched_setscheduler(thread, os.SCHED_RR | os.SCHED_RESET_ON_FORK, os.sched_param(1))

"""The governor as a process on Linux or macOS: one tick for each absolute deadline."""

import time
from collections.abc import Callable

from tickguard.protocol import wire
from tickguard.protocol.line import Line
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.governor import Governor
from tickguard.safety_mcu.core.states import stop
from tickguard.safety_mcu.drives.base import Drive
from tickguard.safety_mcu.ports.linux.rows import RowLog

TICK_NS = 1_000_000


class LinuxPort:
    """A late loop runs the ticks that it missed at once, so no command ever skips."""

    def __init__(
        self, governor: Governor, line: Line, drive: Drive, log: RowLog | None = None
    ) -> None:
        self.governor, self.line, self.drive, self.log = governor, line, drive, log
        self.leaving = False
        """Set it, from a signal handler for instance, to brake and then return from `run`."""

    def run(self, done: Callable[[], bool | None] = lambda: False) -> None:
        """Tick until `leaving` is set and the arm is at rest, or until `done` says so."""
        m = self.governor.m
        deadline = time.monotonic_ns()
        while not done():
            deadline += TICK_NS
            early = deadline - time.monotonic_ns()
            if early > 0:
                time.sleep(early / 1e9)
            now = time.monotonic_ns()
            m[wire.LATENESS] = min(max(now - deadline, 0) // 1000, wire.WRAP)
            m[at.MICROS] = now // 1000 & wire.WRAP
            if self.leaving:
                stop(m, wire.STOP)
                if m[wire.STATE] != wire.BRAKE:
                    return
            self.tick()

    def tick(self) -> None:
        governor, m = self.governor, self.governor.m
        self.drive.sense(m)
        if not m[at.UNREAD] and (data := self.line.read(wire.RECEIVE_BYTES)):
            governor.inbox[: len(data)] = data
            m[at.UNREAD] = len(data)
        sent = governor.tick()
        self.drive.actuate(m)
        if sent:
            self.line.write(governor.outbox[:sent])
        if self.log:
            self.log.add(m)

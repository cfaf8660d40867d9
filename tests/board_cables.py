"""A stand-in for a board, plugged in: its link, its drive's line and its console as ptys."""

import os
import threading
import time
import tty
from typing import Self

from tickguard.firmware_sim.boards.machine import Machine
from tickguard.protocol.line import Line

STEP_US = 1000
MOST_STEP_US = 40_000  # what a board sends in that time still fits in a pty


class Cables:
    """Open `link`, `drive` or `console` as a serial port. Closing it ends the machine.

    Running firmware follows this computer's clock, in long steps if the computer is busy, so give
    the profile patient timing.
    """

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        ends = [os.openpty() for _ in machine.send]
        self._lines = [Line(master) for master, _ in ends]
        self._held = [slave for _, slave in ends]  # a pty forgets its settings with its last user
        for slave in self._held:
            tty.setraw(slave)
        self.link, self.drive, self.console = map(os.ttyname, self._held)
        self._plugged = True
        self._thread = threading.Thread(target=self._serve, name="board", daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        machine = self.machine
        origin_us = time.monotonic() * 1e6 - machine.now_us
        while self._plugged:
            behind_us = time.monotonic() * 1e6 - origin_us - machine.now_us
            if not machine.watched:  # nobody times a REPL
                origin_us, behind_us = origin_us + behind_us, 0
            for line, inbox in zip(self._lines, machine.send, strict=True):
                inbox.extend(line.read())
            machine.run(round(min(max(behind_us, STEP_US), MOST_STEP_US)))
            machine.busy_us.clear()
            for number, line in enumerate(self._lines):
                line.write(machine.take(number))
            time.sleep(max((origin_us + machine.now_us) / 1e6 - time.monotonic(), 0))

    def unplug(self) -> None:
        """Stop serving the ptys, and leave the machine to the caller."""
        self._plugged = False
        self._thread.join()

    def close(self) -> None:
        self.unplug()
        self.machine.close()
        for line, slave in zip(self._lines, self._held, strict=True):
            line.close()
            os.close(slave)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

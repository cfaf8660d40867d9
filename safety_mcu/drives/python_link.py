"""The governor's end of a user's Python class: one order at a time, never waited for."""

import json
import socket
import subprocess
import sys
from typing import Any

from tickguard.protocol import wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.line import Line
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.wiring import Wiring
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.native import ptr32
from tickguard.safety_mcu.core.watch import LONG_AGO
from tickguard.safety_mcu.drives.base import Drive, must_release

START_S = 60  # for the class to be imported and to connect
CLOSE_S = 5


class PythonLink(Drive):
    """It keeps the rules of `servos`: goals go only to a drive that has just answered."""

    def __init__(self, line: Line, envelope: Envelope, wiring: Wiring) -> None:
        self.line = line
        self.order = "read"
        """What the class is told next."""
        self._joints = wiring.joints
        self._blocks = [at.JOINT + index * at.STRIDE for index in wiring.joints]
        self._scale = [
            (envelope.zero[i].item(), envelope.count_size[i].item()) for i in self._joints
        ]
        self._period = round(1000 / wiring.table.rate_hz)
        self._received = b""
        self._asked: str | None = None
        self._asked_at = self._arming = self._powered = self._missed = 0
        self._age = LONG_AGO
        self._positions: list[float] | None = None  # of the latest answer
        self._alarm = 0, 0
        self._dropped = False

    def sense(self, m: ptr32) -> None:
        self._age = min(self._age + 1, LONG_AGO)
        if self._asked:
            self._received += self.line.read()
            if self._received.endswith(b"\n"):
                self._take(m, json.loads(self._received))
                self._asked, self._received = None, b""
        if self._age >= m[at.FEEDBACK] or self._alarm[0]:
            self._drop()
        armed = m[wire.STATE] != wire.DISARMED and m[wire.STATE] != wire.FAULT
        m[wire.SENSED] = m[wire.TICK] - self._age & wire.WRAP
        m[wire.BAD_REPLIES] = self._missed
        m[at.DRIVE_FAULT] = self._alarm[0] or wire.CAUSE_DRIVE * (armed and self._dropped)
        m[at.DRIVE_CULPRIT] = self._alarm[1]

    def actuate(self, m: ptr32) -> None:
        if must_release(m, self._powered):
            self.order = "release"
        elif m[wire.POWER] and m[wire.ARMING] != self._arming:
            self.order, self._arming, self._dropped = "energise", m[wire.ARMING], False
        self._powered = m[wire.POWER]
        if not self._asked and m[wire.TICK] - self._asked_at & wire.WRAP >= self._period:
            self._asked, goals = self._next_order(m)
            self._asked_at = m[wire.TICK]
            self.line.write(json.dumps([self._asked, goals]).encode() + b"\n")

    def close(self) -> None:
        self.line.close()

    def _next_order(self, m: ptr32) -> tuple[str, list[float]]:
        if self.order in ("read", "release"):
            return self.order, []
        if self._positions is None:
            return "read", []
        if self.order == "move":
            pairs = zip(self._blocks, self._scale, strict=True)
            return "move", [zero + m[j + wire.COMMAND] * size for j, (zero, size) in pairs]
        if any(
            abs(m[j + wire.COMMAND] - m[j + wire.MEASURED]) > m[j + at.JOIN] for j in self._blocks
        ):
            self._drop()
            return "read", []
        self.order = "move"
        return "energise", self._positions

    def _take(self, m: ptr32, answer: dict[str, Any]) -> None:
        culprit = self._joints[answer["joint"]] + 1 if "joint" in answer else 0
        self._alarm = answer.get("cause", 0), culprit
        if self._asked == self.order == "release" and not answer.get("raised"):
            self.order = "read"
        self._positions = answer["positions"]
        if self._positions is None:
            self._missed = self._missed + 1 & wire.WRAP
            return
        self._age = min(m[wire.TICK] - self._asked_at & wire.WRAP, LONG_AGO)
        for j, position, (zero, size) in zip(
            self._blocks, self._positions, self._scale, strict=True
        ):
            m[j + wire.MEASURED] = round(min(max((position - zero) / size, 0), wire.MAX_POSITION))

    def _drop(self) -> None:
        if self.order in ("energise", "move"):
            self.order, self._dropped = "read", True


class PythonProcess(PythonLink):
    """The class in a process of its own: in a thread, it could keep the interpreter's lock."""

    def __init__(self, envelope: Envelope, wiring: Wiring) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            module = "tickguard.safety_mcu.drives.steward"
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(theirs.fileno()), wiring.table.port or ""],
                stdin=subprocess.DEVNULL,
                stdout=2,  # standard output may be carrying JSON
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C must not end it while the arm still brakes
            )
        super().__init__(Line(ours.detach()), envelope, wiring)
        try:
            joints = [envelope.profile.joints[index].model_dump() for index in wiring.joints]
            self.line.write(json.dumps(joints).encode() + b"\n")
            self.line.wait(START_S)
            greeting = json.loads(self.line.read() or '{"error": "it ended or hung as it started"}')
            if "error" in greeting:
                raise InputError(f"--drive {wiring}: {greeting['error']}")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        super().close()
        try:
            self._process.wait(CLOSE_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

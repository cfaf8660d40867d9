"""Questions to a board: what it is, how long its ticks take, and what it did before a fault."""

import secrets
import struct
from collections.abc import Iterator
from dataclasses import dataclass

from tickguard.app_processor.runtime.transport import Transport
from tickguard.protocol import service, wire
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.frames import Deframer, Frame
from tickguard.protocol.messages import pack
from tickguard.protocol.robot.envelope import Envelope
from tickguard.safety_mcu.firmware.boards import BOARDS

REPEAT_MS = 100
TRIES = 20
DRIVES = {0: "real", service.SERVO_MODEL: "model", service.HOST_PLANT: "plant"}


@dataclass(frozen=True)
class Status:
    """The words of `protocol.service`, in their order. Times are since they were last cleared."""

    fingerprint_0: int
    fingerprint_1: int
    firmware_0: int
    firmware_1: int
    board_type: int
    bench: int
    watchdog_reset: int
    rows: int
    timed_ticks: int
    busy_us: int
    worst_us: int
    latest_us: int

    @property
    def firmware(self) -> str:
        """The hash that `firmware build` and `firmware deploy` print."""
        return f"{self.firmware_0:08x}{self.firmware_1:08x}"

    @property
    def board(self) -> str:
        return dict(enumerate(BOARDS)).get(self.board_type, "unknown")


class BoardClient:
    """It never connects, so it cannot move anything, and works whoever has the board armed."""

    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self.deframer = Deframer()
        self.frames = 0
        """Good ones that have arrived."""
        self.report: Frame | None = None
        """The newest STATE frame."""
        self._sequence = secrets.randbits(29)

    def question(self, question: int, argument: int = 0) -> Frame:
        self._sequence += 1
        return Frame(wire.ASK, 0, self._sequence, pack(question, argument))

    def answers(self, data: bytes) -> dict[int, bytes]:
        """The bodies of the answers in `data`, by sequence number."""
        answers = {}
        for frame in self.deframer.feed(data):
            self.frames += 1
            if frame.kind == wire.REPORT:
                self.report = frame
            elif frame.kind == wire.ANSWER:
                answers[frame.sequence] = frame.body
        return answers

    def ask_once(self, question: Frame) -> bytes | None:
        """The answer's body, or None if it was lost."""
        data, deadline = question.encode(), self.transport.now() + REPEAT_MS
        while self.transport.now() < deadline:
            answers = self.answers(self.transport.exchange(data))
            if question.sequence in answers:
                return answers[question.sequence]
            data = b""
        return None

    def ask(self, question: int, argument: int = 0) -> bytes:
        frame = self.question(question, argument)
        for _ in range(TRIES):
            if (answer := self.ask_once(frame)) is not None:
                return answer
            if self.deframer.mismatch:
                raise InputError(f"{self.transport.name}: {self.deframer.mismatch}")
        if self.report is None:
            cause = "no board answers: check its power, its wires and the profile's link.baud"
        else:
            cause = "a governor speaks but does not answer: it is no board, or its RX wire is open"
        raise InputError(f"{self.transport.name}: {cause}")

    def status(self, *, clear: bool = False) -> Status:
        body = self.ask(service.STATUS, int(clear))
        return Status(*struct.unpack_from(f"<{service.STATUS_WORDS}I", body))

    def identify(self, envelope: Envelope) -> Status:
        """Raise `InputError` unless the board was built from this envelope."""
        status = self.status()
        if (status.fingerprint_0, status.fingerprint_1) != envelope.fingerprint:
            raise InputError(
                f"{self.transport.name}: its limits are not those of {envelope.profile.name}: "
                "deploy the firmware again, or use the profile that it was built from"
            )
        return status

    def history(self, rows: int) -> Iterator[bytes]:
        """The rows that it kept of its last arming, oldest first."""
        for index in range(rows):
            if not (row := self.ask(service.HISTORY, index)):
                raise TickguardError(f"{self.transport.name}: it is armed: its record is not final")
            yield row

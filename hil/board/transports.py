"""Transports to a board: an emulated one, and a bench build that takes faults."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from tickguard.app_processor.runtime.transport import (
    HOST_PERIOD,
    SerialTransport,
    Transport,
    TransportWrapper,
    start_governor,
)
from tickguard.firmware_sim.arm.rig import World
from tickguard.firmware_sim.boards.machine import DRIVE, LINK, Machine
from tickguard.firmware_sim.process import SimulatedGovernor
from tickguard.hil.board.client import DRIVES, REPEAT_MS, BoardClient
from tickguard.hil.faults.injector import Injection
from tickguard.protocol import service, wire
from tickguard.protocol.child import Child
from tickguard.protocol.errors import InputError
from tickguard.protocol.frames import Frame
from tickguard.protocol.messages import State
from tickguard.protocol.robot.envelope import Envelope

DISARM_MS = 1000
QUESTIONS = {
    "jam": service.JAM,
    "estop": service.ESTOP,
    "late": service.LATE,
    "reset": service.HANG,
}


class MachineTransport(Transport):
    """A stand-in for a board that keeps its own time, and the host's with it.

    `arm` is at the end of the drive's line: it takes the board's bytes and returns its answer.
    """

    virtual = True

    def __init__(
        self, machine: Machine, arm: Callable[[bytes], bytes] | None = None, line: int = LINK
    ) -> None:
        self.machine, self.arm, self.line = machine, arm, line
        self.name = machine.name

    def now(self) -> float:
        return self.machine.now_us / 1000

    def exchange(self, data: bytes) -> bytes:
        machine = self.machine
        machine.send[self.line].extend(data)
        machine.run(1000 * HOST_PERIOD)
        if self.arm:
            machine.send[DRIVE].extend(self.arm(machine.take(DRIVE)))
        return machine.take(self.line)

    def close(self) -> None:
        self.machine.close()


class BenchBuild(TransportWrapper):
    """A board with a bench build, which takes faults. A real arm's build is refused.

    `plant` says whether the host simulates its arm, in the process `simulation`.
    """

    def __init__(self, inner: Transport, envelope: Envelope, plant: bool = False) -> None:
        super().__init__(inner)
        self.records_ticks = self._plant = plant
        self.simulation: Child | None = None
        self.client = BoardClient(inner)
        drive, wanted = DRIVES[self.client.identify(envelope).bench], "plant" if plant else "model"
        if drive != wanted:
            raise InputError(
                f"{self.name}: {'--plant' if plant else 'this fault'} needs firmware built with "
                f"--drive {wanted}, and the board has {drive} drives"
            )
        self._asked: dict[int, Injection] = {}
        self._unsent = b""
        self._unanswered: Frame | None = None  # the board knows a repeat only of its last question
        self._asked_at = 0.0

    def play(self, injection: Injection, ticks: int) -> None:
        fault = injection.fault
        if self._plant and fault.kind in ("jam", "feedback"):
            return  # the simulation plays these
        length = round(fault.value * 1000) if fault.kind == "late" else ticks
        question = self._ask(QUESTIONS[fault.kind], length)
        self._asked[question.sequence] = injection
        if fault.kind == "reset":  # no answer comes, and a repeat would reset it again
            injection.took, self._unanswered = True, None

    def lift(self) -> None:
        for question in (service.JAM, service.ESTOP):
            self._ask(question, 0)

    def exchange(self, data: bytes) -> bytes:
        if self._unanswered and self.now() >= self._asked_at + REPEAT_MS:
            self._unsent, self._asked_at = self._unanswered.encode(), self.now()
        data, self._unsent = data + self._unsent, b""
        arrived = self.carry(data)
        for sequence in self.client.answers(arrived):
            if injection := self._asked.pop(sequence, None):
                injection.took = True
            if self._unanswered and sequence == self._unanswered.sequence:
                self._unanswered = None
        return arrived

    def carry(self, data: bytes) -> bytes:
        """The exchange itself, with the questions in `data`."""
        return self.inner.exchange(data)

    def close(self) -> None:
        if self.simulation:
            self.simulation.close()
            self._disarm()
        self.inner.close()

    def _ask(self, question: int, argument: int) -> Frame:
        frame = self._unanswered = self.client.question(question, argument)
        self._unsent, self._asked_at = self._unsent + frame.encode(), self.now()
        return frame

    def _disarm(self) -> None:
        """Its arm has gone with the simulation, and with torque on it would refuse a `deploy`."""
        order, deadline = Frame(wire.DISARM, 0, 0).encode(), self.now() + DISARM_MS
        while self.now() < deadline:
            self.client.answers(self.inner.exchange(order))
            if self.client.report and not State.read(self.client.report.body)[wire.POWER]:
                return


def open_bench_build(
    port: str, plant: str | None, envelope: Envelope, world: World, rows: Path | None
) -> BenchBuild:
    """With `plant`, the arm is simulated at the end of that line, in a process of its own."""
    with contextlib.ExitStack() as stack:
        link = stack.enter_context(contextlib.closing(SerialTransport(port, envelope.profile)))
        board = BenchBuild(link, envelope, plant is not None)
        if plant is not None:
            arguments = plant, envelope.profile, world, rows
            board.simulation, _ = start_governor("the simulated arm", SimulatedGovernor, *arguments)
        stack.pop_all()
    return board

"""Stations with a board at the far end: a bench build that takes faults, and an emulated Pico."""

import contextlib
from collections.abc import Callable, Iterable
from pathlib import Path

from tickguard.firmware_sim.arm.rig import World
from tickguard.firmware_sim.boards.machine import DRIVE, LINK, Machine
from tickguard.firmware_sim.process import Orders
from tickguard.hil.board.client import DRIVES, REPEAT_MS, BoardClient
from tickguard.hil.faults.kinds import KINDS, Fault
from tickguard.hil.stations import HOST_PERIOD, PortStation, Simulation, Station
from tickguard.protocol import service, wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.frames import Frame
from tickguard.protocol.messages import State
from tickguard.protocol.robot.envelope import Envelope

DISARM_MS = 1000
INJECTIONS = {
    "jam": service.JAM,
    "estop": service.ESTOP,
    "late": service.LATE,
    "reset": service.HANG,
}


class MachineStation(Station):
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


class BenchStation(Station):
    """A bench build, with the faults that are due played on it. A real arm's build is refused.

    `plant` says whether the host simulates its arm. `start_delay` is in ticks from the arming.
    """

    def __init__(
        self,
        station: Station,
        envelope: Envelope,
        faults: Iterable[Fault],
        start_delay: int,
        plant: bool = False,
    ) -> None:
        self.station, self.name, self.virtual = station, station.name, station.virtual
        self.records_ticks = plant
        self.simulation: Simulation | None = None
        self._client = BoardClient(station)
        drive, wanted = DRIVES[self._client.identify(envelope).bench], "plant" if plant else "model"
        if drive != wanted:
            raise InputError(
                f"{self.name}: {'--plant' if plant else 'this fault'} needs firmware built with "
                f"--drive {wanted}, and the board has {drive} drives"
            )
        self._due: list[tuple[int, Frame]] = []  # by ticks from the arming
        for fault in sorted(faults, key=lambda fault: fault.start):
            if fault.kind in INJECTIONS and not (plant and fault.kind == "jam"):
                begin, end = fault.ticks(start_delay)
                length = round(fault.value * 1000) if fault.kind == "late" else end - begin
                self._due.append((begin, self._client.question(INJECTIONS[fault.kind], length)))
        self._armed_at: float | None = None
        self._next_try = 0.0

    def now(self) -> float:
        return self.station.now()

    def exchange(self, data: bytes) -> bytes:
        if not self._due:
            return self.station.exchange(data)
        now, (begin, question) = self.now(), self._due[0]
        if self._armed_at is not None and now >= max(self._armed_at + begin, self._next_try):
            data += question.encode()
            self._next_try = now + REPEAT_MS
            if question.body[0] == service.HANG:  # no answer comes, and a repeat would reset again
                del self._due[0]
        arrived = self.station.exchange(data)
        if question.sequence in self._client.answers(arrived):
            del self._due[0]
            self._next_try = now
        if self._armed_at is None and self._client.report:
            state = State.read(self._client.report.body)
            if state.armed and state[wire.CAUSE] == wire.CAUSE_NONE:
                self._armed_at = now - state.age(wire.EVIDENCE)
        return arrived

    def close(self) -> None:
        if self.simulation:
            self.simulation.close()
            self._disarm()
        self.station.close()

    def _disarm(self) -> None:
        """Its arm has gone with the simulation, and with torque on it would refuse a `deploy`."""
        order, deadline = Frame(wire.DISARM, 0, 0).encode(), self.now() + DISARM_MS
        while self.now() < deadline:
            self._client.answers(self.station.exchange(order))
            if self._client.report and not State.read(self._client.report.body)[wire.POWER]:
                return


def open_bench(
    port: str,
    plant: str | None,
    envelope: Envelope,
    world: World,
    faults: Iterable[Fault],
    start_delay: int,
    rows: Path,
) -> Station:
    """With `plant`, the arm is simulated at the end of that line, in a process of its own."""
    with contextlib.ExitStack() as stack:
        link = stack.enter_context(contextlib.closing(PortStation(port, envelope.profile)))
        bench = BenchStation(link, envelope, faults, start_delay, plant is not None)
        if plant is not None:
            orders = Orders(profile=envelope.profile, world=world, plant=plant, rows=rows)
            bench.simulation = Simulation(orders)
        stack.pop_all()
    return bench


def needs_bench(faults: Iterable[Fault]) -> bool:
    return any(KINDS[fault.kind].where in ("robot", "board") for fault in faults)

"""Benches: a governor and an arm that take faults, and keep what went in and what came out."""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tickguard.app_processor.runtime.transport import HOST_PERIOD
from tickguard.firmware_sim.arm.plant import TOP_SPEED
from tickguard.firmware_sim.boards.firmware import FirmwareLockstep
from tickguard.firmware_sim.lockstep import Lockstep, PythonLockstep
from tickguard.hil.faults.injector import Injection
from tickguard.hil.simulation import LockstepTransport
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import Envelope


@dataclass
class Probe:
    """What a bench has seen at the governor."""

    tick: int = 0  # the newest known to have run. It never wraps, and stops at a restart
    slack: int = 0  # ticks by which bytes may arrive, and rows show them, later than noted
    state: int = wire.DISARMED
    boots: list["array[int]"] = field(default_factory=lambda: [array("I")])
    """The rows, parted at each restart."""
    pieces: list[tuple[int, bytes]] = field(default_factory=list)
    """The bytes given to the governor, each with the first tick that can have read them."""
    last_frame: bytes = b""  # the newest whole one from the governor
    doubt: str = ""  # why `pieces` cannot be relied on, if so

    def begin_again(self, words: int) -> None:
        """Forget all but the newest row, which has so many `words`."""
        self.boots, self.pieces = [self.boots[-1][-words:]], []
        self.tick = self.boots[0][wire.TICK]


class CountServos:
    """The servos of `firmware_sim.arm.plant.ServoPlant`, kept in counts for speed."""

    def __init__(self, envelope: Envelope, pose: Floats) -> None:
        self.left = dict.fromkeys(("jam", "estop", "feedback"), 0)
        """Ticks that each fault still lasts."""
        self._pose: Sequence[int] = envelope.to_counts(envelope.clamp(pose)).tolist()
        self._strides = [int(joint.velocity * TOP_SPEED) for joint in envelope.joints]
        self._behind = False  # whether they have to catch up with their command

    @property
    def estop(self) -> bool:
        return self.left["estop"] > 0

    def measure(self) -> Sequence[int] | None:
        return None if self.left["feedback"] else self._pose

    def advance(self, commands: Sequence[int], powered: int, arming: int) -> None:
        if self.left["jam"]:
            self._behind = True
        elif powered and self._behind:
            joints = zip(commands, self._pose, self._strides, strict=True)
            self._pose = [at + min(max(goal - at, -most), most) for goal, at, most in joints]
            self._behind = self._pose != list(commands)
        elif powered:
            self._pose = commands
        if any(self.left.values()):
            self.left = {kind: max(ticks - 1, 0) for kind, ticks in self.left.items()}


class SimulatedBench(LockstepTransport):
    """A fresh governor in lockstep, which can be stalled and restarted, on servos without mass."""

    arm: CountServos

    def __init__(
        self, envelope: Envelope, boot: Callable[[], Lockstep], pose: Floats, first_tick: int
    ) -> None:
        super().__init__(envelope, boot(), CountServos(envelope, pose))
        self.probe = Probe(tick=first_tick - 1)
        self._boot = boot
        self._stalled_until = self._lateness = 0

    def exchange(self, data: bytes) -> bytes:
        self._up += data
        for _ in range(HOST_PERIOD):
            self._now += 1
            while self._ticks < self._now and self._now > self._stalled_until:
                if (lateness := self._now - self._ticks - 1) != self._lateness:
                    self._set_lateness(lateness)
                self._tick()
        return self._carry(self._down, self._now - HOST_PERIOD, self._now)

    def play(self, injection: Injection, ticks: int) -> None:
        kind, injection.took = injection.fault.kind, ticks > 0
        if kind == "reset":
            self.governor.close()
            self.governor = self._boot()
            self.probe.boots.append(array("I"))
        elif kind == "late":
            stall = round(injection.fault.value * 1000)
            self._stalled_until = max(self._now + stall, self._stalled_until)
            injection.took = stall > 0
        else:
            self.arm.left[kind] = max(self.arm.left[kind], ticks)

    def lift(self) -> None:
        self.arm.left = dict.fromkeys(self.arm.left, 0)

    def _note(self, received: bytes, sent: bytes, row: Sequence[int]) -> None:
        probe = self.probe
        if len(probe.boots) == 1:
            probe.tick += 1
            if received:
                probe.pieces.append((probe.tick, received))
        probe.boots[-1].extend(row)
        probe.state, probe.last_frame = row[wire.STATE], sent or probe.last_frame

    def _set_lateness(self, ticks: int) -> None:
        self._lateness = ticks
        if isinstance(self.governor, FirmwareLockstep):
            self.governor.clock = 0, 1000 * ticks
        elif isinstance(self.governor, PythonLockstep):
            self.governor.governor.m[wire.LATENESS] = 1000 * ticks

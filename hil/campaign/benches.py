"""Benches: a governor and an arm that take faults, and keep what went in and what came out."""

from abc import abstractmethod
from array import array
from collections.abc import Callable, Sequence

from tickguard.app_processor.motion.grid import bytes_per_tick
from tickguard.firmware_sim.arm.plant import TOP_SPEED
from tickguard.firmware_sim.boards.firmware import FirmwareLockstep
from tickguard.firmware_sim.lockstep import Lockstep, PythonLockstep
from tickguard.hil.campaign.tape import Played
from tickguard.hil.stations import HOST_PERIOD, Station
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import Envelope

COMMANDS = slice(wire.STATUS_WORDS + wire.COMMAND, None, wire.JOINT_WORDS)


class Bench(Station):
    """One trial's far end of the line."""

    slack = 0
    """Ticks by which bytes may reach the governor, and its rows show them, later than noted."""

    def __init__(self, envelope: Envelope) -> None:
        self.envelope = envelope
        self.tick = 0
        """The newest that is known to have run. It never wraps, and stops at a restart."""
        self.state = wire.DISARMED
        self.boots = [array("I")]
        """The rows, parted at each restart."""
        self.pieces: list[tuple[int, bytes]] = []
        """The bytes given to the governor, each with the first tick that can have read them."""
        self.last_frame = b""
        """The newest whole one from the governor."""
        self.doubt = ""

    @abstractmethod
    def play(self, played: Played, ticks: int) -> None:
        """Begin a fault at the robot, and set its `took` once that is certain."""

    @abstractmethod
    def lift(self) -> None:
        """End those faults."""


class SimulatedBench(Bench):
    """A fresh governor in lockstep, a line at its baud rate, and servos without mass.

    The servos are those of `firmware_sim.plant.ServoPlant`, kept in counts for speed.
    """

    virtual = True

    def __init__(
        self, envelope: Envelope, boot: Callable[[], Lockstep], pose: Floats, first_tick: int
    ) -> None:
        super().__init__(envelope)
        self.tick = first_tick - 1
        self._boot, self._governor = boot, boot()
        self._pose: Sequence[int] = envelope.to_counts(envelope.clamp(pose)).tolist()
        self._strides = [int(joint.velocity * TOP_SPEED) for joint in envelope.joints]
        self._behind = False  # whether the servos have to catch up with their command
        self._pace = bytes_per_tick(envelope.profile)
        self._up, self._down = bytearray(), bytearray()
        self._now = self._steps = 0
        self._stalled_until = self._lateness = 0
        self._until = dict.fromkeys(("jam", "estop", "feedback"), 0)  # in steps

    def now(self) -> float:
        return self._now

    def exchange(self, data: bytes) -> bytes:
        self._up += data
        for _ in range(HOST_PERIOD):
            self._now += 1
            while self._steps < self._now and self._now > self._stalled_until:
                self._step()
        if not self._down:
            return b""
        room = int(self._now * self._pace) - int((self._now - HOST_PERIOD) * self._pace)
        arrived = bytes(self._down[:room])
        del self._down[:room]
        return arrived

    def play(self, played: Played, ticks: int) -> None:
        kind, played.took = played.fault.kind, ticks > 0
        if kind == "reset":
            self._governor.close()
            self._governor = self._boot()
            self.boots.append(array("I"))
        elif kind == "late":
            stall = round(played.fault.value * 1000)
            self._stalled_until, played.took = (
                max(self._now + stall, self._stalled_until),
                stall > 0,
            )
        else:
            self._until[kind] = max(self._until[kind], self._steps + ticks)

    def lift(self) -> None:
        self._until = dict.fromkeys(self._until, 0)

    def close(self) -> None:
        self._governor.close()

    def _step(self) -> None:
        step, until, received = self._steps, self._until, b""
        self._steps += 1
        self.tick += len(self.boots) == 1
        if (lateness := self._now - self._steps) != self._lateness:
            self._tell_lateness(lateness)
        if self._up:
            room = int((step + 1) * self._pace) - int(step * self._pace)
            received = bytes(self._up[:room])
            del self._up[:room]
            if len(self.boots) == 1:
                self.pieces.append((self.tick, received))
        pose = None if step < until["feedback"] else self._pose
        sent, row = self._governor.step(received, pose, step < until["estop"])
        self.boots[-1].extend(row)
        self.state = row[wire.STATE]
        if sent:
            self._down += sent
            self.last_frame = sent
        if step < until["jam"]:
            self._behind = True
        elif row[wire.POWER]:
            self._pose = self._catch_up(row[COMMANDS]) if self._behind else row[COMMANDS]

    def _catch_up(self, commands: Sequence[int]) -> list[int]:
        joints = zip(commands, self._pose, self._strides, strict=True)
        pose = [at + min(max(goal - at, -stride), stride) for goal, at, stride in joints]
        self._behind = pose != list(commands)
        return pose

    def _tell_lateness(self, ticks: int) -> None:
        self._lateness = ticks
        if isinstance(self._governor, FirmwareLockstep):
            self._governor.clock = 0, 1000 * ticks
        elif isinstance(self._governor, PythonLockstep):
            self._governor.governor.m[wire.LATENESS] = 1000 * ticks

"""The simulated robot as a governor meets it: counts in, counts out, and injected faults."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tickguard.firmware_sim.arm.plant import Plant
from tickguard.protocol import service, wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.barriers import Barrier
from tickguard.protocol.robot.envelope import Envelope
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.native import ptr32
from tickguard.safety_mcu.drives.base import Drive, take_reading


@dataclass(frozen=True)
class PlantFault:
    """A `jam`, `estop` or lost `feedback`, between two counts of ticks after the first arming."""

    kind: str
    begin: int
    end: int


@dataclass(frozen=True, kw_only=True)
class World:
    """What a rig is built from, in values that can be handed to another process.

    The arm is realistic if it has a `model`, or if its profile gives masses or servos.
    """

    start: tuple[float, ...]
    model: Path | None = None  # an MJCF or URDF file, in place of the profile's geometry
    scene: str | None = None  # from `firmware_sim.arm.scenes.SCENES`
    faults: tuple[PlantFault, ...] = ()
    ideal: bool = False  # stiff servos without weight or limit, whatever the profile gives
    massless: bool = False  # ideal, and without MuJoCo

    # These are for a realistic arm. Its governor knows of none of them.
    payload: float | None = None  # kg at the tool, in place of the profile's
    obstacles: tuple[Barrier, ...] = ()  # planes, spheres, blocks and capsules
    friction: float = 1.0  # times as much in each joint
    droop: float = 1.0  # times as far as its servos give way under a load
    backlash: float | None = None  # rad from flank to flank, in place of each named servo's


def make_plant(envelope: Envelope, start: Sequence[int], world: World) -> Plant:
    """The plant for a robot, at rest at the counts `start`. It has mass if it has geometry."""
    profile = envelope.profile
    if world.massless or (world.model is None and not profile.has_geometry):
        if world.scene is not None and not world.massless:
            raise InputError(
                f"{profile.name}: the scene '{world.scene}' needs geometry, and no joint has an "
                "origin"
            )
        return Plant(envelope, start)
    if not world.ideal and (world.model or profile.has_dynamics):
        from tickguard.firmware_sim.arm.realistic import RealisticPlant

        return RealisticPlant(envelope, start, world)

    from tickguard.firmware_sim.arm.mujoco_plant import MujocoPlant

    return MujocoPlant(envelope, start, world.model, world.scene)


class Rig(Drive):
    """A plant behind the governor's counts. It is a drive, and serves a lockstep governor too."""

    def __init__(self, envelope: Envelope, world: World) -> None:
        profile, pose = envelope.profile, np.array(world.start)
        if pose.shape != (len(profile.joints),) or not np.isfinite(pose).all():
            raise InputError(
                f"{profile.name}: the start must be {len(profile.joints)} finite numbers"
            )
        # A start within the range stays within it, whichever way its count is rounded.
        inside = (profile.lower <= pose) & (pose <= profile.upper)
        start = envelope.to_counts(np.where(inside, envelope.clamp(pose), pose)).tolist()
        self.plant = make_plant(envelope, start, world)
        self.estop = False
        self.reading = 0
        """The load and temperature of each joint in turn, as the plant's line carries them."""
        self.probe: Callable[[Plant], object] | None = None
        """It is called after each tick."""
        self._true_loads = [joint.servo is None for joint in profile.joints]
        self._blind = False
        self._faults = world.faults
        self._armed_ticks = 0
        self._blocks = range(at.JOINT, at.JOINT + at.STRIDE * len(start), at.STRIDE)

    def measure(self) -> Sequence[int] | None:
        """Each joint's count, or None while feedback is lost."""
        return None if self._blind else self.plant.measured

    def advance(self, commands: Sequence[int], powered: int, arming: int) -> None:
        """Let one tick pass."""
        if arming and self._faults:
            self.set_faults({t.kind for t in self._faults if t.begin <= self._armed_ticks < t.end})
            self._armed_ticks += 1
        self.plant.step(commands, powered)
        if self.probe:
            self.probe(self.plant)
        self._read_next()

    def _read_next(self) -> None:
        loads, temperatures = self.plant.loads, self.plant.temperatures
        if loads and temperatures and not self._blind:
            joint = (self.reading >> service.READING_JOINT) % len(loads)
            self.reading = (
                round(min(max(loads[joint], -1), 1) * wire.FULL_LOAD) + wire.LOAD_BIAS
                | self._true_loads[joint] << service.READING_TRUE
                | min(round(temperatures[joint]), wire.GAUGE_MASK) << service.READING_TEMPERATURE
                | joint + 1 << service.READING_JOINT
            )

    def set_faults(self, kinds: Container[str]) -> None:
        """Have these kinds of `PlantFault` from now on, and no others."""
        self.plant.jammed, self.estop = "jam" in kinds, "estop" in kinds
        self._blind = "feedback" in kinds

    def sense(self, m: ptr32) -> None:
        m[at.ESTOP] = int(self.estop)
        take_reading(m, self.reading)
        if counts := self.measure():
            m[wire.SENSED] = m[wire.TICK]
            for j, count in zip(self._blocks, counts, strict=True):
                m[j + wire.MEASURED] = count

    def actuate(self, m: ptr32) -> None:
        self.advance([m[j + wire.COMMAND] for j in self._blocks], m[wire.POWER], m[wire.ARMING])

"""The simulated robot as a governor meets it: counts in, counts out, and injected faults."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tickguard.firmware_sim.arm.plant import Plant, make_plant
from tickguard.protocol import wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import Envelope
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.native import ptr32
from tickguard.safety_mcu.drives.base import Drive


@dataclass(frozen=True)
class PlantFault:
    """A `jam`, `estop` or lost `feedback`, between two counts of ticks after the first arming."""

    kind: str
    begin: int
    end: int


@dataclass(frozen=True, kw_only=True)
class World:
    """What a rig is built from, in values that can be handed to another process."""

    start: tuple[float, ...]
    model: Path | None = None
    scene: str | None = None
    faults: tuple[PlantFault, ...] = ()
    massless: bool = False  # plain servos, even if the profile has geometry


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
        if world.massless:
            self.plant = Plant(envelope, start)
        else:
            self.plant = make_plant(envelope, start, world.model, world.scene)
        self.estop = False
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

    def set_faults(self, kinds: Container[str]) -> None:
        """Have these kinds of `PlantFault` from now on, and no others."""
        self.plant.jammed, self.estop = "jam" in kinds, "estop" in kinds
        self._blind = "feedback" in kinds

    def sense(self, m: ptr32) -> None:
        m[at.ESTOP] = int(self.estop)
        if counts := self.measure():
            m[wire.SENSED] = m[wire.TICK]
            for j, count in zip(self._blocks, counts, strict=True):
                m[j + wire.MEASURED] = count

    def actuate(self, m: ptr32) -> None:
        self.advance([m[j + wire.COMMAND] for j in self._blocks], m[wire.POWER], m[wire.ARMING])

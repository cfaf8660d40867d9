"""The simulated robot as a governor meets it: counts in, counts out, and injected faults."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tickguard.firmware_sim.arm.plant import Plant, ServoPlant, make_plant
from tickguard.protocol import wire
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
        # A start within the range stays within it, whichever way its count is rounded.
        start = np.array(world.start)
        inside = (envelope.profile.lower <= start) & (start <= envelope.profile.upper)
        start = envelope.to_units(
            envelope.to_counts(np.where(inside, envelope.clamp(start), start))
        )
        self.plant: Plant
        if world.massless:
            self.plant = ServoPlant(envelope.profile, start)
        else:
            self.plant = make_plant(envelope.profile, start, world.model, world.scene)
        self.estop = False
        self._blind = False
        self._faults = world.faults
        self._armed_ticks = 0
        self._scale = list(zip(envelope.zero.tolist(), envelope.count_size.tolist(), strict=True))
        self._blocks = range(at.JOINT, at.JOINT + at.STRIDE * len(self._scale), at.STRIDE)

    def measure(self) -> list[int] | None:
        """Each joint's count, or None while feedback is lost."""
        if self._blind:
            return None
        pairs = zip(self.plant.positions().tolist(), self._scale, strict=True)
        counts = [round((position - zero) / size) for position, (zero, size) in pairs]
        if min(counts) < 0 or max(counts) > wire.MAX_POSITION:
            return [min(max(count, 0), wire.MAX_POSITION) for count in counts]
        return counts

    def advance(self, commands: Sequence[int], powered: int, arming: int) -> None:
        """Let one tick pass."""
        if arming and self._faults:
            now = {t.kind for t in self._faults if t.begin <= self._armed_ticks < t.end}
            self.plant.jammed, self.estop = "jam" in now, "estop" in now
            self._blind = "feedback" in now
            self._armed_ticks += 1
        pairs = zip(commands, self._scale, strict=True)
        units = np.array([zero + count * size for count, (zero, size) in pairs])
        self.plant.step(units, bool(powered))

    def sense(self, m: ptr32) -> None:
        m[at.ESTOP] = int(self.estop)
        if counts := self.measure():
            m[wire.SENSED] = m[wire.TICK]
            for j, count in zip(self._blocks, counts, strict=True):
                m[j + wire.MEASURED] = count

    def actuate(self, m: ptr32) -> None:
        self.advance([m[j + wire.COMMAND] for j in self._blocks], m[wire.POWER], m[wire.ARMING])

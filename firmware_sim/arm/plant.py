"""The simulated robot that a governor drives, one millisecond at a time."""

from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np

from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import TICK_S
from tickguard.protocol.robot.profile import Profile

TOP_SPEED = 1.5  # of the velocity limit: a servo that was held back catches up, but never jumps


class Plant(ABC):
    """A robot with a position servo on each joint. Arrays are in the profile's order and units."""

    jammed: bool = False
    """While true, the joints stay where they are, whatever the command."""

    def __init__(self, profile: Profile) -> None:
        self._ahead = TOP_SPEED * TICK_S * np.array([j.max_velocity for j in profile.joints])
        self._back = -self._ahead

    @abstractmethod
    def positions(self) -> Floats:
        """The measured positions. Later steps leave the array as it is."""

    @abstractmethod
    def step(self, command: Floats, powered: bool) -> None:
        """Advance by 1 ms. Without power the command is ignored and the gears hold the joints."""

    def _reach(self, gap: Floats) -> Floats:
        """As much of `gap` as the servos can close in one tick."""
        stride: Floats = np.minimum(np.maximum(gap, self._back), self._ahead)
        return stride


class ServoPlant(Plant):
    """Independent servos without mass, which meet any command inside the limits on its tick."""

    def __init__(self, profile: Profile, start: Floats) -> None:
        super().__init__(profile)
        self._positions = np.array(start, dtype=np.float64)

    def positions(self) -> Floats:
        return self._positions.copy()

    def step(self, command: Floats, powered: bool) -> None:
        if powered and not self.jammed:
            self._positions += self._reach(command - self._positions)


def make_plant(
    profile: Profile, start: Floats, model: Path | None = None, scene: str | None = None
) -> Plant:
    """The plant for `profile`, at rest at `start`.

    `model` is an MJCF or URDF file that stands in for the profile's own geometry. `scene` names
    what surrounds the robot, from `firmware_sim.arm.scenes.SCENES`.
    """
    if np.shape(start) != (len(profile.joints),) or not np.isfinite(start).all():
        raise InputError(f"{profile.name}: the start must be {len(profile.joints)} finite numbers")
    if model is None and not profile.has_geometry:
        if scene is not None:
            raise InputError(
                f"{profile.name}: the scene '{scene}' needs geometry, and no joint has an origin"
            )
        return ServoPlant(profile, start)

    from tickguard.firmware_sim.arm.mujoco_plant import MujocoPlant

    return MujocoPlant(profile, start, model, scene)

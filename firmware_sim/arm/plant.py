"""The simulated robot that a governor drives, one millisecond at a time."""

import math
from collections.abc import Sequence
from pathlib import Path

from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import Envelope

TOP_SPEED = 1.5  # of the velocity limit: a servo that was held back catches up, but never jumps


class Plant:
    """Servos without mass, which meet any command inside the limits on its tick.

    Positions are the governor's counts, as plain numbers: on so few, numpy takes longer.
    """

    jammed = False
    """While true, the joints stay where they are, whatever the command."""

    def __init__(self, envelope: Envelope, start: Sequence[int]) -> None:
        self.measured = start
        """Each step puts a new sequence here."""
        self._strides = [int(joint.velocity * TOP_SPEED) for joint in envelope.joints]
        self._shortest = min(self._strides)

    def step(self, commands: Sequence[int], powered: int) -> None:
        """Advance by 1 ms. Without power the command is ignored and the gears hold the joints."""
        if powered and not self.jammed:
            self.measured = self._reach(self.measured, commands)

    def _reach(self, pose: Sequence[int], commands: Sequence[int]) -> Sequence[int]:
        """As near to `commands` as the servos get from `pose` in one tick."""
        commands = tuple(commands)
        if math.dist(pose, commands) <= self._shortest:  # then no joint can be too far
            return commands
        joints = zip(commands, pose, self._strides, strict=True)
        return [at + min(max(goal - at, -most), most) for goal, at, most in joints]


def make_plant(
    envelope: Envelope, start: Sequence[int], model: Path | None = None, scene: str | None = None
) -> Plant:
    """The plant for a robot, at rest at `start`. It has mass if it has geometry.

    `model` is an MJCF or URDF file that stands in for the profile's own geometry. `scene` names
    what surrounds the robot, from `firmware_sim.arm.scenes.SCENES`.
    """
    profile = envelope.profile
    if model is None and not profile.has_geometry:
        if scene is not None:
            raise InputError(
                f"{profile.name}: the scene '{scene}' needs geometry, and no joint has an origin"
            )
        return Plant(envelope, start)

    from tickguard.firmware_sim.arm.mujoco_plant import MujocoPlant

    return MujocoPlant(envelope, start, model, scene)

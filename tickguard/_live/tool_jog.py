"""For a leader that moves the tool, as a gamepad or a phone does, and not the joints."""

import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from tickguard._live.leaders import AHEAD_S, JOG_SHARE
from tickguard.app_processor.policies import FunctionPolicy, Observation
from tickguard.app_processor.policies.base import internals
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.kinematics import Tool
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.units import is_gripper

TOOL_SPEED = 0.1  # m/s, at a stick's full deflection
LONGEST_S = 0.1  # of motion for one reading, however long ago the last one was


class ToolJog:
    """Keeps a goal for the tool and the grippers, and gives the joints' positions for it.

    `opening` is the grippers' speed, -1 to 1. Directions are those of the base's axes.
    """

    def __init__(self, profile: Profile, rate_hz: float) -> None:
        solver = FunctionPolicy(self._row, rate_hz, mode="tool_pose")
        self._solver, self._tool = solver.for_robot(profile), Tool(profile)
        self._grippers = [index for index, joint in enumerate(profile.joints) if is_gripper(joint)]
        joints = [profile.joints[index] for index in self._grippers]
        self._speed = JOG_SHARE * np.array([joint.max_velocity for joint in joints])
        self._range = profile.lower[self._grippers], profile.upper[self._grippers]
        self._goal, self._grip, self._time = np.eye(4), np.zeros(len(joints)), 0.0
        self._anchor: Floats | None = None
        self._positions: Floats | None = None
        self._said: set[str] = set()

    def begin_again(self) -> None:
        """From the next command."""
        self._anchor = self._positions = None

    def push(self, seen: Observation, command: Floats, stick: ArrayLike, opening: float) -> Floats:
        """`stick` is the tool's velocity, -1 to 1 along each axis. Its rotation stays."""
        velocity = TOOL_SPEED * np.clip(_finite(stick), -1, 1)
        seconds, here = self._advance(seen, command, opening), self._pose(command)[:3, 3]
        if velocity.any():  # a barrier, or the end of its reach, must not let the goal run away
            ahead = AHEAD_S * TOOL_SPEED
            moved = self._goal[:3, 3] + velocity * seconds
            self._goal[:3, 3] = np.clip(moved, here - ahead, here + ahead)
        return self._solve(seen, command, bool(velocity.any() or opening))

    def carry(
        self, seen: Observation, command: Floats, offset: ArrayLike | None, opening: float
    ) -> Floats:
        """`offset` is a shift and a rotation vector, from where the tool was when it was None."""
        moved = None if offset is None else _finite(offset)
        self._advance(seen, command, opening)
        if moved is None:
            if self._anchor is not None:  # let go: it stays where it is, even short of its goal
                self._goal, self._anchor = self._pose(command), None
                return self._solve(seen, command, True)
        else:
            self._anchor = anchor = self._pose(command) if self._anchor is None else self._anchor
            self._goal[:3, 3] = anchor[:3, 3] + moved[:3]
            self._goal[:3, :3] = Rotation.from_rotvec(moved[3:]).as_matrix() @ anchor[:3, :3]
        return self._solve(seen, command, moved is not None or opening != 0)

    def _advance(self, seen: Observation, command: Floats, opening: float) -> float:
        step = self._speed * np.clip(_finite(opening), -1, 1)
        if self._positions is None:
            self._goal, self._grip = self._pose(command), command[self._grippers]
            self._positions = command
        seconds, self._time = min(seen.time - self._time, LONGEST_S), seen.time
        self._grip = np.clip(self._grip + step * seconds, *self._range)
        return seconds

    def _solve(self, seen: Observation, command: Floats, worked: bool) -> Floats:
        """While nobody works the device, nothing moves."""
        if worked or self._positions is None:
            self._positions = self._solver.predict(replace(seen, planned=command[None]))[0]
            if (note := internals(self._solver).note) and note not in self._said:
                self._said.add(note)
                warnings.warn(note, stacklevel=1)
        return self._positions

    def _pose(self, positions: Floats) -> Floats:
        pose: Floats = self._tool.poses(positions[None])[0]
        return pose

    def _row(self, _: Observation) -> Floats:
        turn = Rotation.from_matrix(self._goal[:3, :3]).as_rotvec()
        return np.concatenate([self._goal[:3, 3], turn, self._grip])


def _finite(values: ArrayLike) -> Floats:
    numbers = np.asarray(values, np.float64)
    if not np.isfinite(numbers).all():
        raise InputError("its action holds NaN or infinity")
    return numbers

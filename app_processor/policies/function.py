"""Any Python callable as a policy."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from tickguard.app_processor.policies.base import (
    InspectedPolicy,
    Observation,
    Policy,
    afresh,
    stacked,
)
from tickguard.app_processor.policies.manifest import MAX_HISTORY, MAX_RATE_HZ, Action, Manifest
from tickguard.app_processor.policies.mapping import JointMap
from tickguard.app_processor.policies.tool import carrying_joints
from tickguard.protocol.arrays import Floats
from tickguard.protocol.config.tables import check_table
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.units import is_gripper

SOURCE = "FunctionPolicy"


class FunctionPolicy(Policy):
    """Calls `fn(observation)` for positions, [rows, joints], in the robot's order and units.

    One row, or a 1-D array, is a setpoint.

    `mode`, `rotation`, `frame` and `accumulate` are the keys of a manifest's `[action]`. In the
    modes `tool_pose` and `tool_delta` a row is x, y, z in metres, a rotation in radians, and then
    the position of each gripper joint.
    """

    def __init__(
        self,
        fn: Callable[[Observation], ArrayLike],
        /,
        rate_hz: float,
        *,
        history: int = 1,
        mode: str = "absolute",
        rotation: str = "vector",
        frame: str = "base",
        accumulate: bool = False,
    ) -> None:
        if not callable(fn):
            raise InputError(f"fn: should be callable, not {type(fn).__name__}")
        if not 0 < rate_hz <= MAX_RATE_HZ:
            raise InputError(f"rate_hz: should be above 0 and at most {MAX_RATE_HZ}, not {rate_hz}")
        if history not in range(1, MAX_HISTORY + 1):
            raise InputError(f"history: should be 1 to {MAX_HISTORY} rows, not {history}")
        keys = {"mode": mode, "rotation": rotation, "frame": frame, "accumulate": accumulate}
        self.function, self._action = fn, check_table(keys, Action, SOURCE)
        self.rate_hz = float(rate_hz)
        self.history = int(history)

    def predict(self, observation: Observation) -> Floats:
        if self._action.mode != "absolute":
            raise InputError(
                f"{SOURCE}: mode '{self._action.mode}' needs a robot; "
                "call what load_policy(policy, robot) returns"
            )
        return as_rows(self.function(observation), observation.state.shape[1])

    def for_robot(self, profile: Profile) -> Policy:
        """A policy that gives this robot's positions, whatever the mode."""
        if self._action.mode == "absolute":
            return self
        joints = list(profile.names)
        if self._action.moves_tool:
            grippers = [joint.name for joint in profile.joints if is_gripper(joint)]
            joints = carrying_joints(profile, SOURCE) + grippers
        manifest = Manifest(
            kind="direct",
            model=SOURCE,
            horizon=1,
            rate_hz=self.rate_hz,
            joints=tuple(joints),
            hold=tuple(name for name in profile.names if name not in joints),
            action=self._action,
        )
        return _MappedFunction(self, self.function, JointMap(manifest, profile, SOURCE))


class _MappedFunction(InspectedPolicy):
    def __init__(
        self, policy: Policy, fn: Callable[[Observation], ArrayLike], mapping: JointMap
    ) -> None:
        self.function, self._map = fn, mapping
        self.velocity_joints = self._map.velocity_joints
        self.rate_hz, self.history, self.cameras = policy.rate_hz, policy.history, policy.cameras

    def predict(self, observation: Observation) -> Floats:
        rows = as_rows(self.function(observation), self._map.width, f", with {self._map.layout}")
        chunk = self._map.positions(rows, observation)
        self.note, self.moves_tool, self.way = self._map.note, self._map.moves_tool, self._map.way
        return chunk

    def sample(self, observation: Observation, count: int) -> Floats:
        seen, width = afresh(observation), self._map.width
        return stacked(lambda: self._map.shares(as_rows(self.function(seen), width)), count)


def as_rows(result: ArrayLike, width: int, layout: str = "") -> Floats:
    """A function's result as [rows, width]. A 1-D array is one row."""
    expected = f"the policy should return numbers shaped [rows, {width}]{layout}"
    try:
        # A copy, since the function may reuse its buffer while the chunk is in flight.
        rows = np.array(result, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{expected}: {error}") from None
    if rows.shape == (width,):
        return rows[None]
    if rows.shape[1:] != (width,) or not len(rows):
        raise InputError(f"{expected}, not {'None' if result is None else list(rows.shape)}")
    return rows

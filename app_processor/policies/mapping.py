"""Converting between a robot's joint positions and a network's inputs and outputs."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tickguard.app_processor.motion.droop import SlewedDroop, Steadier, bounded_grip
from tickguard.app_processor.policies.base import Observation, commanded, holding
from tickguard.app_processor.policies.columns import JointScaler, PolicyUnit, find_joint
from tickguard.app_processor.policies.manifest import Manifest, counted, joint_key, pose_columns
from tickguard.app_processor.policies.tool import ToolActions, ToolColumns, carrying_joints
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.units import is_gripper

S = TypeVar("S", bound=np.generic)

ADVICE = "declare the policy's `units`, and its statistics if it was trained on normalised data"
# How far outside a joint's range, in whole ranges, a policy's data or output may lie. An
# output gets more room: the governor handles a policy that merely misbehaves.
DATA_SPANS = 1
OUTPUT_SPANS = 5


def last_rows(rows: NDArray[S], count: int) -> NDArray[S]:
    """The newest `count` rows; the oldest is repeated where there are too few."""
    return rows.take(np.arange(len(rows) - count, len(rows)), axis=0, mode="clip")


def _units(names: Sequence[str], units: Sequence[str]) -> dict[str, PolicyUnit]:
    return {joint_key(name): units[i % len(units)] for i, name in enumerate(names) if units}


def action_columns(manifest: Manifest, profile: Profile, source: str) -> tuple[str, ...]:
    """The manifest's joints, with the tool's pose first and in place of those that carry it."""
    if not manifest.action.moves_tool:
        return manifest.joints
    carrying = [joint_key(name) for name in carrying_joints(profile, source)]
    others = (name for name in manifest.joints if joint_key(name) not in carrying)
    columns = (*pose_columns(manifest.action.rotation), *others)
    try:
        manifest.action.check("action", columns)
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None
    return columns


class JointMap:
    """Matches joints by name, and applies a manifest's units, statistics and action mode."""

    def __init__(self, manifest: Manifest, profile: Profile, source: str) -> None:
        self.history = manifest.history or 1
        self._manifest, self._profile, self._source = manifest, profile, source
        declared = manifest.units or ()  # a single word is for all the robot's joints
        units = _units(manifest.joints + (profile.names if len(declared) == 1 else ()), declared)
        ends = {joint_key(name): pair for name, pair in manifest.zero_to_one.items()}
        held = [find_joint(name, profile, f"{source}: hold") for name in manifest.hold]
        action, uses_tool = manifest.action, manifest.action.moves_tool or manifest.sees_tool
        carrying = carrying_joints(profile, source) if uses_tool else []
        moved = [
            i for i in map(profile.names.index, carrying) if action.moves_tool and i not in held
        ]
        if action.moves_tool and not moved:
            raise InputError(f"{source}: hold: no joint is left to move the tool")
        self._tool = ToolActions(manifest, profile, moved, source) if moved else None
        self._seen_tool, self.moves_tool = None, action.moves_tool
        if manifest.sees_tool:
            self._seen_tool = ToolColumns(manifest, profile, manifest.state_rotation)

        columns = action_columns(manifest, profile, source)
        self.layout = counted(columns)
        own_ends = {joint_key(name): pair for name, pair in action.zero_to_one.items()}
        robot = self._tool.profile if self._tool else profile
        self._chunk_width = len(robot.joints)
        self._action = JointScaler(
            columns, units | ends | own_ends, action, robot, f"{source}: joints"
        )
        units |= _units(manifest.state_joints, manifest.state.units or ())
        robot = self._seen_tool.profile if self._seen_tool else profile
        self.state_columns = JointScaler(
            manifest.state_columns, units | ends, manifest.state, robot, f"{source}: state"
        )
        self.width = self._action.width
        """Columns of an action, declared padding included."""
        self.joints = len(columns)
        # One orientation has several sets of numbers, and a network may use any of them.
        turns = pose_columns(action.rotation)[3:] if not action.is_relative else ()
        self.guided = [i for i, name in enumerate(columns) if name not in turns]
        """The columns that `actions` gives as the network would."""
        self.note = ""
        """Why the latest chunk falls short of the tool's goals; empty if it does not."""
        self._asked: Floats = np.empty(0)  # the latest chunk, before any inverse kinematics

        covered = {*held, *moved, *self._action.index}
        if lacking := [name for i, name in enumerate(profile.names) if i not in covered]:
            raise InputError(
                f"{source}: joints: robot '{profile.name}' also has {', '.join(lacking)}; "
                f"to keep them still, add hold = {[*manifest.hold, *lacking]}"
            )
        stay = {joint_key(name) for name in manifest.action.absolute}
        if self._tool:
            stay = {joint_key(n) for n in (manifest.joints if action.is_relative else columns)}
        self._absolute = [action.mode == "absolute" or joint_key(name) in stay for name in columns]
        summed = self._action.index[~np.array(self._absolute)].tolist()
        self.velocity_joints: tuple[int, ...] = tuple(summed) if action.mode == "velocity" else ()
        deltas = self._deltas = summed if action.mode == "relative" and action.lacks_droop else []
        self._gripping = [i for i in deltas if is_gripper(profile.joints[i])]
        placed = {*self._action.index.tolist()} - {*self.velocity_joints, *deltas}
        self._placed = [i for i in range(len(profile.joints)) if i in placed]
        self._spans = profile.upper - profile.lower
        self._steadier = Steadier(self._spans[self._placed])
        self._droop = SlewedDroop(self._spans[deltas])
        binary = {joint_key(name) for name in manifest.action.binary}
        self._binary = [i for i, name in enumerate(columns) if joint_key(name) in binary]
        self.state_columns.warn_of_still_joints()
        self._action.warn_of_still_joints(self._absolute)

    @property
    def way(self) -> Floats | None:
        return self._tool.way if self._tool else None

    def state(self, observation: Observation) -> dict[str, NDArray[np.float32]]:
        """The network's state by key, each [history, width]."""
        rows, near = last_rows(observation.state, self.history), self._manifest.state.rotation_near
        if self._seen_tool:
            rows = self._seen_tool.append(rows, None if near is None else np.array(near))
        rows = self.state_columns.from_robot(rows)
        numbers = self.state_columns.normalise(rows).astype(np.float32)
        split = self._manifest.state.split
        if split is None:
            return {self._manifest.state.key: numbers}
        edges = np.cumsum([len(names) for names in self._manifest.state_inputs.values()])[:-1]
        return dict(zip(split, np.split(numbers, edges, axis=1), strict=True))

    def positions(self, actions: ArrayLike, observation: Observation) -> Floats:
        """A network's actions, [rows, width], as a chunk. Numbers that are not finite stay so."""
        numbers = np.asarray(actions, dtype=np.float64)
        if numbers.shape == (self.width,):
            numbers = numbers[None]
        self._check_shape(numbers.shape)
        clip = self._manifest.action.clip or math.inf
        bounded = numbers.clip(-clip, clip)
        bounded[:, self._binary] = numbers[:, self._binary] > 0.5
        numbers = np.where(np.isfinite(numbers), bounded, numbers)
        command = commanded(observation)
        with np.errstate(invalid="ignore", over="ignore"):
            values = self._action.denormalise(numbers[self._manifest.action.first_row :])
            if self._manifest.action.mode == "relative":
                values += self._origin(observation)
            elif self._manifest.action.mode == "velocity":
                # Velocity i carries the arm from row i to row i + 1, so there is one row more.
                travel = np.vstack([np.zeros(self.joints), values.cumsum(axis=0)])
                reached = self._action.from_robot(command) + travel / self._manifest.rate_hz
                values = np.where(self._absolute, np.vstack([values, values[-1]]), reached)
                values = values[1:] if len(values) == 2 else values  # one velocity, one setpoint
            chunk = np.empty((len(values), self._chunk_width))
            chunk[:, : len(command)] = command
            chunk[:, self._action.index] = self._action.to_robot(values)
        if observation.droop is not None and np.isfinite(chunk).all():
            self._steady(chunk, observation.state[-1], observation.droop, observation.time)
        self._asked = chunk
        if self._tool:
            chunk, self.note = self._tool.solve(chunk, observation, command)
        return chunk

    def shares(self, actions: Floats) -> Floats:
        """A network's actions in shares of each column's range, to compare with each other."""
        self._check_shape((numbers := np.atleast_2d(actions)).shape)
        clip, columns = self._manifest.action.clip or math.inf, self._action
        with np.errstate(invalid="ignore", over="ignore"):
            values = columns.to_robot(columns.denormalise(numbers.clip(-clip, clip)))
        return np.asarray(values / [joint.span for joint in columns.joints])[:, self.guided]

    def _origin(self, observation: Observation) -> Floats:
        """What each column of a relative action counts from."""
        pose = holding(observation) if self._manifest.action.lacks_droop else observation.state[-1]
        return np.where(self._absolute, 0, self._action.from_robot(pose))

    def _steady(self, chunk: Floats, measured: Floats, droop: Floats, time: float) -> None:
        if at := self._placed:
            chunk[:, at] = self._steadier.steady(chunk[:, at], measured[at], droop[at])
        if at := self._deltas:
            sizes = np.abs(chunk[:, at] - measured[at] - droop[at]).max(axis=0)
            chunk[:, at] += self._droop.under(sizes, droop[at], time) - droop[at]
        if at := self._gripping:
            offsets = bounded_grip(chunk[:, at] - measured[at], droop[at], self._spans[at])
            chunk[:, at] = measured[at] + offsets

    def actions(self, positions: Floats, observation: Observation) -> Floats:
        """The actions from `first_row` on, [rows, width], that would give these positions."""
        if self._tool:
            positions = self._tool.rows(positions, observation)
        values = self._action.from_robot(positions)
        if self._manifest.action.mode == "relative":
            values -= self._origin(observation)
        elif self._manifest.action.mode == "velocity":
            velocities = np.diff(values, axis=0) * self._manifest.rate_hz
            values = np.where(self._absolute, values[:-1], velocities)
        return self._action.normalise(values, self._absolute)

    def random_poses(self, rng: np.random.Generator, count: int) -> Floats:
        """[count, joints], within the training data if there are statistics, else the range."""
        profile, state = self._profile, self.state_columns
        poses = rng.uniform(profile.lower, profile.upper, (count, len(profile.joints)))
        if state.normalised:
            values = state.denormalise(rng.uniform(-1, 1, (count, state.width)))
            # LeRobot rounds to float32 before it normalises, which shows in a joint of tiny range.
            columns = state.to_robot(values.astype(np.float32).astype(np.float64))
            joints = state.index < len(profile.joints)
            poses[:, state.index[joints]] = columns[:, joints]
        return poses

    def check_start(self, pose: Floats) -> None:
        """Refuse statistics that do not fit this robot in the declared units."""
        self._check_data(self.state_columns, [True] * len(self.state_columns.joints), pose)
        self._check_data(self._action, self._absolute, pose)

    def check_chunk(self) -> None:
        """Refuse a first chunk, the latest, if a third of its columns lie several ranges out."""
        middles = np.median(self._asked[:, self._action.index], axis=0)
        far_out = [
            (joint, value)
            for joint, value in zip(self._action.joints, middles, strict=True)
            if OUTPUT_SPANS * joint.span < max(joint.min - value, value - joint.max) < math.inf
        ]
        if 3 * len(far_out) >= self.joints:
            joint, value = far_out[0]
            raise InputError(
                f"{self._source}: units: the policy asks for {value:.4g} {joint.unit} at "
                f"'{joint.name}', whose range is {joint.min:g}..{joint.max:g}; {ADVICE}"
            )

    def _check_data(self, columns: JointScaler, absolute: Sequence[bool], pose: Floats) -> None:
        if not columns.normalised:
            return
        ends = columns.to_robot(columns.centre + np.outer([-1, 1], columns.radius))
        lows, highs = np.sort(ends, axis=0)
        like_radians = []
        for i, joint in enumerate(columns.joints):
            if not absolute[i]:
                continue
            if max(joint.min - lows[i], highs[i] - joint.max) > DATA_SPANS * joint.span:
                raise InputError(
                    f"{self._source}: units: the policy's data for '{joint.name}' span "
                    f"{lows[i]:.4g}..{highs[i]:.4g}, but the joint's range is "
                    f"{joint.min:g}..{joint.max:g} {joint.unit}; declare the policy's `units`"
                )
            if joint.unit in ("deg", "normalized") and joint.span > 8 * math.pi:
                like_radians.append(max(-lows[i], highs[i]) <= 2 * math.pi)
        undeclared = self._manifest.units is None and self._manifest.state.units is None
        if undeclared and like_radians and all(like_radians):
            raise InputError(
                f"{self._source}: units: the policy's data all lie within 2 pi of zero, as radians "
                f"would, but the robot is not in radians and stands at "
                f"{np.round(pose, 1).tolist()}; declare the policy's `units`"
            )

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        if len(shape) != 2 or shape[0] <= self._manifest.action.first_row:
            raise InputError(
                f"{self._source}: the actions are shaped {list(shape)}, not [rows, {self.width}]"
            )
        if shape[1] != self.width:
            raise InputError(f"{self._source}: {self.width_mismatch('the actions have', shape[1])}")

    def width_mismatch(self, subject: str, found: int) -> str:
        """Say that `found` columns are not the manifest's, and how to declare padding."""
        declared = self.layout + f" padded to {self.width}" * (self.width > self.joints)
        advice = f"; if the rest is padding, set width = {found} under [action]"
        return f"joints: {declared}, but {subject} {found} columns" + advice * (found > self.joints)

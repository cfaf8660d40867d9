"""Inverse kinematics that keeps to one branch: mink's steps, bounded in speed and singularity."""

import math
from collections.abc import Sequence

import mink
import mujoco
import numpy as np

from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.kinematics import Tool
from tickguard.protocol.robot.profile import Profile

SITE = ("tool", "site")
LONGEST_STEP_S = 0.034  # a longer row is taken in several steps, so that each is nearly linear
MOST_STEPS = 30
CATCH_UP = 0.5  # of the speed limits, beyond what the path itself takes
MOST_ITERATIONS = 6
SETTLED = 2e-3  # rad. An iteration this small leaves an error of about its square.
NEAR_M, NEAR_RAD = 1e-3, math.radians(0.5)  # a row that misses by more is reported
# Below, lengths are shares of the arm's reach, so the Jacobian's singular values have no unit.
MOST_AHEAD = np.array([0.15, 0.5])  # of one step's goal: shares of the reach, and radians
ORIENTATION_COST, SECOND_PLACE_COST = 0.5, 2e-3  # of a radian, with six joints and with fewer
# Branches meet where a singular value is zero. The floor is an elbow about 5 degrees from straight.
FLOOR = 0.008
SLOW_BELOW = 4 * FLOOR
APPROACH_S = 0.1  # the time constant with which a singular value may near the floor

TOO_FAST = "the tool is slowed: its joints cannot go as fast as its path asks"
SINGULAR = "the tool is slowed: its goal is out of reach, or near a singularity"
AT_LIMIT = "the tool is slowed: its goal is out of reach with '{}' at the end of its range"


class InverseKinematics:
    """Moves the joints `moved`, by index, so that `tool` follows poses."""

    def __init__(self, profile: Profile, tool: Tool, moved: Sequence[int]) -> None:
        self.moved, self._joints, self._reach = list(moved), tool.joints, tool.reach
        joints = [profile.joints[index] for index in tool.joints]
        self._names = [joint.name for joint in joints]
        self._scale = tool.chain.scale[tool.joints]
        self._moved = np.isin(tool.joints, moved)
        self._lower, self._upper, self._speed = self._scale * np.transpose(
            [(joint.min, joint.max, joint.max_velocity) for joint in joints]
        )
        self._speed *= self._moved
        self._rank, self._position_first = min(len(moved), 6), len(moved) < 6
        self._cost = SECOND_PLACE_COST if self._position_first else ORIENTATION_COST
        self._units = np.repeat([1 / tool.reach, 1], 3)
        self._arm = mink.Configuration(kinematic_model(tool))
        self._task = mink.FrameTask(*SITE, 1 / tool.reach, self._cost)
        self._bounds = _Bounds(len(joints))

    def follow(self, goals: Floats, chunk: Floats, start: Floats, period_s: float) -> str:
        """Fill in the moved joints of `chunk`, one row for each of `goals`, [rows, 4, 4].

        The arm sets off from the positions `start`, one period before the first row. Return why
        it falls short of a goal, if it does.
        """
        steps = min(math.ceil(period_s / LONGEST_STEP_S), MOST_STEPS)
        step_s = min(period_s / steps, LONGEST_STEP_S)
        q, notes = start[self._joints] * self._scale, []
        path = [mink.SE3.from_matrix(pose) for pose in goals]
        neighbours = [path[1] if len(path) > 1 else None, *path[:-1]]
        for row, goal, neighbour in zip(chunk, path, neighbours, strict=True):
            q = np.where(self._moved, q, row[self._joints] * self._scale)
            self._arm.update(q := q.clip(self._lower, self._upper))
            for _ in range(steps):
                q, before = self._step(q, goal, neighbour, step_s, period_s), q
                if np.abs(q - before).max() < 1e-6:
                    break
            notes.append(self._shortfall(q, goal, np.abs(q - before) / step_s))
            row[self._joints] = np.where(self._moved, q / self._scale, row[self._joints])
        return max(notes, key=lambda note: (note != "", note != TOO_FAST))

    def _step(
        self,
        start: Floats,
        goal: mink.SE3,
        neighbour: mink.SE3 | None,
        step_s: float,
        period_s: float,
    ) -> Floats:
        """Go from `start`, where the model stands, as far toward `goal` as one step allows.

        `neighbour` is the goal one period before or after, which shows how fast the path is.
        """
        here, error = self._error(goal)
        if np.abs(error).max() < 1e-7:
            return start
        jacobian = self._jacobian()
        left, values, right = np.linalg.svd(jacobian, full_matrices=False)
        left, values, right = left[:, : self._rank], values[: self._rank], right[: self._rank]
        inverse = right.T * (values / np.maximum(values, FLOOR) ** 2) @ left.T
        most = self._speed * step_s
        if neighbour is not None and (np.abs(inverse @ error) > CATCH_UP * most + 1e-9).any():
            own = np.abs(inverse @ (error - self._error(neighbour)[1])) / period_s
            most *= min(CATCH_UP + (own[self._moved] / self._speed[self._moved]).max(), 1)
        error = self._paced(error, jacobian, inverse, most)
        turn = mink.SO3.exp(error[3:])
        self._task.set_target(
            here @ mink.SE3.from_rotation_and_translation(turn, error[:3] * self._reach)
        )
        low, high = np.maximum(self._lower - start, -most), np.minimum(self._upper - start, most)
        slopes, least = np.empty((0, len(start))), np.empty(0)
        if values[-1] < SLOW_BELOW + np.abs(inverse @ error).max():
            slopes = self._slopes(start, jacobian, left, right)
            least = _least_changes(values, slopes, low, high, step_s)
        self._bounds.set(start, low, high, slopes, least)
        q = self._converge(start)

        # The bounds are linear, so check the result: a singular value that passes zero turns the
        # determinant's sign.
        clear = values > FLOOR / 10
        for _ in range(4):
            after = self._jacobian()
            kept = np.linalg.det(left[:, clear].T @ after @ right[clear].T) > 0
            if kept and (
                not len(slopes) or self._least_value(after) > min(values[-1], FLOOR / 2) - 1e-9
            ):
                return q
            self._arm.update(q := (q + start) / 2)
        self._arm.update(start)
        return start

    def _paced(self, error: Floats, jacobian: Floats, inverse: Floats, most: Floats) -> Floats:
        """As much of `error` as joint steps of `most` can cover, in the same direction."""
        parts = error.reshape(2, 3)
        parts = parts / np.maximum(np.linalg.norm(parts, axis=1) / MOST_AHEAD, 1)[:, None]
        most = np.where(self._moved, most, math.inf)
        shift, turn = inverse[:, :3] @ parts[0] / most, inverse[:, 3:] @ parts[1] / most
        if np.abs(shift + turn).max() <= 1:
            return np.ravel(parts)
        if self._position_first:  # the turn gets whatever speed the shift leaves
            shift = np.linalg.lstsq(jacobian[:3], parts[0], rcond=1e-3)[0] / most
            parts[0] /= max(np.abs(shift).max(), 1)
        else:  # the turn gets at most half of the speed, and the shift the rest
            parts[1] /= max(2 * np.abs(turn).max(), 1)
            parts[0] /= max(np.abs(shift).max() / (1 - min(np.abs(turn).max(), 0.5)), 1)
        return np.ravel(parts)

    def _converge(self, start: Floats) -> Floats:
        """Gauss-Newton, damped by the part of the error that no step removes: else it swings."""
        q, least = start, 1e-6 * self._cost**2
        step = self._solve(least)
        error = self._task.compute_error(self._arm) + self._task.compute_jacobian(self._arm) @ step
        rest = np.linalg.norm((error * self._units).reshape(2, 3), axis=1)
        damping = least + rest[0] + self._cost**2 * rest[1]
        if rest[0] > 1e-4 or rest[1] > 0.05:
            step = self._solve(damping)
        for _ in range(MOST_ITERATIONS):
            self._arm.update(q := q + step)
            if np.abs(step).max() < SETTLED:
                break
            step = self._solve(damping)
        return q

    def _solve(self, damping: float) -> Floats:
        try:
            return mink.solve_ik(self._arm, [self._task], 1, "daqp", damping, limits=[self._bounds])
        except mink.NoSolutionFound:
            return np.zeros(len(self._joints))

    def _slopes(self, q: Floats, jacobian: Floats, left: Floats, right: Floats) -> Floats:
        """[singular values, joints]: how each changes with each joint."""
        nudge, changes = 1e-6, []
        for nudged in q + nudge * np.eye(len(q)):
            self._arm.update(nudged)
            changes.append(self._jacobian() - jacobian)
        self._arm.update(q)
        slopes: Floats = (left * (np.array(changes) @ right.T)).sum(axis=1).T / nudge
        return slopes

    def _shortfall(self, q: Floats, goal: mink.SE3, speeds: Floats) -> str:
        shift, turn = np.linalg.norm(self._error(goal)[1].reshape(2, 3), axis=1)
        if shift * self._reach <= NEAR_M and (self._position_first or turn <= NEAR_RAD):
            return ""
        if self._least_value(self._jacobian()) < SLOW_BELOW:
            return SINGULAR
        ended = self._moved & (np.minimum(q - self._lower, self._upper - q) < 1e-5)
        if ended.any() and (speeds <= self._speed / 10).all():
            return AT_LIMIT.format(self._names[ended.argmax()])
        return TOO_FAST

    def _error(self, goal: mink.SE3) -> tuple[mink.SE3, Floats]:
        """The tool's pose, and the shift and the turn to `goal` along its own axes."""
        here = self._arm.get_transform_frame_to_world(*SITE)
        way = here.inverse() @ goal
        return here, np.concatenate([way.translation(), way.rotation().log()]) * self._units

    def _jacobian(self) -> Floats:
        jacobian: Floats = self._arm.get_frame_jacobian(*SITE) * self._units[:, None] * self._moved
        return jacobian

    def _least_value(self, jacobian: Floats) -> float:
        return float(np.linalg.svd(jacobian, compute_uv=False)[self._rank - 1])


def _least_changes(
    values: Floats, slopes: Floats, low: Floats, high: Floats, step_s: float
) -> Floats:
    """By how much each singular value must change: it nears the floor ever more slowly.

    One that has slipped under the floor is led back. One that began far under it may only not fall.
    """
    decay = math.exp(-step_s / APPROACH_S)
    least = FLOOR + (np.minimum(values, SLOW_BELOW) - FLOOR) * decay - values
    most = np.maximum(slopes * low, slopes * high).sum(axis=1)
    return np.where(values < FLOOR / 2 - 1e-6, 0, np.minimum(least, most / 2))


class _Bounds(mink.Limit):
    """Linear bounds on the whole of a step, over all its iterations."""

    def __init__(self, joints: int) -> None:
        self._eye = np.eye(joints)

    def set(self, start: Floats, low: Floats, high: Floats, slopes: Floats, least: Floats) -> None:
        self._rows = np.concatenate([self._eye, -self._eye, -slopes])
        self._most = np.concatenate([high, -low, -least]) + self._rows @ start

    def compute_qp_inequalities(
        self, configuration: mink.Configuration, dt: float
    ) -> mink.Constraint:
        return mink.Constraint(self._rows, self._most - self._rows @ configuration.q)


def kinematic_model(tool: Tool) -> mujoco.MjModel:
    """The joints from the base to the tool, for their kinematics alone."""
    spec, chain = mujoco.MjSpec(), tool.chain
    body = spec.worldbody
    for index in tool.joints:
        mount = mink.SO3.from_matrix(chain.mounts[index]).wxyz
        body = body.add_body(pos=chain.origins[index], quat=mount)
        kind = mujoco.mjtJoint.mjJNT_SLIDE if chain.slides[index] else mujoco.mjtJoint.mjJNT_HINGE
        body.add_joint(type=kind, axis=chain.axes[index])
        body.add_geom(size=[0.01, 0, 0])  # MuJoCo refuses a moving body without mass
    mount = mink.SO3.from_matrix(tool.mount[:3, :3]).wxyz
    body.add_site(name=SITE[0], pos=tool.mount[:3, 3], quat=mount)
    return spec.compile()

"""The host's barrier filter: it slides a motion along a barrier, or brakes it along its path.

It is a discrete control barrier function. A step d keeps a rule's margin h above what the governor
will ask, h + (1 + T) dh/dq d >= reserve(d), where T is its time to stop, counted in steps. Or else
the step recedes. Without that the governor would stop the arm. It never relies on the filter.
"""

from collections import deque
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from tickguard.app_processor.motion.closing import closing_step, largest
from tickguard.app_processor.motion.estimate import ArmEstimate, Trail
from tickguard.app_processor.motion.reserve import SAFETY_FACTOR, Reserve, StepBounds
from tickguard.protocol import wire
from tickguard.protocol.arrays import Bools, Floats
from tickguard.protocol.messages import State
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.kinematics import Tool
from tickguard.protocol.robot.obstacles import Zones
from tickguard.protocol.robot.workspace import SPEED_LIMIT, Workspace

KNOWN_FACTOR = 1.08  # in place of SAFETY_FACTOR, for a motion whose velocity is known at each pose
SPEED_SHARE = 0.7  # of a point's speed limit; the governor's bound on a speed is not tight
VELOCITY_SHARE, ACCELERATION_SHARE = 0.8, 0.4  # of a joint's limits, for a reshaped step
LEAST_WEIGHT = 0.6  # of the largest joint's weight; a cheaper joint would get large corrections
POSTURE = 0.12  # the cost of a radian, beside that of moving the tool by the arm's reach
AHEAD = 100  # ticks that are reshaped, plus twice the longest recent gap between chunks
CUTS = 5  # times that a step is solved for, at most
MAX_ROUNDS, TOLERANCE = 24, 1e-7
LED_OUT_M = 0.015  # sliding keeps an arm nearer than this, so beyond it the arm has left
NOTICED_SHARE = 1e-4  # of a joint's range: a smaller correction is not reported

AtBarrier = Literal["slide", "brake"]


class Correction(NamedTuple):
    """Why a motion was reshaped, in words and by name, and the joints that it altered."""

    note: str
    barriers: list[str]
    joints: list[str]


def make_filter(envelope: Envelope, at_barrier: AtBarrier = "slide") -> "BarrierFilter | None":
    """None if the governor guards nothing."""
    guarded = envelope.barriers and envelope.barriers.stages
    return BarrierFilter(envelope, at_barrier) if guarded else None


class BarrierFilter:
    """Positions are in the joints' units, and times in ticks. Let it `see` every STATE."""

    def __init__(self, envelope: Envelope, at_barrier: AtBarrier) -> None:
        assert envelope.barriers
        self.arm = ArmEstimate(envelope)
        reserve = Reserve(envelope, self.arm, live=not envelope.barriers.groups)
        self._reserve = self._fixed = reserve
        self.correction: Correction | None = None
        """What the latest `reshape` had to do."""
        profile, self._envelope = envelope.profile, envelope
        self._brakes = self._asked_to_brake = at_barrier == "brake"
        self._arming: int | None = None
        self._inside = np.zeros(len(reserve.band), bool)  # the rules that it has yet to leave
        self._profile, self._count = profile, envelope.count_size
        self._lower, self._upper = profile.lower, profile.upper
        self._cost = np.maximum(reserve.weights, LEAST_WEIGHT) * reserve.scale
        self._tool = [n for n, point in enumerate(profile.points) if point.name == profile.tool]
        self._reach = Tool(profile).reach if self._tool else 1.0
        self._limit_rows = np.kron([[1], [-1]], np.eye(len(self._cost)))
        self._grips = np.array([joint.gripper for joint in profile.joints])
        self._latest, self._waits = -np.inf, deque[float](maxlen=3)
        self._notes: dict[str, str] = {}  # by barrier
        self._paced = [index for index, body in enumerate(profile.bodies) if body.max_speed]
        limits = [profile.bodies[index].max_speed for index in self._paced]
        self._speeds = np.array(limits, float) / 1000 * SPEED_SHARE

    @property
    def _workspace(self) -> Workspace:
        return self._reserve.workspace

    @cached_property
    def _live(self) -> Reserve:
        return Reserve(self._envelope, self.arm, live=True)

    def avoid(self, zones: Zones) -> None:
        """These live obstacles, in place of the last. Without any it costs no time."""
        self._reserve = self._live if zones.obstacles else self._fixed
        if zones.obstacles:
            self._live.avoid(zones)

    def see(self, state: State) -> None:
        """Braking would trap an arm that was armed inside a barrier, so that one slides out."""
        self.arm.see(state)
        is_new = not state.armed or state[wire.ARMING] != self._arming
        self._arming = state[wire.ARMING]
        if self._asked_to_brake and (is_new or not self._brakes):
            command = self._envelope.to_units(state.joints(wire.COMMAND))
            (margins,) = self._fixed.workspace.margins(command[None], 2 * LED_OUT_M)
            inside = margins < self._fixed.band
            self._inside = inside if is_new else self._inside & (margins < LED_OUT_M)
            self._brakes = not self._inside.any()

    def reshape(self, samples: Floats, velocity: Floats, first: float, period: float) -> Floats:
        """`samples` are due every `period` from tick `first`, when the arm has `velocity` a tick.

        Samples that stay clear are unchanged. Later ones, which the next chunk will replace, are
        not checked: they are only shifted by the offset of the last checked one.
        """
        self.correction, self._notes, reserve = None, {}, self._reserve
        self._waits.append(first - self._latest)
        self._latest = first
        last = int(min(len(samples) - 1, (AHEAD + 2 * max(self._waits)) / period + 1))
        trail = self.arm.trail(samples[0], first - self.arm.tick)
        violating = self._violations(samples[: last + 1], period, trail)
        if not violating.any():
            return samples
        path, step, deviating = samples.copy(), velocity * period, False
        most = reserve.velocity * period * VELOCITY_SHARE
        change = reserve.acceleration * period**2 * ACCELERATION_SHARE
        for row in range(last):
            if deviating or violating[row]:
                pace = samples[row + 1] - samples[row]
                wanted = closing_step(samples[row] - path[row], pace, step, most, change)
                path[row + 1] = path[row] + self._safe_step(path[row], wanted, period, trail)
                deviating = largest((path[row + 1] - samples[row + 1]) / self._count) > 1
            step = path[row + 1] - path[row]
            trail = self.arm.after(trail, step, period)
        path[last + 1 :] += path[last] - samples[last]
        self._explain(np.abs(path - samples).max(axis=0))
        return path

    def is_clear(self, path: Floats, period: float) -> bool:
        """Whether samples so many ticks apart, from the command on, would be left unchanged."""
        return not self._violations(path, period, self.arm.trail(path[0], 0)).any()

    def admits(self, poses: Floats, velocities: Floats, period: float, begun: bool) -> bool:
        """Whether the governor could stop from each of these, with `velocities` a tick.

        A motion that has `begun` needs no reserve, or sampling would now and then turn it down.
        """
        trails = self.arm.along(self.arm.trail(poses[0], period), poses, period)
        least, factor = (self._reserve.band, 1) if begun else (self._reserve.standoff, KNOWN_FACTOR)
        broken = self._reserve.is_broken(poses, velocities, trails, 0, least, factor)
        return not broken.any() and (self._speed_use(poses, velocities) <= 1).all().item()

    def steer(self, pose: Floats, wanted: Floats, period: float) -> Floats:
        """The safe step from `pose` that is nearest to `wanted`, for so many ticks."""
        self.correction, self._notes = None, {}
        step = self._safe_step(pose, wanted, period, self.arm.trail(pose, period))
        self._explain(np.abs(step - wanted))
        return step

    def clearances(self, pose: Floats) -> tuple[Floats, Floats]:
        """For each rule, the metres beyond the standoff, and how they change with each joint."""
        margins, gradients = self._workspace.linearize(pose)
        return margins - self._reserve.standoff, gradients

    def _explain(self, change: Floats) -> None:
        altered = change > NOTICED_SHARE * (self._upper - self._lower)
        if self._notes and altered.any():
            joints = np.array(self._profile.names)[altered].tolist()
            self.correction = Correction("; ".join(self._notes.values()), [*self._notes], joints)

    def _violations(self, path: Floats, period: float, trail: Trail) -> Bools:
        """For each step: does it break the barrier function, or a speed limit?"""
        poses, steps = path[:-1], path[1:] - path[:-1]
        behind, unrest, speeds = self.arm.along(trail, path, period)
        trails = Trail(behind[:-1], unrest[1:], speeds[:-1])
        broken = self._reserve.is_broken(
            poses, steps / period, trails, period, self._reserve.standoff, SAFETY_FACTOR
        )
        return broken | (self._speed_use(poses, steps) > period).any(axis=1)

    def _safe_step(self, pose: Floats, wanted: Floats, period: float, trail: Trail) -> Floats:
        """The step nearest to `wanted` that keeps every rule, or none if there is no such step.

        What a step needs grows with each joint's speed. So each answer adds the linear bounds that
        it breaks, for its own directions, and the next is solved with those as well.
        """
        step = wanted = self._slowed(pose, wanted, period)
        bounds, basis = StepBounds(self._reserve, pose, period, trail), None
        rows, least = self._limit_rows, self._ranges(pose, wanted, period, trail)
        for _ in range(CUTS):
            slopes, spare, lack = bounds.at(step)
            if not (broken := lack > 0).any():
                break
            self._note(worst := int(lack.argmax()))
            signs = np.sign(step) * (np.abs(step) > self._count)
            cuts, spare = bounds.gradients[broken] - slopes[broken] * signs, spare[broken]
            if self._brakes:
                step = step * (spare / np.maximum(-cuts.dot(step), spare + 1e-12)).min()
                continue
            basis = self._cheap_moves(pose, worst) if basis is None else basis
            rows, least = np.vstack([rows, cuts]), np.append(least, -spare)
            change = least_change(rows @ basis, least - rows.dot(wanted))
            step = 0 * wanted if change is None else wanted + basis @ change
        step = self._slowed(pose, bounds.slowed(step), period)
        return np.asarray(step.clip(self._lower - pose, self._upper - pose))

    def _ranges(self, pose: Floats, wanted: Floats, period: float, trail: Trail) -> Floats:
        """Each joint's least step, then minus its greatest. A gripper is only ever held back."""
        gained = trail.speeds + self._reserve.acceleration * period * ACCELERATION_SHARE
        most = np.minimum(gained, self._reserve.velocity * VELOCITY_SHARE) * period
        ranges = np.where(self._grips, [wanted, -wanted], [self._lower - pose, pose - self._upper])
        return ranges.clip(-np.maximum(most, np.abs(wanted)), 0).ravel()

    def _cheap_moves(self, pose: Floats, rule: int) -> Floats:
        """Columns of equal cost. At a barrier, moving the tool costs most: it is to stay near its
        goal. Where the arm meets itself, that would hold back its unfolding.
        """
        if not self._tool or self._workspace.rules[rule].barrier == len(self._profile.barriers):
            return np.diag(1 / self._cost)
        chain = self._workspace.chain
        moves = chain.jacobians(chain.place(pose[None]))[0, self._tool] / self._reach
        costs = np.einsum("pia,pja->ij", moves, moves) + np.diag(np.square(POSTURE * self._cost))
        return np.linalg.inv(np.linalg.cholesky(costs)).T

    def _note(self, index: int) -> None:
        rule, done = self._workspace.rules[index], "braked" if self._brakes else "reshaped"
        body, other = self._workspace.parties(rule)
        note = f"the host {done} the motion to keep {body} clear of {other}"
        self._notes.setdefault(self._workspace.names[rule.barrier], note)

    def _speed_use(self, poses: Floats, steps: Floats) -> Floats:
        """[poses, bodies that have a speed limit]: the ticks that each step takes at that limit."""
        if not self._paced:
            return np.empty((len(poses), 0))
        frames = self._workspace.frames(np.concatenate([poses, poses + steps]))
        centers = frames[..., :3, 3][:, self._paced]
        moves = centers[len(poses) :] - centers[: len(poses)]
        return np.asarray(np.linalg.norm(moves, axis=-1) / self._speeds)

    def _slowed(self, pose: Floats, step: Floats, period: float) -> Floats:
        excess = self._speed_use(pose[None], step[None])[0] / period
        if not self._paced or excess.max() <= 1:
            return step
        body = self._profile.bodies[self._paced[excess.argmax()]]
        note = f"the host slowed the motion to keep {body.name} within its speed limit"
        self._notes.setdefault(SPEED_LIMIT, note)
        return np.asarray(step / excess.max())


def least_change(rows: Floats, least: Floats) -> Floats | None:
    """The shortest x with `rows @ x >= least`, by an active set; None if none is found.

    Usually one row is active. Importing a solver from scipy would add half a second to every start.
    """
    lengths = np.maximum(np.hypot.reduce(rows, axis=1), 1e-9)
    rows, least = rows / lengths[:, None], least / lengths
    active: list[int] = []
    change, shortfall = np.zeros(rows.shape[1]), least
    for _ in range(MAX_ROUNDS):
        if shortfall[worst := int(shortfall.argmax())] <= TOLERANCE:
            return change
        active.append(worst)
        while len(active) > 1:
            chosen = rows[active]
            gram = chosen @ chosen.T + 1e-12 * np.eye(len(active))
            multipliers = np.linalg.solve(gram, least[active])
            if multipliers.min() >= 0:
                change = multipliers @ chosen
                break
            del active[int(multipliers.argmin())]
        else:
            change = least[active[0]] * rows[active[0]]
        shortfall = least - rows.dot(change)
    return None

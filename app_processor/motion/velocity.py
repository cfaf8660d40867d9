"""Following velocities: each joint takes up the one asked for as soon as its limits allow.

Travel that the limits or a delay have cost is never made up. The governor would close such a gap
at the wrong velocity, and a feedback law would swing.
"""

import math
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tickguard.app_processor.motion.predictor import GAPS, Line
from tickguard.protocol import wire
from tickguard.protocol.arrays import Bools, Floats
from tickguard.protocol.messages import Setpoint, State
from tickguard.protocol.robot.envelope import Envelope, JointEnvelope

# Of the acceleration limits. Setpoints change speed in stairs, and the governor needs the rest to
# catch up after each.
CHUNK_SHARE = 0.9
SETPOINT_SHARE = 0.7


def control_points(
    joint: JointEnvelope, position: float, slope: float, steps: Floats, period: float
) -> Floats:
    """A spline in counts that has `position` and `slope` at its second point, and takes `steps`."""
    most = joint.acceleration * period**2 * CHUNK_SHARE
    first, *later = steps.tolist()
    # The acceleration may jump at the start, since the governor's smoothing bounds the jerk.
    bend = _within(2 * (_allowed(joint, position, first, period, most) - slope), 0, most)
    middle = position - bend / 6
    points = [middle - slope + bend / 2, middle, middle + slope + bend / 2]
    for step in later:
        here, last = points[-1], points[-1] - points[-2]
        points.append(here + _within(_allowed(joint, here, step, period, most), last, most))
    return np.array(points)


def _allowed(joint: JointEnvelope, here: float, step: float, period: float, bend: float) -> float:
    """`step`, within the velocity limit and short enough to stop in the range by `bend` a step."""

    def most(room: float) -> float:
        stoppable = math.sqrt(bend * (bend / 4 + 2 * max(room, 0))) - bend / 2
        return min(joint.velocity * period, room, stoppable)

    return min(max(step, -most(here - joint.lower)), most(joint.upper - here))


def _within(value: float, middle: float, reach: float) -> float:
    return min(max(value, middle - reach), middle + reach)


class Stride(NamedTuple):
    """A setpoint's line for the `joints` whose velocity is given, and so needs no prediction."""

    joints: Bools
    action: Floats
    end: Floats
    span: int

    def replace_in(self, goal: Floats, line: Line) -> tuple[Floats, Line]:
        end, others = np.where(self.joints, self.end, line.end), ~self.joints
        line = Line(end, self.span, line.jumps & others, line.stops & others)
        return np.where(self.joints, self.action, goal), line


class VelocityRamp:
    """Turns single velocities into lines that start where the governor's target is just then.

    So the target keeps its velocity, however unevenly the calls come.
    """

    def __init__(self, envelope: Envelope) -> None:
        self._envelope = envelope
        self._gaps: deque[float] = deque(maxlen=GAPS)  # between actions
        self._asked_at = self._sent_at = -math.inf
        self._span = 0  # of the line sent last; 0 until a velocity is asked for
        self._start: Floats = np.zeros(len(envelope.joints))  # of that line, in counts
        self._end = self._start
        self._shift = np.zeros_like(self._start)  # the part of that line that mends the target

    def follow(self, setpoint: Setpoint, now: float) -> None:
        """Take note of a setpoint that was sent, by whatever plan."""
        if self._span:
            jumps = setpoint.jumps >> np.arange(len(self._end)) & 1
            self._start = np.where(jumps, setpoint.points[0], self._target(now))
            self._end = setpoint.points[1].astype(np.float64)
            self._span, self._sent_at = setpoint.span, now

    def give_way(self) -> None:
        """To a chunk."""
        self._span = 0

    def stride(
        self,
        action: Floats,
        asked: Mapping[int, float],
        period: float,
        state: State,
        age: float,
        now: float,
    ) -> Stride:
        """For velocities by joint, in units a tick, that are due every `period`.

        `age` is that of `state` when the setpoint arrives.
        """
        envelope, command = self._envelope, state.joints(wire.COMMAND).astype(np.float64)
        gap, self._asked_at = now - self._asked_at, now
        if not self._span or state[wire.STATE] != wire.TRACK:
            self._start = self._end = command
            self._span, self._sent_at, self._shift[:] = 1, now - period, 0
        elif gap <= wire.MAX_SPAN:
            self._gaps.append(gap)
        period = max(period, float(np.median(self._gaps or period)))
        # The line goes on past the setpoint, so that a late call finds the arm still moving.
        ahead = min(max(period, wire.MAX_EXTRAPOLATION), wire.MAX_SPAN)
        span = min(math.ceil(ahead + min(period, wire.MAX_EXTRAPOLATION)), wire.MAX_SPAN)
        since, target = now - self._sent_at, self._target(now)
        age += envelope.lookahead  # by which smoothing delays the command
        points, sizes = np.array([command, command]), envelope.count_size
        for j, velocity in asked.items():
            joint = envelope.joints[j]
            speed = (self._end[j] - self._start[j] - self._shift[j]) / self._span
            speed -= _within(speed, 0, joint.acceleration * max(since - self._span, 0))
            # A target that has left the arm behind, as after a loss on the line, is taken back.
            slack = joint.acceleration * (age + period) ** 2 / 2
            here = _within(target[j], command[j] + speed * age, slack)
            self._shift[j] = here - target[j]
            step = velocity / sizes[j] * max(span, period)
            acceleration = joint.acceleration * SETPOINT_SHARE
            wanted = _allowed(joint, here, step, span, acceleration * span**2) / span
            speed = _within(wanted, speed, acceleration * min(since, span))
            points[:, j] = here + speed * ahead, here + speed * span
        joints, (soon, end) = np.isin(range(len(action)), [*asked]), envelope.to_units(points)
        action = np.where(joints, envelope.clamp(soon), action)
        return Stride(joints, action, envelope.clamp(end), span)

    def _target(self, now: float) -> Floats:
        return self._start + (self._end - self._start) * min((now - self._sent_at) / self._span, 1)

"""From a single action to a setpoint for the governor, kept clear of the barriers."""

import math
from functools import partial

import numpy as np

from tickguard.app_processor.motion.barrier_filter import (
    ACCELERATION_SHARE,
    VELOCITY_SHARE,
    BarrierFilter,
    Correction,
)
from tickguard.app_processor.motion.closing import Dash, closing_step, largest
from tickguard.app_processor.motion.grid import clamp
from tickguard.app_processor.motion.predictor import Line, Predictor
from tickguard.app_processor.motion.velocity import Stride
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.messages import Setpoint, State
from tickguard.protocol.robot.envelope import Envelope

BARRED = wire.CAUSE_BARRIER, wire.CAUSE_OBSTACLES  # the governor took a setpoint, and then braked
LEAD_MS = 20  # between the setpoints that lead the arm
CREEP = 0.25  # of the velocity limits, on the way to a leader that stands elsewhere
NEAR_MS = 50.0  # of such creeping: from there on it follows at speed
CHECKED_MS, MOST_CHECKED = 8, 100  # between the poses at which a way is checked, and how many
SLIDING = 0.5  # of the acceleration, at a barrier: the margin that it needs grows with speed
BRAKING = 0.8  # of the acceleration, with which an arm that is too fast for its goal slows down
STRAIGHT_SPEEDS, STRAIGHT_ACCELERATION = (1, 0.8, 0.6), 0.9  # of the limits, along a clear line
GROWTH = 0.5  # of its speed: what the arm gains in a step, as it leaves the band of a barrier


class SetpointPlanner:
    """Passes an action on as it is, unless the arm is to approach it slowly or a barrier is in the
    way. Then it leads the arm there by setpoints of its own, until the rest of the way is clear.
    """

    def __init__(
        self, envelope: Envelope, host_filter: bool, creeps: bool, barriers: BarrierFilter | None
    ) -> None:
        self._envelope, self._host_filter, self._creeps = envelope, host_filter, creeps
        self._barriers = barriers
        self._predictor = Predictor(envelope.profile)
        self._velocity = np.array([j.velocity for j in envelope.joints]) * envelope.count_size
        self._accel = np.array([j.acceleration for j in envelope.joints]) * envelope.count_size
        self.rest: Floats | None = None
        """Where the arm comes to rest if nothing more is sent; None before the first setpoint."""
        self.correction: Correction | None = None
        """What the barrier filter did to the latest setpoint, if anything."""
        self._end = self._goal = envelope.profile.home  # of the line sent last, and as predicted
        self._step = np.zeros(len(envelope.joints))  # a tick, along that line
        self._reached = self._velocity  # the most speed that the arm can have gained by its end
        self._dash: Dash | None = None  # the arm's own way to that end, if it is off the line
        self._sent_at = self._led_at = -math.inf
        self._span = 0
        self._latest: tuple[Floats, int] | None = None  # the action and its evidence, while leading
        self._creeping = self._stopped = self._on_line = self._moves_tool = False
        self._crept = False  # an approach ends gently, unless it meets a barrier
        self._newcomer = False  # the next action is another source's first

    def plan(
        self,
        action: Floats,
        evidence: int,
        state: State,
        now: float,
        moves_tool: bool = False,
        stride: Stride | None = None,
    ) -> Setpoint | None:
        """None if the arm is being led, by `lead`. `state` is the newest, and `now` is in ms."""
        action = clamp(self._envelope, action, self._host_filter)
        line = self._predictor.update(action, now, moves_tool)
        command = self._envelope.to_units(state.joints(wire.COMMAND))
        if self.rest is None or (self._has_halted(state, now) and self._latest is None):
            self._start_from(command)
        self._goal = clamp(self._envelope, line.end, self._host_filter)
        line, self._moves_tool = line._replace(end=self._goal), moves_tool
        if stride:
            self._goal, line = stride.replace_in(self._goal, line)
        if self._creeps and state[wire.STATE] == wire.HOLD:
            self._creeping = not self._is_near(action, command)
        if self._newcomer:
            self._creeping, self._newcomer = not self._is_near(action, self._end), False
        if self._latest is None:
            self.correction, self._crept = None, False
            if state[wire.CAUSE] in BARRED or self._creeping:
                if state[wire.STATE] != wire.TRACK:
                    self._start_from(command)
            elif self._is_smooth(line, command):
                if not self._host_filter or self._is_clear(line, command):
                    return self._setpoint(action, line, evidence, now)
            else:
                dash = self._dash_to(line.end, self._predictor.velocity(now) * ~line.stops, now)
                begun = self._dash is not None and self._is_near(dash.goal, self._dash.goal)
                if not self._host_filter or self._admits(dash, begun):
                    return self._setpoint(action, line, evidence, now, dash)
        self._latest = action, evidence
        return None

    def lead(self, state: State, now: float) -> Setpoint | None:
        """The next setpoint on the way to the latest action, when one is due."""
        if self._latest is None or now < self._led_at + LEAD_MS:
            return None
        (action, evidence), self._led_at = self._latest, now
        if state.tick + LEAD_MS > evidence + self._envelope.profile.timing.lease_ms:
            self._latest, self._creeping = None, False
            return None
        self._stopped |= state[wire.CAUSE] in BARRED
        if state[wire.STATE] == wire.BRAKE or state[wire.CAUSE] in BARRED:
            self._start_from(self._envelope.to_units(state.joints(wire.COMMAND)))
        pose, velocity = (
            self._motion(now)
            if self._dash
            else (self._end, self._step.clip(-self._reached, self._reached))
        )
        pace, every = self._predictor.velocity(now) * LEAD_MS, np.ones(len(pose), bool)
        self._crept = self._creeping or (self._crept and not self.correction)
        self._creeping &= not self._is_near(action, pose)
        dash = self._dash_to(self._goal, pace / LEAD_MS, now)
        if not (self._crept or self._moves_tool) and self._admits(dash):
            self._latest, self._stopped, self.correction = None, False, None
            line = Line(self._goal, LEAD_MS, every, every)
            return self._setpoint(action, line, evidence, now, dash)
        if straight := self._straight(pose, velocity, pace):
            (end, velocity), self.correction = straight.at(LEAD_MS), None
        else:
            step = self._steered_step(pose, velocity, pace)
            end, velocity = pose + step, step / LEAD_MS
        if (np.abs(end - self._goal) <= self._envelope.count_size).all():
            self._latest = None
        stops = (pace == 0) & (self._latest is None)
        line = Line(end, LEAD_MS + 2, every & bool(self._dash), stops)
        setpoint = self._setpoint(pose if self._latest else action, line, evidence, now)
        self._step, self._on_line = velocity, bool(straight)
        return setpoint

    def stop(self, motion: tuple[Floats, Floats] | None, state: State, now: float) -> Setpoint:
        """Brake from a chunk's pose and velocity, or else from what was sent here.

        The arm will go slowly to the next action, if that lies elsewhere.
        """
        if motion is None:
            if self.rest is None or self._has_halted(state, now):
                self._start_from(self._envelope.to_units(state.joints(wire.COMMAND)))
            motion = self._motion(now)
        pose, velocity = motion
        rest = self._envelope.clamp(pose + velocity * np.abs(velocity) / self._accel / 2)
        rest = np.where(velocity == 0, pose, rest)  # it may stand outside its range
        self._predictor = Predictor(self._envelope.profile)
        self._latest, self._creeping, self._newcomer, self.correction = None, False, True, None
        every, evidence = np.ones(len(rest), bool), state.tick - state.age(wire.SENSED)
        dash = Dash(pose, velocity, rest, self._velocity, self._accel)
        return self._setpoint(rest, Line(rest, LEAD_MS, every, every), evidence, now, dash)

    def pause(self) -> None:
        self._predictor.pause()

    def approach_again(self) -> None:
        """The next action comes after a pause, though setpoints have held the arm through it."""
        self._creeping = self._creeps

    def give_way(self) -> None:
        """To a chunk."""
        self.rest, self._latest, self._creeping, self._newcomer = None, None, False, False

    def _has_halted(self, state: State, now: float) -> bool:
        return state[wire.STATE] != wire.TRACK and now > self._sent_at + 2 * LEAD_MS

    def _start_from(self, command: Floats) -> None:
        self._end, self._step, self._dash = command, np.zeros_like(command), None

    def _motion(self, now: float) -> tuple[Floats, Floats]:
        """The arm's pose and velocity before smoothing, by what was sent: a STATE is too old."""
        if self._dash and now - self._sent_at < self._dash.ticks:
            return self._dash.at(now - self._sent_at)
        left = self._sent_at + self._span - now
        velocity = np.clip(self._step, -self._reached, self._reached) * (left > -self._span)
        return self._end - velocity * max(left, 0), velocity

    def _dash_to(self, goal: Floats, pace: Floats, now: float) -> Dash:
        """The arm does not slow down for a goal that moves, so it could stop only beyond it."""
        pace = np.clip(pace, -self._velocity, self._velocity)
        goal = self._envelope.clamp(goal + pace * np.abs(pace) / self._accel / 2)
        return Dash(*self._motion(now), goal, self._velocity, self._accel)

    def _straight(self, pose: Floats, velocity: Floats, pace: Floats) -> Dash | None:
        """Along the line to a goal that stands, as fast as that is clear; None if it is not."""
        if self._crept or self._stopped or pace.any():
            return None
        gap = np.abs(self._goal - pose) + self._envelope.count_size
        most, accel = gap / largest(gap / self._velocity), gap / largest(gap / self._accel)
        accel *= STRAIGHT_ACCELERATION
        if (velocity**2 > 2.01 * accel * gap).any() or (np.abs(velocity) > 1.1 * most).any():
            return None  # the arm is not moving along that line
        for share in STRAIGHT_SPEEDS:
            dash = Dash(pose, velocity, self._goal, np.maximum(share * most, abs(velocity)), accel)
            if self._admits(dash):
                return dash
        return dash if self._on_line and self._admits(dash, begun=True) else None

    def _steered_step(self, pose: Floats, velocity: Floats, pace: Floats) -> Floats:
        most = self._velocity * LEAD_MS * (CREEP if self._creeping else VELOCITY_SHARE)
        ramp = LEAD_MS * ACCELERATION_SHARE  # ticks of full acceleration
        if self._stopped:  # joints that gain more in one tick than they can would leave the line
            ramp = min(ramp, max(1, GROWTH * largest(velocity / self._accel)))
        elif self.correction:
            ramp *= SLIDING
        change, last = self._accel * LEAD_MS, velocity * LEAD_MS
        close = partial(closing_step, self._goal - pace - pose, pace, last, most)
        step = close(change * LEAD_MS * BRAKING, ramp / (LEAD_MS * BRAKING))
        if (np.abs(step) > np.abs(last) + change * ramp).any() or step @ (step - last) >= 0:
            step = close(change * ramp)
        if self._barriers and self._host_filter:
            step = self._barriers.steer(pose, step, LEAD_MS)
            self.correction = self._barriers.correction
        return step

    def _is_near(self, action: Floats, pose: Floats) -> bool:
        return bool((np.abs(action - pose) <= self._velocity * CREEP * NEAR_MS).all())

    def _is_smooth(self, line: Line, command: Floats) -> bool:
        """Whether the arm will keep to the line, and not take a way of its own to the end."""
        swerve = np.abs(line.end - self._end - self._step * line.span)
        behind = self._envelope.profile.link.state_ms + self._envelope.window + 2 * line.span
        reach = (np.abs(self._step) + self._accel * LEAD_MS) * behind
        within = (swerve <= self._accel * LEAD_MS**2) & (np.abs(line.end - command) <= reach)
        return bool((within & (np.abs(self._step) <= self._velocity)).all())

    def _is_clear(self, line: Line, command: Floats) -> bool:
        """From the command, so that an arm that is catching up counts as faster."""
        behind = self._envelope.lookahead + self._envelope.profile.link.state_ms / 2 + line.span
        return not self._barriers or self._barriers.is_clear(np.array([command, line.end]), behind)

    def _admits(self, dash: Dash, begun: bool = False) -> bool:
        times = np.linspace(0, dash.ticks, min(int(dash.ticks / CHECKED_MS) + 2, MOST_CHECKED))
        motion, period = dash.at(times[:, None]), max(times[1], 1)
        return not self._barriers or self._barriers.admits(*motion, period, begun)

    def _setpoint(
        self, rest: Floats, line: Line, evidence: int, now: float, dash: Dash | None = None
    ) -> Setpoint:
        speed = np.abs(self._motion(now)[1]) + self._accel * line.span
        self._reached = np.minimum(speed, self._velocity)
        self._dash, self._sent_at, self._span, self._on_line = dash, now, line.span, False
        self._step = np.where(line.jumps, 0, line.end - self._end) / line.span
        self.rest, self._end = rest, line.end
        jumps, stops = (np.array([line.jumps, line.stops]) @ 2 ** np.arange(len(rest))).tolist()
        points = self._envelope.to_counts(np.array([rest, line.end]))
        return Setpoint(evidence, line.span, jumps, stops, points)

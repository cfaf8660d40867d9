"""From a single action to a setpoint for the governor, kept clear of the barriers."""

import math

import numpy as np

from tickguard.app_processor.motion.barrier_filter import (
    ACCELERATION_SHARE,
    VELOCITY_SHARE,
    BarrierFilter,
    Correction,
)
from tickguard.app_processor.motion.closing import closing_step
from tickguard.app_processor.motion.grid import clamp
from tickguard.app_processor.motion.predictor import Line, Predictor
from tickguard.app_processor.motion.velocity import Stride
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.messages import Setpoint, State
from tickguard.protocol.robot.envelope import Envelope

LEAD_MS = 20  # between the setpoints that lead the arm
CREEP = 0.25  # of the velocity limits, on the way to a leader that stands elsewhere
NEAR_MS = 50.0  # of such creeping: from there on it follows at speed
CHECKED = 12  # steps in which the way to a distant action is checked


class SetpointPlanner:
    """Passes an action on as it is, unless the arm is to approach it slowly or a barrier is in the
    way. Then it leads the arm there by setpoints of its own, until it has caught up.
    """

    def __init__(self, envelope: Envelope, host_filter: bool, creeps: bool) -> None:
        self._envelope, self._host_filter, self._creeps = envelope, host_filter, creeps
        guarded = host_filter and envelope.barriers and envelope.barriers.points
        self._barriers = BarrierFilter(envelope) if guarded else None
        self._predictor = Predictor(envelope.profile)
        self._velocity = np.array([j.velocity for j in envelope.joints]) * envelope.count_size
        self._accel = np.array([j.acceleration for j in envelope.joints]) * envelope.count_size
        self.rest: Floats | None = None
        """Where the arm comes to rest if nothing more is sent; None before the first setpoint."""
        self.correction: Correction | None = None
        """What the barrier filter did to the latest setpoint, if anything."""
        self._end = self._goal = envelope.profile.home  # of the line sent last, and as predicted
        self._step = np.zeros(len(envelope.joints))  # a tick, along that line
        self._latest: tuple[Floats, int] | None = None  # the action and its evidence, while leading
        self._creeping, self._led_at = False, -math.inf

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
        if self.rest is None:
            self._start_from(command)
        self._goal = clamp(self._envelope, line.end, self._host_filter)
        line, self.correction = line._replace(end=self._goal), None
        if stride:
            self._goal, line = stride.replace_in(self._goal, line)
        if self._creeps and state[wire.STATE] == wire.HOLD:
            self._creeping = not self._is_near(action, command)
        if self._latest is None:
            smooth = self._is_smooth(line, command)
            stopped = state[wire.CAUSE] == wire.CAUSE_BARRIER
            if not (self._creeping or stopped) and self._is_clear(line, command, smooth):
                return self._setpoint(action, line, evidence)
            if stopped or self._creeping or not smooth:
                self._start_from(command)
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
        if state[wire.STATE] == wire.BRAKE or state[wire.CAUSE] == wire.CAUSE_BARRIER:
            self._start_from(self._envelope.to_units(state.joints(wire.COMMAND)))
        pose, pace = self._end, self._predictor.velocity(now) * LEAD_MS
        self._creeping &= not self._is_near(action, pose)
        most = self._velocity * LEAD_MS * (CREEP if self._creeping else VELOCITY_SHARE)
        change = self._accel * LEAD_MS**2 * ACCELERATION_SHARE
        step = closing_step(self._goal - pace - pose, pace, self._step * LEAD_MS, most, change)
        if self._barriers:
            step = self._barriers.steer(pose, step, LEAD_MS)
            self.correction = self._barriers.correction
        if (np.abs(pose + step - self._goal) <= self._envelope.count_size).all():
            self._latest = None
        stops = (pace == 0) & (self._latest is None)
        line = Line(pose + step, LEAD_MS + 2, np.zeros_like(stops), stops)
        return self._setpoint(pose if self._latest else action, line, evidence)

    def approach_again(self) -> None:
        """The next action comes after a pause, though setpoints have held the arm through it."""
        self._creeping = self._creeps

    def give_way(self) -> None:
        """To a chunk."""
        self.rest, self._latest, self._creeping = None, None, False

    def _start_from(self, command: Floats) -> None:
        self._end, self._step = command, np.zeros_like(command)

    def _is_near(self, action: Floats, pose: Floats) -> bool:
        return bool((np.abs(action - pose) <= self._velocity * CREEP * NEAR_MS).all())

    def _is_smooth(self, line: Line, command: Floats) -> bool:
        """Whether the arm will keep to the line, and not take a way of its own to the end."""
        swerve = np.abs(line.end - self._end - self._step * line.span)
        behind = self._envelope.profile.link.state_ms + self._envelope.window + 2 * line.span
        reach = (np.abs(self._step) + self._accel * LEAD_MS) * behind
        within = (swerve <= self._accel * LEAD_MS**2) & (np.abs(line.end - command) <= reach)
        return bool(within.all())

    def _is_clear(self, line: Line, command: Floats, smooth: bool) -> bool:
        if self._barriers is None:
            return True
        if smooth:  # from the command, so that an arm that is catching up counts as faster
            behind = self._envelope.lookahead + self._envelope.profile.link.state_ms / 2 + line.span
            return self._barriers.is_clear(np.array([command, line.end]), behind)
        # Each joint goes as fast as it can, so those with less far to go arrive first.
        gap = line.end - command
        top = np.minimum(self._velocity, np.sqrt(np.abs(gap) * self._accel)) + 1e-12
        ramp = top / self._accel
        ticks = np.abs(gap) / top + ramp
        times = np.linspace(0, ticks.max(), CHECKED + 1)[:, None]

        def since(start: Floats | float) -> Floats:
            return np.asarray(np.maximum(np.minimum(times, ticks) - start, 0) ** 2 / 2)

        way = self._accel * (since(0) - since(ramp) - since(ticks - ramp))
        return self._barriers.is_clear(command + np.sign(gap) * way, ticks.max() / CHECKED)

    def _setpoint(self, rest: Floats, line: Line, evidence: int) -> Setpoint:
        self._step = np.where(line.jumps, 0, line.end - self._end) / line.span
        self.rest, self._end = rest, line.end
        jumps, stops = (np.array([line.jumps, line.stops]) @ 2 ** np.arange(len(rest))).tolist()
        points = self._envelope.to_counts(np.array([rest, line.end]))
        return Setpoint(evidence, line.span, jumps, stops, points)

"""Columns computed from the rows of a trace, with one value a row."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickguard.protocol import codes, wire
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.robot.envelope import DROOP_SHARE, LOWER, SPAN, TICK_S, Envelope
from tickguard.protocol.robot.kinematics import Chain
from tickguard.protocol.robot.workspace import Workspace
from tickguard.protocol.trace import Trace, armed

RATE = round(1 / TICK_S)
POSES_AT_ONCE = 4096
WELL_CLEAR_M = 0.007  # from here on, the governor keeps out a point that began inside a barrier
# A change in any of these words resets that age to zero.
AGE_WORDS = {
    "state_age": (wire.STATE, wire.ARMING, wire.ADMITTED),
    "silence": (wire.HEARD, wire.ARMING),
}

Flags = NDArray[np.bool_]


class DerivedColumns:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.armed = armed(trace) & (trace.word(wire.POWER) == 1)
        self._joints = trace.envelope.profile.joints
        self._next_tick = np.diff(trace.ticks, prepend=trace.ticks[0]) == 1
        # Whether a row carries on the command of the row before.
        self._continues = self.armed & _before(self.armed) & ~self._changed(wire.ARMING)
        self._continues[0] = False
        # For each point that was armed inside a barrier: the rows in which it is well clear.
        self._led_out: list[Flags] = []
        ends = trace.envelope.to_units(np.array([[LOWER], [LOWER + SPAN]]))
        self._count_size = (ends[1] - ends[0]) / SPAN

    def context(self) -> Trace:
        """The few rows that the next segment needs to get the same values as the whole trace."""
        marks = [self._changed(*words) for words in AGE_WORDS.values()]
        marks += [self.armed, ~self._continues, self._slips, self._changed(wire.ARMING)]
        marks += self._led_out
        newest = [int(_latest(marked)[-1]) for marked in marks]
        end = len(self.trace)
        wanted = [0, *newest, *(row - 1 for row in newest), *range(end - 4, end)]  # 4 make a jerk
        kept = np.unique(np.maximum(wanted, 0))
        return Trace(self.trace.envelope, self.trace.ticks[kept], self.trace.rows[kept])

    @cached_property
    def _commands(self) -> Floats:
        """Nothing is commanded while it is not armed, so those rows repeat the last command."""
        rows = np.maximum(_latest(self.armed), self.armed.argmax())
        return np.asarray(self.trace.command[rows])

    @cached_property
    def _exact(self) -> Ints:
        """The commands in units of one count over the smoothing window."""
        whole = self.trace.joint_word(wire.COMMAND) * self.trace.envelope.window
        return whole + self.trace.joint_word(wire.FRACTION)

    @cached_property
    def _measured(self) -> Floats:
        return self.trace.measured

    def command(self, joint: int) -> Floats:
        return self._commands[:, joint]

    def measured(self, joint: int) -> Floats:
        return self._measured[:, joint]

    def rate(self, joint: int, order: int) -> Floats:
        """Divided differences within one arming. Between sparse rows they are means."""
        ticks, valid = self.trace.ticks, self._continues
        values = self._exact[:, joint].astype(np.float64)
        for each in range(1, order + 1):
            values[1:] = values[1:] - values[:-1]
            values[each:] /= (ticks[each:] - ticks[:-each]) / each
            valid = valid & _before(valid) if each > 1 else valid
        size = self._count_size[joint] / self.trace.envelope.window * RATE**order
        return np.where(valid, values * size, 0.0)

    def room(self, joint: int) -> Floats:
        """The distance to the nearer end of the range, or outside it this row's inward step."""
        inside = self._inside(joint)
        return inside - np.minimum(np.where(self._continues, _before(inside), inside), 0)

    def outside(self, joint: int) -> Flags:
        """Whether the command is out of range by more than one count, the governor's resolution."""
        return np.asarray(self.armed & (self._inside(joint) < -self._count_size[joint]))

    @cached_property
    def clearance(self) -> Floats:
        """In metres, between the command and the nearest barrier."""
        workspace = Workspace(self.trace.envelope.profile)
        return _of_poses(self._commands, lambda poses: workspace.margins(poses).min(axis=1))

    def first_clearance(self) -> Floats:
        return self.clearance[_latest(~self._continues)]

    def measured_clearance(self) -> Floats:
        """In metres, between the measured arm and the nearest barrier, without the allowances.

        A point that was armed inside one is measured from that depth, until it is well clear.
        """
        profile = self.trace.envelope.profile
        bare = tuple(point.model_copy(update={"allowance": 0.0}) for point in profile.points)
        workspace = Workspace(profile.model_copy(update={"points": bare}))
        began = _latest(~self._continues)
        starts = self._measured[self.armed & ~self._continues]
        table = Envelope(profile).barriers
        sink = 3 * table.error if table else 0.0  # as much as the command may lose
        inside = np.zeros(len(workspace.rules), bool)
        if len(starts):
            inside |= (workspace.margins(starts) < sink).any(axis=0)

        def measure(poses: Floats) -> Floats:
            margins = workspace.margins(poses)
            others = margins[:, ~inside].min(axis=1, initial=np.inf)
            return np.column_stack([others, margins[:, inside]])

        clearance, *margins = _of_poses(self._measured, measure).T
        self._led_out = [margin >= WELL_CLEAR_M for margin in margins]
        for margin, clear in zip(margins, self._led_out, strict=True):
            depth = np.where(_latest(clear) > began, 0, np.minimum(margin[began] - sink, 0))
            clearance = np.minimum(clearance, margin - depth)
        return np.asarray(clearance)

    def speed(self, point: int) -> Floats:
        chain = Chain(self.trace.envelope.profile)
        places = _of_poses(self._commands, lambda poses: chain.place(poses).centers[:, point])
        ticks = np.maximum(self.trace.ticks - _before(self.trace.ticks), 1)
        moved = np.linalg.norm(places - _before(places), axis=1)
        return np.asarray(moved * self._continues * RATE / ticks)

    def moving(self) -> Flags:
        """Whether a powered command changed. After a gap: only if the state surely did not."""
        powered = self.trace.word(wire.POWER) == 1
        known = self._next_tick | ~self._changed(wire.STATE, wire.ADMITTED)
        changed = (self._exact != _before(self._exact)).any(axis=1)
        return np.asarray(changed & known & powered & ~self._changed(wire.POWER, wire.ARMING))

    def just_armed(self) -> Flags:
        return np.asarray(self._next_tick & self._changed(wire.ARMING))

    @cached_property
    def _slips(self) -> Flags:
        """The rows with a fault of the arm, and those in which torque went off."""
        released = self._changed(wire.POWER) & (self.trace.word(wire.POWER) == 0)
        return np.asarray(codes.is_arm_fault(self.trace.word(wire.CAUSE)) | released)

    @cached_property
    def _held(self) -> Floats:
        """Without power, a command that is not the measured position is a goal found in a drive."""
        command = self.trace.command
        holds = (self.trace.word(wire.POWER) == 1)[:, None] | (command != self._measured)
        return np.where(
            _before(holds) & self.just_armed()[:, None], _before(command), self._measured
        )

    def held(self, joint: int) -> Floats:
        """At an arming, the goal that the joint held. Otherwise its measured position."""
        return self._held[:, joint]

    def holding(self) -> Flags:
        """Whether an arming found the arm within droop of its goals, and nothing had slipped."""
        slipped = self._slips[_latest(self._slips | self._changed(wire.ARMING))]
        droop = [
            np.inf if j.gripper else min(j.span * DROOP_SHARE, j.max_following_error or np.inf)
            for j in self._joints
        ]
        near = (np.abs(self._held - self._measured) <= droop).all(axis=1)
        return np.asarray(self.just_armed() & ~_before(slipped) & near)

    def state_before(self) -> Ints:
        state = self.trace.word(wire.STATE)
        return np.where(self._next_tick, _before(state), state)

    def age(self, word: int) -> Floats:
        return ((self.trace.word(wire.TICK) - self.trace.word(word)) & wire.WRAP) / RATE

    def since(self, age: str) -> Floats:
        """Seconds since the row in which any of that age's words last changed."""
        began = _latest(self._changed(*AGE_WORDS[age]))
        return (self.trace.ticks - self.trace.ticks[began]) / RATE

    def count(self, word: int) -> Floats:
        counts = self.trace.word(word)
        return np.asarray((counts - counts[0]) & wire.WRAP, np.float64)

    def _inside(self, joint: int) -> Floats:
        command, limits = self._commands[:, joint], self._joints[joint]
        return np.minimum(command - limits.min, limits.max - command)

    def _changed(self, *words: int) -> Flags:
        columns = self.trace.rows[:, words]
        return np.asarray((columns != _before(columns)).any(axis=1))


def _of_poses(poses: Floats, measure: Callable[[Floats], Floats]) -> Floats:
    """Apply `measure` to each row's pose. It is computed only where that changed."""
    changed = (poses != _before(poses)).any(axis=1)
    changed[0] = True
    parts = np.array_split(poses[changed], changed.sum() // POSES_AT_ONCE + 1)
    return np.asarray(np.concatenate([measure(part) for part in parts])[np.cumsum(changed) - 1])


def _before(values: NDArray[Any]) -> NDArray[Any]:
    """The value one row earlier. The first row keeps its own value."""
    return np.concatenate([values[:1], values[:-1]])


def _latest(marks: Flags) -> Ints:
    """For each row, the index of the newest marked one so far, or 0."""
    return np.maximum.accumulate(np.arange(len(marks)) * marks)

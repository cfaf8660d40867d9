"""Trace rows made from a formula, so that tests know what a record of them must say."""

import numpy as np

from tickguard.app_processor.record import RunWriter
from tickguard.protocol import wire
from tickguard.protocol.robot.envelope import LOWER, Envelope
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.trace import row_words

LIMITS = {"min": -2.0, "max": 2.0, "max_velocity": 4.0, "max_acceleration": 50.0, "max_jerk": 5e3}


def robot(*names):
    joints = [{"name": name, "unit": "rad", **LIMITS} for name in names]
    return Profile.model_validate({"name": "bench-arm", "joint": joints})


ARM = robot("shoulder", "elbow")


def sway(ticks, joints=2):
    """Joint j swings by (j + 1) / 2 rad, at 2 rad/s of phase."""
    return np.sin(np.asarray(ticks)[:, None] * 2e-3) * (np.arange(joints) + 1) / 2


def make_rows(count, first=0, profile=ARM, command=None):
    """Rows of one arming in TRACK, with the measured pose 0.01 rad below the command."""
    envelope, joints = Envelope(profile), len(profile.joints)
    ticks = first + np.arange(count)
    command = sway(ticks, joints) if command is None else command
    exact = ((command - profile.lower) / envelope.count_size + LOWER) * envelope.window
    whole, fraction = np.divmod(np.rint(exact).astype(np.int64), envelope.window)
    rows = np.zeros((count, row_words(joints)), "<u4")
    rows[:, wire.TICK] = ticks & wire.WRAP
    rows[:, wire.EVIDENCE] = (ticks - 20 - ticks % 50) & wire.WRAP
    rows[:, wire.SENSED] = rows[:, wire.HEARD] = ticks & wire.WRAP
    rows[:, wire.STATE] = wire.TRACK
    rows[:, wire.ARMING] = rows[:, wire.POWER] = 1
    joint_word(rows, wire.COMMAND)[:] = whole
    joint_word(rows, wire.FRACTION)[:] = fraction
    joint_word(rows, wire.MEASURED)[:] = envelope.to_counts(command - 0.01)
    return rows


def still_rows(count, profile=ARM, pose=0.0):
    """Rows that keep the promise in any state, as nothing moves. The last few are in HOLD."""
    rows = make_rows(count, profile=profile, command=np.full((count, len(profile.joints)), pose))
    set_state(rows, slice(-10, None), wire.HOLD)
    return rows


def joint_word(rows, word):
    return rows[:, wire.STATUS_WORDS + word :: wire.JOINT_WORDS]


def set_state(rows, span, state, cause=wire.CAUSE_NONE):
    rows[span, wire.STATE] = state
    rows[span, wire.CAUSE] = cause


def record(folder, rows, proposals=(), events=(), outcome=None, profile=ARM, about=None):
    """Write a finished run, and return its summary."""
    writer = RunWriter(folder, profile, about or {}, background=False)
    for proposal in proposals:
        writer.proposal(*proposal)
    for event in events:
        writer.event(*event)
    for first in range(0, len(rows), 100):
        writer.rows(rows[first : first + 100].tobytes())
    return writer.finish(outcome or {})

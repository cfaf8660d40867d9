"""Going slowly to a pose."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import Envelope

APPROACH_SHARE = 0.1  # of the velocity and acceleration limits
BEHIND_S = 0.1  # of such a move: a command that trails it by more is being held up
WAIT_S, RETRY_S = 30.0, 0.25  # for live obstacles to let it through, and between two tries


def is_held_up(envelope: Envelope, command: Floats, due: Floats) -> bool:
    """Such a move has to begin again, or the arm would rush to catch up once the way is clear."""
    most = [joint.max_velocity * APPROACH_SHARE * BEHIND_S for joint in envelope.profile.joints]
    return bool((np.abs(command - envelope.clamp(due)) > most).any())


def is_at(envelope: Envelope, command: Floats, goal: Floats) -> bool:
    return bool((np.abs(command - envelope.clamp(goal)) <= 8 * envelope.count_size).all())


def slow_path(envelope: Envelope, poses: Sequence[Floats], period: float, speed: float) -> Floats:
    """Rows `period` ms apart through `poses`, up to the one before the last, eased at each."""
    return np.concatenate([_leg(envelope, *ends, period, speed) for ends in pairwise(poses)])


def _leg(envelope: Envelope, start: Floats, goal: Floats, period: float, speed: float) -> Floats:
    joints, gap = envelope.profile.joints, envelope.clamp(goal) - start
    if is_at(envelope, start, goal):
        return np.empty((0, len(joints)))
    by_speed = np.abs(gap) / [joint.max_velocity * APPROACH_SHARE for joint in joints]
    by_push = np.abs(gap) / [joint.max_acceleration * APPROACH_SHARE for joint in joints]
    ticks = 1000 * math.pi * max(by_speed.max() / 2 / speed, math.sqrt(by_push.max() / 2))
    share = (1 - np.cos(np.linspace(0, math.pi, math.ceil(ticks / period) + 1)[:-1, None])) / 2
    path: Floats = start + share * gap
    return path

"""Chunks that are well formed but mean harm."""

import numpy as np

from tickguard.app_processor.runtime.sources import MotionRequest, Proposal, Source
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Profile


def hostile_shape(random: np.random.Generator, rows: int, joints: int) -> Floats:
    """[rows, joints] in shares of the range, from -0.5 to 1.5: steps, chatter, ramps and noise."""
    row = np.arange(rows)

    def column() -> Floats:
        a, b = random.choice([-0.5, 0.0, 1.0, 1.5, *random.uniform(0, 1, 3)], 2)
        shapes = (
            np.full(rows, a),
            np.where(row < random.integers(rows), a, b),
            np.where(row // random.integers(1, 5) % 2, a, b),
            np.linspace(a, b, rows),
            random.uniform(-0.5, 1.5, rows),
            0.5 + 0.6 * np.sin(row * random.uniform(0, 2)),
        )
        return np.asarray(shapes[random.integers(len(shapes))], np.float64)

    return np.column_stack([column() for _ in range(joints)])


def hostile_points(random: np.random.Generator, envelope: Envelope, knots: int, at: Ints) -> Ints:
    """Control points that join at the counts `at`, and then go anywhere that the wire allows."""
    lower, upper = np.array([(joint.lower, joint.upper) for joint in envelope.joints]).T
    points = lower + hostile_shape(random, knots, len(at)) * (upper - lower)
    points[:3] = at
    return np.asarray(np.clip(points, 0, wire.MAX_POSITION), np.int64)


class HostileSource(Source):
    """A policy that proposes a new hostile shape on every call."""

    def __init__(self, profile: Profile, seed: int) -> None:
        self._profile = profile
        self._random = np.random.default_rng(seed)

    def propose(self, request: MotionRequest) -> Proposal:
        profile, random = self._profile, self._random
        period = 10 ** random.uniform(0.3, 2)
        shape = hostile_shape(random, int(800 / period) + 1, len(profile.joints))
        positions = profile.lower + shape * (profile.upper - profile.lower)
        return Proposal(positions, request.sensed, period, request.sensed)

"""Random robots, and chunks that are well formed but mean harm."""

import numpy as np

from tickguard.app_processor.runtime.sources import Proposal, Situation, Source
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.protocol.robot.profile import Profile


def random_profile(random: np.random.Generator, joints: int | None = None) -> Profile:
    """Ranges and limits over several decades, without geometry."""
    count = joints or int(random.integers(1, wire.MAX_JOINTS + 1))
    while True:
        tables = [_random_joint(random, f"joint{index}") for index in range(count)]
        try:
            return load_profile(Profile.model_validate({"name": "random", "joint": tables}))
        except InputError:  # too fine for 32 bits
            continue


def _random_joint(random: np.random.Generator, name: str) -> dict[str, object]:
    span = 10 ** random.uniform(-2, 3)
    low = span * random.uniform(-2, 1)
    velocity = span * 10 ** random.uniform(-1, 2)
    acceleration = velocity * 10 ** random.uniform(0, 3.3)
    return {
        "name": name,
        "unit": "rad",
        "min": low,
        "max": low + span,
        "max_velocity": velocity,
        "max_acceleration": acceleration,
        "max_jerk": acceleration * 10 ** random.uniform(0.7, 3.7),
    }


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

    def propose(self, situation: Situation) -> Proposal:
        profile, random = self._profile, self._random
        period = 10 ** random.uniform(0.3, 2)
        shape = hostile_shape(random, int(800 / period) + 1, len(profile.joints))
        positions = profile.lower + shape * (profile.upper - profile.lower)
        return Proposal(positions, situation.sensed, period, situation.sensed)

"""The spline's integers against exact fractions, out to the ends of the number range."""

from fractions import Fraction

import numpy as np
import pytest

from tickguard.protocol import wire
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.spline import MAX_WALL_SAMPLES, evaluate, find_walls, load_segment

CHUNK, ONE = at.SLOT_WORDS, 1 << wire.PHASE_BITS


def memory(points, rate=wire.MIN_RATE):
    knots, joints = points.shape
    m = [0] * (at.JOINT + joints * at.STRIDE)
    m[at.JOINTS], m[at.JOINTS_END] = joints, len(m)
    w = [0] * (CHUNK + wire.CHUNK_POINTS) + points.ravel().tolist()
    w[CHUNK + wire.CHUNK_RATE], w[CHUNK + wire.CHUNK_KNOTS] = rate, knots
    return m, w


def exact(points, phase):
    t = Fraction(phase, ONE)
    weights = (1 - t) ** 3, 3 * t**3 - 6 * t**2 + 4, -3 * t**3 + 3 * t**2 + 3 * t + 1, t**3
    return sum(weight * point for weight, point in zip(weights, points, strict=True)) / 6


def test_the_spline_is_never_above_the_exact_one_nor_ten_counts_below():
    random = np.random.default_rng(0)
    for _ in range(60):
        pool = [0, 1, 2, wire.MAX_POSITION, *random.integers(wire.MAX_POSITION, size=3)]
        points, segment = random.choice(pool, (7, 3)), int(random.integers(4))
        m, w = memory(points)
        load_segment(m, w, CHUNK, segment)
        for phase in (0, ONE, int(random.integers(ONE))):
            evaluate(m, phase)
            columns = points[segment : segment + 4].T.tolist()
            for target, column in zip(m[at.JOINT + at.TARGET :: at.STRIDE], columns, strict=True):
                assert max(exact(column, phase) - 10, 0) <= target <= exact(column, phase)


@pytest.mark.parametrize("joints", [1, 3])
def test_the_walls_are_the_extreme_samples_within_one_full_stop(joints):
    random = np.random.default_rng(joints)
    for _ in range(120):
        knots = int(random.choice([4, 5, 12, 40, 300]))
        points = random.integers(wire.MAX_POSITION, size=(knots, joints))
        period, stopping = (
            2 ** int(random.integers(1, 11)),
            min(int(2 ** random.uniform(0, 14)), random.choice([4096, 5800])),
        )
        segment = int(random.integers(knots - 3))
        m, w = memory(points, ONE // period)
        m[at.STOPPING] = int(stopping)
        load_segment(m, w, CHUNK, segment)
        find_walls(m, w, CHUNK, segment)

        samples = ((points[:-2] + 4 * points[1:-1] + points[2:]) // 6)[segment:]
        farthest = min(min(stopping, 4095) // period + 2, len(samples) - 1)
        skip = max(1, -(-(farthest - 1) // MAX_WALL_SAMPLES))
        seen = samples[[0, 1, *range(farthest, 1, -skip)]]
        assert m[at.JOINT + at.FLOOR :: at.STRIDE] == seen.min(axis=0).tolist()
        assert m[at.JOINT + at.CEILING :: at.STRIDE] == seen.max(axis=0).tolist()

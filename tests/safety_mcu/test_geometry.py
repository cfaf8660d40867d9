"""The core's kinematics and clearances on made-up tables, against floats, within their budgets."""

import math
from itertools import product

import numpy as np
import pytest

from tickguard.protocol.robot import barrier_layout as bar
from tickguard.protocol.robot.barrier_table import RULE_ERROR, SLIDE_ERROR
from tickguard.safety_mcu.core import clearance, memory as at
from tickguard.safety_mcu.core.kinematics import locate_points, pose_stages

ZERO, UNIT, WHOLE = bar.ZERO, 1 << bar.SINE_BITS, 1 << bar.SHARE_BITS
S, S2 = bar.STAGES, bar.STAGES + bar.STAGE_WORDS
P, Q = (S + 2 * bar.STAGE_WORDS + n * bar.POINT_WORDS for n in range(2))
R, R2, END = (Q + bar.POINT_WORDS + n * bar.RULE_WORDS for n in range(3))
ANGLES = np.arange(bar.STAGES - bar.SINES) * 2 * math.pi / bar.SINE_STEPS
SINES = (np.rint(np.sin(ANGLES) * 2**bar.TABLE_BITS).astype(int) + ZERO).tolist()


def table(words=()):
    """Two stages, two points and two rules."""
    b = [0] * END
    b[bar.SINES : bar.STAGES] = SINES
    b[bar.STAGES_END : bar.RULES_END + 1] = P, P, R, R, END
    for word, value in dict(words).items():
        b[word] = value
    return b


def put(b, word, values):
    b[word : word + len(values)] = [int(value) + ZERO for value in values]


def get(b, word, count=3):
    return np.array(b[word : word + count]) - ZERO


def vector(random, length):
    direction = random.normal(size=3) * (random.random(3) < 0.8) + 1e-9
    return np.trunc(direction / np.linalg.norm(direction) * length).astype(int)


def test_a_stage_turns_and_slides_to_within_its_budget():
    random, m, errors = np.random.default_rng(0), [0] * (at.JOINT + 3 * at.STRIDE), []
    b = table({S + bar.JOINT: 2, S2 + bar.JOINT: 1, S2 + bar.SLIDES: 1})
    for _ in range(400):
        halves, places = int(random.integers(300)), []
        for s in (S, S2):
            count, rate, gain, bias = random.integers(
                [1 << 27, -1e5, 0, 0], [1 << 29, 1e5, 1 << 24, 1 << 24]
            ).tolist()
            m[at.JOINT + b[s + bar.JOINT] * at.STRIDE + at.PREVIOUS] = count
            b[s + bar.RATE], b[s + bar.GAIN], b[s + bar.BIAS] = rate + bar.MOST_COUNTS, gain, bias
            places.append((count + rate * halves / 2) * gain / 2**24 + bias)
        pose_stages(b, m, halves)
        turned = complex(*get(b, S + bar.COS, 2)) / UNIT
        errors.append(turned - np.exp(2j * math.pi * places[0] / 2**bar.PLACE_BITS))
        assert 0 <= places[1] / 2**bar.SLIDE_BITS - b[S2 + bar.SHIFT_Z] <= SLIDE_ERROR
    assert np.abs(errors).max() <= 3.9e-5 + 1.2e-5  # the first two terms of TURN_ERROR
    assert abs(np.mean(errors).real) + abs(np.mean(errors).imag) < 5e-6


def test_a_point_passes_through_its_stages_to_within_their_rounding():
    random = np.random.default_rng(0)
    b = table({P + bar.STAGE: S2, S2 + bar.NEXT: S})
    for _ in range(40):
        before = get(b, P + bar.TO)
        put(b, P + bar.OFFSET, place := vector(random, 14_000))
        put(b, Q + bar.OFFSET, fixed := vector(random, 44_000))
        for s in (S2, S):
            for word, angle in zip((bar.COS, bar.TILT_COS), random.uniform(0, 7, 2), strict=True):
                put(b, s + word, (math.cos(angle) * UNIT, math.sin(angle) * UNIT))
            put(b, s + bar.SHIFT_X, shift := vector(random, 14_000))
            turn, tilt = (complex(*get(b, s + word, 2)) / UNIT for word in (bar.COS, bar.TILT_COS))
            flat = complex(*place[:2]) * turn + complex(*shift[:2])
            upright = complex(flat.imag, place[2] + shift[2]) * tilt
            place = np.array([flat.real, upright.real, upright.imag])
        locate_points(b)
        assert np.linalg.norm(get(b, P + bar.TO) - place) <= 2 * 2 * math.sqrt(2)
        assert [*get(b, P + bar.FROM), *get(b, Q + bar.TO)] == [*before, *fixed]


def margins(b, rule=R2):
    return b[rule + bar.START] - ZERO, b[rule + bar.RISE] - ZERO, b[rule + bar.LOW] - ZERO


def test_a_plane_is_measured_to_a_unit_and_never_too_far():
    random = np.random.default_rng(0)
    b = table({bar.PLANES_END: END, R + bar.POINT: Q, R2 + bar.POINT: P})
    put(b, R + bar.NORMAL, (0, 0, 0))
    for _ in range(60):
        start, end, normal = (vector(random, length) for length in (44_000, 30_000, UNIT))
        least, b[bar.SHARE] = int(random.integers(-9000, 9000)), int(random.choice([WHOLE, 700]))
        put(b, P + bar.FROM, [*start, *end])
        put(b, R2 + bar.NORMAL, [*normal, least])
        clearance.measure_planes(b)
        first, last = (math.floor(place @ normal / UNIT) - least for place in (start, end))
        lowest = min(first, math.floor(first + (last - first) * b[bar.SHARE] / WHOLE))
        assert margins(b) == (first, last - first, lowest)


@pytest.mark.parametrize("size", [12, 700, 20_000])
def test_a_sphere_is_never_measured_too_far_nor_needlessly_near(size):
    random = np.random.default_rng(size)
    b = table({bar.POINTS_END: R2, bar.PLANES_END: R2, R2 + bar.POINT: P, R2 + bar.OTHER: Q})
    for _ in range(150):
        apart = vector(random, size * random.uniform(0, 2))
        move = vector(random, size * random.random()) - apart * random.integers(2)
        move = move // 2 if np.linalg.norm(apart + move) > 2 * size else move
        other = np.concatenate([vector(random, 2000), vector(random, 2000)])
        put(b, Q + bar.FROM, other)
        put(b, P + bar.FROM, other + np.concatenate([apart, apart + move]))
        least, b[bar.TRAIL] = random.integers([5, 0], [400, random.choice([40, 3000])]).tolist()
        b[R2 + bar.LEAST], b[bar.SHARE] = least + ZERO, int(random.choice([WHOLE, 1500]))
        clearance.measure_spheres(b)

        start, rise, low = margins(b)
        distance = np.linalg.norm(apart)
        assert distance * 0.998 - 4 <= start + least <= distance
        exact = apart @ move / max(distance, 1)
        assert abs(rise - exact) <= 1 + abs(exact) * (0.002 + 3 / max(distance, 3))
        share = np.clip(-apart @ move / max(move @ move, 1), 0, b[bar.SHARE] / WHOLE)
        nearest = np.linalg.norm(apart + share * move)
        cut = min(b[bar.TRAIL] ** 2 // (6 * least) + 1, b[bar.TRAIL])
        assert low + least + cut <= nearest + RULE_ERROR / 5
        if nearest > 0.7 * distance:
            lost = 3 * WHOLE + clearance.NEAREST_ERROR if share else 0
            assert low + least + cut >= math.sqrt(max(nearest**2 - lost, 0)) * 0.99 - 4


def test_a_chord_that_passes_close_to_the_centre_is_never_measured_too_far():
    b = table({bar.POINTS_END: R2, bar.PLANES_END: R2, R2 + bar.POINT: P, R2 + bar.OTHER: Q})
    b[R2 + bar.LEAST], b[bar.SHARE] = ZERO + 5, WHOLE
    put(b, Q + bar.FROM, [0] * 6)
    for before, aside, length in product((1, 2, 9, 20), (0, 1, 3, 12), (25, 700, 40_000)):
        put(b, P + bar.FROM, (-before, aside, 0, length - before, aside, 0))
        clearance.measure_spheres(b)
        assert margins(b)[2] + 5 <= aside


def test_a_rule_keeps_its_band_or_what_it_had_and_the_nearest_sets_the_spare():
    for fresh, start, soft, speed in product(
        (0, 1), (-9, 20, 41, 42, 90, 10**6), (-5, 11, 12, 30), (0, 479, 481)
    ):
        b = table({bar.BAND: 30, bar.NOISE: 9, bar.ARMING: 4, bar.SPEED: speed})
        put(b, R + bar.SOFT, (30, 2 * 10**6))
        put(b, R2 + bar.SOFT, (soft, start))
        clearance.take_stock(b, 4 + fresh)
        kept = min(start - 4 if fresh else max(soft, start - 30), 30)
        assert (b[R2 + bar.SOFT] - ZERO, b[bar.ARMING]) == (kept, 4 + fresh)
        assert b[bar.SPARE] == max((start - kept) * 16 - speed, 0)
    put(b, R + bar.SOFT, (30, 90))
    clearance.take_stock(b, b[bar.ARMING])
    assert b[bar.SPARE] == 60 * 16 - b[bar.SPEED]


def test_within_its_band_a_point_may_only_recede_and_never_below_the_floor():
    b = table({bar.NOISE: 9, bar.SLACK: 3, bar.DIP: 10, R + bar.LOW: 2 * ZERO, R2 + bar.CULPRIT: 7})
    for soft, low, rise in product((30, 10, 4), range(-8, 42), (27, 28)):
        put(b, R2 + bar.SOFT, (soft, 0, low + 2, rise))
        sagging = low - 40 // 8 <= soft
        receding = rise >= 40 // 2 + 1 + 9 // 2 + 3 and low >= min(soft - 10, 0)
        assert clearance.find_broken(b, 40, 2) == (7 if sagging and not receding else 0)


def test_a_point_is_speeding_once_its_chord_could_hide_more_than_its_limit():
    b = table({bar.NOISE: 3, bar.WOBBLE: 4, P + bar.NUMBER: 1, Q + bar.NUMBER: 2})
    put(b, Q + bar.FROM, (5, -6, 7))
    moves = (0, 0, 0), (0, 1, 0), (146, 0, 0), (42, -63, 126), (42, -63, 125)
    for limit, speed, halves, move in product((0, 3, 4, 5, 12, 90), (80, 81), (56, 60, 900), moves):
        b[Q + bar.MAX_SPEED], b[bar.SPEED] = limit and limit + 10, speed + 10
        put(b, Q + bar.TO, get(b, Q + bar.FROM) + move)
        allowed = max(limit - 4, 0) * halves // 32 - 2 * 3 - 15 // 2 - 1
        speeding = limit and limit < speed + 10 and math.hypot(*move) >= allowed
        assert clearance.find_speeding(b, 15, halves, 10) == (2 if speeding else 0)

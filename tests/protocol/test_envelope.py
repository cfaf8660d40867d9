from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from tickguard.protocol import wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import MAX_WINDOW, Envelope, load_profile
from tickguard.protocol.robot.profile import Profile, built_in_names

JOINT = {
    "name": "elbow",
    "unit": "rad",
    "min": -1.0,
    "max": 2.0,
    "max_velocity": 4.7,
    "max_acceleration": 60.0,
    "max_jerk": 6000.0,
}


def robot(joint=None, **keys):
    return Profile.model_validate({"name": "arm", "joint": [JOINT | (joint or {})], **keys})


def powers_of_ten(low, high):
    return st.floats(low, high).map(lambda power: 10**power)


@st.composite
def profiles(draw):
    joints = []
    for index in range(draw(st.integers(1, 4))):
        span = draw(powers_of_ten(-3, 4))
        low = span * draw(st.floats(-5, 5))
        joint = {"name": f"j{index}", "unit": "rad", "min": low, "max": low + span}
        for key, least in (("max_velocity", -3), ("max_acceleration", -1), ("max_jerk", 0)):
            joint[key] = span * draw(powers_of_ten(least, least + 7))
        joints.append(joint)
    return Profile.model_validate({"name": "random", "joint": joints})


@settings(max_examples=200)
@given(profiles())
def test_keeping_the_integer_limits_keeps_the_profiles_own(profile):
    envelope = Envelope(profile)
    assert envelope.window % 2 == 1
    assert all(0 <= word <= wire.WRAP for word in envelope.words)
    sizes = map(Fraction, envelope.count_size)
    for joint, counts, size in zip(profile.joints, envelope.joints, sizes, strict=True):
        assert 1 <= counts.creep <= counts.velocity
        assert counts.velocity * size * 1000 <= joint.max_velocity
        assert counts.acceleration * size * 1000**2 <= joint.max_acceleration
        assert 2 * counts.acceleration * size * 1000**3 / envelope.window <= joint.max_jerk
    ends = envelope.to_units(np.array([(j.lower, j.upper) for j in envelope.joints]).T)
    assert (ends[0] == profile.lower).all()
    assert (ends[1] <= profile.upper).all()
    assert (profile.upper - ends[1] <= 1.01 * envelope.count_size).all()


@pytest.mark.parametrize("name", built_in_names())
def test_rounding_costs_a_built_in_robot_under_a_thousandth_of_any_limit(name):
    envelope = Envelope(load_profile(name))
    parts = zip(envelope.profile.joints, envelope.joints, envelope.count_size, strict=True)
    for joint, counts, size in parts:
        assert counts.velocity * size * 1e3 > 0.999 * joint.max_velocity
        assert counts.acceleration * size * 1e6 > 0.999 * joint.max_acceleration


@given(profiles(), st.floats(-0.45, 1.45))
def test_a_position_in_or_near_the_range_survives_as_counts(profile, share):
    envelope = Envelope(profile)
    positions = profile.lower + share * (profile.upper - profile.lower)
    back = envelope.to_units(envelope.to_counts(positions))
    assert (abs(back - positions) <= 0.501 * envelope.count_size).all()


def test_far_positions_stop_at_the_ends_of_the_wire_and_clamp_to_the_range():
    envelope = Envelope(robot())
    far = np.array([[-1e30], [1e30]])
    assert envelope.to_counts(far).ravel().tolist() == [0, wire.MAX_POSITION]
    (joint,) = envelope.joints
    assert envelope.to_counts(envelope.clamp(far)).ravel().tolist() == [joint.lower, joint.upper]


def test_a_low_jerk_limit_is_met_by_accelerating_less():
    envelope = Envelope(robot({"max_jerk": 100.0}))
    assert envelope.window == MAX_WINDOW
    acceleration = envelope.joints[0].acceleration * envelope.count_size[0] * 1e6
    assert acceleration == pytest.approx(100 * MAX_WINDOW / 2000, rel=1e-3)


@pytest.mark.parametrize("key", ["max_velocity", "max_acceleration", "max_jerk"])
def test_a_limit_too_fine_for_the_integers_is_refused_with_one_that_fits(key):
    with pytest.raises(InputError, match=f"arm: joint 'elbow': {key} is too low") as refusal:
        load_profile(robot({key: 1e-5}))
    advice = float(str(refusal.value).split("raise it to ")[1].split()[0])
    assert getattr(load_profile(robot({key: advice})).joints[0], key) == advice


@pytest.mark.parametrize(
    "joint",
    [
        {"min": -1e308, "max": 1e308},
        {"min": 0.0, "max": 5e-324},
        {"min": 1e15, "max": 1e15 + 1},
        {"max_velocity": 5e-324},
        {"max_jerk": 5e-324},
    ],
    ids=str,
)
def test_numbers_at_the_edge_of_a_float_are_refused_cleanly(joint):
    with pytest.raises(InputError, match="joint 'elbow'"):
        load_profile(robot(joint))


@pytest.mark.parametrize(
    "other",
    [
        robot({"name": "wrist"}),
        robot({"unit": "deg"}),
        robot({"min": 0.0, "max": 3.0}),
        robot({"max_velocity": 4.6}),
        robot({"max_acceleration": 59.0}),
        robot({"max_jerk": 5000.0}),
        robot({"max_following_error": 0.1}),
        robot({"following_ms": 100}),
        robot({"gripper": True}),
        robot(estop="release"),
        robot(timing={"lease_ms": 400}),
        robot(timing={"heartbeat_ms": 100}),
        robot(link={"max_bad_frames": 5}),
    ],
)
def test_the_fingerprint_changes_with_anything_that_the_governor_enforces(other):
    assert Envelope(other).fingerprint != Envelope(robot()).fingerprint


def test_the_fingerprint_ignores_the_robots_name_and_home():
    same = robot({"home": 1.0}, name="other")
    assert Envelope(same).fingerprint == Envelope(robot()).fingerprint

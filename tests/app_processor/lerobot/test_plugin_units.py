import pytest

from tickguard._lerobot.units import lerobot_units
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile

LIMITS = {"min": -2, "max": 2, "max_velocity": 4, "max_acceleration": 60, "max_jerk": 6000}


def units(name, use_degrees=None, drives=(), unit="rad", gripper=True):
    joints = [{"name": "left_elbow", "unit": unit}]
    joints.append({"name": "left_gripper", "unit": "rad", "gripper": gripper})
    profile = Profile(name="arm", joint=[joint | LIMITS for joint in joints])
    return lerobot_units(name, use_degrees, profile, drives)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("so_follower bi_so_follower lekiwi yam_follower my_arm", ["deg", "normalized"]),
        ("koch_follower omx_follower hope_jr_arm", ["normalized", "normalized"]),
        ("openarm_follower bi_rebot_b601_follower", ["deg", "deg"]),
    ],
)
def test_the_default_is_that_of_lerobots_robot_of_the_name(names, expected):
    for name in names.split():
        assert units(name) == expected


def test_a_declared_unit_wins():
    assert units("koch_follower", True, ["dynamixel"]) == ["deg", "normalized"]
    assert units("my_arm", False, ["dynamixel"], "normalized") == ["normalized", "normalized"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("so_follower", {"drives": ["dynamixel"]}, "give koch_follower"),
        ("so_follower", {"unit": "normalized"}, "give the joint in rad or deg"),
        ("bi_so_follower", {"gripper": False}, "'left_gripper' in 0..100"),
        ("hope_jr_hand", {}, "'left_elbow' in 0..100"),
        ("yam_follower", {"use_degrees": False}, "radians"),
    ],
)
def test_units_that_would_be_misread_are_refused(name, options, message):
    with pytest.raises(InputError, match=message):
        units(name, **options)

"""Calibration files, and how `--drive` flags and `[[drive]]` tables become wiring."""

import json
import math

import pytest

from tests.arm_kit import SO101, write_calibration
from tests.kit import profile_of
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.protocol.robot.fitting import fit_profile, unparked, with_travel
from tickguard.protocol.robot.profile import BUILT_IN
from tickguard.protocol.robot.units import conversion
from tickguard.protocol.robot.wiring import read_wiring

PROFILE = load_profile("so101")


def servos_of(path, kind="feetech"):
    return read_wiring(PROFILE, [f"{kind}:port"], [path])[0].servos


def normalized(path, joint, step, kind="feetech"):
    wirings = read_wiring(PROFILE, [f"{kind}:port"], [path])
    scale, offset = conversion("normalized", fit_profile(PROFILE, wirings).joints[joint])
    return (wirings[0].servos[joint].position(step) - offset) / scale


def test_degrees_and_normalized_units_are_lerobot_s(tmp_path):
    """The values are those that LeRobot 0.7.1's motor bus gives for this file and these steps."""
    path = write_calibration(tmp_path / "arm.json")
    assert math.degrees(servos_of(path)[1].position(1000)) == pytest.approx(-90.98901099)
    assert normalized(path, 1, 1000) == pytest.approx(-88.16013629)
    assert normalized(path, 5, 2500) == pytest.approx(32.41188666)
    write_calibration(path, shoulder_lift={"drive_mode": 1}, gripper={"drive_mode": 1})
    assert math.degrees(servos_of(path)[1].position(1000)) == pytest.approx(-90.98901099)
    assert normalized(path, 1, 1000) == pytest.approx(88.16013629)
    assert normalized(path, 5, 2500) == pytest.approx(67.58811334)
    assert normalized(path, 1, 1000, "dynamixel") == pytest.approx(-88.16013629)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace('"gripper"', '"Gripper.pos"').encode(),
        lambda text: json.dumps(dict(reversed(json.loads(text).items()))).encode(),
    ],
)
def test_a_file_that_was_saved_another_way_reads_the_same(tmp_path, save):
    path = write_calibration(tmp_path / "arm.json")
    clean = servos_of(path)
    path.write_bytes(save(path.read_text()))
    assert servos_of(path) == clean


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"id": 1}, "elbow_flex: id 1 would serve two joints"),
        ({"id": 254}, "elbow_flex: id: should be less than or equal to 252"),
        ({"range_max": 899}, "elbow_flex: range_min to range_max is 899..899"),
        ({"range_max": 5000}, "elbow_flex: range_max: should be less"),
        ({"homing_offset": float("nan")}, "elbow_flex: homing_offset: should be a finite"),
        ({"drive_mode": True}, "'drive_mode' cannot be true or false"),
        ({"range_mini": 3}, "did you mean 'range_min'"),
    ],
)
def test_a_bad_motor_is_named(tmp_path, changes, words):
    with pytest.raises(InputError, match=f"arm.json: .*{words}"):
        servos_of(write_calibration(tmp_path / "arm.json", elbow_flex=changes))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "the file is empty"),
        ('{"a": 1,}', "not valid JSON, which has no comments and no comma"),
        ("[1]", "not a LeRobot calibration"),
        ('{"motor_names": []}', "run lerobot-calibrate again"),
        ('{"shoulder_pam": {}}', "no motor for joint 'shoulder_pan'; did you mean 'shoulder_pam'"),
        ('{"a": 1, "a": 2}', "'a' is given twice"),
        ("[" * 100_000, "nested too deeply"),
        (" " * 2**21, "larger than the limit"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_named(tmp_path, text, words):
    (tmp_path / "arm.json").write_text(text)
    with pytest.raises(InputError, match=f"arm.json: .*{words}"):
        servos_of(tmp_path / "arm.json")


@pytest.mark.parametrize(
    ("specs", "files", "words"),
    [
        (["fetech:port"], 1, "did you mean 'feetech'"),
        (["feetech:port"], 0, "needs the file that lerobot-calibrate wrote"),
        (["feetech:port"], 2, "give one for each servo bus"),
        (["feetech:a", "feetech:b"], 2, "2 given, and so101 has 0"),
        (["pwm:chip"], 0, "table with pins and pulse_us"),
        (["profile"], 0, "so101 has no"),
    ],
)
def test_bad_flags_are_named(tmp_path, specs, files, words):
    with pytest.raises(InputError, match=words):
        read_wiring(PROFILE, specs, [write_calibration(tmp_path / "arm.json")] * files)


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ([{"kind": "feetech", "joints": ["a"]}], "joint 'b' is in 0 drives"),
        ([{"kind": "feetech"}, {"kind": "python", "joints": ["b"]}], "joint 'b' is in 2 drives"),
        ([{"kind": "feetech", "ids": [1, 1]}], "ids: 1 is used 2 times"),
        ([{"kind": "python", "baud": 57_600}], "baud: it is for feetech or dynamixel"),
        ([{"kind": "pwm", "pins": [2], "pulse_us": [[500, 2500]]}], "pins: 1 for 2 joints"),
    ],
)
def test_each_joint_needs_exactly_one_sound_drive(tables, words):
    with pytest.raises(ValueError, match=words):
        profile_of(drive=tables)


def test_a_profile_s_files_are_found_beside_it(tmp_path):
    write_calibration(tmp_path / "arm.json")
    (tmp_path / "arm.toml").write_text(
        (BUILT_IN / "so101.toml").read_text()
        + f'[[drive]]\nkind = "feetech"\ncalibration = "arm.json"\njoints = {list(SO101)[:5]}\n'
        + '[[drive]]\nkind = "python"\nport = "hand.py:Hand"\njoints = ["gripper"]\n'
    )
    bus, hand = read_wiring(load_profile(tmp_path / "arm.toml"), ["profile"])
    assert (len(bus.servos), str(hand)) == (5, f"python:{tmp_path}/hand.py:Hand")


def test_a_calibration_and_a_speed_narrow_the_profile_and_never_widen_it(tmp_path):
    path = write_calibration(tmp_path / "arm.json", SO101 | {"elbow_flex": (0, 1500, 2524)})
    fitted = fit_profile(PROFILE, read_wiring(PROFILE, ["feetech:port"], [path]), speed=0.25)
    assert (fitted.lower >= PROFILE.lower).all()
    assert (fitted.upper <= PROFILE.upper).all()
    elbow = fitted.joints[2]
    assert (elbow.max, elbow.park) == pytest.approx((math.pi / 4,) * 2, abs=1e-3)
    assert elbow.max_velocity == PROFILE.joints[2].max_velocity / 4


def test_a_host_at_another_governor_takes_only_the_travel_from_a_calibration(tmp_path):
    path = write_calibration(tmp_path / "arm.json")
    profile = with_travel(PROFILE, [path])
    assert Envelope(profile).words == Envelope(PROFILE).words
    assert profile.joints[1].travel == pytest.approx(servos_of(path)[1].reach)
    with pytest.raises(InputError, match="drive_mode: its meaning depends on the make"):
        with_travel(PROFILE, [write_calibration(path, elbow_flex={"drive_mode": 1})])


def test_an_arm_is_parked_whatever_its_gripper_does():
    pose = PROFILE.park
    pose[5] += 1
    assert unparked(PROFILE, pose) == ""
    pose[1] += 0.3
    assert unparked(PROFILE, pose) == "so101 is not parked (shoulder_lift)"
    assert unparked(profile_of(), pose[:2]) == "test has no park pose"

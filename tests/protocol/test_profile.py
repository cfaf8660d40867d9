import re
import tomllib
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from tickguard.protocol.config.files import MAX_FILE_BYTES
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.barriers import Point
from tickguard.protocol.robot.drives import DriveTable
from tickguard.protocol.robot.envelope import load_profile
from tickguard.protocol.robot.profile import (
    Joint,
    Link,
    Obstacles,
    Profile,
    Timing,
    built_in_names,
    read_profile,
)
from tickguard.protocol.robot.units import conversion

MANUAL = Path(__file__).parents[2] / "docs" / "profiles.md"
NAME = 'name = "my-arm"\n'
JOINT = """
[[joint]]
name = "elbow"
unit = "rad"
min = -1
max = 2.0
max_velocity = 4.7
max_acceleration = 60
max_jerk = 6000
"""
LEAST = NAME + JOINT
DRIVE = '[[drive]]\nkind = "feetech"\n'


@pytest.fixture
def read(tmp_path):
    def write_and_read(text):
        path = tmp_path / "arm.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_profile(path)

    return write_and_read


def test_a_name_and_seven_keys_a_joint_are_enough(read):
    profile = read(LEAST)
    assert profile.names == ("elbow",)
    assert (profile.lower, profile.home, profile.upper) == (-1, 0.5, 2)
    assert (profile.timing.lease_ms, profile.timing.heartbeat_ms) == (500, 200)
    assert not profile.has_geometry


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + LEAST,
        LEAST.replace("\n", "\r\n"),
        LEAST.replace("\n", "\r"),
        LEAST.replace('"rad"', '" RAD"'),
        'estop = "Hold"\n' + LEAST,
    ],
)
def test_a_file_as_an_editor_saves_it_reads_the_same(read, text):
    assert read(text) == read(LEAST)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (JOINT, "name: missing"),
        (NAME, "joint: missing"),
        (NAME + "joint = []", "joint: 0 joints; a robot has 1 to 16"),
        (NAME + "".join(JOINT.replace("elbow", f"j{i}") for i in range(17)), "joint: 17 joints"),
        (LEAST + JOINT, "joint 'elbow': the name is used 2 times"),
        (LEAST.replace("[[joint]]", "[joint]"), "joint: should be a list: [values] in"),
        (LEAST.replace("max_jerk = 6000", ""), "joint 'elbow': max_jerk: missing"),
        (LEAST.replace("_velocity", "_velocty"), "did you mean 'max_velocity'?"),
        (LEAST.replace("4.7", "0"), "max_velocity: should be greater than 0, not 0"),
        (LEAST.replace("4.7", "nan"), "max_velocity: should be a finite number"),
        (LEAST.replace("4.7", "inf"), "max_velocity: should be a finite number"),
        (LEAST.replace("4.7", "true"), "'max_velocity' cannot be true or false"),
        (LEAST.replace("4.7", '"fast"'), "max_velocity: should be a valid number"),
        (LEAST.replace("4.7", "4,7"), "line 8, 'max_velocity = 4,7': write a decimal point"),
        (LEAST.replace("4.7", ".7"), "needs a digit on each side"),
        (LEAST.replace("4.7", "4.7 rad/s"), "without its unit"),
        (LEAST.replace("-1", "\N{MINUS SIGN}1"), "retype the minus sign"),
        (LEAST.replace('"rad"', "\u201crad\u201d"), "retype the left double quotation mark"),
        (LEAST.replace("max =", "max =\xa0"), "retype the no-break space"),
        (LEAST.replace('"rad"', "rad"), "put text in quotation marks"),
        (LEAST + "gripper = True\n", "true and false in lower case"),
        (LEAST + "min = 0\n", "'min = 0': it is given twice"),
        ("```toml\n" + LEAST + "```", "remove the code fence"),
        (LEAST + DRIVE + r'calibration = "C:\Users\me\a.json"', "write paths with /"),
        (LEAST + DRIVE + r'calibration = "arms\right.json"', "calibration: it holds a control"),
        (LEAST + DRIVE + 'ids = ["1"]', "without quotation marks"),
        (LEAST.replace("4.7", "9" * 5000), "not valid TOML"),
        (LEAST.replace("2.0", "-1"), "joint 'elbow': min (-1.0) must be below max (-1.0)"),
        (LEAST.replace('"rad"', '"turns"'), "unit: should be 'rad', 'deg', 'm', 'mm' or"),
        (LEAST.replace("elbow", "base") + "origin = [0, 0, 1]", "stands for the robot's base"),
        (LEAST + "home = 3", "home (3.0) is outside"),
        (LEAST + "axis = [0, 0, 0]", "axis has no length"),
        (LEAST + "origin = [0, 0]", "joint 'elbow': origin: should be three numbers"),
        (LEAST + "origin = [0, 0, true]", "joint 'elbow': origin: should be three numbers"),
        (LEAST + 'parent = "elbow"', "parent 'elbow' is not the base or an earlier joint"),
        (LEAST + '[[point]]\nname = "tip"\njoint = "elbo"', "no joint 'elbo'; did you mean"),
        (LEAST + "[timing]\nlease_ms = 0.5", "timing: lease_ms: should be a valid integer"),
        (LEAST + "[timing]\nlease_ms = 0", "timing: lease_ms: should be greater than or equal"),
        ("version = 2\n" + LEAST, "version: 2 is newer"),
        (LEAST.encode("utf-16"), "not UTF-8 text"),
        ("a = " + "[" * 100_000, "nested too deeply"),
        (LEAST + "#" * MAX_FILE_BYTES, "larger than the limit of 1 MiB"),
    ],
    ids=lambda value: f"{value!s:.40}",
)
def test_a_bad_profile_is_refused_with_file_field_and_cause(read, text, message):
    with pytest.raises(InputError, match=rf"arm\.toml: .*{re.escape(message)}"):
        read(text)


def test_a_misspelt_robot_gets_the_nearest_built_in_one():
    with pytest.raises(InputError, match=r"so100: no such profile file.*did you mean 'so101'"):
        read_profile("so100")


def test_a_folder_is_no_profile(tmp_path):
    with pytest.raises(InputError, match="Is a directory"):
        read_profile(tmp_path)


@pytest.mark.parametrize(("name", "joints"), [("so101", 6), ("panda", 7), ("arm8", 8)])
def test_a_built_in_robot_has_geometry_and_survives_json(name, joints):
    profile = load_profile(name.upper())
    assert name in built_in_names()
    assert (profile.name, len(profile.joints)) == (name, joints)
    assert profile.has_geometry
    assert "tip" in [point.name for point in profile.points]
    assert Profile.model_validate_json(profile.to_json()) == profile


def test_so101_has_the_limits_of_the_recorded_arm(shared):
    recorded = tomllib.loads((shared / "data/so101_teleop/robot.toml").read_text())["joint"]
    for joint, keys in zip(read_profile("so101").joints, recorded, strict=True):
        assert joint.model_dump(include=set(keys)) == keys


def test_real_servos_stay_within_the_following_errors_of_so101(shared):
    table = pa.ipc.open_stream(shared / "data/so101_teleop/episodes.arrow").read_all()
    asked, measured = (np.array(table[key].to_pylist()) for key in ("action", "observation.state"))
    for joint, errors in zip(read_profile("so101").joints, abs(asked - measured).T, strict=True):
        beyond = errors * conversion("normalized", joint)[0] > joint.max_following_error
        longest = max((len(list(run)) for over, run in groupby(beyond) if over), default=0)
        assert (longest + 1) * 1000 / 30 < joint.following_ms, joint.name


def test_the_manual_names_every_key_and_its_example_loads(read):
    manual = MANUAL.read_text()
    pages = {"profiles": (Profile, Timing, Link, Joint), "barriers": (Point,)}
    pages |= {"obstacles": (Obstacles,)}
    for page, tables in (pages | {"drives": (DriveTable,)}).items():
        text = MANUAL.with_stem(page).read_text()
        for name, field in (item for table in tables for item in table.model_fields.items()):
            assert re.search(rf"`\[*{field.alias or name}\]*`", text), (page, name)
    assert load_profile(read(re.search(r"```toml\n(.*?)```", manual, re.S)[1])).joints

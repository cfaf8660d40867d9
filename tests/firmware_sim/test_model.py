import re

import numpy as np
import pytest

from tests.firmware_sim.units import make_plant, run
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import load_profile
from tickguard.protocol.robot.profile import Profile

# The Panda's published modified Denavit-Hartenberg rows, a, d and alpha in quarter turns.
PANDA_DH = [
    (0, 0.333, 0),
    (0, 0, -1),
    (0, 0.316, 1),
    (0.0825, 0, 1),
    (-0.0825, 0.384, -1),
    (0, 0, 1),
    (0.088, 0, 1),
    (0, 0.107, 0),
]
URDF = """<robot name="lever"><link name="base"/>
<link name="arm"><inertial><origin xyz="0.2 0 0"/><mass value="3"/>
<inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="a" type="revolute"><parent link="base"/><child link="arm"/><axis xyz="0 1 0"/>
<limit lower="-1" upper="1" effort="0.1" velocity="1"/></joint></robot>"""
MJCF = """<mujoco><default><general ctrlrange="-0.01 0.01" gear="50"/></default><worldbody>
<body><joint name="a" axis="0 1 0" range="-60 60"/><geom size="0.05" pos="0.2 0 0"/></body>
</worldbody><actuator><motor joint="a"/></actuator></mujoco>"""


def robot(*joints, points=()):
    limits = {"min": -100, "max": 100, "max_velocity": 500, "max_acceleration": 5000}
    joints = [{"name": "a", "unit": "deg", "max_jerk": 1e6} | limits | joint for joint in joints]
    return Profile.model_validate({"name": "arm", "joint": joints, "point": points})


def poses(profile):
    return np.random.default_rng(0).uniform(profile.lower, profile.upper, (5, len(profile.joints)))


@pytest.fixture
def makers_so101(shared, tmp_path):
    text = (shared / "data/so101_model/so101_new_calib.xml").read_text()
    path = tmp_path / "so101.xml"
    path.write_text(re.sub(r"<(mesh|geom)\b[^>]*/>", "", text))
    return path


def test_so101_has_the_kinematics_of_the_makers_model(makers_so101):
    profile = load_profile("so101")
    for pose in poses(profile):
        ours, theirs = make_plant(profile, pose).data, make_plant(profile, pose, makers_so101).data
        assert ours.xanchor == pytest.approx(theirs.xanchor, abs=1e-5)
        assert ours.xaxis == pytest.approx(theirs.xaxis, abs=1e-5)
        assert ours.site("tip").xpos == pytest.approx(theirs.site("gripperframe").xpos, abs=1e-5)


def test_panda_has_the_published_kinematics():
    profile = load_profile("panda")
    for pose in poses(profile):
        frame = np.eye(4)
        for (a, d, quarters), angle in zip(PANDA_DH, [*pose, 0], strict=True):
            c, s = np.cos(quarters * np.pi / 2), np.sin(quarters * np.pi / 2)
            frame = frame @ [[1, 0, 0, a], [0, c, -s, 0], [0, s, c, 0], [0, 0, 0, 1]]
            c, s = np.cos(angle), np.sin(angle)
            frame = frame @ [[c, -s, 0, 0], [s, c, 0, 0], [0, 0, 1, d], [0, 0, 0, 1]]
        tip = make_plant(profile, pose).data.site("tip").xpos
        assert tip == pytest.approx(frame[:3, 3], abs=1e-6)


def test_branches_and_units_shape_the_model():
    profile = robot(
        {"origin": [0, 0, 1]},
        {"name": "b", "unit": "mm", "parent": "base", "origin": [0, 1, 0], "axis": [2, 0, 0]},
        {"name": "c", "unit": "rad", "parent": "a", "origin": [1, 0, 0]},
        {"name": "d", "unit": "normalized", "gripper": True},
        points=[
            {"name": "slid", "joint": "b"},
            {"name": "turned", "joint": "d", "offset": [0.5, 0, 0]},
        ],
    )
    start = np.array([90, 50, np.pi / 2, -100])
    plant = make_plant(profile, start)
    assert run(plant, [start])[0] == pytest.approx(start)
    assert plant.data.site("slid").xpos == pytest.approx([0.05, 1, 0])
    assert plant.data.site("turned").xpos == pytest.approx([-0.5, 1, 1])


def test_geometry_does_not_guess_the_angle_of_a_normalized_joint():
    with pytest.raises(InputError, match="joint 'a': geometry cannot turn normalized units"):
        make_plant(robot({"unit": "normalized", "origin": [0, 0, 1]}), np.zeros(1))


def test_the_makers_model_follows_a_real_episode_on_its_own_servos(makers_so101, shared):
    profile = load_profile("so101")
    rows = np.loadtxt(shared / "data/so101_teleop/episode0.csv", delimiter=",", skiprows=1)
    ticks = np.arange(0, rows[-1, 0], 1e-3)
    commands = np.column_stack([np.interp(ticks, rows[:, 0], joint) for joint in rows.T[1:]])
    plant = make_plant(profile, commands[0], makers_so101)
    assert plant.model.nu == 6
    assert abs(run(plant, commands) - commands).max() < 0.1


@pytest.mark.parametrize(("name", "text"), [("arm.urdf", URDF), ("arm.xml", MJCF)], ids=["u", "m"])
@pytest.mark.parametrize("unit", ["deg", "normalized"])
def test_a_model_without_servos_is_given_them(tmp_path, name, text, unit):
    (tmp_path / name).write_text(text)
    plant = make_plant(robot({"unit": unit}), np.zeros(1), tmp_path / name)
    commands = 20 * (1 - np.cos(np.linspace(0, np.pi, 500)))[:, None]
    assert run(plant, commands) == pytest.approx(commands, abs=0.05)
    angle = np.radians(40) if unit == "deg" else 0.4 * plant.model.jnt_range[0, 1]
    assert plant.data.qpos == pytest.approx([angle], abs=1e-3)


@pytest.mark.parametrize(
    ("joint", "text", "message"),
    [
        ({"name": "aa"}, MJCF, "no joint 'aa', which the profile has; did you mean 'a'"),
        ({}, "<mujoco/>", "no joint 'a', which the profile has; it has no joints"),
        ({"unit": "m"}, MJCF, "joint 'a' turns, but the profile gives it in m"),
        ({}, MJCF.replace('range="-60 60"', 'type="ball"'), "neither a hinge nor a slide"),
        ({"unit": "normalized"}, MJCF.replace('range="-60 60"', ""), "needs a range"),
        ({}, "<mujoco><body", "MuJoCo cannot load it: XML"),
        ({}, None, "no such model file"),
    ],
    ids=lambda value: f"{value!s:.20}",
)
def test_a_model_that_does_not_fit_is_refused(tmp_path, joint, text, message):
    if text is not None:
        (tmp_path / "arm.xml").write_text(text)
    with pytest.raises(InputError, match=rf"arm\.xml: .*{message}"):
        make_plant(robot(joint), np.zeros(1), tmp_path / "arm.xml")


def test_a_missing_mesh_is_named(shared):
    profile = load_profile("so101")
    with pytest.raises(InputError, match=r"scene\.xml: .*Error opening file .*\.stl"):
        make_plant(profile, profile.home, shared / "data/so101_model/scene.xml")


@pytest.mark.parametrize("camera", ["front", "side", "top"])
def test_each_camera_has_the_tip_in_view(camera):
    profile = load_profile("so101")
    plant = make_plant(profile, profile.home, scene="pillar")
    eye = plant.data.camera(camera)
    x, y, z = (plant.data.site("tip").xpos - eye.xpos) @ eye.xmat.reshape(3, 3)
    assert max(abs(x), abs(y)) < -z * np.tan(np.radians(plant.model.camera(camera).fovy[0] / 2))
    assert plant.model.nlight == 1

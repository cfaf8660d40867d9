import json

import numpy as np
import pytest

import tickguard as api
from tests.app_processor.cameras.test_depth import Own
from tests.app_processor.locating.rigs import Rig
from tests.arm_kit import bench_arm
from tests.command import tickguard
from tickguard.app_processor.cameras.mount import Mount
from tickguard.app_processor.cameras.spec import parse_source
from tickguard.app_processor.locating.fit import locate_camera
from tickguard.hil.depth import SimulatedDepth
from tickguard.protocol.robot.barriers import Barrier

SO101 = api.load_profile("so101")


@pytest.mark.parametrize("seed", range(3))
def test_the_residual_covers_the_error_of_a_drawn_camera(seed):
    rig = Rig(SO101, seed)
    mount = locate_camera(SO101, rig.shots()).mount
    assert rig.error(mount) < mount.residual < 0.03


def test_a_camera_that_sees_nothing_move_is_refused():
    shots = Rig(SO101, 0).shots()
    with pytest.raises(api.TickguardError, match="saw the arm move in 0 poses"):
        locate_camera(SO101, [shot._replace(scans=shots[0].scans) for shot in shots])


def test_something_else_that_moves_spoils_the_fit():
    rig = Rig(SO101, 0)
    rig.feed.props = lambda t: [
        Barrier(kind="sphere", center=(0.3, 0.2 - t / 30, 0.1), radius=0.06)
    ]
    with pytest.raises(api.TickguardError, match="of what moved fits the arm"):
        locate_camera(SO101, rig.shots())


def test_an_arm_that_looks_the_same_from_two_places_is_refused():
    """A bar that turns about its middle."""
    bar = {"name": "bar", "joint": "turn", "size": [0.5, 0.06, 0.04], "offset": [0, 0, 0]}
    limits = {"min": -3, "max": 3, "max_velocity": 2, "max_acceleration": 20, "max_jerk": 2000}
    joint = {"name": "turn", "unit": "rad", "origin": [0, 0, 0.2], **limits}
    tip = {"name": "tip", "joint": "turn", "offset": [0.25, 0, 0]}
    tables = {"name": "bar", "tool": "tip", "joint": [joint], "shape": [bar], "point": [tip]}
    profile = api.Profile.model_validate(tables)
    with pytest.raises(api.TickguardError, match="two places of the camera fit alike"):
        locate_camera(profile, Rig(profile, 0).shots())


def test_the_command_writes_a_mount_that_a_camera_takes(tmp_path):
    flags = "locate --robot so101 --sim --virtual-time --camera desk=sim-depth:side --out desk.toml"
    said = json.loads(tickguard(*flags.split(), "--json", cwd=tmp_path).stdout)
    feed = SimulatedDepth(parse_source(f"sim-depth:side,mount={tmp_path / 'desk.toml'}"), SO101)
    assert feed.mount == Mount(offset=said["offset"], rpy=said["rpy"], residual=said["residual"])
    assert 0 < np.linalg.norm(np.subtract(feed.mount.offset, feed.placed.offset)) < 0.005
    assert "never overwritten" in tickguard(*flags.split(), status=2, cwd=tmp_path).stderr


def test_a_real_arm_is_not_moved_without_enter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "keys").touch()
    with bench_arm(tmp_path) as arm, (tmp_path / "keys").open() as keys:
        monkeypatch.setattr("sys.stdin", keys)
        with pytest.raises(api.InputError, match="Enter"):
            api.locate(
                arm.robot, Own(), "desk.toml", drives=arm.drive, calibrations=arm.calibration
            )
    assert sum(servo.writes for servo in arm.servos) == 0
    assert not (tmp_path / "desk.toml").exists()

import contextlib
import re
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tickguard
from tests.app_processor.cameras.fakes import Scripted, moment, plain
from tickguard.app_processor.cameras import Frame, live
from tickguard.app_processor.cameras.depth import check_depth, check_pose, rays
from tickguard.app_processor.cameras.mount import Mount
from tickguard.app_processor.cameras.opening import open_cameras
from tickguard.app_processor.daemon.settings import read_settings
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.kinematics import Tool, transform

MOUNT = Path(__file__).parents[2] / "fixtures" / "mount-v1.toml"
K = np.array([[52.5, 0, 31.5], [0, 52.5, 23.5], [0, 0, 1]])
WALL = np.full((48, 64), 0.8)
OPTIONS = ",unit=0.0002,intrinsics=52.5:52.5:31.5:23.5"


@pytest.mark.parametrize(
    ("depth", "intrinsics", "cause"),
    [
        ((1000 * WALL).astype(np.uint16), K, "uint16, as a sensor's millimetres"),
        (1000 * WALL, K, "median is 800, which looks like millimetres"),
        (np.pad([[800.0]], ((21, 26), (31, 32))), K, "millimetres"),
        (-WALL, K, "z points ahead"),
        (WALL[..., None], K, "[height, width], not [48, 64, 1]"),
        (None, K, "numbers, not NoneType"),
        (WALL[::2, ::2], K, "size is 32x24, but the intrinsics' centre (31.5, 23.5) is that of"),
        (WALL.T, K, "size is 48x64"),
        (np.ones((48, 85)), K, "about 64x48"),
        (WALL, K.T, "transposed"),
        (WALL, K.ravel(), "3 by 3, not [9]"),
        (WALL, K * [np.nan, 1, 1], "NaN"),
        (WALL, K * [-1, 1, 1], "above 0"),
        (WALL, K * [0.037, 0.037, 1], "give both in pixels"),  # a focal length in millimetres
        (WALL, K * [10, 1, 1], "fx 525 and fy 52.5"),
        (WALL, K / [[64], [48], [1]], "in pixels"),
    ],
)
def test_a_bad_frame_is_refused_with_its_cause(depth, intrinsics, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        check_depth(depth, intrinsics)


def test_whatever_is_no_return_becomes_zero_and_a_few_far_pixels_pass():
    depth = WALL.copy()
    depth[0, :5] = np.nan, np.inf, -np.inf, 1e300, 65.0
    assert check_depth(depth, K.tolist())[0][0, :6].tolist() == [0, 0, 0, 0, 65, np.float32(0.8)]
    assert np.isnan(depth[0, 0])


@pytest.mark.parametrize(
    ("pose", "cause"),
    [
        (transform([0.5, 0, 0.5]).T, "transposed"),
        (transform([500, 0, 500]), "millimetres"),
        (np.diag([1, -1, 1, 1]), "mirrors"),
        (np.diag([2, 2, 2, 1]), "scales"),
        (np.eye(4)[:3], "4 by 4"),
    ],
)
def test_a_bad_pose_is_refused_with_its_cause(pose, cause):
    with pytest.raises(InputError, match=cause):
        check_pose(pose)


def test_a_ray_projects_back_to_its_pixel():
    assert K @ rays(K, (48, 64))[10, 60] == pytest.approx([60, 10, 1])


def test_a_mount_on_a_link_moves_with_it():
    profile, mount = tickguard.load_profile("so101"), Mount.read(MOUNT)
    tool, follow = Tool(profile), mount.follow(profile)
    for pose in (profile.home, profile.park):
        link = tool.poses(pose[None])[0] @ np.linalg.inv(tool.mount)
        assert follow(pose) == pytest.approx(link @ transform(mount.offset, mount.rpy))
    with pytest.raises(InputError, match="no joint 'wrist_roll'"):
        mount.follow(tickguard.load_profile("panda"))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.06891", "68.91", "millimetres"),
        ("0.008", "8", "in metres"),
        ("residual = 0.008", "", "residual: missing"),
        ("2.70275", "154.9", "radians"),
    ],
)
def test_a_bad_mount_is_refused_with_its_cause(tmp_path, old, new, cause):
    (tmp_path / "Desk.toml").write_text(MOUNT.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        open_cameras({"desk": f"sim-depth,mount={tmp_path / 'Desk.toml'}"})


def test_a_mount_in_a_daemons_settings_is_beside_them(tmp_path):
    (tmp_path / "daemon.toml").write_text('camera = ["desk=realsense,mount=desk.toml,fps=15"]')
    found = read_settings(tmp_path / "daemon.toml", {}).camera
    assert found == (f"desk=realsense,mount={tmp_path / 'desk.toml'},fps=15",)


def test_depth_that_sticks_ages_though_its_colour_goes_on():
    camera = Scripted()
    with contextlib.closing(live.LiveFeed(camera, "scripted")) as feed:
        camera.give(*(Frame(plain(i), 1.0 + i, WALL + min(i, 1), K) for i in range(4)))
        scan = feed.scan(moment(clock_offset=5))
        assert (scan.tick, scan.trouble) == (2005, "it keeps giving the same frame")
        camera.give(Frame(plain(9), 9.0))
        assert "some have none" in feed.scan(moment()).trouble
        camera.give(Frame(None, 9.0, 1000 * WALL, K))
        scan = feed.scan(moment())
        assert "millimetres" in scan.trouble
        assert (scan.tick, scan.depth.max()) == (2000, np.float32(1.8))


class Own:
    def read(self):
        return Frame(None, time.monotonic(), WALL + np.random.default_rng().random() / 100, K)


def test_your_own_depth_camera_has_a_picture_and_needs_a_mount():
    camera = Own()
    with contextlib.closing(open_cameras({"desk": camera})) as cameras:
        assert cameras.look(moment())["desk"].frames.shape == (1, 48, 64, 3)
        with pytest.raises(InputError, match="'desk': a depth camera needs a mount"):
            cameras.mounts()
    camera.mount = MOUNT
    with contextlib.closing(open_cameras({"desk": camera})) as cameras:
        assert cameras.mounts()["desk"].residual == 0.008


@pytest.fixture
def recording(tmp_path):
    """Frame `i` is 1 + i / 10 metres away."""
    lines = ["# depth maps", "# timestamp filename"]
    for index in range(3):
        counts = np.full((48, 64), 5000 + 500 * index, np.uint16)
        counts[0, :2] = 0, 65535
        Image.fromarray(counts).save(tmp_path / f"frame {index}.png")
        lines.append(f"1305031102.{1 + index}25 frame {index}.png")
    (tmp_path / "depth.txt").write_text("\n".join(lines))
    return tmp_path / "depth.txt"


def play(source):
    return open_cameras({"desk": source}, simulate=lambda _: None, virtual_time=True)


def test_a_recording_plays_by_its_times_and_then_ages(recording):
    cameras = play(f"{recording}{OPTIONS},mount={MOUNT}")
    scans = [cameras.scan("desk", moment(tick, start_tick=1000)) for tick in (900, 1150, 5000)]
    assert [scan.depth[9, 9] for scan in scans] == pytest.approx([1.0, 1.1, 1.2])
    assert [scan.tick for scan in scans] == pytest.approx([900, 1100, 1200], abs=1)
    assert scans[0].depth[0, :2].tolist() == [0, 0]
    assert [scan.trouble for scan in scans] == ["", "", "its recording has ended"]
    assert cameras.mounts()["desk"].joint == "wrist_roll"


def test_a_broken_frame_of_a_recording_is_no_news(recording):
    cameras = play(f"{recording}{OPTIONS}")
    recording.with_name("frame 1.png").write_text("lost")
    scan = cameras.scan("desk", moment(150))
    assert (scan.tick, scan.trouble) == (0, "frame 1.png: not a PNG file that can be read")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (",unit=0.001", "fx:fy:cx:cy"),
        (OPTIONS.replace("0.0002", "5000"), "metres in one count"),
        (",unit=0.0002,intrinsics=525:525:319.5:239.5", "frame 0.png: the frame's size is 64x48"),
    ],
)
def test_a_recording_has_its_unit_and_intrinsics_declared(recording, options, cause):
    with pytest.raises(InputError, match=cause):
        play(f"{recording}{options}")


def test_a_recording_cannot_guard_a_real_arm(recording):
    with pytest.raises(InputError, match="cannot guide a real arm"):
        open_cameras({"desk": f"{recording}{OPTIONS}"})

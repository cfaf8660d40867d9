import numpy as np
import pytest
import trimesh

import tickguard
from tickguard.app_processor.cameras import Cameras, Moment
from tickguard.app_processor.cameras.depth import rays
from tickguard.app_processor.cameras.spec import parse_source
from tickguard.firmware_sim.arm.depth import ROOM, add_noise
from tickguard.hil.depth import SimulatedDepth
from tickguard.hil.faults.cameras import spoil
from tickguard.protocol.robot.barriers import Barrier
from tickguard.protocol.robot.kinematics import Chain

SO101 = tickguard.load_profile("so101")


def at(tick, pose=SO101.home):
    return Moment(tick, pose[None], 1.0, start_tick=1000)


def lifted(feed, moment):
    scan, pose = feed.scan(moment), feed.mount.follow(SO101)(moment.poses[-1])
    seen = (scan.depth > 0) & (scan.depth < ROOM)
    points = rays(scan.intrinsics, scan.depth.shape)[seen] * scan.depth[seen, None]
    return points @ pose[:3, :3].T + pose[:3, 3]


@pytest.mark.parametrize("view", ["side", "wrist"])
def test_every_point_lies_on_the_table_the_arms_mesh_or_a_moving_ball(view):
    feed = SimulatedDepth(parse_source(f"sim-depth:{view},size=64x48,noise=0"), SO101)
    feed.props = lambda t: [Barrier(kind="sphere", center=(0.22, -0.2 + t / 20, 0), radius=0.04)]
    for seconds, pose in ((1, SO101.home), (2, SO101.home - 0.1)):
        points = lifted(feed, at(1000 + 1000 * seconds, pose))
        on_table = np.abs(points[:, 2]) < 1e-5
        on_ball = (
            np.abs(np.linalg.norm(points - [0.22, -0.2 + seconds / 20, 0], axis=1) - 0.04) < 1e-5
        )
        rest = points[~on_table & ~on_ball]
        assert min(on_table.sum(), on_ball.sum(), len(rest)) > 4
        frames = dict(zip(SO101.link_names, Chain(SO101).frames(pose[None])[:, 0], strict=True))
        arm = trimesh.util.concatenate(
            trimesh.load(mesh.file).apply_transform(frames.get(mesh.joint, np.eye(4)))
            for mesh in SO101.meshes
        )
        some = rest[:: len(rest) // 5]
        assert trimesh.proximity.closest_point_naive(arm, some)[1].max() < 0.001


def test_the_sensor_has_noise_holes_and_pixels_that_fly_at_an_edge():
    exact = np.where(np.arange(200) < 100, 0.5, 1.0) * np.ones((200, 1))
    depth = add_noise(exact, np.random.default_rng(0))
    assert 0.008 < (depth == 0).mean() < 0.02
    far = depth[:, 101:]
    assert far[far > 0].std() == pytest.approx(0.0035, rel=0.05)
    flying = (depth > 0.52) & (depth < 0.98)
    assert flying.sum() == flying[:, 99].sum() == pytest.approx(92, abs=20)


@pytest.mark.parametrize(
    ("fault", "ticks", "trouble"),
    [
        ({"freeze": 1}, [100, 100, 100, 100], ""),
        ({"unplug": 1}, [100, 100, 100, 100], "it is unplugged"),
        ({"lag": 0.2}, [100, 100, 200, 300], ""),
    ],
)
def test_a_faulty_camera_gives_old_frames_with_their_true_ticks(fault, ticks, trouble):
    feed = SimulatedDepth(parse_source("sim-depth,size=16x12"), SO101)
    cameras, active = Cameras({"desk": feed}), {}
    spoil(cameras, active)
    assert cameras.scan("desk", at(100)) is cameras.scan("desk", at(120))
    active |= fault
    scans = [cameras.scan("desk", at(tick)) for tick in (200, 300, 400, 500)]
    assert ([scan.tick for scan in scans], scans[-1].trouble) == (ticks, trouble)
    spoil(cameras, {})  # as the next episode does
    assert cameras.scan("desk", at(600)).tick == 600
    assert cameras.mounts() == {"desk": feed.placed}

"""A depth camera guards a run, an `Arm` and a daemon."""

import time

import numpy as np
import pytest

import tickguard
from tests.arm_kit import PATIENT
from tests.daemon_kit import assemble
from tests.depth_kit import FLOOR, Box, lens, looking, render
from tickguard.app_processor.cameras.mount import Mount
from tickguard.hil import box
from tickguard.hil.benchmarks.box import Episodes
from tickguard.protocol.robot.profile import profile_path
from tickguard.protocol.robot.workspace import Workspace

pytestmark = pytest.mark.filterwarnings("ignore:the arm waits")
SMALL = "sim-depth:top,size=96x72,fps=10"
SLOW = (
    PATIENT + "[obstacles]\nlapse_ms = 20000\n[map]\nmax_age_ms = 3000\nspeed = 0\nvoxel = 0.03\n"
)


@pytest.fixture
def patient(tmp_path):
    (path := tmp_path / "robot.toml").write_text(profile_path("so101").read_text() + SLOW)
    return path


def test_the_moving_arm_hits_the_box_only_without_a_camera():
    episodes = Episodes()
    for seed in (1, 3, 5):  # frozen, unplugged and late
        assert episodes.play((seed, False)).gap < 0
        ending = episodes.play((seed, True))
        assert ending.gap > 0.02
        assert ending.seconds


@pytest.mark.parametrize("fault", ["freeze@0.3+1", "unplug@0.3+1", "lag@0.3+1:0.6"])
def test_a_camera_that_falls_behind_ends_in_a_brake_until_it_is_back(tmp_path, fault):
    options = {"cameras": {"desk": SMALL}, "faults": fault, "virtual_time": True, "video": False}
    with tickguard.Arm("so101", out=tmp_path / "run", **options) as arm:
        pans = []
        for step in range(90):  # it never looks through the camera itself
            arm.send_action(arm.profile.home - (0.005 * step, 0, 0, 0, 0, 0))
            arm.sleep(0.02)
            arm.set_obstacles(None, name="map")  # a user's feeder of that name is not the cameras
            pans.append(arm.command[0])
    assert pans[15] < pans[5]
    assert np.ptp(pans[32:60]) == 0
    assert pans[-1] < pans[60] - 0.1
    assert "obstacles" in [stop["cause"] for stop in arm.run.summary["stops"]]


def test_the_demo_waits_for_its_box_and_goes_on(tmp_path):
    options = {"seconds": 6, "virtual_time": True, "video": False, "out": tmp_path / "run"}
    run = tickguard.run("so101", box.POLICY, cameras={"desk": SMALL}, **options)
    pans = run.ticks().measured[:, 0]
    assert pans[2000:4500].max() < -0.4
    assert pans[4500:].max() > -0.3
    assert run.summary["verdict"] in ("clean", "stopped")


class Desk:
    """A camera of the user's own, which sees a box and not the arm."""

    THING = Box((0.3, 0, 0.04), (0.06, 0.06, 0.08))

    def __init__(self, folder):
        pose = looking((0.1, 0, 1.5), (0.1, 0, 0))
        mount = Mount.of(pose, 0.0)
        self.mount = folder / "desk.toml"
        self.mount.write_text(f"offset = {[*mount.offset]}\nrpy = {[*mount.rpy]}\nresidual = 0.0")
        self._depth, self._random = (
            render([FLOOR, self.THING], pose, (160, 120)),
            np.random.default_rng(0),
        )

    def read(self):
        time.sleep(0.1)
        noise = self._random.normal(0, 0.001, self._depth.shape)
        return tickguard.Frame(None, time.monotonic(), self._depth + noise, lens(160, 120))


def test_an_arm_in_real_time_goes_round_what_a_camera_of_your_own_sees(tmp_path, patient):
    options = {"cameras": {"desk": Desk(tmp_path)}, "video": False, "out": tmp_path / "run"}
    start, goal = np.array([[pan, 0.4, -0.2, 1.0, 1.6, 0.0] for pan in (0.8, -0.8)])
    thing = {"kind": "block", "center": Desk.THING.centre, "size": Desk.THING.size}
    tables = tickguard.load_profile("so101").model_dump(by_alias=True) | {"barrier": [thing]}
    judge = Workspace(tickguard.Profile.model_validate(tables))
    assert judge.nearest(np.linspace(start, goal, 20))[0][:, 0].min() < 0
    with tickguard.Arm(patient, **options) as arm:
        arm.move_to(start)
        arm.move_to(goal)
    assert judge.nearest(arm.run.ticks().measured)[0][:, 0].min() > 0


def test_a_daemon_keeps_a_map(tmp_path, patient):
    places = {"socket": tmp_path / "s", "out": tmp_path / "run"}
    with assemble(
        patient, policy=box.POLICY, sim=True, camera=[f"desk={SMALL}"], **places
    ) as daemon:
        loop = daemon.loop
        loop.connect()
        loop.wait(lambda: loop.obstacles.sent.sightings, 60_000)
        assert "unseen" in {each["name"] for each in loop.obstacles.status()}

"""Cameras in whole runs: what the policy sees, and when the arm stops."""

import contextlib

import numpy as np
import pytest

import tickguard
from tests.app_processor.cameras.fakes import Lagging, Noisy, write_video
from tests.kit import assert_limits, changes, profile_of
from tickguard._assembly import simulated_cameras
from tickguard.app_processor.cameras import Cameras
from tickguard.app_processor.cameras.opening import open_cameras
from tickguard.app_processor.policies import FunctionPolicy
from tickguard.app_processor.runtime.sources import PolicySource
from tickguard.hil.virtual import simulate
from tickguard.protocol import wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import Envelope, load_profile

ENVELOPE = Envelope(profile_of())
LEASE = ENVELOPE.profile.timing.lease_ms


class Creeper(FunctionPolicy):
    def __init__(self, speed=0.1, history=1):
        self.seen = []
        self._ramp = speed * np.arange(45)[:, None] / 20
        super().__init__(self._creep, 20, history=history)

    def _creep(self, observation):
        self.seen.append(observation)
        return observation.state[-1] + self._ramp


def fly(cameras, policy=None, envelope=ENVELOPE, **options):
    source = PolicySource(policy or Creeper(), envelope, cameras=cameras)
    with contextlib.closing(cameras):
        return simulate(envelope, source, **options)


def story(outcome):
    told = changes(outcome.trace)
    return [
        (t - outcome.start_tick, *rest)
        for t, *rest in told
        if t - outcome.start_tick > 0 and t < outcome.end_tick
    ]


def warnings_of(outcome):
    return [text for _, kind, text in outcome.events if kind == "warning"]


def test_the_evidence_is_the_oldest_of_the_sensors_newest_samples():
    ages = []
    for lags in ((0,), (40, 150, 90), (-500,)):
        trace = fly(Cameras({str(lag): Lagging(lag) for lag in lags}), seconds=0.6).trace
        tracking = trace.word(wire.STATE) == wire.TRACK
        ages.append((trace.ticks - trace.word(wire.EVIDENCE))[tracking].min())
    assert ages[1] == pytest.approx(ages[0] + 150, abs=3)
    assert ages[2] == ages[0]


def test_the_arm_brakes_one_lease_after_a_cameras_last_frame_and_the_camera_is_named():
    outcome = fly(Cameras({"top": Lagging(30), "wrist": Lagging(0, until=700)}), seconds=2.4)
    braked, held, latched = story(outcome)
    assert braked == (700 + LEASE + 1, "BRAKE", "lease")
    assert (held[1], latched[1]) == ("HOLD", "FAULT")
    assert warnings_of(outcome)[0].startswith("camera 'wrist' has had no new frame for")
    assert_limits(outcome.trace)


def test_a_slow_policy_is_not_blamed_on_a_healthy_camera():
    outcome = fly(Cameras({"top": Lagging(60)}), seconds=1, latency_ms=600)
    assert warnings_of(outcome)[0].startswith("a chunk's evidence would be")


def test_an_injected_freeze_stops_the_arm_until_it_thaws():
    outcome = fly(Cameras({"top": Lagging(0)}), seconds=2, faults=["freeze@0.5+0.9"])
    braked, _, resumed = story(outcome)
    assert 500 + LEASE - 100 < braked[0] <= 500 + LEASE + 1
    assert resumed[1] == "TRACK"
    assert resumed[0] > 1400


def test_a_policy_sees_a_video_from_warm_up_to_its_end_and_then_the_arm_stops(tmp_path):
    clip, policy = write_video(tmp_path / "clip.avi", range(40), fps=40), Creeper(history=2)
    outcome = fly(open_cameras({"top": clip}, None, virtual_time=True), policy, seconds=1.7)
    assert all(seen.images["top"].shape == (2, 24, 32, 3) for seen in policy.seen)
    playing = [seen for seen in policy.seen if 0.05 < seen.time < 1]
    assert len(playing) > 10
    for seen in playing:
        newest = round(seen.time * 1000) // 25
        assert seen.images["top"][:, 0, 0, 0].tolist() == [newest - 2, newest]
    assert story(outcome)[0] == (975 + LEASE + 1, "BRAKE", "lease")
    assert "its video has ended" in warnings_of(outcome)[0]


@pytest.mark.parametrize("speed", [0.0, 0.3])
def test_a_simulated_camera_shows_the_arm_and_a_still_scene_is_not_frozen(speed):
    envelope, policy = Envelope(load_profile("so101")), Creeper(speed)
    cameras = open_cameras({"top": "sim:top,size=64x48"}, simulated_cameras(envelope.profile, None))
    outcome = fly(cameras, policy, envelope, seconds=0.8)
    assert story(outcome) == []
    assert np.array_equal(policy.seen[-2].images["top"], policy.seen[-5].images["top"]) == (
        not speed
    )


def test_a_users_camera_that_sticks_stops_the_arm_in_real_time(tmp_path):
    timing = {"lease_ms": 1500, "resume_ms": 300, "heartbeat_ms": 10_000, "late_ms": 10_000}
    camera, policy = Noisy(), Creeper()
    creep = policy.predict

    def stick_once_moving(observation):
        camera.stuck |= observation.state.max() > 0.005
        return creep(observation)

    policy.predict = stick_once_moving
    run = tickguard.run(
        profile_of(timing=timing),
        policy,
        cameras={"mine": camera},
        seconds=60,
        out=tmp_path / "run",
    )
    assert camera.stuck
    assert (run.summary["final_state"], run.summary["stops"][-1]["cause"]) == ("FAULT", "lease")
    assert "camera 'mine'" in run.summary["last_warning"]
    assert "same frame" in run.summary["last_warning"]


def test_a_missing_camera_is_refused_before_anything_is_recorded(tmp_path):
    policy = Creeper()
    policy.cameras = ("top", "wrist")
    clip = write_video(tmp_path / "clip.avi", range(3), fps=25)
    with pytest.raises(InputError, match="needs camera 'wrist', and has only 'top'; add --camera"):
        tickguard.run(profile_of(), policy, cameras={"top": clip}, out=tmp_path / "run")
    assert not policy.seen
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("nothing.mp4", {}, "no such file"),
        ("x" * 5000, {}, "too long"),
        (1.5, {}, "an object with read"),
        (0, {"virtual_time": True}, "--virtual-time"),
        (Noisy(), {"virtual_time": True}, "--virtual-time"),
        ("sim", {}, "cannot guide a real arm"),
    ],
    ids=range(6),
)
def test_a_source_that_cannot_serve_is_refused_by_name(source, options, cause):
    with pytest.raises(InputError, match=f"camera 'top'.*{cause}"):
        open_cameras({"top": source}, **options)


def test_a_freeze_without_a_camera_is_refused(tmp_path):
    with pytest.raises(InputError, match="no camera to freeze"):
        tickguard.run(profile_of(), Creeper(), faults=["freeze@1"], seconds=1, out=tmp_path / "run")

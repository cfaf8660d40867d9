"""`teleop`, with leaders of simulated servos that are moved as a hand would move them."""

import json
import os
import subprocess
import time
from contextlib import closing, contextmanager

import numpy as np
import pytest
from typer.testing import CliRunner

import tickguard
from tests.app_processor.cameras.fakes import write_video
from tests.arm_kit import SO101, bench_arm, write_calibration
from tests.command import COMMAND
from tests.daemon_kit import write_robot
from tests.servo_cables import ServoPty
from tickguard import Arm, InputError
from tickguard._live.leaders import KeyboardLeader, Leader, open_leader
from tickguard._live.teleop import follow
from tickguard._live.tool_jog import ToolJog
from tickguard.app_processor.datasets import read_motion
from tickguard.app_processor.datasets.demonstrations import Selection, read_demonstrations
from tickguard.cli import app
from tickguard.firmware_sim.servos.bus import simulated_bus
from tickguard.protocol.robot.wiring import read_wiring

SO = tickguard.load_profile("so101")
# Another build than the follower's: other offsets, and other middles.
LEADER = {
    name: (7 - offset, max(low - 90, 0), high - 70) for name, (offset, low, high) in SO101.items()
}


@contextmanager
def leader_arm(folder, kind, profile, pose):
    """Its spec and calibration, the cable, and a call that puts its shafts at a pose."""
    calibration, spec = write_calibration(folder / "leader.json", LEADER), f"{kind}:{folder / 'l'}"
    (wiring,) = read_wiring(profile, [spec], [calibration])
    bus = simulated_bus(wiring, pose)

    def put(pose):
        """As LeRobot has it: angles from the middle of the range, and a gripper over all of it."""
        for servo, joint, value in zip(bus.servos.values(), profile.joints, pose, strict=True):
            _, low, high = LEADER[joint.name]
            stretched = low + (high - low) * (value - joint.min) / joint.span
            turned = (low + high) / 2 + np.degrees(value) * 4095 / 360
            servo.shaft.position = stretched if joint.name == "gripper" else turned

    with ServoPty(bus, folder / "l") as cable:
        yield spec, calibration, cable, put
        assert not any(servo.torque for servo in bus.servos.values())


@pytest.fixture(autouse=True)
def _no_report(monkeypatch):
    monkeypatch.setattr(Arm, "_writes_report", False)


@pytest.mark.parametrize("kind", ["feetech", "dynamixel"])
def test_a_far_leader_is_approached_slowly_and_its_real_episode_is_followed(shared, tmp_path, kind):
    folder = shared / "data" / "so101_teleop"
    profile = tickguard.load_profile(folder / "robot.toml")
    episode = read_motion(folder / "episode0.csv", profile).positions[30:210]
    times = 2 + np.arange(len(episode)) / 30

    def played(time):
        return np.array([np.interp(time, times, joint) for joint in episode.T]).T

    with (
        leader_arm(tmp_path, kind, profile, episode[0]) as (spec, calibration, _, put),
        closing(open_leader(profile, profile, [spec], [calibration])) as leader,
        Arm(profile, virtual_time=True, approach=True, out=tmp_path / "run") as arm,
    ):
        follow(arm, leader, 50, times[-1], lambda: put(played(arm.get_observation().time)) or "")
    ticks = arm.run.ticks()
    time = (ticks.tick - arm.run.summary["start_tick"]) / 1000
    limits = [joint.max_velocity for joint in profile.joints]
    shares = (np.abs(np.diff(ticks.command, axis=0)) * 1000 / limits).max(axis=1)
    far = (np.abs(ticks.command - episode[0]).max(axis=1) > 0.15)[1:] & (time[1:] < 2)
    assert far.sum() > 800
    assert shares[far].max() < 0.3 < 0.5 < shares.max()
    late = (time > 2.2) & (time < times[-1])
    lags = np.arange(0, 0.2, 0.005)
    errors = [
        np.sqrt(np.mean((ticks.command[late] - played(time[late] - lag)) ** 2)) for lag in lags
    ]
    assert min(errors) < 0.01 * np.ptp(episode, axis=0).mean()
    assert arm.run.summary["verdict"] == "clean"


@pytest.mark.parametrize("kind", ["feetech", "dynamixel"])
def test_each_reading_is_new_and_true_to_a_step(tmp_path, kind):
    with (
        leader_arm(tmp_path, kind, SO, SO.home) as (spec, calibration, _, put),
        closing(open_leader(SO, SO, [spec], [calibration])) as leader,
    ):
        for pose in SO.home + 0.02 * np.arange(30)[:, None] * [-1, 1, -1, -1, 1, 1]:
            put(pose)
            assert leader.read(None, None, "") == pytest.approx(pose, abs=2 * np.pi / 4095)


def test_a_leader_that_is_unplugged_lets_the_lease_lapse(tmp_path):
    with (
        leader_arm(tmp_path, "feetech", SO, SO.home) as (spec, calibration, cable, _),
        closing(open_leader(SO, SO, [spec], [calibration])) as leader,
        Arm(SO, virtual_time=True, out=tmp_path / "run") as arm,
    ):
        follow(arm, leader, 10, 0.5)
        cable.unplug()
        with pytest.warns(UserWarning, match="the leader failed|the arm has stopped") as said:
            follow(arm, leader, 10, 60)
    assert ["does not answer" in str(each.message) for each in said] == [True, False]
    assert (arm.run.summary["final_state"], arm.run.summary["seconds"] < 3) == ("FAULT", True)


def test_a_held_key_jogs_its_joint_and_a_barrier_winds_nothing_up(tmp_path):
    def hold(keys, seconds):
        follow(arm, leader, 50, arm.get_observation().time + seconds, lambda: keys)
        follow(arm, leader, 50, arm.get_observation().time + 0.5)
        return arm.command

    leader = KeyboardLeader(SO)
    with Arm(SO, virtual_time=True, out=tmp_path / "run") as arm:
        assert hold("A", 0.5) - SO.home == pytest.approx([-0.37, 0, 0, 0, 0, 0], abs=0.03)
        before = arm.command
        assert (hold("\x1b[A\x1b[1;5D\x1bOFz1", 0.2) == before).all()
        pressed = hold("w", 2)[1]
        assert pressed < SO.home[1] + 0.7  # the table is in the way
        assert hold("s", 0.6)[1] < pressed - 0.1


@pytest.mark.filterwarnings("ignore:the tool is slowed")
def test_a_stick_that_pushes_the_tool_into_the_table_winds_nothing_up(tmp_path):
    class Stick(Leader):
        def read(self, seen, command, typed):
            return jog.push(seen, command, [0, 0, -1 if seen.time < 2.5 else 1], 0)

    jog = ToolJog(SO, 50)
    with Arm(SO, virtual_time=True, out=tmp_path / "run") as arm:
        follow(arm, Stick(), 50, 2.5)
        low = arm.get_observation().tool[2, 3]
        follow(arm, Stick(), 50, 3.5)
        assert 0.009 < low < 0.03 < arm.get_observation().tool[2, 3] - low


def test_the_command_follows_a_leader_on_servos_until_space(tmp_path):
    keys, terminal = os.openpty()
    goal = SO.home - [0.4, 0.2, 0, 0, 0, -0.5]
    with (
        bench_arm(tmp_path) as follower,
        leader_arm(tmp_path, "dynamixel", SO, SO.home) as (spec, calibration, _, put),
    ):
        put(goal)
        flags = [*follower.flags, "--leader", spec, "--leader-calibration", calibration]
        flags += ["--json", "--out", tmp_path / "run", "--seconds", "100"]
        pipes = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([*COMMAND, "teleop", *flags], **pipes) as teleop:
            assert any(b"Press Enter" in line for line in teleop.stderr)
            assert not any(servo.torque for servo in follower.servos)
            os.write(keys, b"\n")
            while np.abs(follower.pose - goal).max() > 0.01:
                with pytest.raises(subprocess.TimeoutExpired):
                    teleop.wait(0.1)
            os.write(keys, b" ")
            summary = json.loads(teleop.communicate()[0])
    os.close(keys)
    os.close(terminal)
    assert teleop.returncode == 0
    assert (summary["command"], summary["ended_by"]) == ("teleop", "interrupt")
    assert summary["limit_use"]["velocity"] < 0.7  # as the leader stood elsewhere


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--leader fetech:x", "did you mean 'feetech'"),
        ("--leader feetech:x", "--leader-calibration: give each"),
        ("--leader feetech --leader-calibration leader.json", "name its port"),
        ("--leader feetech:./gone --leader-calibration leader.json", "--leader: ./gone"),
        ("--leader keyboard --leader-option a=1", "is for --leader lerobot"),
        ("--leader keyboard --rate 1", "--rate 1"),
        ("--leader lerobot:so101_leader", "it needs LeRobot"),
    ],
)
def test_a_bad_leader_leaves_the_follower_untouched(tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    write_calibration(tmp_path / "leader.json")
    done = CliRunner().invoke(app, ["teleop", "--robot", "so101", "--sim", *flags.split()])
    assert isinstance(done.exception, InputError)
    assert message in str(done.exception)
    assert not (tmp_path / "runs").exists()


def test_keys_collect_demonstrations_with_their_task_and_pictures(tmp_path):
    flags = ["--robot", write_robot(tmp_path), "--sim", "--leader", "keyboard", "--task", "wave"]
    flags += ["--camera", f"top={write_video(tmp_path / 'a.avi', range(250), 5)}"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [*COMMAND, "teleop", *flags, "--out", tmp_path / "run"]
    with subprocess.Popen(command, text=True, **pipes) as teleop:

        def press(keys, answer):
            teleop.stdin.write(keys)
            teleop.stdin.flush()
            assert any(answer in line for line in teleop.stderr)

        press("+", "No episode is running")
        for number, (end, answer) in enumerate(
            [("-", "failure. So far 0 succeeded, 1 failed"), ("+", "success. So far 1 succeeded")],
            1,
        ):
            press("\nq", f"Episode {number}: recording")
            time.sleep(0.7)
            press(end, f"Episode {number}: {answer}")
        assert "2 episodes, 1 success, 1 failure." in teleop.communicate(" ")[0]
    run = tickguard.open_run(tmp_path / "run")
    told = [(each.outcome, each.task, each.cameras, *{*each.control}) for each in run.episodes()]
    assert told == [(end, "wave", ("top",), "operator") for end in ("failure", "success")]
    with pytest.warns(UserWarning, match="marked failure are left out: 1"):
        (learnt,) = read_demonstrations([run.folder], run.profile, Selection())
    assert learnt.actions[-1, 0] > learnt.actions[0, 0]
    assert len(learnt.images["top"]) == len(learnt.actions)

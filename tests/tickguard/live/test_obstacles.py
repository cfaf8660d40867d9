"""Live obstacles as a user gives them: to `run`, an `Arm` and a daemon."""

import itertools
import os
import re
import signal
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

import tickguard
from tests.command import tickguard as command
from tests.daemon_kit import PATIENT, running, wait
from tests.tickguard.live.test_takeover import session
from tickguard import Arm, FunctionPolicy, InputError, Obstacle, TickguardError
from tickguard.app_processor.record import open_run
from tickguard.app_processor.runtime import obstacles as feed
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.kinematics import Tool
from tickguard.protocol.robot.writing import write_profile

SO = tickguard.load_profile("so101")
GOAL = SO.home * [-1, 1, 1, 1, 1, 1]
MIDDLE = Envelope(SO).tool_pose(SO.home * [0, 1, 1, 1, 1, 1])[:3, 3]
BOX = Obstacle.block(MIDDLE, (0.05, 0.05, 0.05), speed=0.05, name="box")
ON_THE_GOAL = Obstacle.sphere(Envelope(SO).tool_pose(GOAL)[:3, 3], 0.05, speed=0, name="mug")


def having(**tables):
    return tickguard.Profile.model_validate(SO.model_dump(by_alias=True) | tables)


def run(folder, tracker, seconds, robot=SO, rows=20, **keywords):
    policy = FunctionPolicy(lambda _: np.tile(GOAL, (rows, 1)), rate_hz=30)
    keywords |= {"virtual_time": True, "ideal": True, "out": folder / "run", "obstacles": tracker}
    return tickguard.run(robot, policy, seconds=seconds, **keywords)


def tips(run):
    return Tool(SO).poses(run.ticks().command)[:, :3, 3]


def fastest(run):
    return np.abs(np.diff(run.ticks().command, axis=0)).max() * 1000


@pytest.mark.parametrize("rows", [1, 20])
def test_a_policy_waits_for_longer_than_a_fault_would_take_and_goes_on(tmp_path, rows):
    with pytest.warns(match=r"waits for obstacle 1 \('mug'\), which is at 0.\d\d, 0.") as said:
        done = run(tmp_path, lambda time: [ON_THE_GOAL] * (time < 3.5), 4.5, rows=rows)
    assert len(said) == 1
    assert done.summary["verdict"] == "clean"
    assert np.abs(done.ticks().command[3600] - GOAL).max() > 0.1
    assert done.ticks().command[-1] == pytest.approx(GOAL, abs=1e-3)
    _, first, *_, last = open_run(done.folder).obstacle_lists()
    assert first[2].sightings[0].obstacle.to_json() == ON_THE_GOAL.to_json()
    assert last[2].sightings == ()


@pytest.mark.parametrize("silence", ["none", "error", "old"])
def test_a_tracker_that_fails_stops_the_arm_until_it_is_back(tmp_path, silence):
    def tracker(time):
        if not 0 < time < 2.5:
            return []
        return {"none": lambda: None, "error": lambda: 1 / 0, "old": lambda: ([], 0.6)}[silence]()

    with pytest.warns(UserWarning) as said:  # noqa: PT030
        done = run(tmp_path, tracker, 3.5, speed=0.2)
    assert any("no obstacles came from the tracker" in str(each.message) for each in said)
    assert [stop["cause"] for stop in done.summary["stops"]] == ["obstacles"]
    ticks = done.ticks()
    assert (ticks.command[1000] == ticks.command[2700]).all()
    assert abs(ticks.command[-1, 0] - ticks.command[2700, 0]) > 0.3


def test_a_profile_can_require_them_even_after_the_feeder_has_left(tmp_path):
    strict = having(obstacles={"required": True})
    with pytest.warns(UserWarning, match="requires obstacles"):
        assert fastest(run(tmp_path, None, 0.3, strict)) == 0
    for robot, moves in (strict, False), (SO, True):
        with Arm(robot, virtual_time=True, ideal=True, out=tmp_path / str(moves)) as arm:
            arm.set_obstacles([ON_THE_GOAL])
            arm.sleep(0.05)
            arm.set_obstacles(None)
            with pytest.warns(UserWarning, match="requires") if not moves else nullcontext():
                for _ in range(40):
                    arm.send_action(GOAL)
                    arm.sleep(0.02)
            assert np.allclose(arm.command, GOAL if moves else SO.home, atol=0.01)


def test_a_slow_move_goes_round_a_box_and_waits_slowly_for_one_on_its_goal(tmp_path):
    def tracker(time):
        return [BOX, *[ON_THE_GOAL] * (1 < time < 8)]

    with Arm(SO, virtual_time=True, ideal=True, out=tmp_path / "run", obstacles=tracker) as arm:
        arm.move_to(GOAL)
        assert arm.get_observation().time > 8
    assert arm.run.summary["verdict"] in ("clean", "stopped")
    assert BOX.distance(tips(arm.run)).min() > 0.02
    assert fastest(arm.run) < 2


def test_a_slow_move_gives_up_with_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr("tickguard._live.arm.WAIT_S", 0.5)
    with Arm(SO, virtual_time=True, ideal=True, out=tmp_path / "run") as arm:
        arm.set_obstacles([], name="my camera")
        with pytest.raises(TickguardError, match="from my camera"), pytest.warns(match="waits"):
            arm.move_to(GOAL)


def test_in_real_time_the_first_motion_already_has_its_obstacles(tmp_path):
    robot = having(timing=PATIENT, obstacles={"lapse_ms": 60_000})
    with Arm(robot, ideal=True, out=tmp_path / "run", obstacles=lambda _: [ON_THE_GOAL]) as arm:
        arm.move_to(SO.home + np.eye(6)[0] / 20)
    assert arm.run.summary["verdict"] == "clean"


def test_an_arm_whose_tracker_has_yet_to_speak_stays(tmp_path):
    with Arm(SO, virtual_time=True, out=tmp_path / "run", obstacles=lambda _: None) as arm:
        arm.send_action(GOAL)
        with pytest.warns(match="from the tracker"):
            arm.sleep(0.2)
    assert fastest(arm.run) == 0


def test_a_reset_waits_too(tmp_path):
    times = itertools.count()
    with session(
        tmp_path, ideal=True, obstacles=lambda _: [ON_THE_GOAL] * (next(times) < 140)
    ) as parts:
        loop, control = parts
        control.reset(GOAL)
        assert (next(times) > 140, loop.command) == (True, pytest.approx(GOAL, abs=1e-4))


def test_what_closes_in_violates_nothing_but_a_command_that_goes_deeper_does(tmp_path, monkeypatch):
    def sudden(time):
        return [Obstacle.sphere(MIDDLE, 0.1, speed=1)] * (time > 0.2)

    assert run(tmp_path / "a", sudden, 1, speed=0.5).summary["verdict"] == "stopped"
    body = feed.obstacles_body
    monkeypatch.setattr(
        feed, "obstacles_body", lambda t, sent: body(t, sent._replace(sightings=()))
    )
    done = run(tmp_path / "b", lambda _: [BOX], 1, host_filter=False)
    assert [problem["kind"] for problem in done.summary["problems"]] == ["obstacle"]
    assert "deeper into a live obstacle" in command("check", done.folder, status=1).stdout


def test_motion_on_a_list_that_has_lapsed_is_a_violation(tmp_path, monkeypatch):
    body = feed.obstacles_body
    monkeypatch.setattr(feed, "obstacles_body", lambda t, sent: body(t, sent._replace(evidence=0)))
    done = run(tmp_path, lambda _: ([], 0.6), 0.1)
    assert [problem["kind"] for problem in done.summary["problems"]] == ["obstacle_lapse"]


@pytest.mark.parametrize(
    ("tracker", "cause"),
    [
        ([BOX], "should be a function"),
        (lambda _: BOX, "should be a list of tickguard.Obstacle, not Obstacle"),
        (lambda _: [(0, 0, 0)], r"and holds \(0, 0, 0\)"),
        (lambda _: itertools.repeat(BOX), "over 256"),
        (lambda _: ([], -1), "age: -1 is not 0 to"),
        (list, "TypeError"),
        (lambda _: [Obstacle.sphere((250, 0, 100), 0.03, speed=0)], "center: 250 .* in metres"),
        (lambda _: [Obstacle.sphere((0, np.nan, 0), 0.03, speed=0)], "center: nan"),
        (lambda _: [Obstacle.sphere((0, 0), 0.03, speed=0)], "center: should be 3 numbers"),
        (lambda _: [Obstacle.sphere((0, 0, 0), "1", speed=0)], "radius: should be a number"),
        (lambda _: [Obstacle.capsule(np.eye(3), 0.1, speed=0)], "ends: should be 2 by 3"),
        (lambda _: [Obstacle.sphere((0, 0, 0), 0.1, speed=1600)], "speed: 1600 .* in m/s"),
        (lambda _: [Obstacle.block((0, 0, 0), (1, -1, 1), speed=0)], "size: -1"),
        (lambda _: [Obstacle.block((0, 0, 0), (1, 1, 1), rpy=(90, 0, 0), speed=0)], "radians"),
        (lambda _: [Obstacle((0, 0, 0), (1, 1, 1), np.ones((3, 3)), 0, 0)], "rotation"),
    ],
)
def test_a_bad_tracker_is_refused_before_anything_moves(tmp_path, tracker, cause):
    with pytest.raises(InputError, match=cause):
        run(tmp_path, tracker, 1)
    assert not (tmp_path / "run").exists()


def test_a_profile_without_slots_is_told_how_to_get_them(tmp_path):
    with pytest.raises(InputError, match=r"no slots.*\[obstacles\]"):
        Arm("arm8", virtual_time=True, obstacles=lambda _: [])
    bare = having(barrier=[], shape=[], obstacles={"slots": 1})
    done = run(tmp_path, lambda _: [ON_THE_GOAL, BOX], 1, bare)
    assert min(ON_THE_GOAL.distance(tips(done))) > 0
    assert (done.summary["verdict"], fastest(done) > 0.5) == ("clean", True)


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[3] / "docs/obstacles.md").read_text()
    code = re.search(r"A tracker of your own\s+```python\n(.*?)```", page, re.S)[1].replace(
        "seconds=5", "seconds=0.5"
    )
    exec(code, names := {})
    assert names["run"].summary["verdict"] in ("clean", "stopped")


def test_a_client_feeds_a_daemon_and_its_silence_outlasts_a_restart_of_the_governor(tmp_path):
    write_profile(having(timing=PATIENT), tmp_path / "arm.toml")
    with running(
        tmp_path, "--robot", tmp_path / "arm.toml", "--policy", "demo", "--ideal"
    ) as daemon:
        daemon.client.set_obstacles([BOX], age=0.6, name="mine")
        (shown,) = daemon.until(lambda status: status["obstacles"])["obstacles"]
        assert (shown.pop("age_ms") >= 600, shown) == (True, BOX.to_json())
        with pytest.raises(InputError, match="radius"):
            daemon.client.request("obstacles", obstacles=[BOX.to_json() | {"radius": -1}])
        os.kill(daemon.client.status()["governor"]["pid"], signal.SIGKILL)
        daemon.until(lambda s: s["governor"]["restarts"] and s["state"] == "DISARMED")
        daemon.until(lambda s: s["armed"] or daemon.client.arm(acknowledge=True))
        daemon.until(lambda s: s["cause"] == "obstacles" and "from mine" in s["text"])
        wait(lambda: daemon.client.set_obstacles([], name="mine")["state"] == "TRACK")

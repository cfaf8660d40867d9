"""Evaluations with a person, in real time: on simulated servos behind a pty, and in a browser."""

import json
import os
import subprocess
import time
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect

import tickguard as api
from tests.arm_kit import bench_arm
from tests.command import COMMAND, tickguard
from tests.daemon_kit import PATIENCE_S, wait

HOME = api.load_profile("so101").home
POLICIES = """
import numpy as np, tickguard
home = tickguard.load_profile("so101").home
def turn(seen):
    return home - [0.2, 0, 0, 0, 0, 0]
def stumble(seen):
    if 0.1 < seen.time < 0.4:
        raise ValueError("secret_b stumbles")
    return home
secret_a, secret_b = tickguard.FunctionPolicy(turn, 10), tickguard.FunctionPolicy(stumble, 10)
"""


class Session:
    def __init__(self, process, keyboard):
        self.process, self._keyboard, self.said = process, keyboard, ""

    def hear(self, words):
        for line in self.process.stderr:
            self.said += line
            if words in line:
                return line
        pytest.fail(f"it never said '{words}', only: {self.said}")

    def type(self, keys, after=""):
        if after:
            self.hear(after)
        os.write(self._keyboard, keys)


@contextmanager
def evaluating(folder, names, *flags):
    (folder / "secret.py").write_text(POLICIES)
    policies = [f"--policy=python:{folder / 'secret.py'}:secret_{name}" for name in names]
    command = [*COMMAND, "eval", *policies, "--json", "--out", folder / "e", *flags]
    keyboard, terminal = os.openpty()
    pipes = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = os.environ | {"BROWSER": "true"}
    with subprocess.Popen(list(map(str, command)), env=environment, **pipes) as process:
        try:
            yield Session(process, keyboard)
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)


def test_on_a_real_arm_each_move_waits_for_enter_and_a_fault_for_a_person(tmp_path):
    flags = "--episodes", 3, "--seconds", 0.6, "--socket", tmp_path / "s"
    with bench_arm(tmp_path) as arm, evaluating(tmp_path, "a", *arm.flags, *flags) as session:
        session.hear("Press Enter to move to the start of episode 1")
        time.sleep(0.4)
        assert sum(servo.writes for servo in arm.servos) == 0
        session.type(b"\n")
        session.hear("Set a new scene")
        time.sleep(0.4)
        status, start = api.Client(tmp_path / "s").status(), arm.pose
        assert (status["armed"], status["torque"], status["state"]) == (False, True, "HOLD")
        session.type(b"\n")
        session.type(b"+", after="The time is up")
        session.hear("Press Enter to move to the start of episode 2")
        assert arm.pose[0] == pytest.approx(HOME[0] - 0.2, abs=0.03)
        session.type(b"\n")
        session.hear("Set a new scene")
        arm.servos[1].put(63, "B", 90)  # its temperature
        wait(lambda: api.Client(tmp_path / "s").status()["hazard"])
        session.type(b"\n")
        session.hear("Not at the start")
        session.type(b" ", after="See to the arm")
        session.hear("resumes it")
        assert session.process.wait(PATIENCE_S) == 130
        assert all(servo.torque for servo in arm.servos)
    (episode,) = api.open_evaluation(tmp_path / "e").episodes
    assert episode["success"]
    assert start == pytest.approx(episode["start"], abs=0.01)
    assert [each.outcome for each in api.open_run(tmp_path / "e").episodes()] == ["success"]


@pytest.mark.filterwarnings("ignore:so101 has no table")
def test_on_a_real_arm_a_blocked_joint_fails_the_episode_and_then_needs_a_person(tmp_path):
    far = api.FunctionPolicy(lambda _: HOME - np.array([1.2, 0, 0, 0, 0, 0]), 10)
    with bench_arm(tmp_path) as arm:
        shaft = arm.servos[0].shaft
        options = {"drives": arm.drive, "calibrations": arm.calibration, "out": tmp_path / "e"}
        options |= {"episodes": 2, "spread": 0, "ask": False, "success": lambda _: False}
        shaft.obstacle = shaft.position - 150
        with pytest.raises(api.TickguardError, match="see to the arm, then add --acknowledge"):
            api.evaluate(arm.robot, far, **options)
        assert arm.pose[0] < HOME[0] - 0.1
    (episode,) = api.open_evaluation(tmp_path / "e").episodes
    assert episode["cause"] in ("contact", "following_error")


@pytest.mark.filterwarnings("ignore:so101 has no table")
def test_without_anyone_to_press_enter_nothing_moves_and_no_folder_is_left(tmp_path, monkeypatch):
    with bench_arm(tmp_path) as arm, open(os.devnull) as nobody:  # noqa: PTH123
        monkeypatch.setattr("sys.stdin", nobody)
        place = {"drives": arm.drive, "calibrations": arm.calibration, "out": tmp_path / "e"}
        with pytest.raises(api.InputError, match="nobody can press Enter"):
            api.evaluate(arm.robot, api.FunctionPolicy(lambda _: HOME, 10), success=bool, **place)
    assert sum(servo.writes for servo in arm.servos) == 0
    assert not (tmp_path / "e").exists()


def test_in_the_live_view_a_person_runs_and_judges_two_policies_blind(tmp_path, watched_page):
    page, _, errors = watched_page
    flags = "--episodes", 1, "--seconds", 0.8, "--view", "--socket", tmp_path / "s"
    client, shown = api.Client(tmp_path / "s"), []
    with bench_arm(tmp_path) as arm, evaluating(tmp_path, "ab", *arm.flags, *flags) as session:
        page.route("**/stage.js", lambda route: route.abort())  # drawing in software is slow
        page.goto(session.hear("Live view").split()[-1])
        for scene in ("Set a new scene", "as it was last time"):
            for question in ("Press Arm to move", scene):
                expect(page.locator("#advice")).to_contain_text(question, timeout=PATIENCE_S * 1000)
                page.locator("#arm").press("Enter")
            wait(lambda: shown.append(client.status()) or "time is up" in shown[-1]["advice"])
            with pytest.raises(api.TickguardError, match="by itself"):
                client.arm()
            shown.append(page.inner_text("body"))
            shown.append(tickguard("status", "--socket", client.socket).stdout)
            moved = arm.pose[0] < HOME[0] - 0.1
            page.get_by_role("button", name="Success" if moved else "Failure").click()
        session.hear("Episode 2:")
        output, later = session.process.stdout.read(), session.process.stderr.read()
    assert "secret" not in session.said + json.dumps(shown)
    assert "secret_b stumbles" in later
    assert "has no table" in session.said  # what bears on safety is not held back
    assert [each["successes"] for each in json.loads(output)["policies"]] == [1, 0]
    assert [error for error in errors if "stage.js" not in error] == []

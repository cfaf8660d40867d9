"""An operator's day at a daemon: from its page, its commands and a run's terminal."""

import json
import os
import subprocess

import pytest
from playwright.sync_api import expect

from tests.command import COMMAND, summary_of, tickguard
from tests.daemon_kit import PATIENCE_S, running, write_policy, write_robot
from tickguard import InputError, TickguardError
from tickguard.app_processor.record import open_run

expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    flags = "--leader", "keyboard", "--view"
    with running(tmp_path_factory.mktemp("c"), *flags, stdout=subprocess.DEVNULL) as daemon:
        yield daemon


def commands(status):
    return [joint["command"] for joint in status["joints"].values()]


def test_the_page_takes_over_jogs_marks_and_resets(daemon, page):
    page.goto(daemon.moving()["view"])
    panel = page.get_by_role("region", name="In control")
    expect(panel).to_contain_text("The policy")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Episode")).to_contain_text("is running")
    page.keyboard.press("p")
    expect(panel).to_contain_text("You")
    tick = daemon.client.status()["tick"]
    before = commands(daemon.until(lambda s: s["tick"] > tick + 300))
    after = daemon.until(lambda s: page.keyboard.press("q") or (commands(s)[0] > before[0] and s))
    assert commands(after)[1] == before[1]
    page.keyboard.press("-")
    expect(page.get_by_role("region", name="Episode")).to_contain_text("Failures: 1.")
    panel.get_by_role("button", name="Reset to home").click()
    expect(panel).to_contain_text("Held for a start")
    assert commands(daemon.client.status()) == pytest.approx([0.5, 0.5], abs=1e-4)
    panel.get_by_role("button", name="Run the policy").click()
    daemon.until(lambda s: commands(s)[0] < 0.45)


def test_the_commands_reset_a_disarmed_arm_and_hand_it_round(daemon):
    def order(*words):
        return json.loads(tickguard(*words, "--socket", daemon.client.socket, "--json").stdout)

    daemon.client.stop()
    pose = [round(position, 1) for position in commands(daemon.client.disarm())]
    status = order("reset", "--pose", ",".join(map(str, pose)))
    assert (status["armed"], status["control"]["who"]) == (True, "reset")
    assert commands(status) == pytest.approx(pose, abs=1e-4)
    assert daemon.client.arm()["control"]["who"] == "policy"
    assert order("take-over")["control"]["who"] == "operator"
    assert order("hand-back")["control"]["who"] == "policy"


@pytest.mark.parametrize("pose", [[0.5], [0.5, 99.0], [0.5, float("nan")]])
def test_a_bad_pose_moves_nothing(daemon, pose):
    daemon.client.stop()
    with pytest.raises(InputError, match="pose"):
        daemon.client.reset(pose)
    daemon.stays_still(50)


@pytest.mark.parametrize("command", ["reset", "take_over", "hand_back"])
def test_an_order_that_a_stop_has_overtaken_is_refused(daemon, command):
    seen = daemon.client.status()["stamp"]
    daemon.client.stop()
    with pytest.raises(TickguardError, match="a stop came after"):
        daemon.client.request(command, answers=seen)
    daemon.stays_still(50)


def test_a_run_takes_the_same_keys_from_its_terminal(tmp_path):
    keyboard, terminal = os.openpty()
    flags = ["--robot", write_robot(tmp_path), "--policy", write_policy(tmp_path / "circle")]
    flags += ["--sim", "--leader", "keyboard", "--out", tmp_path / "run"]
    pipes = {"stdin": terminal, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "run", *flags], text=True, **pipes) as host:
        try:
            for cue, keys in (("TRACK", b"\np"), ("the operator has", b"+"), ("success", b" ")):
                assert any(cue in line for line in host.stderr)
                os.write(keyboard, keys)
            assert host.wait(PATIENCE_S) == 0
        finally:
            host.kill()
    os.close(keyboard)
    os.close(terminal)
    events = [
        e.text for e in open_run(tmp_path / "run").events() if e.kind in ("episode", "control")
    ]
    assert events == ["episode 1: start", "operator", "episode 1: success"]
    assert summary_of(tmp_path / "run")["ended_by"] == "interrupt"

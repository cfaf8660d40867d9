"""The terminal, summary.json, the report, `check` and the exit status give one verdict."""

import json
import os
import resource
import shlex
import signal
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

import tickguard as api
from tests.command import summary_of, tickguard
from tickguard._assembly import Assembly, Setup
from tickguard._runs import record_run

EXAMPLES = Path(__file__).parents[2] / "examples"
ROBOT = EXAMPLES / "two_joints.toml"


def agree(folder, verdict):
    assert summary_of(folder)["verdict"] == verdict
    assert f"<h1>Verdict: {verdict}." in (folder / "report.html").read_text("utf-8")
    for command in ("report", "check"):
        done = tickguard(command, folder, status=int(verdict in ("violated", "incomplete")))
        assert f"Verdict: {verdict}." in done.stdout
    return done.stdout


def hold(observation):
    return np.tile(observation.state[-1], (20, 1))


def test_a_run_without_motion_is_incomplete(tmp_path):
    flags = "--robot so101 --policy demo --sim --virtual-time --seconds 0.2 --latency-ms 900"
    done = tickguard("run", *flags.split(), "--out", tmp_path, status=1)
    assert "Verdict: incomplete. No motion was ever admitted." in done.stdout
    agree(tmp_path, "incomplete")


def test_a_failure_that_only_a_campaign_sees_is_violated_and_replays_from_anywhere(tmp_path):
    flags = "--broken no-sequence --kind repeat --trials 1 --out found --json"
    done = tickguard("campaign", "--robot", ROBOT, *flags.split(), status=1, cwd=tmp_path)
    (failure,) = json.loads(done.stdout)["failures"]
    agree(tmp_path / "found" / failure["scenario"].removesuffix(".toml"), "violated")
    (tmp_path / "elsewhere").mkdir()
    again = tickguard(*shlex.split(failure["replay"])[1:], status=1, cwd=tmp_path / "elsewhere")
    assert "1 violation in 1 trial" in again.stdout


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("victim", ["governor", "policy", "asked"])
def test_a_process_that_dies_unasked_makes_a_run_with_faults_incomplete(tmp_path, victim):
    faults = ["crash@0.1" if victim == "asked" else "drop@0+0.1"]
    setup = Setup(robot="so101", policy="demo", faults=faults, virtual_time=victim != "governor")
    assembly, open_loop = Assembly(setup), Assembly.open_loop

    def kill(loop):
        if victim != "asked" and loop.start_tick and loop.tick > loop.start_tick:
            child = loop.transport.child or loop.supervisor.latest.source.health().child
            os.kill(child.pid, signal.SIGKILL)
            child.wait(60)
            loop.watchers.remove(kill)

    def watched(stack: ExitStack, *arguments):
        loop = open_loop(assembly, stack, *arguments)
        loop.watchers.append(kill)
        return loop

    assembly.open_loop = watched
    run = record_run(assembly, assembly.open_policy, {"command": "run"}, out=tmp_path, seconds=0.4)
    deaths = {problem["kind"] for problem in run.summary["problems"] if "died" in problem["text"]}
    assert deaths == {victim} - {"asked"}
    assert (run.summary["verdict"] == "incomplete") == (victim != "asked")


def test_a_policys_exception_is_shown_everywhere(tmp_path):
    def fragile(observation):
        if observation.time > 0.2:
            raise KeyError("wrist camera")
        return hold(observation)

    policy = api.FunctionPolicy(fragile, rate_hz=30)
    with pytest.warns(UserWarning, match=r"KeyError\('wrist camera'\) .*test_verdict.py, line"):
        run = api.run(ROBOT, policy, seconds=1.5, virtual_time=True, out=tmp_path)
    assert "wrist camera" in run.summary["policy_error"]
    assert "The policy failed: KeyError('wrist camera')" in agree(tmp_path, "stopped")
    assert "wrist camera" in (tmp_path / "report.html").read_text("utf-8").partition("</header>")[0]


@pytest.mark.parametrize(("room", "verdict"), [(9000, "incomplete"), (1_000_000, "clean")])
def test_a_disk_that_fills_once_the_arm_has_run_is_no_bad_input(tmp_path, room, verdict):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    flags = "--robot", ROBOT, "--virtual-time", "--out", tmp_path
    done = tickguard("replay", EXAMPLES / "two_joints.csv", *flags, status=1, preexec_fn=limit)
    assert f"the arm has run, and the verdict is {verdict}" in done.stderr


@pytest.mark.parametrize("flags", [(), ("--no-host-filter",)])
def test_what_a_barrier_altered_is_put_down_to_it(tmp_path, flags):
    profile = api.load_profile("so101")
    poses = profile.home + np.outer(np.linspace(0, 0.5, 30), [0, 1, 0, 0, 0, 0])
    log, out = tmp_path / "down.csv", tmp_path / "run"
    np.savetxt(log, poses, delimiter=",", header=",".join(profile.names), comments="")
    line = "--robot", "so101", "--rate", 30, "--virtual-time", "--out", out
    assert "barrier table" in tickguard("replay", log, *line, *flags).stdout
    joints = summary_of(out)["joints"]
    assert (joints["shoulder_lift"]["barriers"], joints["gripper"]["barriers"]) == (["table"], [])
    assert joints["shoulder_lift"]["limited_ticks"]["braking"] == 0


def test_a_drawing_replaces_only_an_earlier_drawing(tmp_path):
    page = tmp_path / "arm.html"
    for robot in ("panda", "so101"):
        tickguard("profile", "show", robot, "--out", page)
    page.write_text("<p>mine</p>")
    tickguard("profile", "show", "so101", "--out", page, status=2)
    assert page.read_text() == "<p>mine</p>"

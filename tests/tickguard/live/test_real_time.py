"""`Arm` in real time, on simulated servos, a board's firmware and a drive of the user's."""

import io
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import tickguard
from tests.arm_kit import bench_arm
from tests.board_cables import Cables
from tests.daemon_kit import wait, write_robot
from tickguard import Arm, Client, InputError, TickguardError
from tickguard.firmware_sim.boards.unix.process import running_unix
from tickguard.protocol.robot.envelope import Envelope
from tickguard.safety_mcu.firmware.boards import NUCLEO
from tickguard.safety_mcu.firmware.build import Firmware

SCRIPT = """
import sys, tickguard

class Echo(tickguard.PythonDrive):  # as in a notebook: no other process can import it
    at = list(tickguard.load_profile(sys.argv[1]).home)
    def read(self): return self.at
    def write(self, positions): self.at = positions
    def torque(self, on): pass

def go(arm):
    assert not [name for name in sys.modules if name.startswith("tickguard.hil")]
    while arm.pose[0] > arm.profile.home[0] - 0.1:
        arm.send_action(arm.profile.home - [0.1 * arm.get_observation().time, 0, 0, 0, 0, 0])
        arm.pace(50)
    print("moving", flush=True)
    while sys.argv[3] != "forget":
        arm.send_action(arm.profile.home - [0.1 * arm.get_observation().time, 0, 0, 0, 0, 0])

arm = tickguard.Arm(sys.argv[1], drives=Echo, out=sys.argv[2])
if sys.argv[3] == "forget":
    go(arm)
else:
    with arm:
        go(arm)
"""


def test_servos_follow_a_second_host_is_refused_and_torque_goes_off_on_request(tmp_path):
    with bench_arm(tmp_path) as bench:
        place = {"drives": bench.drive, "calibrations": bench.calibration}
        with Arm(bench.robot, out=tmp_path / "run", **place) as arm:
            with pytest.raises(InputError, match="end that run"):
                Arm(bench.robot, out=tmp_path / "second", **place)
            goal = arm.profile.home - [0.2, 0, 0, 0, 0, 0]
            arm.move_to(goal)
            assert bench.pose == pytest.approx(goal, abs=0.01)
            arm.close(release=True)
        assert not any(servo.torque for servo in bench.servos)
    assert (arm.run.summary["problems"], arm.run.summary["released"]) == ([], True)
    assert not (tmp_path / "second").exists()


@pytest.mark.usefixtures("micropython")
def test_on_a_board_an_operator_can_stop_it_and_its_fault_needs_acknowledging(tmp_path):
    robot, socket = write_robot(tmp_path), tmp_path / "s"
    firmware = Firmware(Envelope(tickguard.load_profile(robot)), NUCLEO, "model")
    with Cables(running_unix(firmware)) as cables:
        with Arm(robot, port=cables.link, faults="estop@0.2+0.1", out=tmp_path / "a") as arm:
            wait(lambda: "emergency stop" in arm.stopped)
        served = {"port": cables.link, "socket": socket, "out": tmp_path / "b"}
        with pytest.raises(InputError, match=r"emergency stop opened.*--acknowledge"):
            Arm(robot, **served)
        with Arm(robot, acknowledge=True, **served) as arm:
            arm.move_to([0.4, 0.6])
            assert Client(socket).stop()["joints"]["elbow"]["measured"] == pytest.approx(
                0.6, abs=0.01
            )
            with pytest.raises(TickguardError, match="asked for a stop"):
                arm.send_action([0, 0])
    assert arm.run.ticks().command[-1] == pytest.approx([0.4, 0.6], abs=1e-3)
    assert "host" not in [problem["kind"] for problem in arm.run.summary["problems"]]


def test_unanswered_it_is_never_armed_and_leaves_no_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    with bench_arm(tmp_path) as bench:
        place = {"drives": bench.drive, "calibrations": bench.calibration}
        with pytest.raises(InputError, match="nobody can press Enter"):
            Arm(bench.robot, out=tmp_path / "run", ask=True, **place)
        assert not any(servo.torque for servo in bench.servos)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("ending", "ended_by"),
    [("SIGINT", "interrupt"), ("SIGKILL", "error"), ("forget", "close"), ("SIGSTOP", "stop")],
)
def test_however_a_script_ends_the_arm_brakes_and_its_record_is_whole(tmp_path, ending, ended_by):
    with bench_arm(tmp_path) as bench:
        robot, out = bench.robot, tmp_path / "run"
    robot.write_text(robot.read_text().replace("resume_ms = 10000", "resume_ms = 100"))
    command = [sys.executable, "-c", SCRIPT, robot, out, ending]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as script:
        assert script.stdout.readline() == b"moving\n", script.stderr.read()
        if ending != "forget":
            os.kill(script.pid, getattr(signal, ending))
        if ending == "SIGSTOP":
            time.sleep(4)  # past the lease, and past the heartbeat
            os.kill(script.pid, signal.SIGCONT)
        said = script.stderr.read().decode()  # the host has the pipe too, until it ends
    summary, ticks = tickguard.open_run(out).summary, tickguard.open_run(out).ticks()
    assert (summary["ended_by"], summary["stop_confirmed"]) == (ended_by, True), said
    assert [problem["kind"] for problem in summary["problems"]] == ["host"] * (ending == "SIGKILL")
    assert (out / "report.html").exists()
    assert np.ptp(ticks.command[:, 0]) > 0.1
    assert "heartbeat" not in summary["stop_causes"]
    assert ("no action on a fresh observation" in said) == (ending == "SIGSTOP")

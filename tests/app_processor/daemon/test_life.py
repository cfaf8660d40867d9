"""How a daemon starts and ends, and where its arm may be."""

import os
import shutil
import signal
import socket
import subprocess
import threading

import psutil
import pytest

from tests.app_processor.policies.folders import save_graph, save_manifest
from tests.arm_kit import PATIENT, bench_arm
from tests.command import check_trace, summary_of, tickguard
from tests.daemon_kit import assemble, has_ended, running, wait, write_policy, write_robot
from tickguard import Client, InputError
from tickguard.app_processor.daemon import logfile
from tickguard.app_processor.daemon.systemd import UNITS, unit_text
from tickguard.app_processor.record import open_run
from tickguard.app_processor.record.sink import Sink
from tickguard.protocol import wire
from tickguard.protocol.robot.envelope import load_profile
from tickguard.protocol.robot.profile import BUILT_IN


def test_sigterm_brakes_then_exits_and_systemd_is_told(tmp_path, shared):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(60)
        asked = {"NOTIFY_SOCKET": str(tmp_path / "notify"), "WATCHDOG_USEC": "5000000"}
        with running(tmp_path, env=os.environ | asked) as daemon:
            assert [systemd.recv(100), systemd.recv(100)] == [b"READY=1", b"WATCHDOG=1"]
            daemon.moving()
            children = psutil.Process(daemon.process.pid).children()
    assert daemon.process.returncode == 0
    assert all(map(has_ended, children))
    assert not daemon.client.socket.exists()
    summary = summary_of(daemon.out)
    assert (summary["final_state"], summary["stop_confirmed"]) == ("HOLD", True)
    assert (daemon.out / "report.html").is_file()
    check_trace(shared, daemon.out, tmp_path / "robot.toml")


@pytest.mark.filterwarnings("ignore:.*did not finish")
def test_after_sigkill_the_governor_stops_in_time_and_the_record_is_whole(tmp_path, shared):
    with running(tmp_path, "--view", stdout=subprocess.DEVNULL) as daemon:
        daemon.moving()
        children = psutil.Process(daemon.process.pid).children()
        daemon.process.kill()
    assert len(children) == 3
    wait(lambda: all(map(has_ended, children)))
    trace = open_run(daemon.out).trace()
    assert (trace.word(wire.STATE)[-1], trace.word(wire.CAUSE)[-1]) == (
        wire.FAULT,
        wire.CAUSE_HEARTBEAT,
    )
    assert trace.evidence_age[trace.word(wire.STATE) == wire.TRACK].max() <= 1500
    check_trace(shared, daemon.out, tmp_path / "robot.toml")


def test_on_servos_it_holds_their_port_and_leaves_torque_on(tmp_path):
    with bench_arm(tmp_path) as arm:
        with running(tmp_path, *arm.flags, "--policy", "demo-flow") as daemon:
            assert not any(servo.torque for servo in arm.servos)
            second = {"socket": tmp_path / "2", "out": tmp_path / "run2"}
            with pytest.raises(InputError, match="another host has the port"):
                assemble(arm.robot, port=arm.wiring.table.port, **second).__enter__()
            found = arm.pose
            daemon.moving()
            wait(lambda: abs(arm.pose - found).max() > 0.05)

            os.kill(daemon.client.status()["governor"]["pid"], signal.SIGKILL)
            daemon.until(lambda status: status["governor"]["restarts"])
            assert daemon.stays_still()["state"] == "DISARMED"
            assert all(servo.torque for servo in arm.servos)
            assert "may fall" in tickguard("disarm", "--socket", daemon.client.socket).stderr
            wait(lambda: not any(servo.torque for servo in arm.servos))
            daemon.moving()

            arm.servos[1].alarms = 1
            cause = daemon.until(lambda status: status["state"] == "FAULT")["cause"]
            arm.servos[1].alarms = 0
            os.kill(daemon.stays_still()["governor"]["pid"], signal.SIGKILL)
            daemon.until(lambda status: status["governor"]["restarts"] == 2)
            assert [daemon.stays_still()[key] for key in ("state", "cause")] == ["FAULT", cause]
            daemon.moving()
        assert all(servo.torque for servo in arm.servos)
        assert "the verdict is incomplete" in (daemon.out / "log.jsonl").read_text()


def test_a_disk_that_hangs_holds_up_neither_motion_nor_a_stop(tmp_path, monkeypatch):
    stuck, freed = threading.Event(), threading.Event()

    def hang(*_):
        stuck.set()
        freed.wait()

    robot, policy = write_robot(tmp_path), write_policy(tmp_path / "circle")
    places = {"socket": tmp_path / "s", "out": tmp_path / "run"}
    with assemble(robot, policy=str(policy), sim=True, **places) as daemon:
        monkeypatch.setattr(Sink, "flush", hang)
        monkeypatch.setattr(logfile, "_append", hang)
        loop = threading.Thread(target=daemon.run)
        loop.start()
        try:
            client = Client(daemon.socket)
            wait(stuck.is_set)
            client.arm()
            wait(lambda: client.status()["link"]["chunks_admitted"] > 15)
            assert client.stop()["cause"] == "stop"
        finally:
            freed.set()
            daemon.loop.interrupt()
            loop.join()


def test_a_policy_sees_its_camera(tmp_path):
    (tmp_path / "eye").mkdir()
    save_graph(
        tmp_path / "eye" / "model.onnx",
        "float[1,1,6] state, float[1,3,8,8] front",
        "light = ReduceMean<keepdims=0>(front) step = Mul(light, ramp) out = Add(state, step)",
        "float[1,40,6] out",
        ramp=[[row / 100] + [0.0] * 5 for row in range(40)],
    )
    joints = list(load_profile("so101").names)
    cameras = [{"name": "front"}]
    save_manifest(tmp_path / "eye", kind="direct", horizon=40, joints=joints, camera=cameras)
    (tmp_path / "arm.toml").write_text((BUILT_IN / "so101.toml").read_text() + PATIENT)
    flags = ["--robot", tmp_path / "arm.toml", "--policy", tmp_path / "eye"]
    with running(tmp_path, *flags, "--camera", "front=sim:front") as daemon:
        for _ in range(2):  # each arming calls the policy from a new thread
            daemon.moving()  # as it would not in the dark
            daemon.client.stop()


@pytest.mark.parametrize("name", UNITS)
def test_systemd_takes_the_unit(name, tmp_path, require):
    require(shutil.which("systemd-analyze"), "systemd is not installed")
    text = unit_text(name)
    (tmp_path / UNITS[name]).write_text(text)
    instance = tmp_path / UNITS[name].replace("@", "@robot")
    command = ["systemd-analyze", "verify", instance]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
    assert {"User=%i", "LimitRTPRIO=80", "NoNewPrivileges=yes"} <= set(text.splitlines())
    # The user's models and Hugging Face token are found through HOME and XDG_CACHE_HOME.
    assert "\nEnvironment=" not in text


def test_it_takes_a_speed_and_warns_of_arming_inside_a_barrier(tmp_path):
    text = (BUILT_IN / "so101.toml").read_text().replace("offset = 0.0", "offset = 0.08")
    (tmp_path / "arm.toml").write_text(text + PATIENT)
    flags = ["--robot", tmp_path / "arm.toml", "--policy", "demo", "--speed", 0.5]
    with running(tmp_path, *flags) as daemon:
        assert daemon.client.request("profile")["joint"][0]["max_velocity"] == 4.7 / 2
        with pytest.raises(InputError, match="would be inside 'table'"):
            daemon.client.reset([0, 1.7, 0, 0, 0, 0])
        assert not daemon.client.status()["armed"]
        armed = tickguard("arm", "--socket", daemon.client.socket)
    assert "mm inside barrier 'table'" in armed.stderr

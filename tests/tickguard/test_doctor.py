import grp
import json
import os
import termios
import threading
import tty
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.arm_kit import bench_arm, write_calibration
from tests.command import tickguard
from tests.daemon_kit import write_robot
from tickguard import _doctor as doctor
from tickguard.app_processor.daemon.claims import claim_port
from tickguard.app_processor.policies import FunctionPolicy
from tickguard.app_processor.runtime import loop
from tickguard.app_processor.runtime.sources import PolicySource
from tickguard.firmware_sim.arm.rig import Rig, World
from tickguard.protocol.line import Line, SerialLine
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.safety_mcu.core.governor import Governor
from tickguard.safety_mcu.ports.linux.loop import LinuxPort


class Uart(Line):
    """A pty on which nothing makes sense unless the other end has chosen the same baud."""

    def __init__(self, master, baud):
        super().__init__(master)
        self._agrees = lambda: termios.tcgetattr(master)[4] == getattr(termios, f"B{baud}")

    def write(self, data):
        super().write(data if self._agrees() else bytes(data)[::2])


@contextmanager
def serving(robot, line):
    envelope = Envelope(load_profile(robot))
    port = LinuxPort(Governor(envelope.words), line, Rig(envelope, World(start=(0.5, 0.5))))
    thread = threading.Thread(target=port.run)
    thread.start()
    try:
        yield
    finally:
        port.leaving = True
        thread.join()
        line.close()


@contextmanager
def governing(robot):
    master, slave = os.openpty()
    tty.setraw(slave)
    with serving(robot, Uart(master, load_profile(robot).link.baud)):
        yield os.ttyname(slave)
    os.close(slave)


def envelope_of(folder, **changes):
    return Envelope(load_profile(write_robot(folder, **changes)))


def test_the_governor_has_the_same_profile_or_another(tmp_path):
    with governing(write_robot(tmp_path)) as url:
        assert doctor.governor(url, envelope_of(tmp_path)).result == "ok"
        found = doctor.governor(url, envelope_of(tmp_path, lease_ms=2000))
    assert (found.result, "other limits" in found.text) == ("failed", True)


def test_a_governor_at_another_baud_is_found_by_listening(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "PATIENCE_MS", 100)
    monkeypatch.setattr(doctor, "BAUDS", [460_800])
    monkeypatch.setattr(doctor, "LISTEN_MS", 30_000)
    with governing(write_robot(tmp_path, link={"baud": 460_800})) as url:
        found = doctor.governor(url, envelope_of(tmp_path))
    assert found.mend == "write baud = 460800 under [link] in the profile"


def test_a_port_may_be_missing_busy_or_forbidden(tmp_path, monkeypatch):
    assert "plug it in" in doctor.port(str(tmp_path / "ttyUSB0"), 9600).mend
    master, slave = os.openpty()
    url = os.ttyname(slave)
    assert doctor.port(url, 9600).result == "ok"
    for user in (lambda: claim_port(url), lambda: closing(SerialLine(url, 9600))):
        with user():
            assert "fuser" in doctor.port(url, 9600).mend
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may use anything
    os.chown(url, -1, os.getgid() or grp.getgrnam("dialout").gr_gid)
    Path(url).chmod(0o660)
    assert f"usermod -aG {Path(url).group()} " in doctor.port(url, 9600).mend
    Path(url).chmod(0o600)
    assert "setfacl" in doctor.port(url, 9600).mend
    os.close(master)
    os.close(slave)


@pytest.mark.parametrize(("ms", "result"), [(16, "warning"), (1, "ok")])
def test_the_latency_timer_is_found_through_a_link(tmp_path, monkeypatch, ms, result):
    monkeypatch.setattr(doctor, "USB_SERIAL", tmp_path)
    (tmp_path / "ttyUSB3").mkdir()
    (tmp_path / "ttyUSB3" / "latency_timer").write_text(f"{ms}\n")
    (tmp_path / "by-id").symlink_to("/dev/ttyUSB3")
    (found,) = doctor.latency_timer(str(tmp_path / "by-id"))
    assert (found.result, "ttyUSB3/latency_timer" in found.mend) == (result, ms == 16)


def test_real_time_is_tried_and_not_kept(monkeypatch):
    def refuse(*_):
        raise PermissionError

    before = os.sched_getscheduler(0)
    doctor.real_time()
    assert os.sched_getscheduler(0) == before
    monkeypatch.setattr(os, "sched_setscheduler", refuse)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(doctor.resource, "getrlimit", lambda _: (0, 0))
    assert "rtprio 80" in doctor.real_time().mend


@pytest.mark.parametrize(("lease_ms", "result"), [(50, "failed"), (30_000, "ok")])
def test_a_policy_is_timed_against_the_lease(tmp_path, monkeypatch, lease_ms, result):
    monkeypatch.setattr(doctor, "POLICY_CALLS", 2)
    policy = FunctionPolicy(lambda seen: seen.state.repeat(400, axis=0), rate_hz=20)
    found = doctor.policy(PolicySource(policy, envelope_of(tmp_path, lease_ms=lease_ms)))
    assert (found.result, "lease_ms = " in found.mend) == (result, result == "failed")


def test_the_command_exits_1_on_a_line_that_is_too_slow(tmp_path):
    robot = write_robot(tmp_path, link={"baud": 9600})
    report = json.loads(tickguard("doctor", "--robot", robot, "--json", status=1).stdout)
    (baud,) = (check for check in report["checks"] if check["check"] == "baud")
    assert (report["ok"], baud["result"]) == (False, "failed")
    assert baud["mend"].startswith("raise it to ")


def test_servos_are_read_against_their_calibration_and_not_written_to(tmp_path):
    with bench_arm(tmp_path) as arm:
        write_calibration(arm.calibration, elbow_flex={"homing_offset": 7})
        said = tickguard("doctor", *arm.flags, status=1).stdout
        assert not any(servo.torque for servo in arm.servos)
    assert "(elbow_flex) has another homing offset" in said
    assert "run lerobot-calibrate" in said


def test_a_servo_whose_voltage_alarm_is_set_fails(tmp_path):
    with bench_arm(tmp_path) as arm:
        arm.servos[1].alarms = 0x01
        said = tickguard("doctor", *arm.flags, status=1).stdout
    assert "(shoulder_lift) reports 'voltage'" in said

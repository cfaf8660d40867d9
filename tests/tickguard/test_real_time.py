"""Two real processes and a pty. The profile is patient, since a test machine may be busy."""

import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import tickguard as api
from tests.command import COMMAND, check_trace, summary_of
from tests.kit import Desk, profile_of
from tickguard.firmware_sim.arm.rig import Rig, World
from tickguard.protocol import wire
from tickguard.protocol.line import Line
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import BUILT_IN
from tickguard.safety_mcu.core.governor import Governor
from tickguard.safety_mcu.ports.linux import loop as linux, realtime as linux_realtime

PATIENT = {"lease_ms": 3000, "heartbeat_ms": 1500, "resume_ms": 10_000, "late_ms": 5000}


@pytest.fixture
def robot(tmp_path):
    path = tmp_path / "robot.toml"
    timing = "".join(f"{key} = {value}\n" for key, value in PATIENT.items())
    path.write_text((BUILT_IN / "so101.toml").read_text() + f"\n[timing]\n{timing}")
    return path


@pytest.fixture
def moving(tmp_path, robot):
    """A run of the demo policy that has begun to move, and the governor's process."""
    arguments = ["run", "--robot", robot, "--policy", "demo", "--sim", "--out", tmp_path / "run"]
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([*COMMAND, *arguments], **options) as host:
        try:
            assert any("TRACK" in line for line in host.stderr)
            time.sleep(0.7)
            children = psutil.Process(host.pid).children()
            (governor,) = (child for child in children if "SimulatedGovernor" in child.cmdline())
            yield host, governor
        finally:
            host.kill()


def has_ended(process):
    for _ in range(300):
        if not process.is_running() or process.status() == psutil.STATUS_ZOMBIE:
            return True
        time.sleep(0.1)
    return False


@pytest.mark.parametrize("kind", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_brakes_keeps_the_record_and_leaves_no_process(
    tmp_path, shared, robot, moving, kind
):
    host, governor = moving
    os.killpg(host.pid, kind)
    assert host.wait(60) == 0
    assert not governor.is_running()
    summary = summary_of(tmp_path / "run")
    assert (summary["ended_by"], summary["final_state"]) == ("interrupt", "HOLD")
    check_trace(shared, tmp_path / "run", robot)


def test_a_killed_host_leaves_a_record_of_the_governor_stopping(tmp_path, shared, robot, moving):
    host, governor = moving
    os.killpg(host.pid, signal.SIGKILL)
    assert has_ended(governor)
    summary = api.open_run(tmp_path / "run").summary
    assert (summary["stop_causes"][-1], summary["final_state"]) == ("heartbeat", "FAULT")
    check_trace(shared, tmp_path / "run", robot)


def test_a_killed_governor_ends_the_run_and_is_reported(tmp_path, moving):
    host, governor = moving
    governor.kill()
    assert host.wait(60) == 1
    assert summary_of(tmp_path / "run")["stop_confirmed"] is False


def test_a_policy_that_hangs_holds_up_no_heartbeat(tmp_path):
    release = threading.Event()

    def policy(seen):
        if seen.time > 0.2:
            release.wait()
        return np.zeros((15, 2))

    profile = profile_of(timing=PATIENT)
    run = api.run(profile, api.FunctionPolicy(policy, 30), seconds=2.5, out=tmp_path)
    release.set()
    assert run.summary["final_state"] == "HOLD"
    assert set(run.summary["stop_causes"]) == {"chunk_end"}


class Board:
    """A Linux governor on a thread, behind a link to a pty that can be pulled and put back."""

    def __init__(self, profile, path):
        self.path, envelope = path, Envelope(profile)
        rig = Rig(envelope, World(start=tuple(profile.home)))
        self.port = linux.LinuxPort(Governor(envelope.words), self._plug(), rig)
        self.m = self.port.governor.m
        self._thread = threading.Thread(target=self.port.run)

    def _plug(self):
        master, slave = os.openpty()
        subprocess.run(["stty", "raw", "-echo"], stdin=slave, check=True)
        self.path.unlink(missing_ok=True)
        self.path.symlink_to(os.ttyname(slave))
        os.close(slave)
        return Line(master)

    def replug(self, seconds):
        line, self.port.line = self.port.line, Line(os.open(os.devnull, os.O_RDWR))
        time.sleep(0.05)
        line.write(b"\0\x09half a")
        self.path.unlink()
        line.close()
        time.sleep(seconds)
        self.port.line = self._plug()

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.port.leaving = True
        self._thread.join()


def creep(seen):
    return seen.state[-1] + 0.3 * np.arange(90)[:, None] / 30


def test_a_port_that_vanishes_and_returns_is_reconnected_and_the_arm_stays_still(tmp_path):
    profile = profile_of(timing=PATIENT)
    with Board(profile, tmp_path / "port") as board:
        pull = threading.Timer(0.1, board.replug, [2.0])

        def policy(seen):
            if seen.time > 0.3 and pull.ident is None:
                pull.start()
            return creep(seen)

        options = {"port": str(board.path), "faults": ["repeat@100"], "out": tmp_path / "run"}
        run = api.run(profile, api.FunctionPolicy(policy, 30), seconds=4.5, **options)
        ticks = run.ticks()
        returned = np.argmax(np.diff(ticks.tick)) + 1
        assert set(ticks.state[returned:]) == {"FAULT"}
        assert np.ptp(ticks.command[returned:], axis=0).max() == 0
        assert (run.summary["stop_causes"], board.m[wire.ARMING]) == (["heartbeat"], 1)


def test_a_governor_with_other_limits_is_named_before_anything_moves(tmp_path):
    other = profile_of(each={"max_velocity": 3.9})
    with Board(other, tmp_path / "port") as board:
        options = {"port": str(board.path), "out": tmp_path / "run"}
        with pytest.raises(api.InputError, match="its limits are not those of test"):
            api.run(profile_of(), api.FunctionPolicy(creep, 30), **options)
        assert board.m[wire.ARMING] == 0


def test_a_silent_port_is_bad_input(tmp_path):
    master, slave = os.openpty()
    options = {"port": os.ttyname(slave), "out": tmp_path / "run"}
    with pytest.raises(api.InputError, match="no governor answers"):
        api.run(profile_of(), api.FunctionPolicy(creep, 30), **options)
    os.close(master)
    os.close(slave)


def test_the_port_runs_without_any_linux_only_call(monkeypatch):
    for call in ("sched_setscheduler", "sched_param", "sched_getaffinity", "sched_setaffinity"):
        monkeypatch.delattr(os, call, raising=False)
    monkeypatch.setattr(linux_realtime.ctypes, "CDLL", lambda name: object())
    monkeypatch.setattr(linux_realtime, "Path", lambda name: Path("/no/such") / name[1:])
    assert linux_realtime.claim_real_time() == []


def test_threads_that_share_the_loop_s_lock_rise_with_it(monkeypatch):
    asked, done = {}, threading.Event()
    monkeypatch.setattr(os, "sched_param", int, raising=False)
    monkeypatch.setattr(os, "SCHED_FIFO", 1, raising=False)
    monkeypatch.setattr(
        os, "sched_setscheduler", lambda who, _, level: asked.update({who: level}), raising=False
    )
    monkeypatch.delattr(os, "sched_setaffinity", raising=False)
    monkeypatch.setattr(linux_realtime.ctypes, "CDLL", lambda name: object())
    writer = threading.Thread(target=done.wait)
    writer.start()
    linux_realtime.claim_real_time(80)
    done.set()
    assert (asked[0], asked[writer.native_id]) == (80, 79)


def test_late_ticks_at_peak_acceleration_put_no_step_in_the_command(monkeypatch):
    def commands(stall_ns):
        desk = Desk().arm()
        desk.move([1.9, -1.9], knots=8)
        clock, seen = [0], []

        class Watch:
            def sense(self, m):
                m[wire.SENSED] = m[wire.TICK]

            def actuate(self, m):
                seen.append((desk.lockstep._row(m)[wire.STATUS_WORDS], m[wire.LATENESS]))
                clock[0] += stall_ns * (len(seen) == 40)

        class Clock:
            def monotonic_ns(self):
                return clock[0]

            def sleep(self, seconds):
                clock[0] += round(seconds * 1e9)

        monkeypatch.setattr(linux, "time", Clock())
        line = Line(os.open(os.devnull, os.O_RDWR))
        linux.LinuxPort(desk.lockstep.governor, line, Watch()).run(lambda: len(seen) == 100)
        line.close()
        return list(zip(*seen, strict=True))

    (on_time, _), (late, lateness) = commands(0), commands(3_500_000)
    assert late == on_time
    assert lateness[39:44] == (0, 2500, 1500, 500, 0)


@pytest.mark.parametrize("kind", [None, signal.SIGINT, signal.SIGTERM])
def test_a_frozen_governor_is_killed_and_the_run_ends(tmp_path, moving, kind):
    host, governor = moving
    governor.suspend()
    if kind:
        host.send_signal(kind)
    host.wait(60)
    assert not governor.is_running()
    assert summary_of(tmp_path / "run")["stop_confirmed"] is False


def test_sigterm_while_a_drive_starts_leaves_no_folder(tmp_path, robot):
    (tmp_path / "slow.py").write_text(
        "import time\nprint('importing', flush=True)\ntime.sleep(600)"
    )
    drive = f"python:{tmp_path / 'slow.py'}:Arm"
    arguments = ["home", "--robot", robot, "--drive", drive, "--yes", "--out", tmp_path / "run"]
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as host:
        assert any("importing" in line for line in host.stderr)
        host.terminate()
        assert host.wait(60) == 130
    assert not (tmp_path / "run").exists()


def test_a_signal_ends_a_run_in_virtual_time_whose_policy_has_frozen(tmp_path):
    arguments = [
        "run",
        "--robot=so101",
        "--policy=demo",
        "--sim",
        "--virtual-time",
        "--seconds=900",
    ]
    command = [*COMMAND, *arguments, "--out", tmp_path / "run"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as host:
        assert any("TRACK" in line for line in host.stderr)
        (policy,) = psutil.Process(host.pid).children()
        policy.suspend()
        time.sleep(0.5)
        host.terminate()
        assert "had not answered when the run was ended" in host.stderr.read() + str(
            summary_of(tmp_path / "run")["last_warning"]
        )

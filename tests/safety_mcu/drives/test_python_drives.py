"""A `PythonDrive` in its own process: its options, a class given as an object, and its ending."""

import importlib.util
import json
import os
import socket
import subprocess
import sys
import textwrap
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated, Literal

import psutil
import pytest
import serial
from pydantic import Field

import tickguard
from tests.arm_kit import PATIENT, write_calibration
from tests.command import COMMAND
from tests.daemon_kit import wait
from tests.kit import profile_of
from tickguard import InputError, Profile, PythonDrive
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.wiring import read_wiring
from tickguard.safety_mcu.drives import python_link
from tickguard.safety_mcu.drives.python_link import PythonProcess
from tickguard.safety_mcu.drives.python_server import CALL_S, CLOSE_S, FROZEN_S, check_options

EXAMPLES = Path(__file__).parents[3] / "examples"
STILL = """
import ctypes, os, pathlib, signal, time, tickguard
def note(name): pathlib.Path(__file__).with_name(name).write_text(str(os.getpid()))
class Still(tickguard.PythonDrive):
    def read(self): return [0.25, 0.5]
    def write(self, positions): pass
    def torque(self, on): pass
    def close(self): time.sleep(0.5); note("closed")
"""


class Plain(PythonDrive):
    read = write = torque = print


class Tunable(Plain):
    def __init__(
        self,
        joints: "OnlyForTheTypeChecker",  # noqa: F821
        address: str,
        *,
        gain: "Annotated[float, Field(gt=0)]" = 1.0,
        mode: Literal["soft", "stiff"] = "soft",
        log: Path | None = None,
        ids: tuple[int, ...] = (),
        anything=None,
    ):
        super().__init__(joints)


def open_process(spec, **table):
    profile = profile_of(drive=[{"kind": "python"} | table])
    return PythonProcess(Envelope(profile), *read_wiring(profile, [spec]))


def first_positions(spec, **table):
    with closing(open_process(spec, **table)) as drive:
        drive.line.write(b'["read", []]\n')
        assert drive.line.wait(60)
        return json.loads(drive.line.read())["positions"]


def write_drive(folder, body):
    (folder / "mine.py").write_text(f"{STILL}class Mine(Still):\n{textwrap.indent(body, '    ')}")
    return f"python:{folder / 'mine.py'}:Mine"


def test_options_arrive_as_their_annotated_types():
    given = {"address": "a", "gain": 2, "log": "x.txt", "ids": [1, 2], "anything": {"b": True}}
    assert check_options(Tunable, given) == given | {"log": Path("x.txt"), "ids": (1, 2)}
    assert check_options(Plain, {}) == {}


@pytest.mark.parametrize(
    ("drive", "options", "words"),
    [
        (Tunable, {"address": "a", "gian": 2}, "no option 'gian'; did you mean 'gain'"),
        (Tunable, {}, r"needs the option 'address'; give it under \[drive.options\]"),
        (Tunable, {"address": "a", "gain": 0}, "'gain': should be greater than 0, not 0"),
        (Tunable, {"address": "a", "gain": True}, "'gain': should be a valid number"),
        (Tunable, {"address": "a", "mode": "hard"}, "should be 'soft' or 'stiff'"),
        (Plain, {"gain": 2}, "its __init__ takes only the joints"),
    ],
)
def test_a_bad_option_is_named(drive, options, words):
    with pytest.raises(InputError, match=words):
        check_options(drive, options)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"kind": "feetech", "options": {"a": 1}}, "options: it is for python, not feetech"),
        ({"kind": "python", "gain": 1}, r"own keys go under \[drive.options\]"),
        ({"kind": "python", "options": {"a": [float("nan")]}}, "finite"),
    ],
)
def test_a_profile_refuses_misplaced_options(table, words):
    with pytest.raises(ValueError, match=words):
        profile_of(drive=[table])


def test_options_are_stored_with_the_profile_and_leave_its_fingerprint_alone(tmp_path):
    plain = EXAMPLES / "two_joints.toml"
    table = '[[drive]]\nkind = "python"\n[drive.options]\nending = "\\r\\n"\nids = [1, 2]\n'
    (tmp_path / "robot.toml").write_text(plain.read_text() + table)
    profile = tickguard.load_profile(tmp_path / "robot.toml")
    assert profile.drives[0].options == {"ending": "\r\n", "ids": [1, 2]}
    assert {Profile.model_validate_json(profile.to_json())} == {profile}
    assert Envelope(profile).fingerprint == Envelope(tickguard.load_profile(plain)).fingerprint


def test_a_class_from_a_function_keeps_what_it_captured_and_gets_its_options():
    captured = 0.25

    class Local(PythonDrive):
        write = torque = print

        def __init__(self, joints, second: float):
            self.second = second

        def read(self):
            return [captured, self.second]

    assert first_positions(Local, options={"second": 0.75}) == [0.25, 0.75]
    with pytest.raises(InputError, match="python:Local: Local has no option 'secnod'; did you"):
        open_process(Local, options={"secnod": 0.75})


@pytest.mark.parametrize("on_the_path", [True, False])
def test_a_class_from_a_module_is_found_again_or_else_copied(tmp_path, monkeypatch, on_the_path):
    write_drive(tmp_path, "def read(self): return [VALUE, 0]")
    path = (tmp_path / "mine.py").rename(tmp_path / "my_own_arm.py")
    path.write_text(path.read_text() + "\nVALUE = 1\n")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, path.stem, module)
    spec.loader.exec_module(module)
    module.VALUE = 2  # only a copy can know
    if on_the_path:
        monkeypatch.syspath_prepend(tmp_path)
    assert first_positions(module.Mine) == [1 if on_the_path else 2, 0]


def test_run_takes_a_class_from_main(tmp_path):
    (tmp_path / "robot.toml").write_text((EXAMPLES / "two_joints.toml").read_text() + PATIENT)
    script = (EXAMPLES / "own_drive.py").read_text() + textwrap.dedent("""
        policy = tickguard.FunctionPolicy(lambda seen: [seen.state[-1] + 0.01] * 20, rate_hz=20)
        run = tickguard.run("robot.toml", policy, seconds=1, drives=MyArm, out="run")
        moved = run.ticks().measured
        print(run.summary["drives"], (moved[-1] > moved[0]).all())
    """)
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.stdout == "['python:MyArm'] True\n", done.stderr


def test_a_class_stands_beside_other_drives(tmp_path):
    tables = [{"kind": "python", "joints": ["a"]}, {"kind": "feetech", "joints": ["b"]}]
    file = write_calibration(tmp_path / "arm.json", {"b": (0, 600, 3500)})
    wirings = read_wiring(profile_of(drive=tables), [Plain, "feetech:port"], [file])
    assert [(str(w), w.joints) for w in wirings] == [("python:Plain", (0,)), ("feetech:port", (1,))]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (Plain([]), "give the class Plain, not an instance"),
        (PythonDrive, "PythonDrive is abstract; define read, torque, write"),
        (dict, "neither 'KIND:PORT' nor a subclass of tickguard.PythonDrive"),
        ([3], "3 is neither"),
    ],
)
def test_what_is_not_a_drive_class_is_refused(tmp_path, given, words):
    with pytest.raises(InputError, match=words):
        tickguard.run("so101", tickguard.FunctionPolicy(id, 20), drives=given, out=tmp_path / "r")
    assert not (tmp_path / "r").exists()


def test_a_class_that_holds_something_open_is_refused():
    master, slave = os.openpty()
    with serial.Serial(os.ttyname(slave)) as port, socket.socket() as connection:
        for held in (port, connection, threading.Lock()):
            with pytest.raises(InputError, match="open ports, files and locks in its __init__"):
                read_wiring(profile_of(), [type("Holding", (Plain,), {"held": held})])
    os.close(master)
    os.close(slave)


@pytest.mark.parametrize("hang", ["time.sleep(600)", "def __init__(self, _): time.sleep(600)"])
def test_a_drive_that_hangs_as_it_starts_says_so_and_is_ended(tmp_path, monkeypatch, hang):
    monkeypatch.setattr(python_link, "REMARK_S", 0.2)
    monkeypatch.setattr(python_link, "START_S", 1)
    children = psutil.Process().children()
    with (
        pytest.warns(UserWarning, match="Mine: not started after 0.2 s"),
        pytest.raises(InputError, match="Mine: it hung for 1 s while the class was imported"),
    ):
        open_process(write_drive(tmp_path, hang))
    assert set(psutil.Process().children()) <= set(children)


def test_a_drive_whose_call_hangs_is_still_closed(tmp_path, monkeypatch):
    monkeypatch.setattr(python_link, "CLOSE_S", 2)
    spec = write_drive(tmp_path, "def read(self): note('busy'); time.sleep(600)")
    with closing(open_process(spec)) as drive:
        drive.line.write(b'["read", []]\n')
        wait((tmp_path / "busy").exists)
    assert (tmp_path / "closed").exists()


@pytest.mark.parametrize(
    ("method", "body", "closed"),
    [
        ("__init__", "time.sleep(1)", True),
        ("read", "time.sleep(600)", True),
        # Native code that keeps the interpreter's lock, and is deaf to SIGTERM.
        ("read", "signal.signal(15, signal.SIG_IGN); ctypes.PyDLL(None).sleep(600)", False),
        ("read", "signal.signal(15, signal.SIG_IGN); time.sleep(600)", False),
    ],
)
def test_a_busy_drive_does_not_outlive_a_killed_governor(tmp_path, method, body, closed):
    (tmp_path / "robot.toml").write_text((EXAMPLES / "two_joints.toml").read_text() + PATIENT)
    spec = write_drive(tmp_path, f"def {method}(self, *_): time.sleep(1); note('busy'); {body}")
    flags = ["--robot", tmp_path / "robot.toml", "--link", "listen://:0", "--drive", spec]
    busy = tmp_path / "busy"
    with subprocess.Popen([*COMMAND, "governor", *flags]) as governor:
        try:
            wait(lambda: busy.exists() and busy.read_text())
            drive = psutil.Process(int(busy.read_text()))
        finally:
            governor.kill()
    deadline = time.monotonic() + 5 + (FROZEN_S if "PyDLL" in body else CALL_S + CLOSE_S)
    with suppress(psutil.NoSuchProcess):
        while drive.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                drive.kill()
                pytest.fail("the drive's process lived on")
            time.sleep(0.05)
    assert (tmp_path / "closed").exists() == closed

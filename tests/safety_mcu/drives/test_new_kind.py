"""A new kind of drive is one file and one line, as docs/drives.md says. Here it is, in a copy."""

import csv
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import tickguard
from tests.arm_kit import PATIENT, bench_arm
from tests.command import COMMAND

ROOT = Path(__file__).parents[3]
LINES = """
    "toy": ProcessKind("toy:ToyArm", "ADDRESS"),
    "clone": BusKind("clone:CloneBus", tick_us=170, goal_bytes=(8, 3)),
"""
TOY = """
import heavy_library
from tickguard.protocol.robot.python_drive import PythonDrive

class ToyArm(PythonDrive):
    def __init__(self, joints, port: str, start: float = 0.0):
        self.positions = [start, float(len(port)) / 100]
    def read(self): return self.positions
    def write(self, positions): self.positions = positions
    def torque(self, on): pass
"""
CLONE = """
from tickguard.safety_mcu.drives.feetech import FeetechBus

class CloneBus(FeetechBus):
    pass
"""


@pytest.fixture
def command(tmp_path):
    """Runs the command line of a copy of the package that has the two new kinds."""
    package = tmp_path / "site" / "tickguard"
    shutil.copytree(ROOT / "tickguard", package)
    (package / "safety_mcu/drives/toy.py").write_text(TOY)
    (package / "safety_mcu/drives/clone.py").write_text(CLONE)
    table = package / "protocol/robot/drive_kinds.py"
    table.write_text(re.sub(r"(?m)^KINDS.*\{$", lambda top: top[0] + LINES, table.read_text()))

    def run(*arguments, status=0):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(package.parent), "COLUMNS": "300"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr * bool(status)

    return run


def test_a_kind_with_a_library_and_options_of_its_own(tmp_path, command):
    robot = (ROOT / "examples/two_joints.toml").read_text() + PATIENT + '[[drive]]\nkind = "toy"\n'
    (tmp_path / "robot.toml").write_text(robot + "options = {start = 0.125}")
    (tmp_path / "typo.toml").write_text(robot + "options = {strat = 0.125}")
    home = "home", "--drive", "toy:abcde", "--yes", "--out", "run", "--robot"

    # Its library is missing, and only opening the drive needs it.
    assert "toy:ADDRESS" in command("home", "--help")
    command("profile", "show", "robot.toml")
    assert "No module named 'heavy_library'" in command(*home, "robot.toml", status=2)

    (tmp_path / "site/heavy_library.py").touch()
    assert "did you mean 'start'" in command(*home, "typo.toml", status=2)
    command(*home, "robot.toml")
    command("export", "run", "--csv", "ticks.csv")
    first = next(csv.DictReader((tmp_path / "ticks.csv").read_text().splitlines()))
    start = [float(first["pos.pan"]), float(first["pos.tilt"])]
    assert start == pytest.approx([0.125, 0.05], abs=1e-4)  # from its option, and from its port
    build = "firmware", "build", "--robot", "robot.toml", "--drive", "profile", "--out", "fw"
    assert "runs under `tickguard governor` only" in command(*build, status=2)


def test_a_servo_bus_on_linux_and_on_a_board(tmp_path, command):
    home = tickguard.load_profile("so101").home
    with bench_arm(tmp_path, pose=home + 0.05) as arm:
        flags = "--robot", arm.robot, "--calibration", arm.calibration, "--drive"
        command("home", *flags, f"clone:{arm.pty.path}", "--yes")
        assert arm.pose == pytest.approx(home, abs=0.01)
    built = command(
        "firmware", "build", *flags, "clone", "--board", "pico2", "--out", "fw", "--json"
    )
    assert json.loads(built)["drive"] == "clone"

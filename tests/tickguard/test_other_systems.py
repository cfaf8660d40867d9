"""macOS and Windows, as far as Linux can play them. Neither has run these tests."""

import json
import os
import subprocess
import sys

import pytest

import tickguard as api
from tests.arm_kit import bench_arm
from tests.command import tickguard
from tests.daemon_kit import write_policy, write_robot
from tickguard.cli import JOBS

# pyserial takes its own Darwin branch, whose IOSSIOSPEED fails on a Linux pty as on a Mac's.
MACOS = """
import os, resource, select, socket, sys, termios

for name in dir(termios):
    if name[0] == "B" and name[1:].isdigit() and int(name[1:]) > 230_400:
        delattr(termios, name)
for module, starts in {
    os: ("sched_set", "sched_getaff", "sched_getsch", "SCHED_RESET", "pipe2", "memfd", "eventfd",
         "pidfd", "posix_fa", "fdatasync", "O_TMPFILE"),
    resource: ("RLIMIT_RT", "prlimit"),
    select: ("epoll",),
    socket: ("TCP_USER_TIMEOUT", "SO_PEERCRED"),
}.items():
    for name in dir(module):
        if name.startswith(starts):
            delattr(module, name)
uname = os.uname
sys.platform, os.uname = "darwin", lambda: ("Darwin", "mac", "24.0.0")
import serial
sys.platform, os.uname = "linux", uname  # compiled packages have to find their own libraries
assert serial.serialposix.IOSSIOSPEED
"""
WINDOWS = """
import sys
sys.modules.update(dict.fromkeys(["termios", "tty", "pty", "fcntl", "grp", "pwd", "resource"]))
"""
ONE_LINE = "tickguard needs Linux or macOS, and does not run on Windows; run `wsl --install`"


def playing(system, folder):
    """An environment in which every Python starts with that code."""
    (folder / "system").mkdir()
    (folder / "system" / "sitecustomize.py").write_text(system)
    path = [str(folder / "system"), *filter(None, [os.environ.get("PYTHONPATH")])]
    return os.environ | {"PYTHONPATH": os.pathsep.join(path)}


def python(code, env):
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, check=False)
    return done.stdout.decode(), done.stderr.decode()


def test_on_macos_a_simulation_runs_in_real_time(tmp_path):
    mac = playing(MACOS, tmp_path)
    _, said = python("import os, serial; serial.Serial(os.ttyname(os.openpty()[1]), 921600)", mac)
    assert "IOSSIOSPEED" in said
    flags = "--robot", write_robot(tmp_path), "--policy", write_policy(tmp_path / "circle")
    done = tickguard("run", *flags, "--sim", "--seconds", 1, "--json", env=mac, cwd=tmp_path)
    assert json.loads(done.stdout)["chunks_admitted"] > 0


def test_on_macos_servos_are_reached_through_a_link_to_a_pty(tmp_path):
    with bench_arm(tmp_path) as arm:
        said = tickguard("doctor", *arm.flags, env=playing(MACOS, tmp_path)).stdout
    assert "every servo answers" in said
    assert "has no SCHED_FIFO" in said


@pytest.mark.parametrize("system", [WINDOWS, "import sys, typer; sys.platform = 'win32'"])
def test_on_windows_a_command_gives_one_line(tmp_path, system):
    done = tickguard("demo", "--json", status=2, env=playing(system, tmp_path), cwd=tmp_path)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert ONE_LINE in done.stderr


def test_on_windows_every_command_says_so_and_still_has_its_help(tmp_path):
    commands = [name for job in JOBS.values() for name in job]
    code = f"""
import sys, tickguard.cli
for words in [["--version"], *([name, *more] for name in {commands} for more in ([], ["-h"]))]:
    sys.argv[1:] = words
    try:
        tickguard.cli.main()
    except SystemExit as end:
        assert end.code == (2 if words[-1][0] != "-" else 0), words
"""
    shown, said = python(code, playing(WINDOWS, tmp_path))
    assert shown.count("Usage:") == len(commands)
    assert [ONE_LINE in line for line in said.splitlines()] == [True] * len(commands)


def test_on_windows_the_api_raises_an_error_that_can_be_caught(tmp_path):
    names = [name for name in api.__all__ if not name.endswith("Error")]
    code = f"""
import tickguard
for name in {names}:
    try:
        getattr(tickguard, name)
    except tickguard.InputError as error:
        print(error)
import tickguard._lerobot.robot
"""
    shown, said = python(code, playing(WINDOWS, tmp_path))
    assert shown.count(ONE_LINE) == len(names)
    assert ONE_LINE in said.splitlines()[-1]

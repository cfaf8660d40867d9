"""A second host is told that the port is taken, and the first one notices nothing."""

from contextlib import contextmanager

import pytest

from tests.command import tickguard
from tests.daemon_kit import running, write_policy, write_robot
from tests.tickguard.test_doctor import governing, serving
from tickguard.app_processor.daemon.claims import claim_port
from tickguard.protocol.robot.envelope import load_profile
from tickguard.safety_mcu.ports.linux.listen import open_link


@contextmanager
def on_a_device(robot):
    """Two names of one port, so that it is the port itself that refuses, as to another computer."""
    with governing(robot) as url:
        (robot.parent / "by-id").symlink_to(url)
        yield url, robot.parent / "by-id"


@contextmanager
def on_a_socket(robot):
    with serving(robot, line := open_link("listen://:0", load_profile(robot))):
        yield line.url, line.url.replace("127.0.0.1", "localhost")


def check_refused(folder, robot, port, commands):
    (folder / "log.csv").write_text("time,shoulder,elbow\n0,0.5,0.5\n1,0.6,0.6\n")
    more = {
        "run": ["--policy", folder / "circle"],
        "replay": [folder / "log.csv"],
        "daemon": ["--policy", folder / "circle", "--socket", folder / "second"],
    }
    for command in commands:
        words = command, "--robot", robot, "--port", port, *more.get(command, ())
        done = tickguard(*words, status=1 if command == "doctor" else 2, cwd=folder)
        assert "another host has the port" in " ".join((done.stdout + done.stderr).split())


@pytest.mark.parametrize("governor", [on_a_device, on_a_socket])
def test_a_moving_arm_goes_on_while_other_hosts_are_turned_away(tmp_path, governor):
    robot = write_robot(tmp_path, lease_ms=10_000, heartbeat_ms=10_000)
    with governor(robot) as (url, alias), running(tmp_path, "--robot", robot, "--port", url) as one:
        before = one.moving()
        check_refused(tmp_path, robot, alias, ["run", "replay", "home", "doctor", "daemon"])
        after = one.client.status()
    assert (after["arming"], after["armed"]) == (before["arming"], True)
    assert "has gone" not in (tmp_path / "log").read_text()


def test_a_port_stays_its_hosts_while_it_is_unplugged(tmp_path):
    write_policy(tmp_path / "circle")
    with claim_port(str(tmp_path / "ttyUSB0")):
        check_refused(tmp_path, write_robot(tmp_path), "ttyUSB0", ["run", "disarm"])

"""`--robot.type=tickguard` under LeRobot's own commands, on simulated servos."""

import math
import sys
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from lerobot.robots import RobotConfig, make_robot_from_config
from lerobot.scripts import lerobot_teleoperate
from lerobot.teleoperators import TeleoperatorConfig
from lerobot.utils.errors import DeviceNotConnectedError
from lerobot.utils.import_utils import register_third_party_plugins

from tests.arm_kit import SO101, bench_arm
from tickguard import Client, InputError, TickguardError
from tickguard.app_processor.record import open_run, summarize
from tickguard.protocol.trace import armed

ROOT = Path(__file__).parents[4]
PLUGIN = ROOT / "plugins" / "lerobot"
GOAL = {"shoulder_pan.pos": -40.0, "elbow_flex.pos": 20.0, "gripper.pos": 75.0}


@TeleoperatorConfig.register_subclass("jumpy")
@dataclass
class JumpyConfig(TeleoperatorConfig):
    pass


class Jumpy:
    """A leader that is far from its follower, and glitches. It ends the session as Ctrl-C does."""

    has_arrived = staticmethod(bool)

    def __init__(self, config):
        self._calls, self._deadline = 0, time.monotonic() + 200

    def connect(self):
        pass

    disconnect = connect

    def get_action(self):
        self._calls += 1
        if self.has_arrived() or time.monotonic() > self._deadline:
            raise KeyboardInterrupt
        return GOAL | ({"gripper.pos": math.nan} if self._calls % 10 == 0 else {})


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """The plugin, as pip would leave it."""
    name = tomllib.loads((PLUGIN / "pyproject.toml").read_text())["project"]["name"]
    info = tmp_path / "site" / f"{name}-0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 0\n")
    monkeypatch.syspath_prepend(info.parent)
    monkeypatch.syspath_prepend(PLUGIN)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("TICKGUARD_SOCKET", str(tmp_path / "s"))


def steps(name, value):
    """LeRobot's meaning of a value: degrees from the middle, or a gripper's percent."""
    _, low, high = SO101[name]
    return (
        low + (high - low) * value / 100
        if name == "gripper"
        else (low + high) / 2 + value * 4095 / 360
    )


def test_teleoperate_gains_the_governor_by_its_robot_type(tmp_path, monkeypatch):
    with bench_arm(tmp_path) as arm:
        shafts = {name: servo.shaft for name, servo in zip(SO101, arm.servos, strict=True)}

        def has_arrived():
            goals = {key[:-4]: steps(key[:-4], value) for key, value in GOAL.items()}
            return all(abs(shafts[name].position - goal) < 3 for name, goal in goals.items())

        flags = {"type": "tickguard", "port": arm.wiring.table.port, "id": "arm"}
        flags |= {"calibration_dir": tmp_path, "profile": arm.robot, "out": tmp_path / "run"}
        flags = [f"--robot.{name}={value}" for name, value in flags.items()]
        monkeypatch.setattr(sys, "argv", ["teleoperate", *flags, "--teleop.type=jumpy", "--fps=30"])
        monkeypatch.setattr(Jumpy, "has_arrived", staticmethod(has_arrived))
        lerobot_teleoperate.main()
        assert has_arrived()
        assert all(servo.torque for servo in arm.servos)  # it is not parked
    trace = open_run(tmp_path / "run").trace()
    summary = summarize(open_run(tmp_path / "run"))
    assert (summary["finished"], summary["final_state"]) == (True, "HOLD")
    assert 0.5 < np.abs(np.diff(trace.command[armed(trace)], axis=0)).max() * 1000 < 4.7


def test_it_reads_as_lerobots_own_follower_and_an_operator_can_stop_it(tmp_path):
    register_third_party_plugins()
    with bench_arm(tmp_path) as arm:
        shared = {"port": arm.wiring.table.port, "id": "arm", "calibration_dir": tmp_path}
        shared |= {"use_degrees": False, "max_relative_target": 5.0}
        own = make_robot_from_config(RobotConfig.get_choice_class("so101_follower")(**shared))
        own.bus.connect()
        expected = own.get_observation()
        own.bus.disconnect(disable_torque=False)

        more = {"profile": str(arm.robot), "out": tmp_path / "run"}
        config = RobotConfig.get_choice_class("tickguard")
        robot = make_robot_from_config(config(**shared, **more, disable_torque_on_disconnect=True))
        assert (robot.name, robot.action_features) == (own.name, own.action_features)
        assert robot.observation_features == own.observation_features
        with robot:
            assert robot.get_observation() == pytest.approx(expected, abs=0.1)
            sent = robot.send_action({"elbow_flex.pos": 100.0})
            capped = expected | {"elbow_flex.pos": expected["elbow_flex.pos"] + 5}
            assert sent == pytest.approx(capped, abs=0.1)
            assert robot.send_action({"elbow_flex.pos": math.inf}) == sent
            with pytest.raises(InputError, match="elbow_flex"):
                robot.send_action({"elbow.pos": 0.0})
            Client().stop()
            with pytest.raises(TickguardError, match="the arm has stopped"):
                robot.send_action(sent)
        assert not any(servo.torque for servo in arm.servos)
        with pytest.raises(DeviceNotConnectedError):
            robot.get_observation()


@pytest.mark.parametrize("name", ["koch_follower", "omx_follower"])
def test_a_dynamixel_arm_has_the_units_of_lerobots_own_by_default(tmp_path, name):
    register_third_party_plugins()
    with bench_arm(tmp_path, "dynamixel") as arm:
        shared = {"port": arm.wiring.table.port, "id": "arm", "calibration_dir": tmp_path}
        own = make_robot_from_config(RobotConfig.get_choice_class(name)(**shared))
        positions = [round(servo.shaft.position) for servo in arm.servos]
        ids = [motor.id for motor in own.bus.motors.values()]
        expected = own.bus._normalize(dict(zip(ids, positions, strict=True))).values()

        more = {"name": name, "drive": "dynamixel", "profile": str(arm.robot)}
        config = RobotConfig.get_choice_class("tickguard")(**shared, **more, out=tmp_path / "run")
        with make_robot_from_config(config) as robot:
            assert list(robot.get_observation().values()) == pytest.approx(list(expected), abs=0.2)


def test_a_lerobot_whose_leaders_do_not_send_degrees_is_refused(tmp_path, monkeypatch):
    register_third_party_plugins()
    monkeypatch.setattr("tickguard._lerobot.robot.version", lambda _: "0.4.3")
    config = RobotConfig.get_choice_class("tickguard")(sim=True, calibration_dir=tmp_path)
    with pytest.raises(ValueError, match=r"needs LeRobot 0\.4\.4 or later, not 0\.4\.3"):
        make_robot_from_config(config)

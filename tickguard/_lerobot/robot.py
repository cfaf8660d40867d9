"""`--robot.type=tickguard`. Importing this module registers it with LeRobot."""

import math
import re
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lerobot.cameras import CameraConfig, make_cameras_from_configs
from lerobot.robots import Robot, RobotConfig
from lerobot.robots.utils import ensure_safe_goal_position
from lerobot.utils.errors import DeviceAlreadyConnectedError, DeviceNotConnectedError

from tickguard._lerobot.guard import Guard
from tickguard._lerobot.units import lerobot_units
from tickguard.app_processor.daemon.settings import Settings
from tickguard.protocol.config.tables import check_table
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import load_profile
from tickguard.protocol.robot.wiring import AS_IN_PROFILE

# Before it, leaders send -100..100 by default, which would be taken for degrees.
OLDEST_LEROBOT = (0, 4, 4)


@RobotConfig.register_subclass("tickguard")
@dataclass(kw_only=True)
class TickguardRobotConfig(RobotConfig):  # type: ignore[misc]
    # The servos' port, as for so101_follower
    port: str | None = None
    # In place of the port: the line to a governor on a board or on another computer
    governor: str | None = None
    # In place of the port: simulate the arm
    sim: bool = False
    # The limits: a profile's TOML file, or a built-in name
    profile: str = "so101"
    # The servos' make: feetech or dynamixel
    drive: str = "feetech"
    # LeRobot's own name for the arm, under which it keeps calibrations and labels datasets
    name: str = "so_follower"
    cameras: dict[str, CameraConfig] = field(default_factory=dict)
    # Degrees, or -100..100. Default: as for LeRobot's own robot of that name
    use_degrees: bool | None = None
    max_relative_target: float | dict[str, float] | None = None
    # By default torque goes off only if the arm is parked
    disable_torque_on_disconnect: bool | None = None
    # Clear a fault that the arm or the emergency stop has latched at `governor`
    acknowledge: bool = False
    # A share of the profile's velocity limits, 0.25 for a first run
    speed: float = 1.0
    # A folder for the governor's record. Default: one under runs/
    out: Path | None = None
    # The control socket, for `tickguard stop` and `tickguard status`
    socket: Path | None = None
    # Serve the live view, and print its address
    view: bool = False


class TickguardRobot(Robot):  # type: ignore[misc]
    config_class = TickguardRobotConfig
    supports_position_hold = True

    def __init__(self, config: TickguardRobotConfig) -> None:
        self._guard: Guard | None = None
        found = version("lerobot")
        if tuple(map(int, re.findall(r"\d+", found))) < OLDEST_LEROBOT:
            oldest = ".".join(map(str, OLDEST_LEROBOT))
            raise InputError(f"--robot.type=tickguard needs LeRobot {oldest} or later, not {found}")
        self.name, self.config = config.name, config
        super().__init__(config)
        self._profile = load_profile(config.profile)
        makes = [config.drive] if config.port else [table.kind for table in self._profile.drives]
        self._units = lerobot_units(config.name, config.use_degrees, self._profile, makes)
        self.cameras = make_cameras_from_configs(config.cameras)
        for key, camera in config.cameras.items():
            if getattr(camera, "use_depth", False):
                raise InputError(f"--robot.cameras: {key}: depth is not supported")

    @property
    def action_features(self) -> dict[str, type]:
        return {f"{name}.pos": float for name in self._profile.names}

    @property
    def observation_features(self) -> dict[str, object]:
        shapes = {key: (camera.height, camera.width, 3) for key, camera in self.cameras.items()}
        return {**self.action_features, **shapes}

    @property
    def is_connected(self) -> bool:
        return self._guard is not None

    @property
    def is_calibrated(self) -> bool:
        return self.config.port is None or bool(self.calibration)

    def calibrate(self) -> None:
        raise InputError("calibrate the arm under its own robot type, with the same --robot.id")

    def configure(self) -> None:
        """The governor's drive sets the servos up as it connects."""

    def connect(self, calibrate: bool = True) -> None:
        """Turn torque on, and hold the pose that the arm is found in."""
        if self._guard:
            raise DeviceAlreadyConnectedError(f"{self} is already connected")
        settings = self._settings()
        try:
            for camera in self.cameras.values():
                camera.connect()
            self._guard = Guard(settings, self._units, self.config.acknowledge)
        except BaseException:
            self._close_cameras()
            raise
        if self._guard.view:
            print(f"Live view: {self._guard.view}", flush=True)

    def get_observation(self) -> dict[str, Any]:
        joints = self._connected().observe()
        return joints | {key: camera.read_latest() for key, camera in self.cameras.items()}

    def send_action(self, action: dict[str, Any]) -> dict[str, float]:
        """Raises `TickguardError` once a fault or an operator has stopped the arm."""
        guard = self._connected()
        goal = {key: float(value) for key, value in action.items() if key.endswith(".pos")}
        if (most := self.config.max_relative_target) is not None:
            present = guard.peek()
            pairs = {
                key.removesuffix(".pos"): (value, present[key])
                for key, value in goal.items()
                if key in present and math.isfinite(value)  # no cap may make a number of NaN
            }
            if isinstance(most, dict):
                most = {name: most[name] for name in pairs}
            capped = ensure_safe_goal_position(pairs, most)
            goal |= {f"{name}.pos": value for name, value in capped.items()}
        return guard.act(goal)

    def disconnect(self) -> None:
        guard, self._guard = self._connected(), None
        try:
            guard.close(self.config.disable_torque_on_disconnect)
        finally:
            self._close_cameras()

    def _connected(self) -> Guard:
        if self._guard is None:
            raise DeviceNotConnectedError(f"{self} is not connected")
        return self._guard

    def _close_cameras(self) -> None:
        for camera in self.cameras.values():
            if camera.is_connected:
                camera.disconnect()

    def _settings(self) -> Settings:
        config = self.config
        places = config.sim + bool(config.port) + bool(config.governor)
        if places > 1 or not (places or self._profile.drives):
            raise InputError(
                "say where the arm is, with one of --robot.port, --robot.governor and --robot.sim"
            )
        if not self.is_calibrated:
            raise InputError(f"{self.calibration_fpath}: no calibration; run lerobot-calibrate")
        drive = [f"{config.drive}:{config.port}"] if config.port else [AS_IN_PROFILE] * (not places)
        values = {
            "robot": config.profile,
            "policy": "lerobot",
            "sim": config.sim,
            "port": config.governor,
            "drive": drive,
            "calibration": [self.calibration_fpath] if self.calibration and not config.sim else [],
            "speed": config.speed,
            "out": config.out,
            "append": True,
            "socket": config.socket,
            "view": config.view,
        }
        return check_table(values, Settings, "--robot")

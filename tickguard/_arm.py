"""What `run`, `replay`, `home` and `park` share where the arm is real."""

import warnings
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import cast

from tickguard.app_processor.motion.throttle import SLOWEST
from tickguard.hil.real_arm import fit_profile, with_travel
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.wiring import DriveSpec, Wiring, read_wiring

Drives = DriveSpec | Sequence[DriveSpec]
Calibrations = str | Path | Sequence[str | Path]


def prepare_arm(
    robot: str | Path | Profile,
    drive: Drives,
    calibration: Calibrations,
    port: str | None,
    speed: float = 1.0,
) -> tuple[Envelope, tuple[Wiring, ...]]:
    """The envelope that both sides will hold, and the drives, if there are any."""
    if not SLOWEST <= speed <= 1:
        raise InputError(f"--speed {speed:g}: it is a share of full speed, {SLOWEST} to 1")
    profile = load_profile(robot)
    several = drive is None or (isinstance(drive, Collection) and not isinstance(drive, str))
    specs = cast(Sequence[DriveSpec], drive if several else [drive])
    files = [calibration] if isinstance(calibration, str | Path) else calibration
    if port is None:
        if files and not specs:
            raise InputError("--calibration: it goes with --drive or --port")
        wirings = read_wiring(profile, specs, files) if specs else ()
        if wirings or speed < 1:
            profile = load_profile(fit_profile(profile, wirings, speed))
        return Envelope(profile), wirings
    if specs:
        raise InputError("--drive: it cannot go with --port, whose governor has its own drives")
    if speed < 1:
        warnings.warn(
            f"--speed: the motion is slowed, but the governor at {port} keeps its own limits",
            stacklevel=3,
        )
    return Envelope(with_travel(profile, files) if files else profile), ()

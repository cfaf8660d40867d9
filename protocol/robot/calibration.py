"""LeRobot's calibration files, and what a servo's steps mean for its joint."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from tickguard.protocol.config.files import read_utf8
from tickguard.protocol.config.tables import Table, check_table
from tickguard.protocol.errors import InputError, suggest
from tickguard.protocol.robot.drives import ServoId
from tickguard.protocol.robot.profile import Joint
from tickguard.protocol.robot.units import SI_PER_UNIT, is_gripper

LAST_STEP = 4095  # LeRobot takes this, not 4096, as 360 degrees; datasets are in those degrees
SEAM = 16  # steps kept clear of 0 and 4095, where an overshoot would send a servo the long way
LEAST_STEPS = 64
JSON_FORBIDS = "which has no comments and no comma after a last entry"


class Motor(Table):
    """One entry of the file. Positions are in steps, after the servo has applied its offset."""

    id: ServoId
    drive_mode: Literal[0, 1] = 0
    homing_offset: int = Field(ge=-1_044_479, le=1_044_479)
    range_min: int = Field(ge=0, le=LAST_STEP)
    range_max: int = Field(ge=0, le=LAST_STEP)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.range_max - self.range_min < LEAST_STEPS:
            raise ValueError(
                f"range_min to range_max is {self.range_min}..{self.range_max}, under "
                f"{LEAST_STEPS} steps; calibrate again, and move this joint through its range"
            )
        return self


@dataclass(frozen=True)
class Servo:
    """A joint's position is `zero + step * per_step`. It is sent only to steps `low..high`."""

    zero: float
    per_step: float
    low: int
    high: int
    id: int = 0
    homing_offset: int = 0
    travel: tuple[float, float] | None = None  # the positions at LeRobot's -100 (or 0) and 100
    inverted: bool = False  # whether the servo itself counts backward

    def position(self, step: float) -> float:
        return self.zero + step * self.per_step

    def step(self, position: float) -> float:
        return (position - self.zero) / self.per_step

    @property
    def reach(self) -> tuple[float, float]:
        ends = self.position(self.low), self.position(self.high)
        return min(ends), max(ends)


def is_angle(joint: Joint) -> bool:
    """Whether the joint turns as its servo does. Any other is stretched over the servo's range."""
    return joint.unit in ("rad", "deg") and not is_gripper(joint)


def calibrate(
    joint: Joint, motor: Motor, *, inverts_itself: bool, reverse: bool, middle: float = 0.0
) -> Servo:
    """As LeRobot does: angles count from the middle of the range; all else is stretched over it.

    There `drive_mode` turns round only what is stretched, and a Dynamixel applies it by itself.
    `middle` is the angle there, for a joint whose zero lies elsewhere.
    """
    first, last = motor.range_min, motor.range_max
    if motor.drive_mode and not inverts_itself:
        first, last = last, first
    if is_angle(joint):
        per_step = 360 / LAST_STEP * SI_PER_UNIT["deg"] / SI_PER_UNIT[joint.unit]
    else:
        per_step = joint.span / (last - first)
        middle = joint.min + joint.span / 2
    per_step *= -1 if reverse else 1
    zero = middle - (first + last) / 2 * per_step
    low, high = max(motor.range_min, SEAM), min(motor.range_max, LAST_STEP - SEAM)
    travel = zero + first * per_step, zero + last * per_step
    inverted = inverts_itself and bool(motor.drive_mode)
    return Servo(zero, per_step, low, high, motor.id, motor.homing_offset, travel, inverted)


def read_calibration(path: Path, joints: Sequence[str]) -> list[Motor]:
    """Each joint's motor: the one of its name or, for `left_elbow`, the one named `elbow`."""
    entries = _read_json(path)
    if "motor_names" in entries:
        raise InputError(f"{path}: it is from a LeRobot before 0.2; run lerobot-calibrate again")
    by_name = {name.strip().lower().removesuffix(".pos"): name for name in entries}
    if len(by_name) < len(entries):
        raise InputError(f"{path}: two motors have names that differ only in case or spaces")
    motors: dict[int, Motor] = {}
    for joint in joints:
        ends = [name for name in by_name if f"_{joint.lower()}".endswith(f"_{name}")]
        if not ends:
            raise InputError(f"{path}: no motor for joint '{joint}'; {suggest(joint, entries)}")
        key = max(ends, key=len)
        name = by_name[key]
        if shadow := by_name.get(f"{key}_shadow"):
            raise InputError(
                f"{path}: {name} and {shadow} turn one joint, and a servo bus drives only one "
                "servo for each; drive this arm through a tickguard.PythonDrive"
            )
        if not isinstance(entries[name], dict):
            raise InputError(f"{path}: {name}: should be an object with the motor's id and range")
        motor = check_table(entries[name], Motor, f"{path}: {name}")
        if motor.id in motors:
            raise InputError(f"{path}: {name}: id {motor.id} would serve two joints on one bus")
        motors[motor.id] = motor
    return list(motors.values())


def _read_json(path: Path) -> dict[str, Any]:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found and found[key] != value:
                raise InputError(f"{path}: '{key}' is given twice, with different values")
            found[key] = value
        return found

    if not (text := read_utf8(path)).strip():
        raise InputError(f"{path}: the file is empty; run lerobot-calibrate again")
    try:
        entries = json.loads(text, object_pairs_hook=unique)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON, {JSON_FORBIDS}: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    if not isinstance(entries, dict) or not entries:
        raise InputError(f"{path}: not a LeRobot calibration, which maps names to motors")
    return entries

"""A profile's `[[drive]]` tables: which joints hang on which bus."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, StrictInt, model_validator

from tickguard.protocol.config.files import expand_home
from tickguard.protocol.config.tables import Table, repeats
from tickguard.protocol.errors import suggest
from tickguard.protocol.robot.drive_kinds import KINDS, BusKind, PwmKind

BUSES = tuple(name for name, kind in KINDS.items() if isinstance(kind, BusKind))

if TYPE_CHECKING:
    Kind = str
else:
    Kind = Literal[tuple(KINDS)]
ServoId = Annotated[StrictInt, Field(ge=0, le=252)]
Gain = Annotated[StrictInt, Field(ge=0, le=16_383)]
Pulse = Annotated[StrictInt, Field(ge=400, le=2600)]


class DriveTable(Table):
    """One bus, set of PWM outputs or Python class. Lists are in the order of `joints`."""

    kind: Kind
    port: str | None = None
    joints: tuple[str, ...] | None = Field(None, min_length=1)  # default: all
    ids: tuple[ServoId, ...] | None = None  # default: the calibration's
    calibration: Path | None = None
    reversed: tuple[str, ...] = ()
    middle: dict[str, float] | None = None  # by joint: its angle at the middle of its calibration
    gains: dict[str, tuple[Gain, Gain, Gain]] | None = None  # by joint: P, I and D
    baud: int = Field(1_000_000, ge=38_400, le=4_500_000)
    rate_hz: float = Field(200.0, ge=20, le=500)
    gripper_torque: float = Field(0.5, ge=0.05, lt=1)  # of the servo's greatest
    max_temperature: int = Field(65, ge=30, le=100)  # Celsius; these servos go limp from 70
    pins: tuple[StrictInt | str, ...] | None = None
    pulse_us: tuple[tuple[Pulse, Pulse], ...] | None = None  # at the joint's min, and at its max
    options: dict[str, JsonValue] | None = None  # keywords for a Python class's __init__

    def __hash__(self) -> int:
        return hash((self.kind, self.port, self.joints))  # `options` is not hashable

    @classmethod
    def suggest_key(cls, key: str, data: Mapping[str, Any]) -> str:
        hint, kind = super().suggest_key(key, data), KINDS.get(str(data.get("kind")).lower())
        takes_options = kind is not None and "options" in kind.keys
        return hint + " (the class's own keys go under [drive.options])" * takes_options

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key, value in self:
            kinds = [name for name, kind in KINDS.items() if key in kind.keys]
            if kinds and self.kind not in kinds and value != DriveTable.model_fields[key].default:
                raise ValueError(f"{key}: it is for {' or '.join(kinds)}, not {self.kind}")
        for key in ("ids", "pins"):
            for value, count in repeats(getattr(self, key) or ()):
                raise ValueError(f"{key}: {value} is used {count} times")
        if isinstance(KINDS[self.kind], PwmKind) and not (self.pins and self.pulse_us):
            raise ValueError("a pwm drive needs pins and pulse_us, one of each for every joint")
        for name in (name for name, gains in (self.gains or {}).items() if not gains[0]):
            raise ValueError(f"gains: {name}: P, the first of P, I and D, must be above 0")
        try:
            json.dumps(self.options, allow_nan=False)  # as a run's record stores them
        except ValueError:
            raise ValueError("options: every number must be finite") from None
        if any(abs(first - last) < 50 for first, last in self.pulse_us or ()):
            raise ValueError("pulse_us: the two ends of a range must differ by 50 or more")
        return self

    def beside(self, profile: Path) -> Self:
        """With the path of a calibration or a class's file taken from the profile's folder."""
        if self.kind == "python" and self.port and ".py:" in self.port:
            return self.model_copy(update={"port": str(profile.parent / self.port)})
        if self.calibration is None:
            return self
        path = profile.parent / expand_home(self.calibration)
        return self.model_copy(update={"calibration": path})


def check_drives(tables: Sequence[DriveTable], names: Sequence[str]) -> None:
    """Raise `ValueError` unless the tables, if there are any, give each joint one drive."""
    for number, table in enumerate(tables, 1):
        joints = table.joints or names
        for key in ("joints", "reversed", "middle", "gains"):
            known = names if key == "joints" else joints
            for name in getattr(table, key) or ():
                if name not in known:
                    raise ValueError(
                        f"drive {number}: {key}: no joint '{name}'; {suggest(name, known)}"
                    )
        for key in ("ids", "pins", "pulse_us"):
            if (values := getattr(table, key)) is not None and len(values) != len(joints):
                raise ValueError(f"drive {number}: {key}: {len(values)} for {len(joints)} joints")
    driven = Counter(name for table in tables for name in table.joints or names)
    for name in names if tables else ():
        if driven[name] != 1:
            raise ValueError(f"drive: joint '{name}' is in {driven[name]} drives; it needs one")

"""A robot's drives as they are plugged in: its profile, the `--drive` flags and calibrations."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tickguard.protocol.errors import InputError, suggest
from tickguard.protocol.robot.calibration import Servo, calibrate, is_angle, read_calibration
from tickguard.protocol.robot.drive_kinds import KINDS, BusKind, PwmKind
from tickguard.protocol.robot.drives import BUSES, DriveTable
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.python_drive import PickledClass, PythonDrive

AS_IN_PROFILE = "profile"

DriveSpec = str | type[PythonDrive]


@dataclass(frozen=True)
class Wiring:
    """One drive, with its port filled in. A Python class has no `servos`."""

    table: DriveTable
    joints: tuple[int, ...]  # indices into the profile's
    servos: tuple[Servo, ...] = ()
    pickled: PickledClass | None = None  # the class, if the caller gave it as an object

    @property
    def kind(self) -> str:
        return self.table.kind

    def __str__(self) -> str:
        return f"{self.kind}:{self.table.port}" if self.table.port else self.kind


def read_wiring(
    profile: Profile, specs: Sequence[DriveSpec], calibrations: Sequence[str | Path] = ()
) -> tuple[Wiring, ...]:
    """`specs` has `KIND[:PORT]` or a class for each of the profile's drives, or just `profile`.

    `calibrations` are files, one for each servo bus, in place of those that the profile names.
    """
    try:
        classes = {i: PickledClass.of(s) for i, s in enumerate(specs) if not isinstance(s, str)}
    except InputError as error:
        raise InputError(f"drives: {error}") from None
    texts = [s if isinstance(s, str) else f"python:{classes[i].name}" for i, s in enumerate(specs)]
    tables = _tables(profile, texts)
    buses = sum(table.kind in BUSES for table in tables)
    if calibrations and len(calibrations) != buses:
        raise InputError(
            f"--calibration: {len(calibrations)} given; give one for each servo bus, here {buses}"
        )
    files = iter(calibrations)
    wirings = []
    for index, table in enumerate(tables):
        joints = tuple(map(profile.names.index, table.joints or profile.names))
        servos: tuple[Servo, ...] = ()
        if isinstance(kind := KINDS[table.kind], BusKind):
            file = next(files, table.calibration)
            if file is None:
                raise InputError(
                    f"--calibration: a {table.kind} drive needs the file that lerobot-calibrate "
                    "wrote; look under ~/.cache/huggingface/lerobot/calibration/robots"
                )
            servos = _bus_servos(profile, table, joints, Path(file), kind.inverts)
        elif table.pulse_us:
            servos = tuple(map(_pwm_servo, [profile] * len(joints), joints, table.pulse_us))
        wirings.append(Wiring(table, joints, servos, classes.get(index)))
    return tuple(wirings)


def _tables(profile: Profile, specs: Sequence[str]) -> list[DriveTable]:
    if [spec.lower() for spec in specs] == [AS_IN_PROFILE]:
        if not profile.drives:
            raise InputError(f"--drive profile: {profile.name} has no [[drive]] tables")
        return list(profile.drives)
    if len(specs) != (len(profile.drives) or 1):
        raise InputError(
            f"--drive: {len(specs)} given, and {profile.name} has {len(profile.drives)} [[drive]] "
            "tables; give one for each, in their order"
        )
    tables = []
    for index, spec in enumerate(specs):
        kind, _, port = spec.partition(":")
        kind = kind.strip().lower()
        if kind not in KINDS:
            raise InputError(f"--drive {spec}: write KIND:PORT; {suggest(kind, KINDS)}")
        listed = profile.drives[index] if profile.drives else None
        if listed is not None and listed.kind == kind:
            tables.append(listed.model_copy(update={"port": port or listed.port}))
        elif isinstance(KINDS[kind], PwmKind):
            raise InputError(f"--drive {spec}: it needs a [[drive]] table with pins and pulse_us")
        elif listed is not None and KINDS[kind].source:  # only a user's class may replace it
            raise InputError(
                f"--drive {spec}: drive {index + 1} of {profile.name} is {listed.kind}"
            )
        else:
            joints = listed.joints if listed else None
            tables.append(DriveTable.model_validate({"kind": kind, "port": port, "joints": joints}))
    return tables


def _bus_servos(
    profile: Profile, table: DriveTable, joints: Sequence[int], file: Path, inverts: bool
) -> tuple[Servo, ...]:
    motors = read_calibration(file, [profile.names[index] for index in joints])
    ids = tuple(motor.id for motor in motors)
    if table.ids not in (None, ids):
        raise InputError(
            f"{file}: its ids are {list(ids)}, where {profile.name} has {list(table.ids or ())}"
        )
    servos = []
    for index, motor in zip(joints, motors, strict=True):
        joint = profile.joints[index]
        middle, reverse = (table.middle or {}).get(joint.name, 0.0), joint.name in table.reversed
        if middle and not is_angle(joint):
            raise InputError(
                f"{profile.name}: drive: middle: {joint.name} has its min..max stretched over its "
                "calibrated range; change those instead"
            )
        servo = calibrate(joint, motor, inverts_itself=inverts, reverse=reverse, middle=middle)
        low, high = servo.reach
        if min(high, joint.max) - max(low, joint.min) < min(high - low, joint.span) / 4:
            raise InputError(
                f"{file}: {joint.name}: its range is {low:.3g}..{high:.3g} "
                f"{joint.unit} from the middle, which has little in common with the profile's "
                f"{joint.min:g}..{joint.max:g}; if its zero is elsewhere, give `middle` in a "
                "[[drive]] table"
            )
        servos.append(servo)
    return tuple(servos)


def _pwm_servo(profile: Profile, index: int, pulses: tuple[int, int]) -> Servo:
    joint = profile.joints[index]
    per_step = joint.span / (pulses[1] - pulses[0])
    return Servo(joint.min - pulses[0] * per_step, per_step, min(pulses), max(pulses))

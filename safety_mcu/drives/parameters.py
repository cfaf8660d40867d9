"""On the host: the plain integers that a drive is built from, here or on a board."""

import math
from collections.abc import Callable, Sequence

from tickguard.protocol import wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.calibration import Servo
from tickguard.protocol.robot.drive_kinds import BOARD_KINDS, PwmKind
from tickguard.protocol.robot.drives import BUSES
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.units import is_gripper
from tickguard.protocol.robot.wiring import Wiring
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.drives.pwm import PULSE_HZ
from tickguard.safety_mcu.drives.scale import STEP_BIAS

ADAPTER_TICKS = 20  # a USB adapter may delay bytes by 16 ms
LONGEST_REPLY = 131  # bytes
CYCLE_BYTES = 40  # for each servo, with its share of the requests
LEAST_GAIN = 4096  # counts a step: rounded to a whole number, it is then true to half a step a turn

Words = tuple[int, ...]


def bus_parameters(envelope: Envelope, wiring: Wiring) -> tuple[Words, tuple[Words, ...]]:
    """The `settings` and `servos` of a `ServoBus`."""
    table, profile = wiring.table, envelope.profile
    ticks_a_byte = 10_000 / table.baud
    period = round(1000 / table.rate_hz)
    cycle = max(period, math.ceil((len(wiring.servos) + 1) * CYCLE_BYTES * ticks_a_byte) + 2)
    if 3 * cycle > profile.timing.feedback_ms:  # so that one lost reply is no fault
        raise InputError(
            f"{wiring}: at {table.baud} baud and {table.rate_hz:g} Hz a cycle takes {cycle} ms; "
            f"raise those, or raise timing.feedback_ms to {3 * cycle}"
        )
    timeout = ADAPTER_TICKS + math.ceil((LONGEST_REPLY + 12 * len(wiring.servos)) * ticks_a_byte)
    servos = []
    for index, servo in zip(wiring.joints, wiring.servos, strict=True):
        torque = table.gripper_torque if is_gripper(profile.joints[index]) else 1
        settings = servo.id, servo.homing_offset + STEP_BIAS, math.floor(torque * 1000)
        gains = (table.gains or {}).get(profile.names[index], ())[::-1]
        servos.append((*_scale(envelope, index, servo), *settings, int(servo.inverted), *gains))
    return (period, timeout, table.max_temperature), tuple(servos)


def pwm_parameters(envelope: Envelope, wiring: Wiring) -> tuple[Words, ...]:
    """The `servos` of `PwmServos`."""
    park = envelope.profile.park
    resting = envelope.clamp(envelope.profile.home if park is None else park)
    counts = envelope.to_counts(resting).tolist()
    pairs = zip(wiring.joints, wiring.servos, strict=True)
    return tuple((*_scale(envelope, index, servo), counts[index]) for index, servo in pairs)


def board_drive(
    envelope: Envelope, wirings: Sequence[Wiring], line: Callable[[int], str]
) -> tuple[list[str], str]:
    """The modules to bundle, and source text that builds the drive on a board.

    `line` gives the source text of the bus's line at a baud rate. PWM needs `machine`'s names.
    """
    for name in (wiring.kind for wiring in wirings if wiring.kind not in BOARD_KINDS):
        raise InputError(f"--drive {name}: a Python class runs under `tickguard governor` only")
    if sum(wiring.kind in BUSES for wiring in wirings) > 1:
        raise InputError("--drive: a board has one UART for servos; use `tickguard governor`")
    modules, drives = [], []
    for wiring in wirings:
        kind = BOARD_KINDS[wiring.kind]
        modules.append(kind.module)
        if isinstance(kind, PwmKind):
            outputs = f"[PWM(Pin(pin), freq={PULSE_HZ}, duty_ns=0) for pin in {wiring.table.pins}]"
            drives.append(f"{kind.class_name}({outputs}, {pwm_parameters(envelope, wiring)})")
        else:
            settings, servos = bus_parameters(envelope, wiring)
            drives.append(f"{kind.class_name}({line(wiring.table.baud)}, {settings}, {servos})")
    if len(drives) == 1:
        return modules, drives[0]
    return [*modules, "tickguard.safety_mcu.drives.group"], f"DriveGroup([{', '.join(drives)}])"


def _scale(envelope: Envelope, index: int, servo: Servo) -> Words:
    """The words of `scale`, exact at the middle of the servo's range."""
    size, zero = float(envelope.count_size[index]), float(envelope.zero[index])
    gain = round(abs(servo.per_step) / size)
    if gain < LEAST_GAIN:
        joint = envelope.profile.joints[index]
        raise InputError(
            f"joint '{joint.name}': {joint.min:g}..{joint.max:g} {joint.unit} is many turns of "
            "its servo; is the unit right?"
        )
    middle = (servo.low + servo.high) // 2
    below, at_origin = divmod(round((servo.position(middle) - zero) / size), gain)
    backward = servo.per_step < 0
    return (
        at.JOINT + index * at.STRIDE,
        gain,
        middle + (below if backward else -below) + STEP_BIAS,
        at_origin,
        (wire.MAX_POSITION - at_origin) // gain,
        int(backward),
        servo.low + STEP_BIAS,
        servo.high + STEP_BIAS,
    )

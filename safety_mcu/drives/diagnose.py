"""On the host: errors and warnings about real drives, at start-up."""

import os
from collections.abc import Sequence
from pathlib import Path
from statistics import median_high

from tickguard.protocol import codes, wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.calibration import SEAM
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.wiring import Wiring
from tickguard.safety_mcu.drives import bus_memory as on
from tickguard.safety_mcu.drives.bus import ServoBus
from tickguard.safety_mcu.drives.servos import HOT_READINGS

SLOW_TICKS = 8  # of a round trip, beyond its bytes' own time
SAMPLE_BYTES = 30  # in one servo's reply, at most
AGAIN = "run lerobot-calibrate, or give this arm's own file"
MISMATCHES = {
    on.WRONG_MODE: "is not in a plain position mode; set that with its maker's tool",
    on.WRONG_OFFSET: f"has another homing offset than the calibration; {AGAIN}",
    on.WRONG_DIRECTION: f"turns the other way than the calibration's drive_mode; {AGAIN}",
    on.WRONG_LIMITS: f"has narrower position limits than the calibration; {AGAIN}",
    on.NO_GAIN: "has a position gain of 0; switch its power off and on, or give it `gains`",
    on.SHADOW: "also obeys another joint's id, as a shadow servo; set its secondary id to 255, or "
    "drive a coupled pair through a tickguard.PythonDrive",
}
CYCLE_POWER = "switch its power off and on"
MENDS = {
    wire.CAUSE_OVERHEAT: f"let it cool, and if that does not help, {CYCLE_POWER}",
    wire.CAUSE_OVERLOAD: f"free the joint, and {CYCLE_POWER}",
    wire.CAUSE_VOLTAGE: f"check that the supply suits the servo and its load, and {CYCLE_POWER}",
    wire.CAUSE_TURN_COUNT: f"its reading is negative or over 4095, whatever its pose: {CYCLE_POWER}"
    ", and if it comes back, run lerobot-calibrate, which turns its count of turns off",
    wire.CAUSE_DRIVE: f"{CYCLE_POWER}, and if it comes back, replace it",
}
# The error bits that a cause does not tell apart.
ERRORS = {
    "feetech": {0x02: "encoder error", 0x08: "overcurrent"},
    "dynamixel": {0x08: "encoder error", 0x10: "electrical shock, or too little power"},
}


def check_bus(profile: Profile, wiring: Wiring, bus: ServoBus) -> list[str]:
    """Check a bus that has had time to answer. Raise `InputError`, or return warnings."""
    b = bus.words
    names = _names(profile, wiring, bus)
    silent = [names[s] for s in names if b[s + on.FIT] == on.UNCHECKED]
    if len(silent) == len(names):
        raise InputError(
            f"{wiring}: no servo answers at {wiring.table.baud} baud; check the servos' power "
            "supply, the cable and the port"
        )
    if silent:
        raise InputError(f"{wiring}: no answer from {', '.join(silent)}; check its cable and id")
    warnings = alarms(profile, wiring, bus)
    for s in names:
        if b[s + on.FIT] in MISMATCHES:
            raise InputError(f"{wiring}: {names[s]} {MISMATCHES[b[s + on.FIT]]}")
        if b[s + on.OUT_OF_RANGE]:
            warnings.append(
                f"{names[s]} stands outside its calibrated range, where torque would make it "
                "jump; move it back by hand before arming"
            )
    return warnings


def alarms(profile: Profile, wiring: Wiring, bus: ServoBus) -> list[str]:
    """What the servos report, each with its mend. These are warnings, so that `disarm` works."""
    b, found = bus.words, []
    for s, name in _names(profile, wiring, bus).items():
        if cause := wire.CAUSE_OVERHEAT if b[s + on.HOT] == HOT_READINGS else b[s + on.ALARM]:
            bits = ERRORS.get(wiring.kind, {}).items()
            detail = "".join(f" ({text})" for bit, text in bits if b[s + on.ERRORS] & bit)
            said = f"{name} reports '{codes.CAUSES[cause]}'{detail}"
            found.append(f"{said}, and cannot be armed; {MENDS[cause]}")
    return found


def _names(profile: Profile, wiring: Wiring, bus: ServoBus) -> dict[int, str]:
    """By each servo's block."""
    blocks = range(on.SERVO, bus.words[on.END], on.SERVO_WORDS)
    pairs = zip(blocks, wiring.joints, strict=True)
    return {s: f"servo {bus.words[s + on.ID]} ({profile.names[joint]})" for s, joint in pairs}


def slow_replies(wiring: Wiring, round_trips: Sequence[int]) -> list[str]:
    """A warning if a bus's `on.ROUND_TRIP` is mostly long. Single ones may be a busy host's."""
    usual = median_high([ticks for ticks in round_trips if ticks] or [0])
    on_the_wire = (len(wiring.servos) + 1) * SAMPLE_BYTES * 10_000 / wiring.table.baud
    if usual <= SLOW_TICKS + on_the_wire:
        return []
    device = Path(os.path.realpath(wiring.table.port or "")).name
    return [
        f"{wiring}: replies take {usual} ms, so goals go out less often. The usual cause is the "
        "USB adapter's latency timer: write 1 to "
        f"/sys/bus/usb-serial/devices/{device}/latency_timer"
    ]


def narrowed_ranges(profile: Profile, wirings: Sequence[Wiring]) -> list[str]:
    """A warning for each joint whose range passes its servo's by more than the margin `SEAM`."""
    return [
        f"{joint.name}: it is kept to its calibrated {servo.reach[0]:.3g}..{servo.reach[1]:.3g} "
        f"{joint.unit}, short of the profile's {joint.min:g}..{joint.max:g}"
        for wiring in wirings
        for index, servo in zip(wiring.joints, wiring.servos, strict=False)
        for joint in [profile.joints[index]]
        for beyond in [max(servo.reach[0] - joint.min, joint.max - servo.reach[1])]
        if beyond > (SEAM + 1) * abs(servo.per_step)
    ]

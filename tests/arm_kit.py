"""A calibrated SO-101 of simulated servos, behind a pty, for tests that need a real arm's bus."""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.servo_cables import ServoPty
from tickguard.firmware_sim.servos.bus import simulated_bus
from tickguard.protocol.robot.envelope import load_profile
from tickguard.protocol.robot.profile import BUILT_IN
from tickguard.protocol.robot.wiring import read_wiring

# Made up, in the shape of a real one: no range is centred, and the wrist turns all the way round.
SO101 = {
    "shoulder_pan": (-1203, 742, 3391),
    "shoulder_lift": (988, 861, 3209),
    "elbow_flex": (-312, 899, 3107),
    "wrist_flex": (1650, 853, 3188),
    "wrist_roll": (-2011, 0, 4095),
    "gripper": (27, 2031, 3478),
}
PATIENT = """
[timing]
lease_ms = 3000
heartbeat_ms = 1500
resume_ms = 10000
late_ms = 5000
feedback_ms = 1500
"""


def write_calibration(path, motors=SO101, **changes):
    """`motors` maps names to a homing offset and a range. `changes` go to the motors they name."""
    entries = {
        name: {"id": number, "drive_mode": 0}
        | dict(zip(("homing_offset", "range_min", "range_max"), values, strict=True))
        | changes.get(name, {})
        for number, (name, values) in enumerate(motors.items(), 1)
    }
    path.write_text(json.dumps(entries, indent=4))
    return path


def pose_of(wiring, bus):
    """Where the shafts really stand, in the joints' units."""
    return np.array([s.position(bus.servos[s.id].shaft.position) for s in wiring.servos])


def lag_in_frames(actions, states, skipped=30):
    """The delay of the actions that fits the states best."""
    frames, lags = np.arange(len(actions)), np.arange(0, 15, 0.02)

    def misfit(lag):
        delayed = np.array([np.interp(frames - lag, frames, joint) for joint in actions.T]).T
        return np.square(delayed - states)[skipped:].sum()

    return min(lags, key=misfit)


@dataclass
class BenchArm:
    robot: Path
    calibration: Path
    wiring: object
    pty: ServoPty

    @property
    def drive(self):
        return str(self.wiring)

    @property
    def flags(self):
        return ["--robot", self.robot, "--drive", self.drive, "--calibration", self.calibration]

    @property
    def servos(self):
        return list(self.pty.bus.servos.values())

    @property
    def pose(self):
        return pose_of(self.wiring, self.pty.bus)


@contextmanager
def bench_arm(folder, kind="feetech", pose=None, burst_ms=0, table=False):
    """At its home pose without torque. Its profile is patient, since a test machine may be busy."""
    robot = folder / "arm.toml"
    text = (BUILT_IN / "so101.toml").read_text()
    robot.write_text((text if table else text.partition("[[barrier]]")[0]) + PATIENT)
    profile, calibration = load_profile(robot), write_calibration(folder / "arm.json")
    (wiring,) = read_wiring(profile, [f"{kind}:{folder / 'servos'}"], [calibration])
    bus = simulated_bus(wiring, profile.home if pose is None else pose)
    with ServoPty(bus, folder / "servos", burst_ms) as pty:
        yield BenchArm(robot, calibration, wiring, pty)

"""The units in which LeRobot's own robot of a given name speaks, and so its leaders and data."""

from collections.abc import Mapping, Sequence

import numpy as np

from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, suggest
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.units import LENGTHS, NORMALIZED, conversion, is_gripper

NORMALIZED_ARMS = ("koch", "omx", "hope_jr", "homunculus")  # the others are in degrees by default
GRIPPER_IN_DEGREES = ("openarm", "rebot")


class NamedJoints:
    """Between a profile's positions and LeRobot's `{"elbow.pos": 20.0}`, in `units`."""

    def __init__(self, profile: Profile, units: Sequence[str]) -> None:
        self.keys = [f"{name}.pos" for name in profile.names]
        self._scale, self._offset = np.array(list(map(conversion, units, profile.joints))).T

    def named(self, positions: Floats) -> dict[str, float]:
        values = (positions - self._offset) / self._scale
        return dict(zip(self.keys, values.tolist(), strict=True))

    def positions(self, action: Mapping[str, float], others: Floats) -> Floats:
        """A joint that is not named stays as in `others`. Only keys of positions count."""
        positions = others.copy()
        for key in (key for key in action if key.endswith(".pos")):
            if key not in self.keys:
                raise InputError(f"action: unknown key '{key}'; {suggest(key, self.keys)}")
            index = self.keys.index(key)
            positions[index] = float(action[key]) * self._scale[index] + self._offset[index]
        return positions


def lerobot_units(
    name: str, use_degrees: bool | None, profile: Profile, drives: Sequence[str]
) -> list[str]:
    """One for each joint. `drives` are the kinds of drive that move the arm."""
    arm = name.strip().lower().removeprefix("bi_")
    if use_degrees is None:
        use_degrees = not arm.startswith(NORMALIZED_ARMS)
        if use_degrees and "dynamixel" in (kind.strip().lower() for kind in drives):
            raise InputError(
                f"--robot.name: LeRobot has no '{name}' with Dynamixel servos, so its units are "
                "unknown; give koch_follower or omx_follower, or set --robot.use_degrees"
            )
    if arm.startswith("yam") and not use_degrees:
        raise InputError("--robot.use_degrees: a YAM's radians are not supported; leave it out")
    units = []
    for joint in profile.joints:
        from_zero = joint.name.endswith("_gripper") or arm in ("hope_jr_hand", "homunculus_glove")
        if arm.startswith(GRIPPER_IN_DEGREES):
            unit = "deg"
        elif from_zero and not is_gripper(joint):
            raise InputError(
                f"--robot.profile: LeRobot has '{joint.name}' in 0..100; give it gripper = true"
            )
        else:
            turns = joint.unit not in LENGTHS and not is_gripper(joint)
            unit = "deg" if use_degrees and turns else NORMALIZED
        if unit == "deg" and joint.unit not in ("rad", "deg"):
            raise InputError(
                f"--robot.profile: '{joint.name}' is in {joint.unit}, but a {name} is in degrees; "
                "give the joint in rad or deg, or set use_degrees=false on it and on its leader"
            )
        units.append(unit)
    return units

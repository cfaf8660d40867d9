"""The joint, unit and normalisation of each column of a network's state or action vector."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np

from tickguard.app_processor.policies.manifest import JointVector, joint_key
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, suggest
from tickguard.protocol.robot.profile import Joint, Profile
from tickguard.protocol.robot.units import conversion

# A joint whose data cover less than this share of its range, or this much of the policy's unit,
# stood still in training: its statistics describe the sensor's noise.
STILL = 0.002

PolicyUnit = str | tuple[float, float]
"""A unit's name, or the joint's positions at the policy's 0 and 1."""


def find_joint(name: str, profile: Profile, place: str) -> int:
    """The index in `profile` of the joint that a policy calls `name`."""
    if name in profile.names:
        return profile.names.index(name)
    for index, known in enumerate(profile.names):
        if joint_key(known) == joint_key(name):
            return index
    raise InputError(
        f"{place}: robot '{profile.name}' has no joint '{name}'; {suggest(name, profile.names)}"
    )


def _conversion(unit: PolicyUnit, joint: Joint) -> tuple[float, float]:
    return conversion(unit, joint) if isinstance(unit, str) else (unit[1] - unit[0], unit[0])


class JointScaler:
    """Converts between a network's numbers and the policy's units, and those and the robot's.

    `units` maps a `joint_key` to the policy's unit, if declared. `place` prefixes messages.
    """

    def __init__(
        self,
        names: Sequence[str],
        units: Mapping[str, PolicyUnit],
        vector: JointVector,
        profile: Profile,
        place: str,
    ) -> None:
        self.place = place
        self.index = np.array([find_joint(name, profile, place) for name in names], dtype=np.intp)
        self.joints = [profile.joints[index] for index in self.index]
        self.width = vector.width or len(names)
        try:
            pairs = [_conversion(units.get(joint_key(j.name), j.unit), j) for j in self.joints]
        except InputError as error:
            raise InputError(f"{place}: units: {error}") from None
        self.scale, self.offset = np.array(pairs).reshape(-1, 2).T
        self.scale *= vector.scale or 1

        self.normalised = bool(vector.statistics)
        self.centre, self.radius = np.zeros(len(names)), np.ones(len(names))
        for pair in vector.statistics:
            first, second = (np.array(getattr(vector, key)) for key in pair)
            if vector.mean is None:
                first, second = first / 2 + second / 2, second / 2 - first / 2
            self.centre, self.radius = first, second
        spans = np.array([joint.span for joint in self.joints]) / np.abs(self.scale)
        self.still = self.normalised & (2 * self.radius <= STILL * np.maximum(spans, 1))
        # The numbers that a still joint had in training. With no range at all, min/max
        # scaling gives -1 and mean/std gives 0.
        varied = self.radius > 0
        self._low = np.where(varied, -3.0, 0.0) if vector.mean else np.full(len(names), -1.0)
        self._high = np.where(varied, -self._low, self._low)

    def warn_of_still_joints(self, among: Sequence[bool] | None = None) -> None:
        still = self.still if among is None else self.still & np.array(among)
        if names := [
            f"'{j.name}'" for j, is_still in zip(self.joints, still, strict=True) if is_still
        ]:
            warnings.warn(
                f"{self.place}: {', '.join(names)} hardly moved in the training data; "
                "the policy knows one position only",
                stacklevel=2,
            )

    def normalise(self, values: Floats, limit: Sequence[bool] | None = None) -> Floats:
        """From the policy's units to the network's numbers, padded with zeros to its width.

        Still joints (those in `limit`, if given) keep to the numbers seen in training, since
        dividing by their range would turn a millimetre into thousands.
        """
        scaled = (values - self.centre) / np.where(self.radius > 0, self.radius, 1.0)
        still = self.still if limit is None else self.still & np.array(limit)
        padded = np.zeros((len(values), self.width))
        padded[:, : len(self.index)] = np.where(still, scaled.clip(self._low, self._high), scaled)
        return padded

    def denormalise(self, numbers: Floats) -> Floats:
        """From the network's numbers, padding dropped, to the policy's units."""
        return numbers[:, : len(self.index)] * self.radius + self.centre

    def from_robot(self, positions: Floats) -> Floats:
        """From all the robot's joints to these columns, in the policy's units."""
        values: Floats = (positions[..., self.index] - self.offset) / self.scale
        return values

    def to_robot(self, values: Floats) -> Floats:
        """From the policy's units to the robot's, still in the order of these columns."""
        positions: Floats = values * self.scale + self.offset
        return positions

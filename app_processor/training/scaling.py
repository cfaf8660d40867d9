"""Normalising a robot's positions for a network in training, and undoing that."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from tickguard.app_processor.policies.columns import STILL
from tickguard.app_processor.training.data import Examples
from tickguard.app_processor.training.networks.base import Observations
from tickguard.app_processor.training.recipe import Recipe
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.config.tables import Table
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.units import is_gripper

MIN_DEVIATION_SHARE = 0.01  # of a joint's range: a smaller one would magnify sensor noise
AT_ONCE = 2048  # examples: a whole copy of a large dataset would take gigabytes

Statistics = tuple[tuple[float, ...], tuple[float, ...]]
"""Each joint's mean, and each joint's standard deviation."""


class Scaling(Table):
    """What a policy sees and moves, and its statistics.

    Numbers are z-scores. Scaled to -1..1 instead, two routes would differ by less than the
    sampler's noise, and guidance could not keep a chunk on the route in flight.
    """

    rate_hz: float
    history: int
    horizon: int
    joints: tuple[str, ...]
    units: tuple[str, ...]
    hold: tuple[str, ...]
    """Joints that never moved in the data. The network neither sees nor moves them."""
    absolute: tuple[str, ...]
    """The joints whose actions are not relative to the newest state."""
    grippers: tuple[str, ...]
    cameras: dict[str, tuple[int, int]]
    """Height and width by name."""
    state: Statistics = ((), ())
    action: Statistics = ((), ())

    @classmethod
    def fit(cls, examples: Examples, rows: Ints, recipe: Recipe) -> Self:
        """Compute the scaling from the `rows` that will be trained on."""
        profile, states, actions = examples.profile, examples.states, examples.actions
        parts = np.array_split(rows, len(rows) // AT_ONCE + 1)
        ends = [extreme(actions[part], axis=0) for part in parts for extreme in (np.min, np.max)]
        moves = moving_joints(profile, np.array(ends))
        if not moves.any():
            raise InputError("no joint moves in the data, so there is nothing to learn")
        joints = [joint for joint, moved in zip(profile.joints, moves, strict=True) if moved]
        names = tuple(joint.name for joint in joints)
        grippers = tuple(joint.name for joint in joints if is_gripper(joint))
        if recipe.gripper_loss and not grippers:
            raise InputError(f"gripper_loss: no gripper of '{profile.name}' moves in the data")
        # The gripper loss classifies a position, so it needs absolute actions.
        absolute = grippers if recipe.gripper_loss else ()
        bare = cls(
            rate_hz=examples.rate_hz,
            history=states.shape[1],
            horizon=actions.shape[1],
            joints=names,
            units=tuple(joint.unit for joint in joints),
            hold=tuple(name for name in profile.names if name not in names),
            absolute=names if recipe.actions == "absolute" else absolute,
            grippers=grippers,
            cameras={name: frames.shape[1:3] for name, frames in examples.images.items()},
        )
        least = MIN_DEVIATION_SHARE * (profile.upper - profile.lower)[moves]
        state = _statistics((states[part][..., moves] for part in parts), least)
        action = _statistics((bare._moves(examples, part) for part in parts), least)
        return bare.model_copy(update={"state": state, "action": action})

    def columns(self, profile: Profile) -> list[int]:
        """Where the network's joints are in `profile`."""
        return [profile.names.index(name) for name in self.joints]

    def tensors(self, examples: Examples) -> tuple[Observations, Tensor]:
        """The observations and the actions as a network sees them."""
        columns = self.columns(examples.profile)
        images = [torch.from_numpy(examples.images[name]) for name in self.cameras]
        actions = torch.empty((*examples.actions.shape[:2], len(columns)), dtype=torch.float32)
        for first in range(0, len(examples), AT_ONCE):
            part = slice(first, first + AT_ONCE)
            actions[part] = _z_scores(self._moves(examples, part), self.action)
        return Observations(_z_scores(examples.states[..., columns], self.state), images), actions

    def positions(self, chunks: Tensor, examples: Examples) -> Floats:
        """A network's chunks for `examples` as robot positions; held joints stay as measured."""
        columns, (mean, deviation) = self.columns(examples.profile), np.array(self.action)
        positions = np.repeat(examples.states[:, -1:], self.horizon, axis=1)
        moves = chunks.detach().cpu().double().numpy() * deviation + mean
        positions[..., columns] = moves + self._origin(positions[..., columns])
        return positions

    def settings(self) -> dict[str, Any]:
        """The keys of `policy.toml` that make the runtime scale in the same way."""
        action: dict[str, Any] = dict(zip(("mean", "std"), self.action, strict=True))
        if self.absolute != self.joints:
            action |= {"mode": "relative", "absolute": self.absolute}
        return self.model_dump(include={"rate_hz", "horizon", "joints", "units", "hold"}) | {
            "state": dict(zip(("mean", "std"), self.state, strict=True)),
            "action": action,
            "camera": [
                {"name": name, "key": f"image{i}", "size": size, "layout": "hwc", "dtype": "uint8"}
                for i, (name, size) in enumerate(self.cameras.items())
            ],
        }

    def _moves(self, examples: Examples, rows: Ints | slice) -> Floats:
        columns = self.columns(examples.profile)
        states, actions = (x[rows].take(columns, 2) for x in (examples.states, examples.actions))
        return actions - self._origin(states)

    def _origin(self, states: Floats) -> Floats:
        return np.where([name in self.absolute for name in self.joints], 0.0, states[:, -1:])


def moving_joints(profile: Profile, positions: Floats) -> Any:
    """For each joint, whether its `positions` vary by more than a sensor's noise."""
    return np.ptp(positions, axis=(0, 1)) > STILL * (profile.upper - profile.lower)


def _statistics(parts: Iterable[Floats], least: Floats) -> Statistics:
    """Of all the parts together, rounded as the manifest will hold them."""
    each = [(len(x), x.mean(axis=(0, 1)), x.var(axis=(0, 1))) for x in parts]
    counts, means, variances = map(np.array, zip(*each, strict=True))
    mean = np.average(means, axis=0, weights=counts)
    variance = np.average(variances + (means - mean) ** 2, axis=0, weights=counts)
    deviation = np.maximum(np.sqrt(variance), least)
    return tuple(float(f"{x:.6g}") for x in mean), tuple(float(f"{x:.6g}") for x in deviation)


def _z_scores(values: Floats, statistics: Statistics) -> Tensor:
    mean, deviation = np.array(statistics)
    return torch.from_numpy(np.ascontiguousarray((values - mean) / deviation, np.float32))

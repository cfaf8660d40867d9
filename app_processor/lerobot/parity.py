"""Random inputs, and LeRobot's own answers to them, for a converted policy to be held to."""

from dataclasses import dataclass
from unittest import mock

import numpy as np
import torch

from tickguard.app_processor.lerobot.checkpoint import ACTION
from tickguard.app_processor.lerobot.model import Model
from tickguard.app_processor.lerobot.torch_adapter import TorchPolicy
from tickguard.app_processor.policies.base import Observation, Policy
from tickguard.app_processor.policies.columns import Columns
from tickguard.app_processor.policies.mapping import declared_units
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile


@dataclass(frozen=True)
class Trial:
    seed: int
    observation: Observation
    expected: Floats

    def error(self, policy: Policy, profile: Profile) -> float:
        """The largest difference from LeRobot's chunk, as a share of the joint's range."""
        policy.reset(self.seed)
        difference = np.abs(policy.predict(self.observation) - self.expected)
        return float((difference / (profile.upper - profile.lower)).max())


def make_trial(original: TorchPolicy, model: Model, profile: Profile, seed: int) -> Trial:
    observation = _random_observation(original, profile, np.random.default_rng([seed, 1]))
    if model.config.type == "diffusion":
        # The draws that our sampler makes from this seed, in the same order.
        rng, shape = np.random.default_rng(seed), (1, model.config.horizon)

        def draw(*_: object, **__: object) -> torch.Tensor:
            return torch.tensor(
                rng.standard_normal((*shape, model.checkpoint.width(ACTION)))
            ).float()

        # LeRobot takes the first noise as an argument, but DDPM draws more at every step.
        with mock.patch("diffusers.schedulers.scheduling_ddpm.randn_tensor", draw):
            expected = original.predict(observation, noise=draw())
    else:
        expected = original.predict(observation)
    if not np.isfinite(expected).all():
        raise InputError(f"{model.checkpoint.folder}: LeRobot's own actions are not finite")
    return Trial(seed, observation, expected)


def _random_observation(
    policy: TorchPolicy, profile: Profile, rng: np.random.Generator
) -> Observation:
    """Noise for images, and poses within the training data if the statistics say where that is."""
    manifest = policy.as_trained
    state = rng.uniform(profile.lower, profile.upper, (policy.history, len(profile.joints)))
    units = declared_units(manifest, profile)
    columns = Columns(manifest.state_joints, units, manifest.state, profile, "state")
    if columns.normalised:
        numbers = rng.uniform(-1, 1, (policy.history, columns.width))
        # LeRobot rounds before it normalises, which would show in a joint with a tiny range.
        values = columns.denormalise(numbers).astype(np.float32).astype(np.float64)
        state[:, columns.index] = columns.to_robot(values)
    images = {
        camera.name: rng.integers(0, 256, (policy.history, *camera.size, 3), dtype=np.uint8)
        for camera in manifest.cameras
        if camera.size
    }
    return Observation(state=state, images=images, task="pick up the cube")

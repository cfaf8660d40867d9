"""The parity check: random inputs and LeRobot's actions, to compare a converted policy with."""

from dataclasses import dataclass
from unittest import mock

import numpy as np
import torch

from tickguard.app_processor.datasets.info import ACTION
from tickguard.app_processor.lerobot.model import LeRobotModel
from tickguard.app_processor.lerobot.torch_adapter import TorchPolicy
from tickguard.app_processor.policies.base import Observation, Policy
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile

FRAME = (480, 640)  # for a policy that takes any size


@dataclass(frozen=True)
class ParityCase:
    seed: int
    observation: Observation
    expected: Floats

    def error(self, policy: Policy, profile: Profile) -> float:
        """The largest difference from LeRobot's chunk, as a share of the joint's range."""
        policy.reset(self.seed)
        difference = np.abs(policy.predict(self.observation) - self.expected)
        return float((difference / (profile.upper - profile.lower)).max())


def make_case(original: TorchPolicy, model: LeRobotModel, seed: int) -> ParityCase:
    observation = _random_observation(original, np.random.default_rng([seed, 1]))
    if model.config.type == "diffusion":
        # The draws that our sampler makes from this seed, in the same order.
        rng, shape = (
            np.random.default_rng(seed),
            (1, model.config.horizon, model.checkpoint.width(ACTION)),
        )

        def draw(*_: object, **__: object) -> torch.Tensor:
            return torch.tensor(rng.standard_normal(shape)).float()

        # LeRobot takes the first noise as an argument, but DDPM draws more at every step.
        with mock.patch("diffusers.schedulers.scheduling_ddpm.randn_tensor", draw):
            expected = original.predict(observation, noise=draw())
    else:
        expected = original.predict(observation)
    if not np.isfinite(expected).all():
        raise InputError(f"{model.checkpoint.folder}: LeRobot's own actions are not finite")
    return ParityCase(seed, observation, expected)


def _random_observation(policy: TorchPolicy, rng: np.random.Generator) -> Observation:
    """Noise for images, and poses within the training data if the statistics say where that is."""
    state = policy.trained_map.random_poses(rng, policy.history)
    images = {
        c.name: rng.integers(0, 256, (policy.history, *(c.size or FRAME), 3), dtype=np.uint8)
        for c in policy.trained_manifest.cameras
    }
    return Observation(state=state, images=images, task="pick up the cube")

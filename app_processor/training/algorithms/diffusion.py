"""Denoising diffusion, sampled by DDIM or DDPM."""

from typing import Any

import torch
from torch import Tensor

from tickguard.app_processor.policies import manifest
from tickguard.app_processor.policies.samplers import alphas_cumprod, diffusion_steps
from tickguard.app_processor.training.algorithms.base import Iterative, Output, min_snr_scale
from tickguard.app_processor.training.networks.base import Network, Shape
from tickguard.app_processor.training.recipe import DiffusionKeys

# The usual linear betas are for 1,000 timesteps. Fewer need larger ones to end in pure noise.
LINEAR_BETAS = {"beta_start": 0.1, "beta_end": 20.0}


class Diffusion(Iterative):
    """The network's output is smooth and cannot represent noise, so it estimates the clean chunk.

    For the targets `epsilon` and `velocity`, a fixed skip connection adds the noisy sample.
    """

    mixes: Tensor

    def __init__(self, shape: Shape, keys: DiffusionKeys) -> None:
        super().__init__(shape)
        self.keys, self.predicts_in_action_space = keys, keys.prediction == "sample"
        self._table = keys.model_dump(exclude={"steps"})
        if keys.schedule == "linear":
            self._table |= {key: beta / keys.train_steps for key, beta in LINEAR_BETAS.items()}
        schedule = manifest.Diffusion(**self._table)
        self.steps = diffusion_steps(schedule, keys.steps)
        shares = torch.from_numpy(alphas_cumprod(schedule))
        mixes = torch.stack([shares, 1 - shares], dim=1).sqrt()
        self.register_buffer("mixes", mixes.float(), persistent=False)

    def forward(self, network: Network, features: Tensor, actions: Tensor) -> Output:
        time = torch.randint(self.keys.train_steps, (len(actions),), device=actions.device)
        noise = torch.randn_like(actions)
        alpha, sigma = self._mix(time)
        prediction = self.output(network, features, alpha * actions + sigma * noise, time)
        output = {"prediction": prediction, "noise": noise, "time": time}
        if not self.predicts_in_action_space:
            output["scale"] = min_snr_scale(
                (alpha if self.keys.prediction == "epsilon" else 1) / sigma
            )
        return output

    def get_targets(self, output: Output, actions: Tensor) -> Tensor:
        if self.keys.prediction == "velocity":
            alpha, sigma = self._mix(output["time"])
            return alpha * output["noise"] - sigma * actions
        return output["noise"] if self.keys.prediction == "epsilon" else actions

    def settings(self) -> dict[str, Any]:
        return {"kind": "diffusion", "steps": self.keys.steps, "diffusion": self._table}

    def output(self, network: Network, features: Tensor, sample: Tensor, time: Tensor) -> Tensor:
        clean: Tensor = network(features, sample, time / self.keys.train_steps)
        if self.predicts_in_action_space:
            return clean
        alpha, sigma = self._mix(time)
        if self.keys.prediction == "epsilon":
            return (sample - alpha * clean) / sigma
        return (alpha * sample - clean) / sigma

    def _mix(self, time: Tensor) -> tuple[Tensor, Tensor]:
        """The weights of the clean chunk and of the noise at each timestep."""
        alpha, sigma = self.mixes[time.long(), :, None, None].unbind(1)
        return alpha, sigma

"""Denoising diffusion, sampled by DDIM or DDPM."""

from typing import Any

import torch
from torch import Tensor

from tickguard.app_processor.policies import manifest
from tickguard.app_processor.policies.samplers import signal_shares
from tickguard.app_processor.training.algorithms.base import Algorithm, Draw, Output, tempered
from tickguard.app_processor.training.networks.base import Network, Shape
from tickguard.app_processor.training.recipe import DiffusionKeys

# The usual linear betas are for 1,000 timesteps. Fewer need larger ones to end in pure noise.
LINEAR_BETAS = {"beta_start": 0.1, "beta_end": 20.0}


class Diffusion(Algorithm):
    """A smooth network cannot carry noise, so it always estimates the clean chunk. For the targets
    `epsilon` and `velocity`, the noisy sample joins its output by a fixed skip connection.
    """

    iterative = True
    mixes: Tensor

    def __init__(self, shape: Shape, keys: DiffusionKeys) -> None:
        super().__init__(shape)
        self.keys, self.predicts_in_action_space = keys, keys.prediction == "sample"
        self._table = keys.model_dump(exclude={"steps"})
        if keys.schedule == "linear":
            self._table |= {key: beta / keys.train_steps for key, beta in LINEAR_BETAS.items()}
        shares = torch.from_numpy(signal_shares(manifest.Diffusion(**self._table)))
        mixes = torch.stack([shares, 1 - shares], dim=1).sqrt()
        self.register_buffer("mixes", mixes.float(), persistent=False)

    def forward(self, network: Network, features: Tensor, actions: Tensor) -> Output:
        time = torch.randint(self.keys.train_steps, (len(actions),), device=actions.device)
        noise = torch.randn_like(actions)
        signal, spread = self._mix(time)
        prediction = self._output(network, features, signal * actions + spread * noise, time)
        output = {"prediction": prediction, "noise": noise, "time": time}
        if not self.predicts_in_action_space:
            output["scale"] = tempered(
                (signal if self.keys.prediction == "epsilon" else 1) / spread
            )
        return output

    def get_targets(self, output: Output, actions: Tensor) -> Tensor:
        if self.keys.prediction == "velocity":
            signal, spread = self._mix(output["time"])
            return signal * output["noise"] - spread * actions
        return output["noise"] if self.keys.prediction == "epsilon" else actions

    def predict(self, network: Network, features: Tensor, draw: Draw) -> Tensor:
        shape = (len(features), self.shape.horizon, self.shape.joints)
        sample, stride = draw(shape), self.keys.train_steps // self.keys.steps
        for step in reversed(range(self.keys.steps)):
            time = torch.full(shape[:1], step * stride, device=features.device)
            clean, noise = self._split(self._output(network, features, sample, time), sample, time)
            if not step:
                break
            (signal, spread), (next_signal, next_spread) = self._mix(time), self._mix(time - stride)
            if self.keys.sampler == "ddpm":
                # What the next sample keeps of this one's noise; the rest is drawn afresh.
                kept = signal * next_spread / (next_signal * spread)
                fresh = (1 - kept**2).sqrt() * draw(shape)
                noise = kept * (sample - signal * clean) / spread + fresh
            sample = next_signal * clean + next_spread * noise
        return clean

    def call(
        self, network: Network, features: Tensor, draw: Draw, sample: Tensor, time: Tensor
    ) -> Tensor:
        return self._output(network, features, sample, time)

    def settings(self) -> dict[str, Any]:
        return {"kind": "diffusion", "steps": self.keys.steps, "diffusion": self._table}

    def _output(self, network: Network, features: Tensor, sample: Tensor, time: Tensor) -> Tensor:
        clean: Tensor = network(features, sample, time / self.keys.train_steps)
        if self.predicts_in_action_space:
            return clean
        signal, spread = self._mix(time)
        if self.keys.prediction == "epsilon":
            return (sample - signal * clean) / spread
        return (signal * sample - clean) / spread

    def _mix(self, time: Tensor) -> tuple[Tensor, Tensor]:
        """The weights of the clean chunk and of the noise at each timestep."""
        signal, spread = self.mixes[time.long(), :, None, None].unbind(1)
        return signal, spread

    def _split(self, output: Tensor, sample: Tensor, time: Tensor) -> tuple[Tensor, Tensor]:
        """The clean chunk and the noise that `output` says `sample` is made of."""
        signal, spread = self._mix(time)
        if self.keys.prediction == "epsilon":
            return (sample - spread * output) / signal, output
        if self.keys.prediction == "sample":
            return output, (sample - signal * output) / spread
        return signal * sample - spread * output, signal * output + spread * sample

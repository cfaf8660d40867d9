"""Flow matching: straight paths from noise to a chunk, followed by an ODE solver."""

from typing import Any

import torch
from torch import Tensor

from tickguard.app_processor.policies import manifest
from tickguard.app_processor.policies.samplers import flow_steps
from tickguard.app_processor.training.algorithms.base import Iterative, Output, min_snr_scale
from tickguard.app_processor.training.networks.base import Network, Shape
from tickguard.app_processor.training.recipe import FlowKeys

MIN_REMAINING = 1e-3  # share of the path; keeps the velocity finite at the path's end


class FlowMatching(Iterative):
    """`progress` runs from 0 at the noise to 1 at the chunk.

    The network's time is the progress, or with `reverse` what is left of it. The network
    estimates the chunk at the path's end. The loss is on that `sample`, or on the `velocity` that
    leads there.
    """

    def __init__(self, shape: Shape, keys: FlowKeys) -> None:
        super().__init__(shape)
        self.keys, self.sign = keys, -1 if keys.reverse else 1
        self.predicts_in_action_space = keys.prediction == "sample"
        self._table: dict[str, Any] = {"noise_at": int(keys.reverse), "solver": keys.solver}
        self.steps = flow_steps(manifest.Flow(**self._table), keys.steps)

    def forward(self, network: Network, features: Tensor, actions: Tensor) -> Output:
        progress = self.draw_progress(len(actions)).to(actions.device)
        noise = torch.randn_like(actions)
        sample = torch.lerp(noise, actions, progress[:, None, None])
        if self.keys.sigma:
            sample = sample + self.keys.sigma * torch.randn_like(actions)
        time = self._flip_time(progress)
        if self.predicts_in_action_space:
            return {"prediction": network(features, sample, time)}
        velocity = self.output(network, features, sample, time)
        return {
            "prediction": velocity,
            "noise": noise,
            "scale": min_snr_scale(1 / self._remaining(time)),
        }

    def draw_progress(self, count: int) -> Tensor:
        """Random progress values for `count` training examples."""
        if self.keys.times == "uniform":
            return torch.rand(count)
        if self.keys.times == "logit-normal":
            return (self.keys.logit_mean + self.keys.logit_std * torch.randn(count)).sigmoid()
        return torch.distributions.Beta(*self.keys.beta).sample((count,)) * (1 - MIN_REMAINING)

    def get_targets(self, output: Output, actions: Tensor) -> Tensor:
        return actions if self.predicts_in_action_space else self.sign * (actions - output["noise"])

    def settings(self) -> dict[str, Any]:
        return {"kind": "flow", "steps": self.keys.steps, "flow": self._table}

    def output(self, network: Network, features: Tensor, sample: Tensor, time: Tensor) -> Tensor:
        """The velocity, as a derivative with respect to the network's time."""
        end: Tensor = network(features, sample, time)
        return self.sign * (end - sample) / self._remaining(time)

    def _remaining(self, time: Tensor) -> Tensor:
        return (1 - self._flip_time(time))[:, None, None].clamp(min=MIN_REMAINING)

    def _flip_time(self, time: Tensor) -> Tensor:
        """From progress to the network's time, or back."""
        return 1 - time if self.keys.reverse else time

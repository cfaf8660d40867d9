"""Behavioural cloning by regression, and with a mixture-density head."""

import torch
from torch import Tensor

from tickguard.app_processor.training.algorithms.base import (
    Algorithm,
    Classes,
    Draw,
    Output,
    normal,
    sample_class,
)
from tickguard.app_processor.training.networks.base import Network, Shape

MIN_DEVIATION = 0.05  # in standard scores: without a floor a component collapses onto one chunk
# A penalty pulls every component's mean toward every chunk. By likelihood alone, the first
# component to fit an observation would cover all of its routes, and the others would stay unused.
MEAN_PULL_WEIGHT = 0.2


class Regression(Algorithm):
    """The mean of the chunks that followed an observation, even if they take different routes."""

    def forward(self, network: Network, features: Tensor, actions: Tensor) -> Output:
        return {"prediction": self.direct(network, features)}

    def predict(self, network: Network, features: Tensor, draw: Draw) -> Tensor:
        return self.direct(network, features)


class Mixture(Algorithm):
    """A mixture of Gaussians over whole chunks. A sample is the mean of one drawn component.

    The spread within a component is left out of a sample, since it is independent from row to row.
    """

    losses = ("likelihood",)
    predicts_in_action_space = False

    def __init__(self, shape: Shape, components: int) -> None:
        super().__init__(shape)
        self.components, self.channels = components, components * (shape.joints + 2)

    def forward(self, network: Network, features: Tensor, actions: Tensor) -> Output:
        parameters = self._parameters_of(network, features)
        residuals = split_mixture(parameters)[0] - actions[:, None]
        return {"prediction": parameters, "penalty": MEAN_PULL_WEIGHT * residuals.square().mean()}

    def predict(self, network: Network, features: Tensor, draw: Draw) -> Tensor:
        means, _, logits = split_mixture(self._parameters_of(network, features))
        drawn = sample_class(logits, draw)
        chosen = drawn[:, None] == torch.arange(self.components, device=means.device)
        return (means * chosen[..., None, None]).sum(dim=1)

    def classes(self, network: Network, features: Tensor, actions: Tensor) -> Classes:
        parameters = self._parameters_of(network, features)
        return split_mixture(parameters)[2], sample_class(
            joint_logs(parameters, actions), normal(actions)
        )

    def _parameters_of(self, network: Network, features: Tensor) -> Tensor:
        """[batch, components, horizon, joints + 2]."""
        return torch.unflatten(self.direct(network, features), 2, (self.components, -1)).transpose(
            1, 2
        )


def joint_logs(parameters: Tensor, actions: Tensor) -> Tensor:
    """The log density of each component and the chunk together, up to a constant."""
    means, deviations, logits = split_mixture(parameters)
    each = ((actions[:, None] - means) / deviations).square() / 2 + deviations.log()
    return logits.log_softmax(dim=1) - each.sum(dim=(2, 3))


def split_mixture(parameters: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each component's mean chunk, the standard deviation of each of its rows, and its logit."""
    deviations = MIN_DEVIATION + torch.nn.functional.softplus(parameters[..., -2:-1])
    return parameters[..., :-2], deviations, parameters[..., -1].mean(dim=2) * 2

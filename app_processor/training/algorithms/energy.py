"""Behavioural cloning with an energy-based head."""

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from tickguard.app_processor.training.algorithms.base import Algorithm, Draw, Output, sample_class
from tickguard.app_processor.training.networks.base import Network, Shape, perceptron, polynomials

EMBEDDING_SIZE = 32
CONTRAST_WEIGHT = 0.02  # of the contrastive loss, beside the squared error of the mean


class Energy(Algorithm):
    """An energy over candidate chunks, learned by InfoNCE and sampled by its Boltzmann weights.

    In a hundred dimensions, uniform candidates never come near a demonstration. A candidate is
    therefore the predicted mean chunk plus the residual of some training chunk. The energy is the
    dot product of an embedding of the observation (`ask`) and one of the residual (`answer`).
    """

    losses = ("contrastive",)
    predicts_in_action_space = False
    basis: Tensor
    bank: Tensor
    """The newest residuals seen in training, as weights of `basis`."""

    def __init__(self, shape: Shape, candidates: int) -> None:
        super().__init__(shape)
        self.register_buffer("basis", polynomials(shape.horizon, shape.modes), persistent=False)
        size, width = len(self.basis) * shape.joints, shape.width
        self.register_buffer("bank", torch.zeros(candidates, size))
        self.ask = perceptron(width, width, EMBEDDING_SIZE)
        self.answer = nn.Sequential(
            nn.Linear(size, width), nn.SiLU(), perceptron(width, width, EMBEDDING_SIZE)
        )

    def forward(self, network: Network, features: Tensor, actions: Tensor) -> Output:
        mean = self.direct(network, features)
        residuals = (self.basis @ (actions - mean.detach())).flatten(1)
        if self.training:
            self.bank.copy_(torch.cat([residuals, self.bank])[: len(self.bank)])
        penalty = mse_loss(mean, actions) / CONTRAST_WEIGHT
        return {"prediction": -self._energies(features, residuals), "penalty": penalty}

    def get_targets(self, output: Output, actions: Tensor) -> Tensor:
        """Each observation's own candidate, among those of the batch."""
        return torch.arange(len(actions), device=actions.device)

    def predict(self, network: Network, features: Tensor, draw: Draw) -> Tensor:
        chosen = self.bank[sample_class(-self._energies(features, self.bank), draw)]
        residual: Tensor = self.basis.T @ chosen.unflatten(1, (len(self.basis), -1))
        return self.direct(network, features) + residual

    def _energies(self, features: Tensor, residuals: Tensor) -> Tensor:
        energies: Tensor = self.ask(features) @ self.answer(residuals).T
        return energies

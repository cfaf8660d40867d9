"""Behavioural cloning with a head of binned tokens."""

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from tickguard.app_processor.training.algorithms.base import (
    Algorithm,
    Classes,
    Draw,
    Output,
    sample_class,
)
from tickguard.app_processor.training.networks.base import Network, Shape, perceptron
from tickguard.protocol.errors import InputError

TOKEN_WEIGHT = 0.05  # of the cross-entropy, beside the squared error of the decoded chunk


class AutoregressiveHead(nn.Module):
    """Predicts `count` tokens one after another, each from the features and those before it."""

    def __init__(self, width: int, count: int, classes: int) -> None:
        super().__init__()
        self.words = nn.Parameter(torch.randn(count, classes, width) * width**-0.5)
        self.heads = nn.ModuleList(perceptron(width, width, classes) for _ in range(count))

    def forward(self, features: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of known `tokens`, [batch, count, classes], and the updated features."""
        logits = []
        for place, head in enumerate(self.heads):
            logits.append(head(features))
            features = features + self._embedding(place, tokens[:, place])
        return torch.stack(logits, dim=1), features

    def sample(self, features: Tensor, draw: Draw) -> tuple[Tensor, Tensor]:
        """Drawn tokens, [batch, count], and the updated features."""
        tokens = []
        for place, head in enumerate(self.heads):
            tokens.append(sample_class(head(features), draw))
            features = features + self._embedding(place, tokens[-1])
        return torch.stack(tokens, dim=1), features

    def _embedding(self, place: int, tokens: Tensor) -> Tensor:
        return nn.functional.embedding(tokens, self.words[place])


class Tokens(Algorithm):
    """A chunk's leading principal components, each cut into quantile bins, are its tokens.

    They are drawn in turn, so they agree on a route; a bin for each number of a chunk, drawn on
    its own, would not. The network then gives the chunk from the features and the tokens.
    """

    losses = ("cross-entropy",)
    predicts_in_action_space = False
    axes: Tensor
    edges: Tensor

    def __init__(self, shape: Shape, count: int, bins: int) -> None:
        super().__init__(shape)
        if count > (size := shape.horizon * shape.joints):
            raise InputError(f"bc: tokens: {count} is more than the {size} numbers of a chunk")
        self.sequencer = AutoregressiveHead(shape.width, count, bins)
        self.register_buffer("axes", torch.zeros(size, count))
        self.register_buffer("edges", torch.zeros(count, bins - 1))

    def prepare(self, actions: Tensor) -> None:
        chunks = actions.flatten(1)
        centred = (chunks - chunks.mean(dim=0)).double()
        count, inner_edges = self.edges.shape
        self.axes.copy_(torch.linalg.eigh(centred.T @ centred).eigenvectors.flip(1)[:, :count])
        shares = torch.linspace(0, 1, inner_edges + 2)[1:-1]
        self.edges.copy_((chunks @ self.axes).quantile(shares, dim=0).T)

    def forward(self, network: Network, features: Tensor, actions: Tensor) -> Output:
        logits, features = self.sequencer(features, self.get_targets({}, actions))
        decoded = mse_loss(self.direct(network, features), actions)
        return {"prediction": logits, "penalty": decoded / TOKEN_WEIGHT}

    def get_targets(self, output: Output, actions: Tensor) -> Tensor:
        return ((actions.flatten(1) @ self.axes)[..., None] > self.edges).sum(dim=2)

    def classes(self, network: Network, features: Tensor, actions: Tensor) -> Classes:
        tokens = self.get_targets({}, actions)
        return self.sequencer(features, tokens)[0], tokens

    def predict(self, network: Network, features: Tensor, draw: Draw) -> Tensor:
        return self.direct(network, self.sequencer.sample(features, draw)[1])

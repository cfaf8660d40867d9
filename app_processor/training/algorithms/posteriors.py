"""Posteriors: in training, they read a latent off the chunk that was demonstrated."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss, one_hot

from tickguard.app_processor.training.networks.base import Shape
from tickguard.app_processor.training.networks.transformer import Patches, Summary
from tickguard.app_processor.training.recipe import LatentKeys

TOKEN_WIDTH = 32
MEMORY = 0.98  # of a codebook's running means, from step to step
RARE = 0.05  # of an even share: a code that is used less starts afresh


@dataclass(frozen=True)
class Code:
    """A batch of latents, [batch, size], with what each kind of posterior knows of them."""

    latent: Tensor
    log_variance: Tensor | None = None
    indices: Tensor | None = None
    commitment: Tensor | None = None


class Posterior(nn.Module, ABC):
    """A transformer over the features and the chunk's patches."""

    weight: float
    """The default of `latent.weight`."""

    def __init__(self, shape: Shape, keys: LatentKeys) -> None:
        super().__init__()
        self.patches = Patches(shape.horizon, shape.joints, TOKEN_WIDTH)
        self.observation = nn.Linear(shape.width, TOKEN_WIDTH)
        self.summary = Summary(TOKEN_WIDTH, keys.size)

    def moments(self, features: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """The latent's mean and the log of its variance."""
        tokens = torch.cat([self.observation(features)[:, None], self.patches(actions)], dim=1)
        return self.summary.moments(tokens)

    @abstractmethod
    def forward(self, features: Tensor, actions: Tensor) -> Code: ...


class GaussianPosterior(Posterior):
    weight = 0.01

    def forward(self, features: Tensor, actions: Tensor) -> Code:
        mean, log_variance = self.moments(features, actions)
        return Code(mean + (log_variance / 2).exp() * torch.randn_like(mean), log_variance)


class DeterministicPosterior(Posterior):
    weight = 5.0

    def forward(self, features: Tensor, actions: Tensor) -> Code:
        return Code(self.moments(features, actions)[0])


class QuantisedPosterior(Posterior):
    """Residual vector quantisation: each codebook takes what those before it left over.

    A code is the running mean of the vectors nearest to it.
    """

    weight = 0.02
    codes: Tensor
    usage: Tensor

    def __init__(self, shape: Shape, keys: LatentKeys) -> None:
        super().__init__(shape, keys)
        self.register_buffer("codes", torch.randn(keys.codebooks, keys.codes, keys.size) / 10)
        self.register_buffer("usage", torch.full((keys.codebooks, keys.codes), 1 / keys.codes))

    def forward(self, features: Tensor, actions: Tensor) -> Code:
        exact = self.moments(features, actions)[0]
        left, indices = exact.detach(), []
        for book, codes in enumerate(self.codes):
            indices.append((left[:, None] - codes).square().sum(dim=2).argmin(dim=1))
            nearest = codes[indices[-1]]
            if self.training:
                self._learn(book, left, indices[-1])
            left = left - nearest
        # The gradient passes straight through the rounding.
        rounded = exact - left
        return Code(rounded, None, torch.stack(indices, dim=1), mse_loss(exact, rounded.detach()))

    def decode(self, indices: Tensor) -> Tensor:
        """The latents of `indices`, [batch, codebooks]."""
        parts = [codes[indices[:, book]] for book, codes in enumerate(self.codes)]
        return torch.stack(parts).sum(dim=0)

    def _learn(self, book: int, vectors: Tensor, indices: Tensor) -> None:
        codes, usage = self.codes[book], self.usage[book]
        members = one_hot(indices, len(codes)).float() / len(vectors)
        sums = torch.lerp(members.T @ vectors, codes * usage[:, None], MEMORY)
        usage.lerp_(members.sum(dim=0), 1 - MEMORY)
        rare = usage < RARE / len(codes)
        fresh = vectors[torch.randint(len(vectors), (len(codes),), device=vectors.device)]
        codes.copy_(torch.where(rare[:, None], fresh, sums / usage[:, None]))
        usage.masked_fill_(rare, 4 * RARE / len(codes))


POSTERIORS: dict[str, type[Posterior]] = {
    "gaussian": GaussianPosterior,
    "mmd": DeterministicPosterior,
    "vq": QuantisedPosterior,
}

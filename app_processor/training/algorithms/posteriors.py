"""Posteriors: in training, they infer a latent from the demonstrated chunk."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss, one_hot

from tickguard.app_processor.training.networks.base import Shape
from tickguard.app_processor.training.networks.transformer import GaussianHead, Patches
from tickguard.app_processor.training.recipe import LatentKeys

TOKEN_WIDTH = 32
CODEBOOK_DECAY = 0.98  # per step, of a codebook's moving averages
DEAD_CODE_SHARE = 0.05  # a code used less than this share of the average is reinitialised


@dataclass(frozen=True)
class Latents:
    """A batch of latents, [batch, size], with the extra outputs of each kind of posterior."""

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
        self.summary = GaussianHead(TOKEN_WIDTH, keys.size)

    def moments(self, features: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """The latent's mean and the log of its variance."""
        tokens = torch.cat([self.observation(features)[:, None], self.patches(actions)], dim=1)
        return self.summary.moments(tokens)

    @abstractmethod
    def forward(self, features: Tensor, actions: Tensor) -> Latents: ...


class GaussianPosterior(Posterior):
    weight = 0.01

    def forward(self, features: Tensor, actions: Tensor) -> Latents:
        mean, log_variance = self.moments(features, actions)
        return Latents(mean + (log_variance / 2).exp() * torch.randn_like(mean), log_variance)


class DeterministicPosterior(Posterior):
    weight = 5.0

    def forward(self, features: Tensor, actions: Tensor) -> Latents:
        return Latents(self.moments(features, actions)[0])


class QuantisedPosterior(Posterior):
    """Residual vector quantisation: each codebook encodes the residual of those before it.

    A code is the running mean of the vectors nearest to it.
    """

    weight = 0.02
    codes: Tensor
    usage: Tensor

    def __init__(self, shape: Shape, keys: LatentKeys) -> None:
        super().__init__(shape, keys)
        self.register_buffer("codes", torch.randn(keys.codebooks, keys.codes, keys.size) / 10)
        self.register_buffer("usage", torch.full((keys.codebooks, keys.codes), 1 / keys.codes))

    def forward(self, features: Tensor, actions: Tensor) -> Latents:
        exact = self.moments(features, actions)[0]
        residual, indices = exact.detach(), []
        for book, codes in enumerate(self.codes):
            indices.append((residual[:, None] - codes).square().sum(dim=2).argmin(dim=1))
            nearest = codes[indices[-1]]
            if self.training:
                self._learn(book, residual, indices[-1])
            residual = residual - nearest
        # The gradient passes straight through the rounding.
        rounded = exact - residual
        return Latents(
            rounded, None, torch.stack(indices, dim=1), mse_loss(exact, rounded.detach())
        )

    def decode(self, indices: Tensor) -> Tensor:
        """The latents of `indices`, [batch, codebooks]."""
        parts = [codes[indices[:, book]] for book, codes in enumerate(self.codes)]
        return torch.stack(parts).sum(dim=0)

    def _learn(self, book: int, vectors: Tensor, indices: Tensor) -> None:
        codes, usage = self.codes[book], self.usage[book]
        members = one_hot(indices, len(codes)).float() / len(vectors)
        sums = torch.lerp(members.T @ vectors, codes * usage[:, None], CODEBOOK_DECAY)
        usage.lerp_(members.sum(dim=0), 1 - CODEBOOK_DECAY)
        rare = usage < DEAD_CODE_SHARE / len(codes)
        fresh = vectors[torch.randint(len(vectors), (len(codes),), device=vectors.device)]
        codes.copy_(torch.where(rare[:, None], fresh, sums / usage[:, None]))
        usage.masked_fill_(rare, 4 * DEAD_CODE_SHARE / len(codes))


POSTERIORS: dict[str, type[Posterior]] = {
    "gaussian": GaussianPosterior,
    "mmd": DeterministicPosterior,
    "vq": QuantisedPosterior,
}

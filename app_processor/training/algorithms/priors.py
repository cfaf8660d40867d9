"""Priors: they sample the latent when there is no demonstration to infer it from."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss

from tickguard.app_processor.training.algorithms.base import Algorithm, Draw, sample_class
from tickguard.app_processor.training.algorithms.diffusion import Diffusion
from tickguard.app_processor.training.algorithms.flow import FlowMatching
from tickguard.app_processor.training.algorithms.posteriors import (
    TOKEN_WIDTH,
    Latents,
    Posterior,
    QuantisedPosterior,
)
from tickguard.app_processor.training.algorithms.tokens import AutoregressiveHead
from tickguard.app_processor.training.networks.base import Shape
from tickguard.app_processor.training.networks.dit import ChunkDit
from tickguard.app_processor.training.networks.transformer import GaussianHead
from tickguard.app_processor.training.recipe import DiffusionKeys, FlowKeys, LatentKeys

OBSERVATION_TOKENS = 4
DENOISING_STEPS = 5  # they are unrolled in the exported graph


class Prior(nn.Module):
    """The standard normal. The subclasses are learned priors."""

    def __init__(self, shape: Shape, keys: LatentKeys) -> None:
        super().__init__()
        self.size = keys.size

    def sample(self, posterior: Posterior, features: Tensor, draw: Draw) -> Tensor:
        return draw((len(features), self.size))

    def log_density(self, posterior: Posterior, features: Tensor, latent: Tensor) -> Tensor:
        """The log density that a Gaussian posterior's KL term uses: [batch]."""
        return log_normal(latent, torch.zeros_like(latent), torch.zeros_like(latent))

    def fit(self, posterior: Posterior, features: Tensor, code: Latents) -> Tensor:
        """The loss that fits the prior to the latents, if no KL term does."""
        if code.log_variance is not None:
            return features.new_zeros(())
        return -self.log_density(posterior, features, code.latent.detach()).mean()


class TransformerPrior(Prior):
    """A Gaussian whose moments a transformer predicts from the features."""

    def __init__(self, shape: Shape, keys: LatentKeys) -> None:
        super().__init__(shape, keys)
        self.tokens = nn.Linear(shape.width, OBSERVATION_TOKENS * TOKEN_WIDTH)
        self.summary = GaussianHead(TOKEN_WIDTH, keys.size)

    def sample(self, posterior: Posterior, features: Tensor, draw: Draw) -> Tensor:
        mean, log_variance = self._moments(features)
        return mean + (log_variance / 2).exp() * draw(tuple(mean.shape))

    def log_density(self, posterior: Posterior, features: Tensor, latent: Tensor) -> Tensor:
        return log_normal(latent, *self._moments(features))

    def _moments(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self.summary.moments(self.tokens(features).unflatten(1, (OBSERVATION_TOKENS, -1)))


class VampPrior(Prior):
    """A uniform mixture of the posteriors of learned pseudo-examples."""

    def __init__(self, shape: Shape, keys: LatentKeys) -> None:
        super().__init__(shape, keys)
        self.features = nn.Parameter(torch.randn(keys.components, shape.width) / 10)
        self.actions = nn.Parameter(torch.randn(keys.components, shape.horizon, shape.joints))

    def sample(self, posterior: Posterior, features: Tensor, draw: Draw) -> Tensor:
        means, log_variances = posterior.moments(self.features, self.actions)
        chosen = sample_class(features.new_zeros(len(features), len(means)), draw)
        return means[chosen] + (log_variances[chosen] / 2).exp() * draw((len(features), self.size))

    def log_density(self, posterior: Posterior, features: Tensor, latent: Tensor) -> Tensor:
        each = log_normal(latent[:, None], *posterior.moments(self.features, self.actions))
        return each.logsumexp(dim=1) - math.log(len(self.actions))


class DitPrior(Prior):
    """A small DiT that denoises the latent, as a chunk of one number a row."""

    def __init__(self, shape: Shape, keys: LatentKeys, by_flow: bool) -> None:
        super().__init__(shape, keys)
        rows = Shape(keys.size, 1, 2 * TOKEN_WIDTH, 1, keys.size)
        self.context, self.network = nn.Linear(shape.width, rows.width), ChunkDit(rows, 1)
        self.algorithm: Algorithm = (
            FlowMatching(rows, FlowKeys(steps=DENOISING_STEPS))
            if by_flow
            else Diffusion(rows, DiffusionKeys(steps=DENOISING_STEPS))
        )

    def sample(self, posterior: Posterior, features: Tensor, draw: Draw) -> Tensor:
        return self.algorithm.predict(self.network, self.context(features), draw)[..., 0]

    def fit(self, posterior: Posterior, features: Tensor, code: Latents) -> Tensor:
        latent = code.latent.detach()[..., None]
        output = self.algorithm(self.network, self.context(features), latent)
        return mse_loss(output["prediction"], self.algorithm.get_targets(output, latent))


class UniformCodes(Prior):
    """Any code of each of the posterior's codebooks, all equally likely."""

    def sample(self, posterior: Posterior, features: Tensor, draw: Draw) -> Tensor:
        assert isinstance(posterior, QuantisedPosterior)
        return posterior.decode(self._indices(features, posterior.usage.shape, draw))

    def fit(self, posterior: Posterior, features: Tensor, code: Latents) -> Tensor:
        return features.new_zeros(())

    def _indices(self, features: Tensor, codebooks: tuple[int, ...], draw: Draw) -> Tensor:
        return sample_class(features.new_zeros(len(features), *codebooks), draw)


class LearnedCodes(UniformCodes):
    """Each codebook's code, predicted from the features and the codes before it."""

    def __init__(self, shape: Shape, keys: LatentKeys) -> None:
        super().__init__(shape, keys)
        self.sequencer = AutoregressiveHead(shape.width, keys.codebooks, keys.codes)

    def fit(self, posterior: Posterior, features: Tensor, code: Latents) -> Tensor:
        assert code.indices is not None
        logits, _ = self.sequencer(features, code.indices)
        return cross_entropy(logits.flatten(0, 1), code.indices.flatten())

    def _indices(self, features: Tensor, codebooks: tuple[int, ...], draw: Draw) -> Tensor:
        return self.sequencer.sample(features, draw)[0]


def log_normal(value: Tensor, mean: Tensor, log_variance: Tensor) -> Tensor:
    """The log density of a Gaussian whose last axis is independent."""
    squares = (value - mean).square() / log_variance.exp()
    return -(squares + log_variance + math.log(math.tau)).sum(dim=-1) / 2


# The first of each table is the default.
CONTINUOUS_PRIORS: dict[str, Callable[[Shape, LatentKeys], Prior]] = {
    "gaussian": Prior,
    "transformer": TransformerPrior,
    "dit-flow": lambda shape, keys: DitPrior(shape, keys, by_flow=True),
    "dit-diffusion": lambda shape, keys: DitPrior(shape, keys, by_flow=False),
    "vamp": VampPrior,
}
CODEBOOK_PRIORS: dict[str, Callable[[Shape, LatentKeys], Prior]] = {
    "codebook": LearnedCodes,
    "uniform-codebook": UniformCodes,
}

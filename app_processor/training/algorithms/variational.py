"""The variational wrapper: a latent, drawn once a chunk, that any algorithm is conditioned on."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from tickguard.app_processor.training.algorithms.base import (
    Algorithm,
    Classes,
    Draw,
    Output,
    look_up,
    normal,
)
from tickguard.app_processor.training.algorithms.posteriors import (
    POSTERIORS,
    Latents,
    QuantisedPosterior,
)
from tickguard.app_processor.training.algorithms.priors import (
    CODEBOOK_PRIORS,
    CONTINUOUS_PRIORS,
    LearnedCodes,
)
from tickguard.app_processor.training.networks.base import Network
from tickguard.app_processor.training.recipe import LatentKeys
from tickguard.protocol.errors import InputError

PRIOR_WEIGHT = 0.02  # of a prior's own loss, which reaches the features that the decoder shares
BANDWIDTHS = (0.1, 0.5, 2.0)  # of the MMD's kernels: squared distance per latent dimension
NEIGHBOURHOOD = 0.25  # of the mean squared distance between two observations' features


class Variational(Algorithm):
    """The latent is the posterior's in training, and the prior's in validation and in a run."""

    def __init__(self, base: Algorithm, keys: LatentKeys) -> None:
        super().__init__(base.shape)
        self.base, self.mixing = base, keys.mixing
        self.channels, self.losses, self.iterative = base.channels, base.losses, base.iterative
        self.predicts_in_action_space = base.predicts_in_action_space

        self.posterior = look_up(POSTERIORS, "posterior", str(keys.posterior))(base.shape, keys)
        quantised = isinstance(self.posterior, QuantisedPosterior)
        fitting = CODEBOOK_PRIORS if quantised else CONTINUOUS_PRIORS
        name = keys.prior or next(iter(fitting))
        build = look_up(CONTINUOUS_PRIORS | CODEBOOK_PRIORS, "prior", name)
        if name not in fitting:
            raise InputError(
                f"prior: '{name}' does not fit the posterior '{keys.posterior}'; "
                f"choose from {', '.join(fitting)}"
            )
        self.prior = build(base.shape, keys)
        self.weight = self.posterior.weight if keys.weight is None else keys.weight
        self.embed = nn.Linear(keys.size, base.shape.width)

    def prepare(self, actions: Tensor) -> None:
        self.base.prepare(actions)

    def forward(self, network: Network, features: Tensor, actions: Tensor) -> Output:
        code = self.posterior(features, actions)
        latent, share = code.latent, self.mixing if self.training else 1.0
        if share:
            drawn = self.prior.sample(self.posterior, features, normal(features)).detach()
            latent = torch.where(torch.rand_like(latent[:, :1]) < share, drawn, latent)
        output: Output = self.base(network, features + self.embed(latent), actions)
        penalty = self.weight * self._divergence(features, code)
        penalty = penalty + PRIOR_WEIGHT * self.prior.fit(self.posterior, features, code)
        return output | {"penalty": penalty + output.get("penalty", 0)}

    def get_targets(self, output: Output, actions: Tensor) -> Tensor:
        return self.base.get_targets(output, actions)

    def predict(self, network: Network, features: Tensor, draw: Draw) -> Tensor:
        return self.base.predict(network, self._with_latent(features, draw), draw)

    def call(
        self, network: Network, features: Tensor, draw: Draw, sample: Tensor, time: Tensor
    ) -> Tensor:
        return self.base.call(network, self._with_latent(features, draw), draw, sample, time)

    def classes(self, network: Network, features: Tensor, actions: Tensor) -> Classes:
        if not isinstance(self.prior, LearnedCodes):
            shifted = self._with_latent(features, normal(features))
            return self.base.classes(network, shifted, actions)
        codes = self.posterior(features, actions).indices
        return self.prior.sequencer(features, codes)[0], codes

    def settings(self) -> dict[str, Any]:
        return self.base.settings()

    def _with_latent(self, features: Tensor, draw: Draw) -> Tensor:
        shift: Tensor = self.embed(self.prior.sample(self.posterior, features, draw))
        return features + shift

    def _divergence(self, features: Tensor, code: Latents) -> Tensor:
        """The regulariser that keeps the posterior near the prior: commitment, MMD or KL."""
        if code.commitment is not None:
            return code.commitment
        if code.log_variance is None:
            return conditional_mmd(code.latent, torch.randn_like(code.latent), features.detach())
        entropy = (code.log_variance + math.log(math.tau * math.e)).sum(dim=1) / 2
        return -(entropy + self.prior.log_density(self.posterior, features, code.latent)).mean()


def conditional_mmd(these: Tensor, those: Tensor, features: Tensor) -> Tensor:
    """An unbiased estimate of the squared MMD between two batches, each paired with `features`.

    Only pairs of similar observations count. Otherwise a latent could encode the observation and
    still look like the prior over the whole batch.
    """

    def squares(a: Tensor, b: Tensor) -> Tensor:
        return a.square().sum(dim=1)[:, None] + b.square().sum(dim=1) - 2 * a @ b.T

    def kernel(a: Tensor, b: Tensor) -> Tensor:
        distances = squares(a, b) / a.shape[1]
        return torch.stack([(-distances / width).exp() for width in BANDWIDTHS]).mean(dim=0)

    apart = squares(features, features).clamp(min=0)
    alike = (-apart / (NEIGHBOURHOOD * apart.mean() + 1e-12)).exp().triu(1)
    across = kernel(these, those)
    gaps = kernel(these, these) + kernel(those, those) - across - across.T
    return (alike * gaps).sum() / (alike.sum() + 1e-12)

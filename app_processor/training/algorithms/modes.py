"""Diffusion with a discrete mode: the backbone of uncertainty tubes."""

import itertools
import math
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from tickguard.app_processor.forecasting.tubes.manifest import MAX_SIZE, noise_levels
from tickguard.app_processor.training.algorithms.base import (
    Algorithm,
    Classes,
    Draw,
    Output,
    normal,
    sample_class,
)
from tickguard.app_processor.training.networks.base import Network, Shape, perceptron
from tickguard.app_processor.training.tubes.clusters import clusters, log_densities
from tickguard.app_processor.training.tubes.keys import TubeKeys
from tickguard.protocol.errors import InputError

MIN_NOISE, MAX_NOISE = 0.04, 4.0  # in training, in standard deviations of the data
SPAN = math.log(MAX_NOISE / MIN_NOISE)
RIDGE = 1e-4  # of the mean variance, so that whitening does not magnify rounding
MIN_SCALE = 0.05
CLUSTER_PHASE = 0.3  # share of training over which learned modes replace the initial clusters


class Given(NamedTuple):
    """The diffusion's conditioning on an observation and a mode."""

    condition: Tensor
    centre: Tensor
    scale: Tensor
    """With `centre`, a diagonal Gaussian estimate of the chunk, which the network corrects."""


class ModeDiffusion(Algorithm):
    """Chunks are whitened, and a sample is `chunk + level * noise`.

    Curvature in a smooth chunk's own coordinates spans many decades, and no single noise level
    would show it all. Whitened, it is near 1 in every direction.
    """

    losses = ("mse",)
    predicts_in_action_space = False
    mean: Tensor
    root: Tensor
    """The lower Cholesky factor of the chunks' covariance."""
    inverse: Tensor
    done: Tensor
    """The share of training that is done."""
    first_modes: Tensor
    """The centres, and then the scales, of clusters that take no account of the observation."""

    def __init__(self, shape: Shape, keys: TubeKeys, steps: int) -> None:
        super().__init__(replace(shape, modes=shape.horizon))  # whitened chunks are not smooth
        self.keys, self._steps, self.size = keys, steps, shape.horizon * shape.joints
        if self.size > MAX_SIZE:
            raise InputError(
                f"tubes: {shape.horizon} rows of {shape.joints} are more than the limit of "
                f"{MAX_SIZE:,} numbers; lower the horizon"
            )
        self.embedding = nn.Parameter(torch.randn(keys.modes, shape.width) / 2)
        self.prior = perceptron(shape.width, shape.width, keys.modes)
        self.posterior = perceptron(shape.width + self.size, shape.width, keys.modes)
        self.guess = perceptron(shape.width, shape.width, 2 * self.size)
        self.register_buffer("mean", torch.zeros(self.size))
        self.register_buffer("root", torch.eye(self.size))
        self.register_buffer("inverse", torch.eye(self.size))
        self.register_buffer("done", torch.tensor(0.0))
        self.register_buffer("first_modes", torch.ones(2, keys.modes, self.size))

    def prepare(self, actions: Tensor) -> None:
        flat = actions.flatten(1).double()
        covariance = torch.cov(flat.T, correction=0).reshape(self.size, self.size)
        ridge = RIDGE * covariance.diagonal().mean() + 1e-18
        root = torch.linalg.cholesky(covariance + ridge * torch.eye(self.size))
        self.mean.copy_(flat.mean(0))
        self.root.copy_(root)
        self.inverse.copy_(torch.linalg.inv(root))
        whitened = (flat - flat.mean(0)) @ torch.linalg.inv(root).T
        self.first_modes.copy_(torch.stack(clusters(whitened, self.keys.modes, MIN_SCALE)))

    def forward(self, network: Network, features: Tensor, actions: Tensor) -> Output:
        """The variational bound, in nats for each number, summed exactly over the modes."""
        keys, batch = self.keys, len(actions)
        clean = (actions.flatten(1) - self.mean) @ self.inverse.T
        prior = self.prior(features).log_softmax(1)
        given = self.given(features)
        guessed = ((clean[:, None] - given.centre) / given.scale).square() / 2 + given.scale.log()
        # The posterior corrects Bayes' rule under the Gaussian guesses.
        first, learned = log_densities(clean, *self.first_modes), (prior - guessed.sum(2)).detach()
        logits = first.lerp(learned, (self.done / CLUSTER_PHASE).clamp(max=1))
        posterior = (logits + self.posterior(torch.cat([features, clean], 1))).log_softmax(1)
        posterior = posterior.clamp(min=-30)  # lower values give slow denormal gradients
        shares = posterior.exp()

        level = MIN_NOISE * (SPAN * torch.rand(batch, 1, device=clean.device)).exp()
        noise = torch.randn_like(clean)
        noisy, levels = (x.repeat_interleave(keys.modes, 0) for x in (clean + level * noise, level))
        rows = Given(*(x.flatten(0, 1) for x in given))
        found = self.noise_in(network, rows, noisy, levels[:, 0]).unflatten(0, (batch, -1))

        bound = (shares * (guessed.mean(2) + (posterior - prior) / self.size)).sum(1).mean()
        usage = shares.mean(0).clamp(min=1e-12)
        entropy = -(usage * usage.log()).sum()
        information = entropy + (shares * posterior).sum(1).mean()
        uneven = math.log(keys.modes) - entropy
        weight = keys.usage_start + (keys.usage_end - keys.usage_start) * self.done
        if self.training:
            self.done.add_(1 / self._steps).clamp_(max=1)
        return {
            "prediction": found,
            "posterior": posterior,
            "noise": noise[:, None].expand_as(found),
            "scale": math.sqrt(keys.modes * SPAN) * (posterior[..., None] / 2).exp(),
            "penalty": bound - keys.information * information + weight * uneven,
        }

    def get_targets(self, output: Output, actions: Tensor) -> Tensor:
        return output["noise"]

    def classes(self, network: Network, features: Tensor, actions: Tensor) -> Classes:
        posterior = self(network, features, actions)["posterior"]
        return self.prior(features), sample_class(posterior, normal(actions))

    def predict(self, network: Network, features: Tensor, draw: Draw) -> Tensor:
        """The centre line of the likeliest tube."""
        likeliest = self.embedding[self.prior(features).argmax(1)]
        return self.chunks(self.decode(network, self.given_by(features + likeliest)))

    def given(self, features: Tensor) -> Given:
        """For every mode: each part is [batch, modes, ...]."""
        return self.given_by(features[:, None] + self.embedding)

    def given_by(self, condition: Tensor) -> Given:
        guess = self.guess(condition)
        scale = MIN_SCALE + (3 * (guess[..., self.size :] / 3).tanh()).exp()
        return Given(condition, guess[..., : self.size], scale)

    def noise_in(self, network: Network, given: Given, sample: Tensor, level: Tensor) -> Tensor:
        """The noise in a whitened `sample`, which is minus `level` times the score."""
        total = (given.scale.square() + level[:, None].square()).rsqrt()
        scores = (sample - given.centre) * total
        rows = scores.reshape(-1, self.shape.horizon, self.shape.joints)
        correction = network(given.condition, rows, (level / MIN_NOISE).log() / SPAN).flatten(1)
        # The correction shrinks with the noise level. Otherwise the curvature at a low level
        # would be dominated by the network's own errors.
        noise: Tensor = (scores - given.scale * total * correction) * (level[:, None] * total)
        return noise

    def decode(self, network: Network, given: Given) -> Tensor:
        """A whitened chunk near each mode's peak, by DDIM from the mode's centre."""
        sample = given.centre
        for level, lower in itertools.pairwise(noise_levels(self.keys.passes).tolist()):
            levels = torch.full_like(sample[:, 0], level)
            sample = sample + (lower - level) * self.noise_in(network, given, sample, levels)
        return sample

    def chunks(self, whitened: Tensor) -> Tensor:
        flat = torch.addmm(self.mean, whitened, self.root.T)
        return flat.reshape(-1, self.shape.horizon, self.shape.joints)

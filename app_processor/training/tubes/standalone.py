"""A forecaster of any trajectory from any vector of context: a walker's, a hand's, a route."""

import math
import shutil
import tempfile
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor, nn

from tickguard.app_processor.training.algorithms.modes import ModeDiffusion
from tickguard.app_processor.training.networks.base import TIME_WAVES, Network, Shape, perceptron
from tickguard.app_processor.training.tubes.export import ExportGraph, write_graphs, write_manifest
from tickguard.app_processor.training.tubes.head import ANCHORS, distil
from tickguard.app_processor.training.tubes.keys import TubeKeys
from tickguard.app_processor.training.tubes.optimize import Progress, optimize, seeded
from tickguard.protocol.arrays import Floats, Ints

RIDGE = 1e-4  # added to the contexts' eigenvalues, so that whitening does not amplify noise


class ForecasterKeys(TubeKeys):
    steps: int = Field(default=4000, ge=1, le=100_000_000)
    batch: int = Field(default=128, ge=2, le=16_384)
    width: int = Field(default=128, ge=16, le=2048)
    depth: int = Field(default=3, ge=1, le=24)
    validation: float = Field(default=0.1, ge=0, le=0.5)
    seed: int = Field(default=0, ge=0, lt=1 << 63)

    @property
    def head_steps(self) -> int:
        return math.ceil(self.steps * self.head_share)


class ContextEncoder(nn.Module):
    """Features of the whitened context, and a linear least-squares prediction of the future."""

    mean: Tensor
    whitening: Tensor
    slope: Tensor
    offset: Tensor

    def __init__(self, contexts: Floats, futures: Floats, width: int, depth: int) -> None:
        super().__init__()
        mean, spread = contexts.mean(axis=0), contexts.std(axis=0)
        spread[spread <= 1e-9 * np.abs(mean)] = np.inf  # a number that never varies is ignored
        scores = (contexts - mean) / spread
        powers, directions = np.linalg.eigh(scores.T @ scores / len(scores))
        whitening = directions / np.sqrt(powers + RIDGE) @ directions.T
        offset = futures.mean(axis=0)
        slope = (scores @ whitening).T @ (futures - offset).reshape(len(futures), -1) / len(futures)
        fitted = {"mean": mean, "whitening": whitening / spread[:, None], "slope": slope}
        for name, values in (fitted | {"offset": offset}).items():
            self.register_buffer(name, torch.from_numpy(values).float())
        self.sides = offset.shape
        self.first = nn.Linear(len(mean), width)
        self.blocks = nn.ModuleList(_block(width) for _ in range(depth))

    def forward(self, context: Tensor) -> tuple[Tensor, Tensor]:
        scores = (context - self.mean) @ self.whitening
        hidden = self.first(scores)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return hidden, (scores @ self.slope).reshape(-1, *self.sides) + self.offset


class FlatMlp(Network):
    """Residual blocks over the whole trajectory, for a batch of any size."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape, shape.joints)
        self.time = nn.Linear(2 * TIME_WAVES, shape.width)
        self.first = nn.Linear(shape.horizon * shape.joints, shape.width)
        self.blocks = nn.ModuleList(_block(shape.width) for _ in range(shape.depth))
        self.last = nn.Linear(shape.width, shape.horizon * shape.joints)
        nn.init.zeros_(self.last.weight)

    def forward(self, features: Tensor, sample: Tensor, time: Tensor) -> Tensor:
        phase = time[:, None] * self.frequencies
        return self.coefficients(features, sample, torch.cat([phase.sin(), phase.cos()], 1))

    def coefficients(self, features: Tensor, sample: Tensor, waves: Tensor) -> Tensor:
        hidden = self.first(sample.flatten(1)) + features + self.time(waves)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        output: Tensor = self.last(hidden).reshape(-1, self.shape.horizon, self.channels)
        return output


def _block(width: int) -> nn.Sequential:
    return nn.Sequential(nn.LayerNorm(width), *perceptron(width, width, width))


class Backbone(nn.Module):
    """Constructing it trains the model on [examples, numbers] and [examples, steps, axes]."""

    def __init__(
        self,
        contexts: Floats,
        futures: Floats,
        keys: ForecasterKeys,
        progress: Progress | None = None,
    ) -> None:
        super().__init__()
        steps, axes = futures.shape[1:]
        shape = Shape(steps, axes, keys.width, keys.depth, steps)
        self._contexts = torch.from_numpy(contexts).float()
        with seeded(keys.seed):
            self.algorithm = ModeDiffusion(shape, keys, keys.steps)
            self.encoder = ContextEncoder(contexts, futures, keys.width, keys.depth)
            self.network = FlatMlp(shape)
            trends = [self.encoder(part)[1].detach() for part in self._contexts.split(4096)]
            residuals = torch.from_numpy(futures).float() - torch.cat(trends)
            self.algorithm.prepare(residuals)

            def loss() -> Tensor:
                rows = torch.randint(len(residuals), (keys.batch,))
                features = self.encoder(self._contexts[rows])[0]
                output = self.algorithm(self.network, features, residuals[rows])
                error = (output["prediction"] - output["noise"]) * output["scale"]
                total: Tensor = error.square().mean() + output["penalty"]
                return total

            optimize(self, loss, keys.steps, progress)
        self.requires_grad_(False)

    def write(
        self,
        folder: Path,
        keys: ForecasterKeys,
        step_s: float,
        held_out: tuple[Floats, Floats],
        progress: Progress | None = None,
    ) -> None:
        """Distil a head, calibrate it on `held_out` contexts and futures, and write `folder`."""
        with seeded(keys.seed):
            rows = torch.randperm(len(self._contexts))[:ANCHORS]
            features = self.encoder(self._contexts[rows])[0]
            head = distil(self.algorithm, self.network, features, keys, keys.head_steps, progress)
        graph = ExportGraph(self.encoder, self.algorithm, self.network, head)
        with tempfile.TemporaryDirectory() as draft:
            write_graphs(graph, self._contexts.shape[1], Path(draft))
            write_manifest(graph, step_s, *held_out, Path(draft))
            folder.mkdir(parents=True, exist_ok=True)
            for path in sorted(Path(draft).iterdir()):  # the manifest sorts last
                shutil.copyfile(path, folder / path.name)


def held_out(groups: Ints, share: float, seed: int) -> NDArray[np.bool_]:
    """For each example, whether its group is among a random `share` of the groups."""
    names, ranks = np.unique(groups, return_inverse=True)
    places = np.random.default_rng(seed).permutation(len(names))
    return places[ranks] < int(share * len(names))

"""The baseline for tubes: many samples of the same backbone, drawn in one batch."""

import itertools
import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from onnx import TensorProto

from tickguard.app_processor.forecasting.tubes.forecaster import Graphs
from tickguard.app_processor.forecasting.tubes.joiner import Joiner
from tickguard.app_processor.forecasting.tubes.mixture import Tubes
from tickguard.protocol.arrays import Floats

SAMPLES = 64


class Ensemble:
    """One joined graph, as the tubes have. The context is encoded once, and the head is not run."""

    def __init__(self, graphs: Graphs) -> None:
        self._sides = len(graphs.scales), graphs.axes
        joiner = Joiner(graphs.folder, graphs.manifest.passes)
        add, modes = joiner.add, joiner.modes
        reach = add("CumSum", modes["probabilities"], np.array(1))
        reach = add("Slice", reach, np.array([0]), np.array([-1]), np.array([1]))
        passed = add(
            "Greater",
            add("Unsqueeze", "draws", np.array([1])),
            add("Unsqueeze", reach, np.array([2])),
        )
        picks = add(
            "ReduceSum", add("Cast", passed, to=TensorProto.INT64), np.array([1]), keepdims=0
        )
        outputs = {"path": joiner.decode(picks, "noise")["path"], "trend": modes["trend"]}
        self._session = joiner.start(outputs, ["draws", "noise"])

    def sample(self, contexts: Floats, rng: np.random.Generator) -> Floats:
        """[batch, SAMPLES, steps, axes]."""
        draws = rng.random((len(contexts), SAMPLES)).astype(np.float32)
        noise = rng.standard_normal((draws.size, math.prod(self._sides)), np.float32)
        found = self._session.run(
            {"context": contexts.astype(np.float32), "draws": draws, "noise": noise}
        )
        paths = found["path"].reshape(*draws.shape, *self._sides)
        return np.add(paths, found["trend"][:, None], dtype=np.float64)


def moments(paths: Floats) -> tuple[Floats, Floats]:
    """Each step's mean and covariance: the least that a planner needs of the samples."""
    mean = paths.mean(axis=1)
    errors = np.ascontiguousarray((paths - mean[:, None]).transpose(0, 2, 3, 1))
    return mean, errors @ errors.swapaxes(2, 3) / (SAMPLES - 1)


@dataclass(frozen=True)
class Density:
    """A kernel on each sample. With no `spread` it is one Gaussian with a shrunk covariance."""

    spread: float
    """The spread of the kernels' centres about the mean, as a share of the samples' spread."""
    own: float
    """The share of the samples' covariance in a kernel's."""
    shared: Floats
    """The rest of a kernel's covariance, the same for every forecast."""

    @classmethod
    def fit(cls, paths: Floats, futures: Floats) -> Self:
        """Search a grid for the parameters with the highest likelihood on a calibration split."""
        errors = (futures - paths.mean(axis=1)).reshape(len(paths), -1)
        pooled = errors.T @ errors / len(errors)
        scored = []
        for own, share in itertools.product((0.1, 0.25, 0.5, 1, 2, 4), (0.01, 0.03, 0.1, 0.3, 1)):
            losses = cls(0, own, share * pooled).losses(paths, futures, (0, 0.5, 1))
            scored += [(loss, spread, own, share) for spread, loss in losses.items()]
        _, spread, best, share = min(scored)
        return cls(spread, best, share * pooled)

    def losses(
        self, paths: Floats, futures: Floats, spreads: tuple[float, ...]
    ) -> dict[float, float]:
        """By spread, the mean negative log-likelihood of a whole trajectory, in nats."""
        mean, offsets, kernels = self.kernels(paths)
        roots = np.linalg.cholesky(kernels)
        whitening = np.linalg.inv(roots).swapaxes(1, 2)
        error, offsets = (futures.reshape(mean.shape) - mean) @ whitening, offsets @ whitening
        volume = np.log(np.einsum("bii->bi", roots) * np.sqrt(2 * np.pi)).sum(axis=1).mean()
        found = {}
        for spread in spreads:
            each = -np.square(error - spread * offsets).sum(axis=2) / 2 - np.log(SAMPLES)
            found[spread] = float(volume - np.logaddexp.reduce(each, axis=1).mean())
        return found

    def kernels(self, paths: Floats) -> tuple[Floats, Floats, Floats]:
        """The mean [batch, 1, size], the samples less it, and the kernels' covariance."""
        flat = paths.reshape(len(paths), SAMPLES, -1)
        mean = flat.mean(axis=1, keepdims=True)
        offsets = flat - mean
        scatter = offsets.swapaxes(1, 2) @ offsets / (SAMPLES - 1)
        return mean, offsets, self.own * scatter + self.shared

    def tubes(self, paths: Floats, times: Floats) -> Tubes:
        """One Gaussian a step, with the mean and covariance of this density."""
        batch, _, steps, axes = paths.shape
        mean, scatter = moments(paths)
        shared = np.einsum("tate->tae", self.shared.reshape(steps, axes, steps, axes))
        return Tubes(
            times=times,
            weights=np.ones((batch, 1)),
            means=mean[:, None],
            covariances=((self.own + self.spread**2) * scatter + shared)[:, None],
            entropy=np.zeros(batch),
        )

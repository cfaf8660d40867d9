"""One diffusion pass and one pass of the head, under ONNX Runtime."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from tickguard.app_processor.forecasting.tubes import manifest
from tickguard.app_processor.forecasting.tubes.banded import Precision
from tickguard.app_processor.forecasting.tubes.calibration import Likelihood
from tickguard.app_processor.forecasting.tubes.mixture import Tubes
from tickguard.app_processor.policies.sessions import Session, Tensors
from tickguard.protocol.arrays import AnyFloats, Floats, Ints
from tickguard.protocol.config.tables import read_toml
from tickguard.protocol.errors import InputError

BLOCK = 256  # contexts in one pass, which bounds the memory


@dataclass(frozen=True)
class Hypotheses:
    """A forecast before its marginals are taken and scaled."""

    weights: Floats
    means: Floats
    precision: Precision
    """For every mode of every context, flattened into one batch."""
    entropy: Floats

    def likelihood(self, futures: Floats) -> Likelihood:
        dense = self.precision.dense()
        precisions = dense.reshape(*self.weights.shape, *dense.shape[1:])
        return Likelihood(self.weights, futures[:, None] - self.means, precisions)

    def tubes(self, times: Floats, scales: Floats) -> Tubes:
        marginals = self.precision.marginals() * np.square(scales)[:, None, None]
        return Tubes(
            times=times,
            weights=self.weights,
            means=self.means,
            covariances=marginals.reshape(*self.means.shape, -1),
            entropy=self.entropy,
        )


class Graphs:
    """A forecaster's three ONNX graphs: the modes, one denoising step, and the precision head."""

    def __init__(self, folder: Path) -> None:
        self.manifest = read_toml(folder / manifest.FILE_NAME, manifest.TubeManifest)
        self._modes, self._step, self._head = (
            Session(folder / name, str(folder / name))
            for name in (manifest.MODES, manifest.STEP, manifest.HEAD)
        )
        self._levels = manifest.noise_levels(self.manifest.passes).astype(np.float32)
        self.scales = np.array(self.manifest.scales)
        try:
            self.inputs = self._modes.inputs["context"].shape[1] or 0
            modes, steps, self.axes = self.propose(np.zeros((1, self.inputs))).means.shape[1:]
        except (LookupError, ValueError) as error:
            raise InputError(f"{folder}: its graphs are not one forecaster's: {error}") from None
        if (modes, steps) != (self.manifest.keep, len(self.scales)):
            raise InputError(
                f"{folder / manifest.FILE_NAME}: keep and scales ask for {self.manifest.keep} "
                f"modes of {len(self.scales)} steps, but the graphs give {modes} of {steps}"
            )

    def modes(self, contexts: Floats) -> Tensors:
        """Each mode's `probabilities`, and what its diffusion starts from."""
        return self._modes.run({"context": contexts.astype(np.float32)})

    def decode(
        self, modes: Tensors, picks: Ints, noise: AnyFloats | None
    ) -> tuple[Floats, Tensors]:
        """DDIM for the modes in `picks`, [batch, draws]; with no `noise`, from each one's centre.

        Return the paths, [batch, draws, steps, axes], and the head's inputs.
        """
        rows = np.arange(len(picks))[:, None]
        feeds = {
            name: modes[f"{name}s"][rows, picks].reshape(picks.size, -1)
            for name in ("condition", "centre", "scale")
        }
        sample = feeds["sample"] = feeds["centre"].copy()
        if noise is not None:
            sample += np.sqrt(np.square(feeds["scale"]) + self._levels[0] ** 2) * noise
        for level, lower in itertools.pairwise(self._levels[:, None]):
            found = self._step.run(feeds | {"level": level})
            sample += (lower - level) * found["noise"]
        paths = found["path"].reshape(*picks.shape, *found["path"].shape[1:])
        return np.add(paths, modes["trend"][:, None], dtype=np.float64), feeds

    def propose(self, contexts: Floats) -> Hypotheses:
        """The likeliest modes for [batch, numbers], each with its mean path and precision."""
        modes = self.modes(contexts)
        probabilities = np.maximum(modes["probabilities"], 1e-30, dtype=np.float64)
        picks = np.argsort(-probabilities, axis=1)[:, : self.manifest.keep]
        weights = probabilities[np.arange(len(picks))[:, None], picks]
        means, feeds = self.decode(modes, picks, None)
        factors = {name: x.astype(np.float64) for name, x in self._head.run(feeds).items()}
        return Hypotheses(
            weights / weights.sum(axis=1, keepdims=True),
            means,
            Precision(factors["regression"], factors["roots"], factors["low_rank"]),
            -(probabilities * np.log(probabilities)).sum(axis=1),
        )


class Forecaster:
    """A folder that `train_forecaster` wrote. It needs numpy and ONNX Runtime, and no torch."""

    def __init__(self, folder: str | Path) -> None:
        self._folder = Path(folder).expanduser()
        self._graphs = graphs = Graphs(self._folder)
        self.step_s = graphs.manifest.step_s
        """Seconds from the observation to the first step, and between steps."""
        self._times = self.step_s * np.arange(1.0, len(graphs.scales) + 1)

    def forecast(self, contexts: ArrayLike) -> Tubes:
        """Tubes for each of a batch of contexts, shaped as in training. It is deterministic."""
        rows, graphs = as_rows(contexts, "contexts"), self._graphs
        if rows.shape[1] != graphs.inputs:
            raise InputError(
                f"contexts: each has {rows.shape[1]} numbers, but {self._folder} was trained on "
                f"{graphs.inputs}; the first axis is the batch"
            )
        parts = [
            graphs.propose(rows[first : first + BLOCK]).tubes(self._times, graphs.scales)
            for first in range(0, len(rows), BLOCK)
        ]
        return Tubes.join(parts)


def as_rows(values: ArrayLike, name: str) -> Floats:
    """A batch of arrays of any shape, checked and flattened to [batch, numbers]."""
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: should be an array of numbers: {error}") from None
    if array.ndim < 2 or not array.size:
        raise InputError(f"{name}: shape {list(array.shape)}; expected [batch, ...], and not empty")
    if not np.abs(array).max() < 1e30:
        raise InputError(f"{name}: some values are not finite, or too large")
    return array.reshape(len(array), -1)

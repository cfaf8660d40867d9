"""One diffusion pass and one pass of the head, under ONNX Runtime."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from onnx import TensorProto

from tickguard.app_processor.forecasting.tubes import manifest
from tickguard.app_processor.forecasting.tubes.banded import Precision
from tickguard.app_processor.forecasting.tubes.calibration import Likelihood
from tickguard.app_processor.forecasting.tubes.joiner import Joiner
from tickguard.app_processor.forecasting.tubes.mixture import Tubes
from tickguard.app_processor.policies.sessions import Session
from tickguard.protocol.arrays import Floats
from tickguard.protocol.config.tables import read_toml
from tickguard.protocol.errors import InputError

BLOCK = 32  # contexts in one pass, so that it stays in the cache
FACTORS = "regression", "roots", "low_rank"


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
    """A forecaster's three ONNX graphs as one: the modes, the denoising steps, and the head."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_toml(folder / manifest.FILE_NAME, manifest.TubeManifest)
        self.scales = np.array(self.manifest.scales)
        try:
            self._session = _join(Joiner(folder, self.manifest.passes), self.manifest.keep)
            self.inputs = self._session.inputs["context"].shape[1] or 0
            modes, steps, self.axes = self.propose(np.zeros((1, self.inputs))).means.shape[1:]
        except (LookupError, ValueError) as error:
            raise InputError(f"{folder}: its graphs are not one forecaster's: {error}") from None
        if (modes, steps) != (self.manifest.keep, len(self.scales)):
            raise InputError(
                f"{folder / manifest.FILE_NAME}: keep and scales ask for {self.manifest.keep} "
                f"modes of {len(self.scales)} steps, but the graphs give {modes} of {steps}"
            )

    def propose(self, contexts: Floats) -> Hypotheses:
        """The likeliest modes for [batch, numbers], each with its mean path and precision."""
        found = self._session.run({"context": contexts.astype(np.float32)})
        weights = found["weights"]
        paths = found["path"].reshape(weights.shape + found["path"].shape[1:])
        return Hypotheses(
            weights,
            np.add(paths, found["trend"][:, None], dtype=np.float64),
            Precision(*(found[name].astype(np.float64) for name in FACTORS)),
            found["entropy"],
        )


def _join(joiner: Joiner, keep: int) -> Session:
    add, across = joiner.add, np.array([1])
    modes = joiner.stored[manifest.MODES].outputs["probabilities"].shape[1] or keep
    probabilities = add("Cast", joiner.modes["probabilities"], to=TensorProto.DOUBLE)
    probabilities = add("Max", probabilities, np.array(1e-30))
    picks = add("TopK", probabilities, np.array([min(keep, modes)]), outputs=2)
    kept = add("GatherElements", probabilities, picks, axis=1)
    terms = add("Mul", probabilities, add("Log", probabilities))
    decoded = joiner.decode(picks)
    return joiner.start(
        joiner.call(manifest.HEAD, decoded, FACTORS)
        | {"path": decoded["path"], "trend": joiner.modes["trend"]}
        | {"weights": add("Div", kept, add("ReduceSum", kept, across))}
        | {"entropy": add("Neg", add("ReduceSum", terms, across, keepdims=0))}
    )


class Forecaster:
    """A folder that `train_forecaster` wrote. It needs no torch."""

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
        return Tubes.join(parts) if len(parts) > 1 else parts[0]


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

"""A Gaussian process whose precision is known, and depends on the context."""

from pathlib import Path
from typing import Any

import numpy as np

from tickguard.app_processor.forecasting.tubes.forecaster import Graphs
from tickguard.app_processor.training.tubes.standalone import Backbone, ForecasterKeys
from tickguard.protocol.arrays import Floats

STEPS, AXES = 12, 2
KEYS = ForecasterKeys(
    modes=1,
    keep=1,
    steps=2500,
    batch=512,
    width=48,
    depth=2,
    head_share=0.5,
    teacher_noise=0.7,
    probes=4,
)


def truth(contexts: Floats) -> tuple[Floats, Floats]:
    """The covariance along the steps, [batch, STEPS, STEPS], and each axis's scale.

    It is a random walk with inertia, drawn back toward its start: a banded precision plus a term
    of low rank. The context, within -1 to 1, sets the scales and the inertia.
    """
    size, aspect, inertia = contexts.T[..., None, None]
    same, before, pull = np.eye(STEPS), np.eye(STEPS, k=-1), np.linspace(0, 0.1, STEPS)
    walk = (same - (0.6 + 0.25 * inertia) * before) @ (same - before)
    covariance = np.linalg.inv(walk.swapaxes(1, 2) @ walk + np.outer(pull, pull))
    return covariance, 0.1 * np.exp(0.5 * size + 0.3 * aspect * np.array([1, -1]))


def draw(count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    contexts = rng.uniform(-1, 1, (count, 3))
    covariance, scales = truth(contexts)
    noise = np.linalg.cholesky(covariance) @ rng.standard_normal((count, STEPS, AXES)) * scales
    mean = np.sin(2 * contexts[:, None, :AXES]) * np.linspace(0.1, 1, STEPS)[:, None]
    return contexts, noise + mean


def recover(folder: Path, keys: ForecasterKeys = KEYS) -> dict[str, Any]:
    """How far the head's own deviations, with no calibration, are from the true ones."""
    rng = np.random.default_rng(0)
    keys = keys.model_copy(update={"calibrate": False})
    Backbone(*draw(100_000, rng), keys).write(folder, keys, 0.1, draw(1, rng))
    contexts = rng.uniform(-1, 1, (200, 3))
    precision = Graphs(folder).propose(contexts).precision
    covariance, scales = truth(contexts)
    true = np.sqrt(np.einsum("btt->bt", covariance))[..., None] * scales
    marginals = precision.marginals()
    errors = np.abs(np.sqrt(np.einsum("btaa->bta", marginals)) / true - 1)
    inverse = np.linalg.inv(precision.dense()).reshape(-1, STEPS, AXES, STEPS, AXES)
    return {
        "deviation_error_mean": float(errors.mean()),
        "share_within_15_percent": float((errors < 0.15).mean()),
        "deviation_error_worst": float(errors.max()),
        "error_without_context_mean": float(np.abs(true.mean(axis=0) / true - 1).mean()),
        "banded_against_dense": float(np.abs(np.einsum("btate->btae", inverse) - marginals).max()),
    }

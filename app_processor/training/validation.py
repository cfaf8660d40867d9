"""Evaluating a model on examples that it was not trained on."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from tickguard.app_processor.training.algorithms.base import normal
from tickguard.app_processor.training.data import Examples
from tickguard.app_processor.training.model import Model
from tickguard.app_processor.training.networks.base import Observations
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.errors import InputError

BATCH = 256


@torch.no_grad()
def held_out_loss(model: Model, examples: Examples) -> float:
    with _fixed_noise(model):
        total = sum(float(model(*batch)) * len(batch[1]) for batch in _batches(model, examples))
    return total / len(examples)


def predictions(model: Model, examples: Examples) -> Floats:
    """One sampled chunk for each example, in the robot's order and units."""
    with _fixed_noise(model):
        chunks = [model.predict(seen, normal(seen.state)) for seen, _ in _batches(model, examples)]
    return model.scaling.positions(torch.cat(chunks), examples)


def errors(model: Model, examples: Examples) -> dict[str, float]:
    """The RMS error of the model's chunks and of simple baselines, in % of each joint's range."""
    newest = examples.states[:, -1:]
    chunks_of = {"policy": predictions(model, examples), "hold_still": newest}
    if model.scaling.history > 1:  # one row shows no velocity
        step = newest - examples.states[:, -2:-1]
        chunks_of["constant_velocity"] = newest + step * np.arange(model.scaling.horizon)[:, None]
    columns = model.scaling.columns(examples.profile)
    return {name: rms_error(chunks, examples, columns) for name, chunks in chunks_of.items()}


@torch.no_grad()
def held_out_classes(model: Model, examples: Examples) -> tuple[Floats, Ints]:
    """`Algorithm.classes` on the episodes that `model` was not trained on."""
    if not model.learned:
        raise InputError("--data: this policy's checkpoint does not say what it was trained on")
    if not len(held := examples.partition(model.learned)[1]):
        raise InputError("--data: the policy was trained on all of it; give episodes that are new")
    with _fixed_noise(model):
        found = [
            model.algorithm.classes(model.network, model.encoder(seen), actions)
            for seen, actions in _batches(model, examples.take(held))
        ]
    logits, labels = (torch.cat(parts) for parts in zip(*found, strict=True))
    return logits.double().numpy(), labels.numpy()


def rms_error(chunks: Floats, examples: Examples, columns: list[int]) -> float:
    """Over the joints in `columns`, in % of each joint's range."""
    shares = (chunks - examples.actions) / (examples.profile.upper - examples.profile.lower)
    return float(100 * np.sqrt(np.square(shares[..., columns]).mean()))


def _batches(model: Model, examples: Examples) -> Iterator[tuple[Observations, Tensor]]:
    observed, actions = model.scaling.tensors(examples)
    for rows in torch.arange(len(examples)).split(BATCH):
        yield observed.take(rows, model.device), actions[rows].to(model.device)


@contextmanager
def _fixed_noise(model: Model) -> Iterator[None]:
    """Give every evaluation the same noise, and leave training's generator untouched."""
    kind = model.device.type
    devices = [] if kind == "cpu" else [model.device.index or 0]
    with torch.random.fork_rng(devices, device_type="cuda" if kind == "cpu" else kind):
        torch.manual_seed(0)
        yield

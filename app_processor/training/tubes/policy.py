"""The tubes of a policy: what `tickguard train --algorithm tubes` adds to its folder."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from tickguard.app_processor.training.algorithms.modes import ModeDiffusion
from tickguard.app_processor.training.data import Examples
from tickguard.app_processor.training.model import Model
from tickguard.app_processor.training.tubes.export import (
    MAX_CALIBRATION,
    ExportGraph,
    write_graphs,
    write_manifest,
)
from tickguard.app_processor.training.tubes.head import ANCHORS, distil
from tickguard.protocol.arrays import Ints

BATCH = 256


def write_tubes(model: Model, examples: Examples, folder: Path) -> None:
    """Distil a head on the episodes that `model` was trained on, and calibrate it on the rest."""
    backbone, recipe = model.algorithm, model.recipe
    assert isinstance(backbone, ModeDiffusion)
    rows, held = examples.partition(model.learned)
    torch.manual_seed(recipe.seed)
    steps = math.ceil(recipe.steps * recipe.tubes.head_share)
    features = _encoded(model, examples, rows, ANCHORS)[0]
    head = distil(backbone, model.network, features, recipe.tubes, steps)

    def identity(context: Tensor) -> tuple[Tensor, Tensor]:
        return context, 0 * context[:, :1, None]

    graph = ExportGraph(identity, backbone, model.network, head)
    write_graphs(graph, recipe.width, folder)
    empty = (torch.empty(0),) * 2
    held_out = _encoded(model, examples, held, MAX_CALIBRATION) if len(held) else empty
    contexts, futures = (x.double().numpy() for x in held_out)
    write_manifest(graph, 1 / examples.rate_hz, contexts, futures, folder)


@torch.no_grad()
def _encoded(model: Model, examples: Examples, rows: Ints, most: int) -> tuple[Tensor, Tensor]:
    """The features and the chunks of at most `most` of the `rows`."""
    rows = rows[:: len(rows) // most + 1]
    parts = np.array_split(rows, len(rows) // BATCH + 1)
    batches = (model.scaling.tensors(examples.take(part)) for part in parts)
    features, chunks = zip(*((model.encoder(seen), x) for seen, x in batches), strict=True)
    return torch.cat(features), torch.cat(chunks)

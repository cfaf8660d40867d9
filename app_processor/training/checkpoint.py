"""`checkpoint.safetensors`: weights, the optimiser's state and a JSON header; no pickle."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from tickguard.app_processor.training.loop import part_of
from tickguard.app_processor.training.model import Model
from tickguard.app_processor.training.recipe import Recipe
from tickguard.app_processor.training.scaling import Scaling
from tickguard.protocol.config.tables import Table, check_table
from tickguard.protocol.errors import InputError

FILE_NAME = "checkpoint.safetensors"
KEY = "tickguard"

Point = tuple[int, float, float | None]
"""A step, the mean training loss since the point before, and the loss on held-out episodes."""


class Header(Table):
    version: Literal[1] = 1
    recipe: Recipe
    scaling: Scaling
    data: str
    """The examples' fingerprint."""
    learned: tuple[str, ...] = ()
    """As `Model.learned`."""
    step: int = 0
    curve: tuple[Point, ...] = ()
    losses: tuple[float, int] = (0.0, 0)
    """The sum and the count of the losses since the last point of the curve."""


def write_checkpoint(folder: Path, header: Header, tensors: dict[str, Tensor]) -> None:
    """Replace the folder's checkpoint. A kill at any moment leaves a complete one."""
    draft = folder / f".{FILE_NAME}.part"
    with draft.open("wb") as file:
        file.write(save(tensors, {KEY: header.model_dump_json()}))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(folder / FILE_NAME)


def read_checkpoint(folder: Path) -> tuple[Header, dict[str, Tensor]]:
    path = folder / FILE_NAME
    if not path.is_file():
        raise InputError(f"{folder}: no {FILE_NAME}; it is not a folder that `train` wrote")
    with reporting_damage(folder), safe_open(path, "pt") as file:
        header = check_table(json.loads((file.metadata() or {})[KEY]), Header, str(path))
        return header, {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118


def load_model(folder: Path) -> Model:
    """The averaged weights of a folder's checkpoint, on the CPU and ready to predict."""
    header, tensors = read_checkpoint(folder)
    with reporting_damage(folder), torch.random.fork_rng([]):
        model = Model(header.recipe, header.scaling)
        model.load_state_dict(part_of(tensors, "average"))
    model.learned = frozenset(header.learned)
    return model.eval()


@contextmanager
def reporting_damage(folder: Path) -> Iterator[None]:
    """Turn the ways in which a checkpoint can fail to load into one message."""
    try:
        yield
    except InputError:
        raise
    except (SafetensorError, OSError, LookupError, ValueError, RuntimeError) as error:
        cause = " ".join(str(error).split())
        raise InputError(
            f"{folder / FILE_NAME}: damaged, or not written by `train`: {cause:.200}"
        ) from None

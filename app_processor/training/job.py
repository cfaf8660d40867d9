"""From examples to a policy folder, with checkpoints on the way."""

import math
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from tickguard.app_processor.policies.torch_device import choose_device
from tickguard.app_processor.training import checkpoint, checks, validation
from tickguard.app_processor.training.checkpoint import Header, Point
from tickguard.app_processor.training.data import Examples
from tickguard.app_processor.training.export import describe, export_policy
from tickguard.app_processor.training.loop import Trainer
from tickguard.app_processor.training.model import Model
from tickguard.app_processor.training.plot import write_plot
from tickguard.app_processor.training.recipe import Recipe
from tickguard.app_processor.training.scaling import Scaling
from tickguard.app_processor.training.tubes.policy import write_tubes
from tickguard.protocol.arrays import Ints
from tickguard.protocol.errors import InputError, TickguardError

CHECKPOINT_S = 15.0
POINTS = 100  # on the loss curve
VALIDATED_EVERY = 5  # points of the curve
MAX_PREPARED = 4096  # examples for `Model.prepare`
MAX_HELD_OUT = 2048  # examples in one validation
SEAM_SHARE = 2 / 3  # guided share of a chunk: with less, the first chunks can disagree on a route

Progress = Callable[[int, float], None]
"""Called with the number of steps done and the last loss."""


@dataclass(frozen=True)
class FitResult:
    model: Model
    """The averaged weights."""
    curve: tuple[Point, ...]
    held_out: int
    """The number of held-out episodes."""
    errors: dict[str, float]
    """See `validation.errors`. Empty if no episode was held out."""


def fit(
    examples: Examples,
    recipe: Recipe,
    *,
    start: Model | None = None,
    folder: Path | None = None,
    device: str = "auto",
    progress: Progress | None = None,
    stop: Callable[[], bool] = lambda: False,
) -> FitResult:
    """Train a model, from the weights of `start` if given, and return it on the CPU.

    With a `folder`, keep a checkpoint there, and go on from one that is there already. Once `stop`
    is true, save and raise `TickguardError`.
    """
    torch.set_num_threads(recipe.threads)  # the order of sums, and so the result, depends on it
    rows, held = examples.split(recipe.validation, start.learned if start else ())
    unseen = examples.take(held[:: len(held) // MAX_HELD_OUT + 1]) if len(held) else None
    trainer, header = _set_up(examples, rows, recipe, start, folder, choose_device(device))
    curve, (total, count), saved = list(header.curve), header.losses, time.monotonic()

    def save() -> None:
        if folder is not None:
            now = {"step": trainer.step, "curve": tuple(curve), "losses": (total, count)}
            checkpoint.write_checkpoint(folder, header.model_copy(update=now), trainer.state())
            write_plot(folder, curve, f"{recipe.algorithm}, {recipe.network}")

    stride = math.ceil(recipe.steps / POINTS)
    while trainer.step < recipe.steps:
        loss = trainer.advance()
        total, count, last = total + loss, count + 1, trainer.step == recipe.steps
        if last or trainer.step % stride == 0:
            due = last or trainer.step % (stride * VALIDATED_EVERY) == 0
            score = validation.held_out_loss(trainer.average, unseen) if unseen and due else None
            curve.append((trainer.step, total / count, score))
            total, count = 0.0, 0
        if progress is not None:
            progress(trainer.step, loss)
        stopping = stop()
        if last or stopping or time.monotonic() - saved > CHECKPOINT_S:
            save()
            saved = time.monotonic()
        if stopping:
            raise TickguardError(f"stopped at step {trainer.step:,}; add --resume to go on")

    errors = validation.errors(trainer.average, unseen) if unseen else {}
    if errors and not errors["policy"] < errors["hold_still"]:
        warnings.warn(
            "on held-out episodes the policy predicts no better than holding still; "
            "train for more steps, or on more episodes",
            stacklevel=2,
        )
    return FitResult(trainer.average.cpu(), tuple(curve), len(set(examples.ages[held])), errors)


def train_policy(
    examples: Examples, recipe: Recipe, folder: Path, *, resume: bool = False, **options: Any
) -> tuple[FitResult, float]:
    """`fit` with `options`, then export into a new `folder`. Also return the parity error."""
    checks.check_folder(folder, resume)
    try:
        trained = fit(examples, recipe, folder=folder, **options)
        if recipe.algorithm == "tubes":
            write_tubes(trained.model, examples, folder)
        seam_rows = round(SEAM_SHARE * trained.model.scaling.horizon)
        keys = {"seam_rows": seam_rows} if trained.model.algorithm.iterative else {}
        return trained, export_policy(trained.model, examples, folder, **keys)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
    except torch.OutOfMemoryError:
        raise InputError("the device is out of memory; lower batch, or image_size") from None


def _set_up(
    examples: Examples,
    rows: Ints,
    recipe: Recipe,
    start: Model | None,
    folder: Path | None,
    device: torch.device,
) -> tuple[Trainer, Header]:
    scaling = Scaling.fit(examples, rows, recipe) if start is None else start.scaling
    torch.manual_seed(recipe.seed)
    model = Model(recipe, scaling)
    model.learned = frozenset(examples.digests[rows].tolist()).union(start.learned if start else ())
    learned = tuple(sorted(model.learned))
    header = Header(recipe=recipe, scaling=scaling, data=examples.fingerprint(), learned=learned)
    if start is None:
        model.prepare(*scaling.tensors(examples.take(rows[:: len(rows) // MAX_PREPARED + 1])))
    else:
        checks.load_pretrained(model, start, examples)
    checks.warn_of_data(examples, rows, recipe, scaling)
    trainer = Trainer(model.to(device), examples, rows)
    if folder is not None:
        describe(model, folder)
        folder.mkdir(parents=True, exist_ok=True)
        if (folder / checkpoint.FILE_NAME).exists():
            header = checks.resume_from(folder, header, trainer)
    return trainer, header

"""Training a forecaster on arrays."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tickguard.app_processor.forecasting.tubes.forecaster import Forecaster, as_rows
from tickguard.app_processor.forecasting.tubes.manifest import MAX_SIZE, Caution
from tickguard.app_processor.progress import show_progress
from tickguard.app_processor.record import check_new
from tickguard.protocol.config.tables import check_table
from tickguard.protocol.errors import InputError

LEAST_EXAMPLES = 20


def train_forecaster(
    contexts: ArrayLike,
    futures: ArrayLike,
    out: str | Path,
    *,
    step_s: float,
    groups: ArrayLike | None = None,
    progress: bool = False,
    **keys: Any,
) -> Forecaster:
    """Learn tubes of `futures`, [examples, steps, axes], from `contexts`, [examples, ...].

    Steps are `step_s` seconds apart. Examples with the same label in `groups`, such as windows of
    one track, are held out for calibration together. `out` is a new folder, and `keys` are listed
    in docs/tubes.md. It needs the extra `train`.
    """
    for name in ("torch", "onnxscript", "safetensors"):
        if find_spec(name) is None:
            raise InputError(f"train_forecaster: it needs {name}; install the 'train' extra")
    rows, flat, folder = as_rows(contexts, "contexts"), as_rows(futures, "futures"), Path(out)
    shape, labels = np.shape(futures), np.arange(len(rows)) if groups is None else np.array(groups)
    if len(shape) != 3 or not LEAST_EXAMPLES <= shape[0] == len(rows):
        raise InputError(
            f"futures: shape {list(shape)}; expected [examples, steps, axes], with one for each of "
            f"the {len(rows)} contexts, and at least {LEAST_EXAMPLES}"
        )
    if max(rows.shape[1], flat.shape[1]) > MAX_SIZE:
        raise InputError(f"contexts and futures: each may have at most {MAX_SIZE:,} numbers")
    if labels.shape != shape[:1]:
        raise InputError(f"groups: shape {list(labels.shape)}; expected [{len(rows)}]")
    if not 1e-3 <= step_s <= 3600:
        raise InputError(f"step_s: should be 0.001 to 3600 s, not {step_s}")
    for name in Caution.model_fields.keys() & keys:
        raise InputError(f"{name}: it is for a policy; a forecaster moves nothing")
    try:
        check_new(folder)
    except InputError as error:
        raise InputError(str(error).replace("hold a run", "hold a forecaster")) from None

    from tickguard.app_processor.training.tubes.standalone import Backbone, ForecasterKeys, held_out

    plan = check_table(keys, ForecasterKeys, "train_forecaster")
    paths, held = flat.reshape(shape), held_out(labels, plan.validation, plan.seed)
    with show_progress(
        "training", plan.steps + plan.head_steps, "steps", enabled=progress
    ) as shown:
        backbone = Backbone(rows[~held], paths[~held], plan, lambda *_: shown.advance())
        try:
            backbone.write(
                folder, plan, step_s, (rows[held], paths[held]), lambda *_: shown.advance()
            )
        except OSError as error:
            raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
    return Forecaster(folder)

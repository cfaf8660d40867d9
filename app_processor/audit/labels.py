"""A user's classifier on labelled examples: an .npz file, and an output of the policy's graph."""

from pathlib import Path

import numpy as np

from tickguard.app_processor.monitors.arrays import Taps, read_npz
from tickguard.app_processor.policies.base import Observation, Policy
from tickguard.app_processor.policies.onnx_policy import OnnxPolicy
from tickguard.app_processor.policies.sessions import Session
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.errors import InputError, suggest

LEAST_CHANCE = 1e-30


def read_labelled(
    path: Path, policy: Policy, joints: int, output: str | None
) -> tuple[Floats, Ints]:
    """The logits, [examples, ..., classes], and the labels. Probabilities become logits."""
    arrays = read_npz(path)
    if "labels" not in arrays or not {"states", "logits"} & arrays.keys():
        raise InputError(f"{path}: it needs the arrays 'labels', and 'states' or 'logits'")
    for name, array in arrays.items():
        if array.dtype.kind not in "biuf" or not array.size or not np.isfinite(array).all():
            raise InputError(f"{path}: array '{name}': it should hold finite numbers")
        if not array.ndim or array.shape[:1] != arrays["labels"].shape[:1]:
            raise InputError(f"{path}: array '{name}': it needs a row for each of the labels")
    labels = arrays["labels"].astype(np.float64)
    given = arrays["logits"] if "logits" in arrays else _run(path, arrays, policy, joints, output)
    if not np.isfinite(given).all():
        raise InputError(f"{path}: the class output is not finite for some of its states")
    logits = given.astype(np.float64)
    if logits.size == labels.size:  # one number is the score of class 1, against class 0
        score = logits.reshape(labels.shape)
        is_chance = ((score >= 0) & (score <= 1)).all()
        logits = np.stack([1 - score if is_chance else 0 * score, score], axis=-1)
    classes = logits.shape[-1]
    if logits.size != labels.size * classes:
        raise InputError(
            f"{path}: labels of shape {list(labels.shape)} do not fit a class output of "
            f"{list(logits.shape)}; they need one class number for each choice"
        )
    if not np.isin(labels, range(classes)).all():
        raise InputError(f"{path}: array 'labels': it should hold whole numbers 0 to {classes - 1}")
    if (logits >= 0).all() and np.allclose(logits.sum(axis=-1), 1, atol=1e-3):
        logits = np.log(logits.clip(LEAST_CHANCE))
    return logits.reshape(*labels.shape, classes), labels.astype(np.int64)


def _run(path: Path, arrays: Taps, policy: Policy, joints: int, output: str | None) -> Floats:
    if not isinstance(policy, OnnxPolicy):
        raise InputError(f"{path}: it needs the array 'logits', since the policy is no ONNX graph")
    file, manifest = policy.folder / str(policy.manifest.model), policy.manifest
    model = None if manifest.iterative else Session(file, str(file))
    names = [*(model.outputs if model else ()), *(policy.encoder.outputs if policy.encoder else ())]
    inner = (policy.signature.output, *(model.inputs if model else ()))
    if output is None and len(others := [name for name in names if name not in inner]) == 1:
        output = others[0]
    if output not in names:
        hint = suggest(output or "", names) if names else "it has none that is computed in one pass"
        raise InputError(f"{policy.folder}: name the class output with --logits; {hint}")
    states = arrays["states"].astype(np.float64)
    if states.ndim not in (2, 3) or states.shape[-1] != joints:
        raise InputError(
            f"{path}: array 'states': shape {list(states.shape)}; it should be "
            f"[examples, {joints}] or [examples, history, {joints}]"
        )
    for name in policy.cameras:
        frames = arrays.get(name)
        if frames is None or frames.dtype != np.uint8 or frames.shape[3:] != (3,):
            raise InputError(f"{path}: it needs the array '{name}': uint8 [examples, h, w, 3]")
    found = []
    for row, state in enumerate(states):
        images = {name: arrays[name][row, None] for name in policy.cameras}
        feeds = policy.encode(Observation(state=np.atleast_2d(state), images=images))
        found.append((feeds | (model.run(feeds) if model else {}))[str(output)])
    return np.array(found)

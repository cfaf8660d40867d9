"""From a checkpoint to a policy folder, which appears only once it has passed its checks."""

import tempfile
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tickguard.app_processor.lerobot.checkpoint import Checkpoint
from tickguard.app_processor.lerobot.describe import describe
from tickguard.app_processor.lerobot.packages import require_lerobot
from tickguard.app_processor.lerobot.statistics import as_mean_and_std
from tickguard.app_processor.lerobot.torch_adapter import TorchPolicy
from tickguard.app_processor.policies.manifest import (
    FILE_NAME,
    Manifest,
    read_manifest,
    write_manifest,
)
from tickguard.app_processor.policies.onnx_policy import OnnxPolicy
from tickguard.protocol.config.tables import check_table
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.robot.profile import Profile

if TYPE_CHECKING:
    from tickguard.app_processor.lerobot.model import LeRobotModel

TOLERANCE = 1e-3
"""As a share of a joint's range: about 3 mrad, or two counts of an SO-101's encoder."""
PARITY_CASES = 3
CONVERTIBLE_TYPES = ("act", "diffusion")
CONVERTIBLE_STEPS = {
    "rename_observations_processor",
    "to_batch_processor",
    "device_processor",
    "normalizer_processor",
    "unnormalizer_processor",
    "relative_actions_processor",
    "absolute_actions_processor",
}


class ParityError(TickguardError):
    """The converted policy does not give LeRobot's actions."""


@dataclass(frozen=True)
class ImportResult:
    manifest: Manifest
    error: float | None
    """The largest difference from LeRobot as a share of a joint's range; None if not converted."""


def import_checkpoint(
    path: Path,
    profile: Profile,
    out: Path,
    *,
    dataset: Path | None = None,
    rate: float | None = None,
    joints: Sequence[str] | None = None,
    units: Sequence[str] | None = None,
    steps: int | None = None,
    progress: Callable[[str], object] = lambda stage: None,
) -> ImportResult:
    """Convert ACT and Diffusion to ONNX. For any other policy, the folder names the checkpoint."""
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out}: already exists; choose another --out")
    checkpoint = Checkpoint(path)
    manifest = describe(checkpoint, profile, dataset=dataset, rate=rate, joints=joints, units=units)
    convert = _convertible(checkpoint)
    progress("Loading LeRobot")
    require_lerobot(path)
    from tickguard.app_processor.lerobot.model import LeRobotModel
    from tickguard.app_processor.lerobot.parity import make_case

    progress("Loading the checkpoint")
    model = LeRobotModel(checkpoint, steps=steps)
    original = TorchPolicy(model, manifest, profile)
    original.check_start(profile.home)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".import-", dir=out.parent) as scratch:
            folder, cases, errors = Path(scratch, "policy"), [], []
            folder.mkdir()
            for seed in range(PARITY_CASES if convert else 1):
                progress(f"Running LeRobot on random input {seed + 1}")
                cases.append(make_case(original, model, seed))
            if convert:
                progress("Writing ONNX graphs")
                manifest = _convert(model, original.trained_manifest, folder)
                write_manifest(manifest, folder)
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")  # the original gave the same warnings
                    converted = OnnxPolicy(folder / FILE_NAME, read_manifest(folder), profile)
                for case in cases:
                    progress(f"Comparing on random input {case.seed + 1}")
                    errors.append(_checked(case.error(converted, profile), path))
            else:
                manifest = manifest.model_copy(update={"steps": steps})
                write_manifest(manifest, folder)
            folder.replace(out)
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}") from None
    return ImportResult(manifest, max(errors, default=None))


def _convertible(checkpoint: Checkpoint) -> bool:
    if checkpoint.config.type not in CONVERTIBLE_TYPES:
        return False
    names = {str(step.registry_name) for step in checkpoint.preprocessor + checkpoint.postprocessor}
    if others := sorted(names - CONVERTIBLE_STEPS):
        warnings.warn(
            f"{checkpoint.folder}: the step '{others[0]}' has no ONNX form here, "
            "so the policy will run under torch",
            stacklevel=3,
        )
    return not others


def _convert(model: "LeRobotModel", trained: Manifest, folder: Path) -> Manifest:
    from tickguard.app_processor.lerobot.graphs import export_act, export_diffusion
    from tickguard.app_processor.lerobot.model import as_input_error

    export = export_act if model.config.type == "act" else export_diffusion
    with as_input_error(model.checkpoint.folder, "cannot be converted, though --policy can run it"):
        graphs = export(model, folder)
    keys = trained.model_dump(by_alias=True, exclude_defaults=True)
    action = keys.get("action", {}) | graphs.get("action", {})
    cameras = [
        {**camera, "key": key, **as_mean_and_std(model.statistics.get(key, {}))}
        for camera, key in zip(keys["camera"], model.checkpoint.images, strict=True)
    ]
    keys |= graphs | {"action": action, "camera": cameras}
    return check_table(keys, Manifest, str(model.checkpoint.folder))


def _checked(error: float, path: Path) -> float:
    if not error <= TOLERANCE:
        raise ParityError(
            f"{path}: the converted policy differs from LeRobot by {error:.2%} of a joint's range, "
            f"and {TOLERANCE:.1%} is allowed. Nothing was written; --policy can run the "
            "checkpoint as it is"
        )
    return error

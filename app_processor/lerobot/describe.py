"""The keys of `policy.toml` that a checkpoint does not hold: rate, joint names and units."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tickguard.app_processor.datasets.info import ACTION, STATE, Info, read_info
from tickguard.app_processor.lerobot.checkpoint import Checkpoint
from tickguard.app_processor.policies.columns import find_joint
from tickguard.app_processor.policies.manifest import Manifest, joint_key
from tickguard.protocol.config.tables import check_table
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile

ASSUMED_RATE_HZ = 30  # What LeRobot records at unless told otherwise.


def describe(
    checkpoint: Checkpoint,
    profile: Profile,
    *,
    dataset: Path | None = None,
    rate: float | None = None,
    joints: Sequence[str] | None = None,
    units: Sequence[str] | None = None,
) -> Manifest:
    """A manifest of kind `lerobot`: from the arguments, else the training data, else a warning."""
    source = str(checkpoint.folder)
    info = read_info(dataset) if dataset else checkpoint.training_data()
    assumed = []
    if rate is None and info is None:
        assumed.append(f"{ASSUMED_RATE_HZ} Hz (--rate)")
    if rate is None:
        rate = info.fps if info else ASSUMED_RATE_HZ
    named = joints or (info and info.names(ACTION)) or checkpoint.config.action_feature_names
    if not named:
        assumed.append("the robot's joint order (--joints)")
    if units is None:
        assumed.append("the robot's units (--units)")

    actions = _robot_names(named or profile.names, checkpoint, ACTION, profile)
    held = [name for name in profile.names if name not in actions]
    keys: dict[str, Any] = {
        "kind": "lerobot",
        "model": str(checkpoint.folder.resolve()),
        "rate_hz": rate,
        "joints": actions,
        "units": units,
        "hold": held,
        "camera": default_cameras(checkpoint),
    }
    state = _state_names(None if joints else info, actions, checkpoint, profile)
    if state != actions:
        keys["state"] = {"joints": state}
    manifest = check_table(keys, Manifest, source)

    notes = []
    if assumed:
        notes.append(f"assuming {', '.join(assumed)}; 'tickguard import' can say otherwise")
    if held:
        notes.append(f"the policy does not move {', '.join(held)}, which will stay still")
    if manifest.units == ("deg",) and any("gripper" in name for name in actions):
        each = ",".join("normalized" if "gripper" in name else "deg" for name in actions)
        notes.append(f"LeRobot records an SO arm's gripper as 0..100: that is --units {each}")
    for note in notes:
        warnings.warn(f"{source}: {note}", stacklevel=2)
    return manifest


def default_cameras(checkpoint: Checkpoint) -> list[dict[str, Any]]:
    """A `[[camera]]` table for each image, named as in the training data."""
    images, renamed = checkpoint.images, checkpoint.dataset_keys
    if checkpoint.config.type not in ("act", "diffusion") and images.keys() & renamed.keys():
        # A base model has more image inputs than the data that it was tuned on had cameras.
        images = {key: feature for key, feature in images.items() if key in renamed}
    return [
        {
            "name": re.sub(r"^observation\.(images\.)?", "", renamed.get(key, key)),
            "key": renamed.get(key, key),
            "size": feature.shape[1:],
        }
        for key, feature in images.items()
    ]


def _state_names(
    info: Info | None, actions: list[str], checkpoint: Checkpoint, profile: Profile
) -> list[str]:
    names = info.names(STATE) if info else None
    if names is None and checkpoint.width(STATE) != len(actions):
        raise InputError(
            f"{checkpoint.folder}: '{STATE}' has {checkpoint.width(STATE)} numbers, but there are "
            f"{len(actions)} actions; 'tickguard import --dataset' can take their names from the "
            "training data"
        )
    return _robot_names(names, checkpoint, STATE, profile) if names else actions


def _robot_names(
    names: Sequence[str], checkpoint: Checkpoint, feature: str, profile: Profile
) -> list[str]:
    place = f"{checkpoint.folder}: {feature}"
    if len(names) != checkpoint.width(feature):
        raise InputError(
            f"{place}: the policy has {checkpoint.width(feature)} numbers, but there are "
            f"{len(names)} joints ({', '.join(names)}); 'tickguard import --joints' names its own"
        )
    if not {*map(joint_key, names)} & {*map(joint_key, profile.names)}:
        # Early LeRobot datasets put the arm's name before each motor's.
        names = [name.removeprefix("main_") for name in names]
    return [profile.names[find_joint(name.strip(), profile, place)] for name in names]

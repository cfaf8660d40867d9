"""The keys of `policy.toml` that a checkpoint does not hold: rate, joint names and units."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tickguard.app_processor.datasets.info import ACTION, STATE, Info, read_info
from tickguard.app_processor.lerobot.cameras import all_cameras, trained_cameras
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
    recorded = _recorded_names(info, checkpoint, ACTION) or checkpoint.config.action_feature_names
    named = joints or recorded
    if "ee.x" in (named or ()):
        raise InputError(
            f"{source}: its actions are poses of the end effector, whose frame it does not state; "
            "write a policy.toml for it, as docs/tool.md shows"
        )
    if not named:
        assumed.append("the robot's joint order (--joints)")
    if units is None and info:
        units = list(info.units(checkpoint.dataset_key(ACTION)).values()) or None
    if units is None:
        assumed.append("the robot's units (--units)")
    cameras = trained_cameras(checkpoint, info)
    unused = [table["name"] for key, table in all_cameras(checkpoint).items() if key not in cameras]
    if unused and info is None and not cameras.keys() & checkpoint.statistics_widths.keys():
        assumed.append(f"that it was trained without {' and '.join(unused)} (--dataset)")

    count, width = len(named or profile.names), checkpoint.width(ACTION)
    # Only names can tell where padding begins.
    if not (checkpoint.fits(ACTION, count) if named else count == width):
        raise InputError(
            f"{source}: {ACTION}: the policy has {width} numbers, but there are {count} joints "
            f"({', '.join(named or profile.names)}); give 'tickguard import --joints' the robot's "
            "joint for each number that is not padding"
        )
    actions = _robot_names(named or profile.names, profile, f"{source}: {ACTION}")
    held = [name for name in profile.names if name not in actions]
    keys: dict[str, Any] = {
        "kind": "lerobot",
        "model": str(checkpoint.folder.resolve()),
        "rate_hz": rate,
        "joints": actions,
        "units": units,
        "hold": held,
        "camera": list(cameras.values()),
    }
    state = _recorded_names(info, checkpoint, STATE) or actions
    if joints and len(state) == len(actions):
        state = actions
    if not checkpoint.fits(STATE, len(state)):
        raise InputError(
            f"{source}: '{STATE}' has {checkpoint.width(STATE)} numbers, not {len(state)} "
            f"({', '.join(state)}); "
            + (
                "in a policy.toml of kind 'lerobot', name them as joints under [state]"
                if info
                else "'tickguard import --dataset' can take their names from the training data"
            )
        )
    if state != actions:
        renamed = dict(zip(recorded or (), actions, strict=False))
        state = _robot_names([renamed.get(n, n) for n in state], profile, f"{source}: {STATE}")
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


def _recorded_names(info: Info | None, checkpoint: Checkpoint, feature: str) -> list[str] | None:
    return info.names(checkpoint.dataset_key(feature)) if info else None


def _robot_names(names: Sequence[str], profile: Profile, place: str) -> list[str]:
    if not {*map(joint_key, names)} & {*map(joint_key, profile.names)}:
        # Early LeRobot datasets put the arm's name before each motor's.
        names = [name.removeprefix("main_") for name in names]
    return [profile.names[find_joint(name.strip(), profile, place)] for name in names]

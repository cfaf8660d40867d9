"""Which cameras a checkpoint reads, under which names and at which size."""

import re
from typing import Any

from tickguard.app_processor.datasets.info import Info
from tickguard.app_processor.lerobot.checkpoint import Checkpoint
from tickguard.app_processor.policies.manifest import Camera, Manifest
from tickguard.protocol.config.tables import check_table
from tickguard.protocol.errors import InputError, suggest


def all_cameras(checkpoint: Checkpoint) -> dict[str, dict[str, Any]]:
    """A `[[camera]]` table for each image input, named as in the training data."""
    tables: dict[str, dict[str, Any]] = {}
    for key, feature in checkpoint.images.items():
        source = checkpoint.dataset_key(key)
        tables[key] = {"name": re.sub(r"^observation\.(images\.)?", "", source), "key": source}
        # A foundation model fits frames to itself, and the size in its config is its base's.
        if not checkpoint.is_foundation:
            tables[key]["size"] = feature.shape[1:]
    return tables


def trained_cameras(checkpoint: Checkpoint, info: Info | None) -> dict[str, dict[str, Any]]:
    """Without the inputs of a base model that its fine-tuning had no camera for."""
    tables = all_cameras(checkpoint)
    if not checkpoint.is_foundation:
        return tables
    # The statistics cover every feature of the data, under its new name or its old one.
    for known in (checkpoint.statistics_widths, info.features if info else {}, checkpoint.renames):
        if found := {k: t for k, t in tables.items() if k in known or t["key"] in known}:
            return found
    return tables


def complete_cameras(manifest: Manifest, checkpoint: Checkpoint) -> list[Camera]:
    """The manifest's cameras, completed from the checkpoint's; or else those of its training."""
    known, cameras = all_cameras(checkpoint).values(), []
    for camera in manifest.cameras:
        wanted = camera.input
        match = next((keys for keys in known if wanted in (keys["key"], keys["name"])), None)
        if match is None:
            raise InputError(
                f"{checkpoint.folder}: camera '{camera.name}': the policy has no image '{wanted}'; "
                f"{suggest(wanted, [keys['key'] for keys in known])}"
            )
        cameras.append(match | camera.model_dump(exclude_defaults=True) | {"key": match["key"]})
    tables = cameras or trained_cameras(checkpoint, checkpoint.training_data()).values()
    return [check_table(keys, Camera, str(checkpoint.folder)) for keys in tables]


def spare_cameras(used: list[Camera], checkpoint: Checkpoint) -> list[Camera]:
    """The other image inputs. As in LeRobot, one is filled if a camera has its name."""
    return [
        check_table(keys, Camera, str(checkpoint.folder))
        for keys in all_cameras(checkpoint).values()
        if not any(keys["key"] == camera.key or keys["name"] == camera.name for camera in used)
    ]

"""Any LeRobot policy, run by LeRobot under torch."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tickguard.app_processor.datasets.info import ACTION, STATE
from tickguard.app_processor.lerobot.checkpoint import Checkpoint
from tickguard.app_processor.lerobot.describe import default_cameras, describe
from tickguard.app_processor.lerobot.packages import require_lerobot
from tickguard.app_processor.policies.base import Observation, Policy
from tickguard.app_processor.policies.images import frames
from tickguard.app_processor.policies.manifest import Camera, Manifest
from tickguard.app_processor.policies.mapping import JointMap
from tickguard.protocol.arrays import Floats
from tickguard.protocol.config.tables import check_table
from tickguard.protocol.errors import InputError, suggest
from tickguard.protocol.robot.profile import Profile

if TYPE_CHECKING:
    from tickguard.app_processor.lerobot.model import LeRobotModel


def load(
    checkpoint: Path,
    manifest: Manifest | None,
    profile: Profile,
    *,
    device: str = "cpu",
    steps: int | None = None,
) -> Policy:
    """Load a checkpoint. Without a manifest, `describe` chooses its rate, joints and units."""
    files = Checkpoint(checkpoint)
    require_lerobot(checkpoint)
    from tickguard.app_processor.lerobot.model import LeRobotModel
    from tickguard.app_processor.policies.torch_device import choose_device

    manifest = manifest or describe(files, profile)
    model = LeRobotModel(
        files, choose_device(device).type, manifest.steps if steps is None else steps
    )
    return TorchPolicy(model, manifest, profile)


class TorchPolicy(Policy):
    """The manifest gives joints, units and rate. The checkpoint's own processors normalise."""

    def __init__(self, model: "LeRobotModel", manifest: Manifest, profile: Profile) -> None:
        checkpoint = model.checkpoint
        self._model, self._source = model, str(checkpoint.folder)
        self.rate_hz, self.history = manifest.rate_hz, checkpoint.config.n_obs_steps
        self.device = model.device
        _check_fit(manifest, checkpoint)
        self._cameras = _cameras(manifest, checkpoint)
        self.cameras = tuple(camera.name for camera in self._cameras)

        manifest = manifest.model_copy(update={"history": self.history})
        self._map = JointMap(manifest, profile, self._source)
        self.trained_manifest = with_statistics(manifest, model)
        """The manifest with the normalisation that the processors apply."""
        self.trained_map = JointMap(self.trained_manifest, profile, self._source)
        self._has_predicted = False

    def predict(self, observation: Observation, **options: Any) -> Floats:
        """`options` go to LeRobot's `predict_action_chunk`."""
        # Normalising and undoing it clamps joints that never moved in training to their data.
        (numbers,) = self.trained_map.state(observation).values()
        state, columns = np.zeros_like(numbers), self.trained_map.state_columns
        state[:, : len(columns.index)] = columns.denormalise(numbers.astype(np.float64))
        stacks = {self._model.checkpoint.dataset_keys.get(STATE, STATE): state}
        stacks |= {c.input: frames(c, observation, self.history) for c in self._cameras}
        history = [{key: rows[i] for key, rows in stacks.items()} for i in range(self.history)]
        actions = self._model.chunk(history, observation.task, **options)
        chunk = self._map.positions(actions, observation)
        if not self._has_predicted and not self.trained_manifest.action.statistics:
            self._map.check_chunk(chunk)
        self._has_predicted, self.horizon = True, len(chunk)
        return chunk

    def reset(self, seed: int) -> None:
        import torch

        torch.manual_seed(seed)
        for part in (self._model.policy, self._model.preprocessor, self._model.postprocessor):
            part.reset()

    def check_start(self, pose: Floats) -> None:
        self.trained_map.check_start(pose)


def with_statistics(manifest: Manifest, model: "LeRobotModel") -> Manifest:
    """`manifest` with the model's statistics, and relative actions if its processors make them."""
    keys = manifest.model_dump(by_alias=True, exclude_defaults=True)
    for table, feature, joints in (
        ("state", STATE, manifest.state_joints),
        ("action", ACTION, manifest.joints),
    ):
        found = model.statistics.get(feature, {})
        keys.setdefault(table, {}).update({key: found[key][: len(joints)] for key in found})
    for step in model.checkpoint.preprocessor:
        if "_actions_processor" in str(step.registry_name) and step.config.get("enabled"):
            words = [word.lower() for word in step.config.get("exclude_joints") or () if word]
            named = zip(manifest.joints, step.config.get("action_names") or (), strict=False)
            absolute = [joint for joint, name in named if any(w in name.lower() for w in words)]
            keys["action"] |= {"mode": "relative", "absolute": absolute}
    return check_table(keys, Manifest, str(model.checkpoint.folder))


def _check_fit(manifest: Manifest, checkpoint: Checkpoint) -> None:
    source, history = checkpoint.folder, checkpoint.config.n_obs_steps
    if manifest.state.statistics or manifest.action.statistics or manifest.state.split:
        raise InputError(
            f"{source}: the checkpoint has its own statistics and state key; "
            "take those and any split out of policy.toml"
        )
    if manifest.history not in (None, history):
        raise InputError(f"{source}: history: {manifest.history}, but n_obs_steps is {history}")
    for feature, width in (
        (STATE, manifest.state.width or len(manifest.state_joints)),
        (ACTION, manifest.action.width or len(manifest.joints)),
    ):
        if width != checkpoint.width(feature):
            raise InputError(
                f"{source}: '{feature}' has {checkpoint.width(feature)} numbers, "
                f"but policy.toml makes it {width}"
            )


def _cameras(manifest: Manifest, checkpoint: Checkpoint) -> list[Camera]:
    """The manifest's cameras, completed from the checkpoint's; or else all of the checkpoint's."""
    known, cameras = default_cameras(checkpoint), []
    for camera in manifest.cameras:
        wanted = camera.input
        match = next((keys for keys in known if wanted in (keys["key"], keys["name"])), None)
        if match is None:
            raise InputError(
                f"{checkpoint.folder}: camera '{camera.name}': the policy has no image '{wanted}'; "
                f"{suggest(wanted, [keys['key'] for keys in known])}"
            )
        cameras.append(match | camera.model_dump(exclude_defaults=True) | {"key": match["key"]})
    return [check_table(keys, Camera, str(checkpoint.folder)) for keys in cameras or known]

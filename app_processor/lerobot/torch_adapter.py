"""Any LeRobot policy, run by LeRobot under torch."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tickguard.app_processor.datasets.info import ACTION, STATE
from tickguard.app_processor.lerobot.cameras import complete_cameras, spare_cameras
from tickguard.app_processor.lerobot.checkpoint import Checkpoint
from tickguard.app_processor.lerobot.describe import describe
from tickguard.app_processor.lerobot.packages import require_lerobot
from tickguard.app_processor.policies.base import InspectedPolicy, Observation, Policy, stacked
from tickguard.app_processor.policies.images import frames
from tickguard.app_processor.policies.manifest import Manifest
from tickguard.app_processor.policies.mapping import JointMap, action_columns
from tickguard.protocol.arrays import Floats
from tickguard.protocol.config.tables import check_table
from tickguard.protocol.errors import InputError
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


class TorchPolicy(InspectedPolicy):
    """The manifest gives joints, units and rate. The checkpoint's own processors normalise."""

    def __init__(self, model: "LeRobotModel", manifest: Manifest, profile: Profile) -> None:
        checkpoint = model.checkpoint
        self._model, self._source = model, str(checkpoint.folder)
        self.rate_hz, self.history = manifest.rate_hz, checkpoint.config.n_obs_steps
        self.device = model.device
        actions = len(action_columns(manifest, profile, self._source))
        _check_fit(manifest, checkpoint, actions)
        self._cameras = complete_cameras(manifest, checkpoint)
        self._spare_cameras = spare_cameras(self._cameras, checkpoint)
        self.cameras = tuple(camera.name for camera in self._cameras)

        manifest = _with_shapes(manifest, checkpoint)
        self._map = JointMap(manifest, profile, self._source)
        self.velocity_joints = self._map.velocity_joints
        self.trained_manifest = with_statistics(manifest, model, actions)
        """The manifest with the normalisation that the processors apply."""
        self.trained_map = JointMap(self.trained_manifest, profile, self._source)
        self._has_predicted = False

    def predict(self, observation: Observation, **options: Any) -> Floats:
        """`options` go to LeRobot's `predict_action_chunk`."""
        actions = self._model.chunk(self._history(observation), observation.task, **options)
        chunk = self._map.positions(actions, observation)
        if not self._has_predicted and not self.trained_manifest.action.statistics:
            self._map.check_chunk()
        self._has_predicted, self.horizon, self.note = True, len(chunk), self._map.note
        self.moves_tool, self.way = self._map.moves_tool, self._map.way
        return chunk

    def sample(self, observation: Observation, count: int) -> Floats:
        history, task = self._history(observation), observation.task
        return stacked(lambda: self._map.shares(self._model.chunk(history, task)), count)

    def reset(self, seed: int) -> None:
        import torch

        torch.manual_seed(seed)
        for part in (self._model.policy, self._model.preprocessor, self._model.postprocessor):
            part.reset()

    def check_start(self, pose: Floats) -> None:
        self.trained_map.check_start(pose)

    def _history(self, observation: Observation) -> list[dict[str, Any]]:
        # Normalising and undoing it clamps joints that never moved in training to their data.
        (numbers,) = self.trained_map.state(observation).values()
        state, columns = np.zeros_like(numbers), self.trained_map.state_columns
        state[:, : len(columns.index)] = columns.denormalise(numbers.astype(np.float64))
        stacks = {self._model.checkpoint.dataset_key(STATE): state}
        cameras = self._cameras + [c for c in self._spare_cameras if c.name in observation.images]
        stacks |= {c.input: frames(c, observation, self.history) for c in cameras}
        return [{key: rows[i] for key, rows in stacks.items()} for i in range(self.history)]


def with_statistics(manifest: Manifest, model: "LeRobotModel", actions: int) -> Manifest:
    """`manifest` with the model's statistics, and relative actions if its processors make them."""
    keys = manifest.model_dump(by_alias=True, exclude_defaults=True)
    for table, feature, columns in (
        ("state", STATE, len(manifest.state_columns)),
        ("action", ACTION, actions),
    ):
        found = model.statistics.get(feature, {})
        keys.setdefault(table, {}).update({key: found[key][:columns] for key in found})
    for step in () if manifest.action.moves_tool else model.checkpoint.preprocessor:
        if "_actions_processor" in str(step.registry_name) and step.config.get("enabled"):
            words = [word.lower() for word in step.config.get("exclude_joints") or () if word]
            named = zip(manifest.joints, step.config.get("action_names") or (), strict=False)
            absolute = [joint for joint, name in named if any(w in name.lower() for w in words)]
            keys["action"] |= {"mode": "relative", "absolute": absolute}
    return check_table(keys, Manifest, str(model.checkpoint.folder))


def _check_fit(manifest: Manifest, checkpoint: Checkpoint, actions: int) -> None:
    source, history = checkpoint.folder, checkpoint.config.n_obs_steps
    if manifest.state.statistics or manifest.action.statistics or manifest.state.split:
        raise InputError(
            f"{source}: the checkpoint has its own statistics and state key; "
            "take those and any split out of policy.toml"
        )
    if manifest.history not in (None, history):
        raise InputError(f"{source}: history: {manifest.history}, but n_obs_steps is {history}")
    for feature, vector, joints in (
        (STATE, manifest.state, len(manifest.state_columns)),
        (ACTION, manifest.action, actions),
    ):
        if not (checkpoint.fits(feature, joints) or vector.width == checkpoint.width(feature)):
            raise InputError(
                f"{source}: '{feature}' has {checkpoint.width(feature)} numbers, "
                f"but policy.toml makes it {vector.width or joints}"
            )


def _with_shapes(manifest: Manifest, checkpoint: Checkpoint) -> Manifest:
    """`manifest` with the checkpoint's history, and the padding that its processors expect."""
    state = manifest.state
    # Otherwise LeRobot gets the joints alone: pi0.5 would write any padding into its prompt.
    if STATE in checkpoint.statistics_widths:
        state = state.model_copy(update={"width": checkpoint.width(STATE)})
    action = manifest.action.model_copy(update={"width": checkpoint.width(ACTION)})
    history = checkpoint.config.n_obs_steps
    return manifest.model_copy(update={"history": history, "state": state, "action": action})

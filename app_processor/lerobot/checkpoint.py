"""A checkpoint's configuration files, read and checked before torch or LeRobot sees them."""

import json
import math
import os
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from pydantic import BaseModel, Field

from tickguard.app_processor.datasets.info import ACTION, STATE, Info, read_info
from tickguard.protocol.config.files import MAX_FILE_BYTES, expand_home, read_json
from tickguard.protocol.errors import InputError

CONFIG, WEIGHTS = "config.json", "model.safetensors"
PREPROCESSOR, POSTPROCESSOR = "policy_preprocessor.json", "policy_postprocessor.json"
SUBFOLDERS = (".", "pretrained_model", "checkpoints/last/pretrained_model")
PICKLES = (".bin", ".pt", ".pth", ".ckpt", ".pkl")
# These are built around their training data, so config.json describes that data.
BUILT_FOR_THEIR_DATA = ("act", "diffusion", "vqbet", "tdmpc", "multi_task_dit")


class Feature(BaseModel):
    type: str
    shape: tuple[int, ...] = Field(min_length=1)


class Config(BaseModel):
    """The keys that every kind of policy has."""

    type: str
    input_features: dict[str, Feature]
    output_features: dict[str, Feature]
    n_obs_steps: int = 1
    action_feature_names: list[str] | None = None
    max_state_dim: int | None = 32
    max_action_dim: int | None = 32


class ProcessorStep(BaseModel):
    registry_name: str | None = None
    config: dict[str, Any] = {}
    state_file: str | None = None


class _Pipeline(BaseModel):
    steps: list[ProcessorStep]


class _Dataset(BaseModel):
    repo_id: str
    root: Path | None = None
    subfolder: str | None = None


class _Training(BaseModel):
    dataset: _Dataset


def is_checkpoint(path: Path) -> bool:
    return any((path / below / CONFIG).is_file() for below in SUBFOLDERS)


class Checkpoint:
    """A folder that LeRobot's `save_pretrained` wrote, or a training run that holds one."""

    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            raise InputError(
                f"{path}: no such folder; for a model on the Hugging Face Hub, first run "
                "'hf download NAME --local-dir FOLDER'"
            )
        if not is_checkpoint(path):
            raise InputError(f"{path}: not a LeRobot checkpoint: it has no {CONFIG}")
        self.folder = next(path / f for f in SUBFOLDERS if (path / f / CONFIG).is_file())
        self.config = read_json(self.folder / CONFIG, Config)
        self._check_features()
        self.weights = self._find_weights()
        self.has_processors = any((self.folder / f).exists() for f in (PREPROCESSOR, POSTPROCESSOR))
        """False before LeRobot 0.4, when the statistics were kept among the weights."""
        self.preprocessor = self._read_steps(PREPROCESSOR)
        self.postprocessor = self._read_steps(POSTPROCESSOR)
        self.is_foundation = self.config.type not in BUILT_FOR_THEIR_DATA
        """Once fine-tuned, such a model still has its base's inputs in config.json."""
        maps = [step.config.get("rename_map") or {} for step in self.preprocessor]
        self.renames: dict[str, str] = {old: new for each in maps for old, new in each.items()}
        self.statistics_widths = self._read_statistics_widths()
        """For each feature of the training data, how many numbers its statistics have."""

    def width(self, key: str) -> int:
        """How many numbers the state or an action has, outside LeRobot's processors."""
        if self.is_foundation and key == STATE and STATE in self.statistics_widths:
            return self.statistics_widths[STATE]
        return (self.config.input_features | self.config.output_features)[key].shape[0]

    def fits(self, key: str, joints: int) -> bool:
        """Whether the state or an action is that many joints, with or without padding."""
        padded = self.config.max_state_dim if key == STATE else self.config.max_action_dim
        width = self.width(key)
        return joints == width or (self.is_foundation and joints < width == padded)

    @property
    def images(self) -> dict[str, Feature]:
        """The image inputs that a camera can reach, so not the blank ones that serve as padding."""
        return {
            key: feature
            for key, feature in self.config.input_features.items()
            if feature.type == "VISUAL"
            and (key in self.renames.values() or not (key in self.renames or "empty_camera" in key))
        }

    def dataset_key(self, key: str) -> str:
        """An input's key in the training data, before the preprocessor renames it."""
        return next((old for old, new in self.renames.items() if new == key), key)

    def training_data(self) -> Info | None:
        """The dataset that it was trained on, if that is still on this machine."""
        with suppress(InputError, OSError):
            dataset = read_json(self.folder / "train_config.json", _Training).dataset
            caches = os.environ.get("XDG_CACHE_HOME", "~/.cache")
            hub = os.environ.get("HF_HOME", f"{caches}/huggingface")
            home = expand_home(os.environ.get("HF_LEROBOT_HOME", f"{hub}/lerobot"))
            root = dataset.root or home / dataset.repo_id
            if not (dataset.root or root.is_dir()):  # fetched from the Hub, not recorded here
                cache = home / "hub" / f"datasets--{dataset.repo_id.replace('/', '--')}"
                root = max(cache.glob("snapshots/*"), key=os.path.getmtime, default=root)
            return read_info(root / (dataset.subfolder or ""))
        return None

    def _check_features(self) -> None:
        place, inputs = self.folder / CONFIG, self.config.input_features
        if ACTION not in self.config.output_features:
            raise InputError(f"{place}: output_features: no '{ACTION}'")
        for key, feature in inputs.items():
            if feature.type == "VISUAL" and (len(feature.shape) != 3 or feature.shape[0] != 3):
                raise InputError(f"{place}: '{key}' is {list(feature.shape)}, not an RGB image")
            if feature.type not in ("VISUAL", "LANGUAGE") and key != STATE:
                raise InputError(
                    f"{place}: the policy reads '{key}', but tickguard supplies only "
                    f"joint positions ('{STATE}'), cameras and a task"
                )
        if STATE not in inputs:
            raise InputError(f"{place}: input_features: no '{STATE}'")

    def _find_weights(self) -> list[Path]:
        if (self.folder / WEIGHTS).is_file():
            return [self.folder / WEIGHTS]
        if shards := sorted(self.folder.glob("model-*-of-*.safetensors")):
            return shards
        hint = ""
        if (self.folder / "adapter_config.json").exists():
            hint = "; this is a PEFT adapter, to be merged into its base model first"
        elif pickles := [path.name for path in self.folder.iterdir() if path.suffix in PICKLES]:
            hint = f"; {pickles[0]} is a pickle, which can run code and is never loaded"
        raise InputError(f"{self.folder}: no {WEIGHTS}{hint}")

    def _read_statistics_widths(self) -> dict[str, int]:
        """From the safetensors headers. A damaged file is reported when LeRobot loads it."""
        widths = {}
        for step in self.preprocessor:
            if step.registry_name == "normalizer_processor" and step.state_file:
                with (
                    suppress(OSError, ValueError, LookupError, TypeError, AttributeError),
                    (self.folder / step.state_file).open("rb") as file,
                ):
                    size = min(int.from_bytes(file.read(8), "little"), MAX_FILE_BYTES)
                    for name, tensor in json.loads(file.read(size)).items():
                        key, _, statistic = name.rpartition(".")
                        if statistic in ("mean", "min", "q01", "q10"):
                            widths[key] = int(math.prod(tensor["shape"]))
        return widths

    def _read_steps(self, name: str) -> list[ProcessorStep]:
        path = self.folder / name
        steps = read_json(path, _Pipeline).steps if self.has_processors else []
        for number, step in enumerate(steps, 1):
            if step.registry_name is None:
                raise InputError(f"{path}: step {number} names code to import, not a LeRobot step")
            if step.state_file is not None:
                file = PurePath(step.state_file)
                if file.anchor or ".." in file.parts:
                    raise InputError(f"{path}: state_file: '{file}' leads outside the checkpoint")
                if not (self.folder / file).is_file():
                    raise InputError(f"{self.folder / file}: no such file, but {name} needs it")
        return steps

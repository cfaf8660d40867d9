"""A checkpoint loaded by LeRobot itself, with its preprocessor and postprocessor."""

import io
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import torch
from lerobot.configs.policies import PreTrainedConfig
from lerobot.policies.factory import get_policy_class, make_pre_post_processors
from lerobot.policies.utils import populate_queues
from lerobot.processor import NormalizerProcessorStep, UnnormalizerProcessorStep
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.torch import load_file

from tickguard.app_processor.datasets.info import ACTION, STATE, refuse_lfs_pointer
from tickguard.app_processor.lerobot.cameras import trained_cameras
from tickguard.app_processor.lerobot.checkpoint import CONFIG, Checkpoint
from tickguard.app_processor.lerobot.statistics import Statistics, read_statistics
from tickguard.app_processor.policies.manifest import MAX_STEPS
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError

IMAGES = "observation.images"
_OLD_NORMALISERS = ("normalize_inputs", "normalize_targets", "unnormalize_outputs")


class LeRobotModel:
    """`steps` overrides the sampler's; a diffusion policy with fewer takes trailing DDIM steps."""

    def __init__(self, checkpoint: Checkpoint, device: str = "cpu", steps: int | None = None):
        self.checkpoint, self.device = checkpoint, device
        folder = checkpoint.folder
        states = [
            folder / s.state_file
            for s in checkpoint.preprocessor + checkpoint.postprocessor
            if s.state_file
        ]
        for file in checkpoint.weights + states:
            _check_intact(file)
        with as_input_error(folder / CONFIG, "not a configuration that this LeRobot reads"):
            self.config = _read_config(folder, device)
        lowered = steps is not None and _set_steps(self.config, steps, folder)
        with redirect_stdout(io.StringIO()) as printed:  # ours may be carrying JSON
            if checkpoint.has_processors:
                self._load()
            else:
                self._load_without_processors()
        # The pi0 family only prints this, and goes on with random weights.
        if cause := printed.getvalue().partition("Could not load state dict")[2].partition(":")[2]:
            cause = " ".join(cause.split())[:400]
            raise InputError(f"{checkpoint.weights[0]}: does not fit {CONFIG}: {cause}")
        self.policy.to(device).eval()
        if lowered or getattr(self.config, "num_inference_steps", None) == 1:
            for module in self.policy.modules():
                if scheduler := getattr(module, "noise_scheduler", None):
                    scheduler.register_to_config(timestep_spacing="trailing")
        for name, weights in self.policy.named_parameters():
            if not weights.isfinite().all():
                raise InputError(f"{folder}: the weights '{name}' are not finite")
        self.statistics = self._read_statistics()
        """The statistics of each feature that LeRobot's standard steps normalise."""

    def chunk(
        self, history: Sequence[Mapping[str, NDArray[Any]]], task: str, **options: Any
    ) -> Floats:
        """Actions, [rows, width], in the training data's units, from the newest observation on."""
        queues = getattr(self.policy, "_queues", None) or {}
        has_memory = hasattr(self.policy, "_memory_queues")  # pi0.5's, which needs every frame
        if has_memory or (len(history) > 1 and not queues.keys() - {ACTION}):
            raise InputError(
                f"{self.checkpoint.folder}: this '{self.config.type}' policy keeps its history in "
                "a way that tickguard cannot fill; run it in LeRobot, with --robot.type=tickguard"
            )
        with as_input_error(self.checkpoint.folder, "the policy failed"), torch.inference_mode():
            for observation in history:
                batch = {key: torch.tensor(array)[None] for key, array in observation.items()}
                batch = self.preprocessor({**batch, "task": task})
                batch.pop(ACTION, None)
                if IMAGES in queues:
                    images = [batch[key] for key in self.config.image_features]
                    batch[IMAGES] = torch.stack(images, dim=-4)
                # The queues hold exactly one history, so nothing stays from the call before.
                populate_queues(queues, batch)
            actions = self.postprocessor(self.policy.predict_action_chunk(batch, **options))
            chunk: Floats = actions.cpu().double().reshape(-1, actions.shape[-1]).numpy()
            return chunk

    def _load(self) -> None:
        checkpoint = self.checkpoint
        with as_input_error(checkpoint.weights[0], f"does not fit {CONFIG}"):
            self.policy = get_policy_class(self.config.type).from_pretrained(
                checkpoint.folder, config=self.config, strict=True
            )
        overrides = {}
        if any(step.registry_name == "device_processor" for step in checkpoint.preprocessor):
            overrides["device_processor"] = {"device": self.device}
        with as_input_error(checkpoint.folder, "its processors do not load"):
            self.preprocessor, self.postprocessor = make_pre_post_processors(
                self.config, str(checkpoint.folder), preprocessor_overrides=overrides
            )

    def _load_without_processors(self) -> None:
        file = self.checkpoint.weights[0]
        weights = load_file(file)
        features = (*self.config.input_features, *self.config.output_features)
        buffers = {f"buffer_{key.replace('.', '_')}": key for key in features}
        statistics: dict[str, dict[str, torch.Tensor]] = {}
        for name in [name for name in weights if name.startswith(_OLD_NORMALISERS)]:
            *_, buffer, statistic = name.split(".")
            statistics.setdefault(buffers.get(buffer, buffer), {})[statistic] = weights.pop(name)
        with as_input_error(file, f"does not fit {CONFIG}"):
            self.policy = get_policy_class(self.config.type)(self.config)
            self.policy.load_state_dict(weights, strict=True)
        with as_input_error(file, "its statistics do not load"):
            self.preprocessor, self.postprocessor = make_pre_post_processors(
                self.config, dataset_stats=statistics
            )

    def _read_statistics(self) -> dict[str, Statistics]:
        checkpoint, found = self.checkpoint, {}
        images = trained_cameras(checkpoint, None)
        inputs = {STATE: checkpoint.width(STATE)} | dict.fromkeys(images, 3)
        for pipeline, kind, widths in (
            (self.preprocessor, NormalizerProcessorStep, inputs),
            (self.postprocessor, UnnormalizerProcessorStep, {ACTION: checkpoint.width(ACTION)}),
        ):
            for step in pipeline.steps:
                if type(step) is kind:
                    for key, width in widths.items():
                        found[key] = read_statistics(step, key, width, str(checkpoint.folder))
        return found


def _read_config(folder: Path, device: str) -> Any:
    # LeRobot warns when the device of training is absent, which is no concern here.
    logger = logging.getLogger(PreTrainedConfig.__module__)
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        config = PreTrainedConfig.from_pretrained(folder)
    finally:
        logger.setLevel(level)
    config.device = device
    # The checkpoint holds the backbone's weights, so there is nothing to download.
    for key, value in (("pretrained_backbone_weights", None), ("compile_model", False)):
        if hasattr(config, key):
            setattr(config, key, value)
    if config.type == "diffusion":
        # LeRobot would cut the chunk short; a longer one is more likely to outlast the lease.
        config.n_action_steps = config.horizon - config.n_obs_steps + 1
    return config


def _set_steps(config: Any, steps: int, folder: Path) -> bool:
    """Return whether that lowers a diffusion policy's count."""
    key = next((key for key in ("num_inference_steps", "num_steps") if hasattr(config, key)), None)
    if key is None:
        raise InputError(f"steps: the '{config.type}' policy in {folder} does not sample in steps")
    most = min(getattr(config, "num_train_timesteps", MAX_STEPS), MAX_STEPS)
    if not 1 <= steps <= most:
        raise InputError(f"steps: should be 1 to {most} for {folder}, not {steps}")
    lowered = hasattr(config, "noise_scheduler_type") and steps < (getattr(config, key) or most)
    if lowered:
        config.noise_scheduler_type = "DDIM"
    setattr(config, key, steps)
    return lowered


def _check_intact(file: Path) -> None:
    with as_input_error(file, "damaged or cut short"):
        refuse_lfs_pointer(file)
        safe_open(file, "pt")


@contextmanager
def as_input_error(path: Path, summary: str) -> Iterator[None]:
    """Report any exception as an `InputError`: these libraries have no one type for a bad file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:400] or type(error).__name__
        if isinstance(error, ImportError):
            summary = "needs a package that is not installed"
        raise InputError(f"{path}: {summary}: {cause}") from error

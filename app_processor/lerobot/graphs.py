"""LeRobot's ACT and Diffusion networks as ONNX graphs."""

import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch import Tensor, nn

from tickguard.app_processor.datasets.info import ACTION, STATE
from tickguard.app_processor.lerobot.model import IMAGES, LeRobotModel

MODEL, ENCODER = "model.onnx", "encoder.onnx"
OPSET = 17


def export_act(model: LeRobotModel, folder: Path) -> dict[str, Any]:
    """Write the graph, and return the keys of `policy.toml` that describe it."""
    backbone = model.policy.model.backbone
    sizes = {tuple(feature.shape) for feature in model.config.image_features.values()}

    def act(state: Tensor, *images: Tensor) -> Tensor:
        # Cameras of one size go as one batch, which reads the backbone's weights once.
        batches = [torch.cat(images)] if len(sizes) == 1 else images
        maps = [one for batch in batches for one in backbone(batch)["feature_map"].split(1)]
        with mock.patch.object(backbone, "forward", side_effect=[{"feature_map": m} for m in maps]):
            actions: Tensor = model.policy.model({STATE: state, IMAGES: list(images)})[0]
        return actions

    _export(model.policy, act, _blank_observation(model, (1,)), "actions", folder / MODEL)
    keys = {"kind": "direct", "model": MODEL, "horizon": model.config.chunk_size}
    decay = model.config.temporal_ensemble_coeff
    return keys | ({} if decay is None else {"seams": "ensemble", "ensemble_decay": decay})


def export_diffusion(model: LeRobotModel, folder: Path) -> dict[str, Any]:
    """Write the encoder and the denoiser, and return the keys of `policy.toml` for them."""
    config, network = model.config, model.policy.diffusion
    observation = _blank_observation(model, (1, config.n_obs_steps))
    height, width = next(iter(config.image_features.values())).shape[1:]
    for module in list(network.modules()):
        if getattr(module, "resize", None) is not None:
            module.resize = _MatrixResize(module.resize, height, width)
        if getattr(module, "do_crop", False):
            size = getattr(config, "resize_shape", None) or (height, width)
            module.center_crop = _FixedCrop(module.center_crop, *size)

    def encode(state: Tensor, *images: Tensor) -> Tensor:
        batch = {STATE: state, IMAGES: torch.stack(images, dim=2)}
        condition: Tensor = network._prepare_global_conditioning(batch)
        return condition

    condition = _export(network, encode, observation, "condition", folder / ENCODER)
    step = {
        "sample": torch.zeros(1, config.horizon, model.checkpoint.width(ACTION)),
        "time": torch.zeros(1),
        "condition": condition,
    }
    _export(network.unet, network.unet, step, "prediction", folder / MODEL)
    return {
        "kind": "diffusion",
        "model": MODEL,
        "encoder": ENCODER,
        "horizon": config.horizon,
        "steps": network.num_inference_steps,
        "action": {"first_row": config.n_obs_steps - 1},
        "diffusion": {
            "sampler": config.noise_scheduler_type,
            "spacing": network.noise_scheduler.config.timestep_spacing,
            "train_steps": config.num_train_timesteps,
            "schedule": config.beta_schedule,
            "beta_start": config.beta_start,
            "beta_end": config.beta_end,
            "prediction": config.prediction_type,
            "clip": config.clip_sample_range if config.clip_sample else None,
        },
    }


class _MatrixResize(nn.Module):
    """An antialiased resize, which ONNX export lacks, as two matrix products."""

    def __init__(self, resize: Any, height: int, width: int) -> None:
        super().__init__()
        rows, columns = resize.size
        self._down = type(resize)((rows, height))(torch.eye(height)[None])[0]
        self._across = type(resize)((width, columns))(torch.eye(width)[None])[0]

    def forward(self, images: Tensor) -> Tensor:
        resized: Tensor = self._down @ images @ self._across
        return resized


class _FixedCrop(nn.Module):
    """A centre crop as a plain slice, since torchvision's own arithmetic cannot be traced."""

    def __init__(self, crop: Any, height: int, width: int) -> None:
        super().__init__()
        kept = crop(torch.arange(height * width).reshape(height, width))
        top, left = divmod(int(kept[0, 0]), width)
        self._rows = slice(top, top + kept.shape[0])
        self._columns = slice(left, left + kept.shape[1])

    def forward(self, images: Tensor) -> Tensor:
        return images[..., self._rows, self._columns]


class _Call(nn.Module):
    """A function as a module, so that the exporter finds the weights of `owner`."""

    def __init__(self, owner: nn.Module, function: Callable[..., Tensor]) -> None:
        super().__init__()
        self.owner, self._function = owner, function

    def forward(self, *inputs: Tensor) -> Tensor:
        return self._function(*inputs)


def _blank_observation(model: LeRobotModel, leading: tuple[int, ...]) -> dict[str, Tensor]:
    images = model.config.image_features.items()
    shapes = {"state": (model.checkpoint.width(STATE),)} | {key: f.shape for key, f in images}
    return {key: torch.zeros(*leading, *shape) for key, shape in shapes.items()}


def _export(
    owner: nn.Module,
    function: Callable[..., Tensor],
    inputs: Mapping[str, Tensor],
    output: str,
    path: Path,
) -> Tensor:
    module, arguments = _Call(owner, function).float().eval(), tuple(inputs.values())
    with torch.no_grad(), warnings.catch_warnings():
        # The tracer warns that shapes become constants, as they are meant to here.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module,
            arguments,
            str(path),
            input_names=list(inputs),
            output_names=[output],
            opset_version=OPSET,
            dynamo=False,
        )
        result: Tensor = module(*arguments)
    return result

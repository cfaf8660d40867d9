"""A conditional 1-D U-Net in the layout of Diffusion Policy and LeRobot, with random weights."""

import math
import warnings
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import torch
from diffusers import DDIMScheduler
from torch import Tensor, nn

from tickguard.protocol.arrays import Floats

KERNEL = 5
GROUPS = 8
EMBEDDING = 128


def _convolution(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv1d(inputs, outputs, KERNEL, padding=KERNEL // 2),
        nn.GroupNorm(GROUPS, outputs),
        nn.Mish(),
    )


class Block(nn.Module):
    """Two convolutions and a shortcut; the condition scales and shifts what lies between."""

    def __init__(self, inputs: int, outputs: int, condition: int) -> None:
        super().__init__()
        self.first, self.second = _convolution(inputs, outputs), _convolution(outputs, outputs)
        self.film = nn.Sequential(nn.Mish(), nn.Linear(condition, 2 * outputs))
        self.shortcut = nn.Identity() if inputs == outputs else nn.Conv1d(inputs, outputs, 1)
        self.width = outputs

    def forward(self, x: Tensor, condition: Tensor) -> Tensor:
        film = self.film(condition).unsqueeze(-1)
        between = film[:, : self.width] * self.first(x) + film[:, self.width :]
        result: Tensor = self.second(between) + self.shortcut(x)
        return result


class Level(nn.Module):
    """Two blocks at one resolution."""

    def __init__(self, inputs: int, outputs: int, condition: int) -> None:
        super().__init__()
        self.first = Block(inputs, outputs, condition)
        self.second = Block(outputs, outputs, condition)

    def forward(self, x: Tensor, condition: Tensor) -> Tensor:
        result: Tensor = self.second(self.first(x, condition), condition)
        return result


class UNet(nn.Module):
    """Predicts the noise in [1, horizon, joints] from a timestep and [1, history, joints]."""

    def __init__(self, widths: Sequence[int], joints: int, history: int) -> None:
        super().__init__()
        condition = EMBEDDING + history * joints
        self.embed = nn.Sequential(
            nn.Linear(EMBEDDING, 4 * EMBEDDING), nn.Mish(), nn.Linear(4 * EMBEDDING, EMBEDDING)
        )
        self.down = nn.ModuleList(Level(a, b, condition) for a, b in pairwise((joints, *widths)))
        self.shrink = nn.ModuleList(nn.Conv1d(w, w, 3, 2, 1) for w in widths[:-1])
        self.middle = Level(widths[-1], widths[-1], condition)
        self.up = nn.ModuleList(Level(2 * a, b, condition) for a, b in pairwise(widths[::-1]))
        self.grow = nn.ModuleList(nn.ConvTranspose1d(w, w, 4, 2, 1) for w in widths[-2::-1])
        self.head = nn.Sequential(
            _convolution(widths[0], widths[0]), nn.Conv1d(widths[0], joints, 1)
        )

    def forward(self, sample: Tensor, time: Tensor, state: Tensor) -> Tensor:
        half = EMBEDDING // 2
        angles = time[:, None] * torch.exp(torch.arange(half) * -math.log(10_000) / (half - 1))
        embedded = self.embed(torch.cat([angles.sin(), angles.cos()], dim=-1))
        condition = torch.cat([embedded, state.flatten(1)], dim=-1)

        x, skips = sample.transpose(1, 2), []
        for level, shrink in zip(self.down, (*self.shrink, None), strict=True):
            x = level(x, condition)
            skips.append(x)
            x = x if shrink is None else shrink(x)
        x = self.middle(x, condition)
        for level, grow in zip(self.up, self.grow, strict=True):
            x = grow(level(torch.cat([x, skips.pop()], dim=1), condition))
        noise: Tensor = self.head(x).transpose(1, 2)
        return noise


def export(network: UNet, path: Path, horizon: int, joints: int, history: int) -> None:
    """A plain export of the whole network, as a user would make it."""
    inputs = (torch.zeros(1, horizon, joints), torch.zeros(1), torch.zeros(1, history, joints))
    with warnings.catch_warnings(action="ignore"):
        names = ["sample", "time", "state"]
        torch.onnx.export(network, inputs, path, input_names=names, dynamo=False)


def diffusers_sampler(
    network: UNet, noise: Floats, state: Floats, steps: int
) -> Callable[[], Floats]:
    """The loop that LeRobot runs, without gradients and with everything it can made beforehand."""
    scheduler = DDIMScheduler(num_train_timesteps=100, beta_schedule="squaredcos_cap_v2")
    scheduler.set_timesteps(steps)
    start, seen = torch.tensor(noise).float(), torch.tensor(state[None]).float()
    times = [(int(time), time[None].float()) for time in scheduler.timesteps]

    def call() -> Floats:
        with torch.inference_mode():
            x = start
            for timestep, time in times:
                x = scheduler.step(network(x, time, seen), timestep, x).prev_sample
        return x[0].double().numpy()

    return call

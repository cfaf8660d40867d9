"""What every network takes and gives."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

TIME_WAVES = 8  # frequencies in the sinusoidal embedding of the time


class Observations(NamedTuple):
    """A batch of observations."""

    state: Tensor
    """Standard scores, [batch, history, joints]."""
    images: list[Tensor]
    """For each camera, uint8 [batch, height, width, 3]."""

    def take(self, rows: Tensor, device: torch.device) -> "Observations":
        return Observations(self.state[rows].to(device), [x[rows].to(device) for x in self.images])


@dataclass(frozen=True)
class Shape:
    """The sizes that an algorithm and its network agree on."""

    horizon: int
    joints: int
    width: int
    """The size of an observation's feature vector."""
    depth: int
    modes: int
    """The number of basis polynomials over a chunk's rows that make up the output."""


class Network(nn.Module, ABC):
    """Maps features, a chunk and a time to `channels` numbers a row.

    With few `modes` its output is smooth along the rows, so it cannot jitter.
    """

    basis: Tensor
    frequencies: Tensor

    def __init__(self, shape: Shape, channels: int) -> None:
        super().__init__()
        self.shape, self.channels = shape, channels
        self.register_buffer("basis", polynomials(shape.horizon, shape.modes), persistent=False)
        frequencies = math.pi / 2 * torch.arange(1, TIME_WAVES + 1)
        self.register_buffer("frequencies", frequencies, persistent=False)

    def forward(self, features: Tensor, sample: Tensor, time: Tensor) -> Tensor:
        """[batch, width], [batch, horizon, joints], and [batch] from 0 to 1."""
        phase = time[:, None] * self.frequencies
        waves = torch.cat([phase.sin(), phase.cos()], dim=1)
        return self.basis.T @ self.coefficients(features, sample, waves)

    @abstractmethod
    def coefficients(self, features: Tensor, sample: Tensor, waves: Tensor) -> Tensor:
        """The output as weights of `basis`: [batch, modes, channels]."""


def polynomials(rows: int, modes: int) -> Tensor:
    """Orthonormal polynomials over a chunk's rows, lowest degree first: [modes, rows]."""
    angles = torch.linspace(-1, 1, rows, dtype=torch.float64).clamp(-1, 1).acos()
    chebyshev = (angles[:, None] * torch.arange(min(modes, rows))).cos()
    basis: Tensor = torch.linalg.qr(chebyshev).Q
    return basis.T.float().contiguous()


def perceptron(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, outputs))

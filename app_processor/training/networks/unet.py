"""A 1-D U-Net along the chunk's rows, conditioned by FiLM, as in Diffusion Policy."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, silu

from tickguard.app_processor.training.networks.base import TIME_WAVES, Network, Shape

GROUPS = 4
MAX_LEVELS = 3


class ChunkUnet(Network):
    """Each of `depth` levels, three at the most, halves the rows and has more channels."""

    def __init__(self, shape: Shape, channels: int) -> None:
        super().__init__(shape, channels)
        levels = min(shape.depth, MAX_LEVELS)
        sizes = [shape.width // 4 * (level + 1) for level in range(levels + 1)]
        pairs = list(pairwise(sizes))
        self.padding = -shape.horizon % 2**levels
        self.time = nn.Linear(2 * TIME_WAVES, shape.width)
        self.first = nn.Conv1d(shape.joints, sizes[0], 3, padding=1)
        self.rows = nn.Parameter(torch.randn(sizes[0], shape.horizon + self.padding) / 2)
        self.downs = nn.ModuleList(nn.Conv1d(fine, coarse, 2, 2) for fine, coarse in pairs)
        self.falling = nn.ModuleList(_Film(coarse, shape.width) for _, coarse in pairs)
        self.ups = nn.ModuleList(nn.ConvTranspose1d(c, fine, 2, 2) for fine, c in pairs[::-1])
        self.rising = nn.ModuleList(_Film(fine, shape.width) for fine, _ in pairs[::-1])
        self.last = nn.Linear(sizes[0], channels)

    def coefficients(self, features: Tensor, sample: Tensor, waves: Tensor) -> Tensor:
        context = features + self.time(waves)
        hidden = self.first(pad(sample.transpose(1, 2), (0, self.padding))) + self.rows
        skips = []
        for down, block in zip(self.downs, self.falling, strict=True):
            skips.append(hidden)
            hidden = block(down(hidden), context)
        for up, block in zip(self.ups, self.rising, strict=True):
            hidden = block(up(hidden) + skips.pop(), context)
        output: Tensor = self.last(self.basis @ hidden.transpose(1, 2)[:, : self.shape.horizon])
        return output


class _Film(nn.Module):
    """A residual block whose channels the context scales and shifts."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.norm = nn.GroupNorm(GROUPS, channels)
        self.first = nn.Conv1d(channels, channels, 3, padding=1)
        self.film = nn.Linear(width, 2 * channels)
        self.last = nn.Conv1d(channels, channels, 3, padding=1)

    def forward(self, hidden: Tensor, context: Tensor) -> Tensor:
        scale, shift = self.film(context)[..., None].chunk(2, dim=1)
        change: Tensor = self.last(silu(self.first(self.norm(hidden)) * (1 + scale) + shift))
        return hidden + change

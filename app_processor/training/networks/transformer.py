"""Transformer parts, shared by the DiT and by the latent's posteriors and priors."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from tickguard.app_processor.training.networks.base import perceptron

HEADS = 2
MAX_PATCHES = 6


class Patches(nn.Module):
    """Embeds a chunk as at most `MAX_PATCHES` tokens of `rows` rows, with learned positions."""

    def __init__(self, horizon: int, joints: int, width: int) -> None:
        super().__init__()
        self.rows = -(-horizon // MAX_PATCHES)
        self.padding = -horizon % self.rows
        self.embed = nn.Linear(self.rows * joints, width)
        self.places = nn.Parameter(torch.randn(-(-horizon // self.rows), width) / 2)

    def forward(self, chunk: Tensor) -> Tensor:
        patches = pad(chunk, (0, 0, 0, self.padding)).reshape(chunk.shape[0], len(self.places), -1)
        tokens: Tensor = self.embed(patches)
        return tokens + self.places


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        parts = self.first(tokens).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        query, key, value = parts.unbind()
        weights = (query @ key.transpose(2, 3) * query.shape[-1] ** -0.5).softmax(dim=-1)
        output: Tensor = self.last((weights @ value).transpose(1, 2).flatten(2))
        return output


class GaussianHead(nn.Module):
    """One transformer layer whose learned class token gives a Gaussian of `size` numbers."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.token = nn.Parameter(torch.randn(1, 1, width) / 2)
        self.attend = nn.Sequential(nn.LayerNorm(width), Attention(width))
        self.mix = nn.Sequential(nn.LayerNorm(width), perceptron(width, 2 * width, width))
        self.last = nn.Linear(width, 2 * size)

    def moments(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and the log of the variance, each [batch, size]."""
        tokens = torch.cat([self.token.expand(len(tokens), -1, -1), tokens], dim=1)
        first = (tokens + self.attend(tokens))[:, 0]
        mean, log_variance = self.last(first + self.mix(first)).chunk(2, dim=1)
        return mean, log_variance.clamp(-12, 4)

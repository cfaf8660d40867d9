"""Spectral normalisation: a cap on how far each layer can stretch its input."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch.nn.utils.parametrize import register_parametrization

LAYERS = (nn.Linear, nn.Conv1d, nn.ConvTranspose1d)
NORMS = (nn.LayerNorm, nn.GroupNorm)


def cap_spectra(module: nn.Module, most: float) -> None:
    """Cap each layer's weights, and take out the norms: they magnify small inputs 300 times."""
    for name, child in module.named_children():
        if isinstance(child, LAYERS):
            register_parametrization(child, "weight", _Cap(child.weight, most))
        elif isinstance(child, NORMS):
            setattr(module, name, nn.Identity())
        else:
            cap_spectra(child, most)


class _Cap(nn.Module):
    """Estimates the largest singular value by one step of power iteration in each training pass.

    torch's own `spectral_norm` has no other norm than 1, and divides by zero in a layer that
    starts at zero.
    """

    direction: Tensor

    def __init__(self, weight: Tensor, most: float) -> None:
        super().__init__()
        self.most = most
        self.register_buffer("direction", normalize(torch.randn(len(weight)), dim=0))

    def forward(self, weight: Tensor) -> Tensor:
        matrix = weight.flatten(1)
        if self.training:
            with torch.no_grad():
                turned = matrix @ (self.direction @ matrix)
                self.direction.copy_(normalize(turned + 1e-6 * self.direction, dim=0))
        squared = (self.direction.clone() @ matrix).square().sum()
        return weight * (self.most * squared.clamp(min=self.most**2).rsqrt())

"""Initial modes, found by clustering the trajectories.

The mutual-information reward preserves whatever split training starts with. From a random split,
training separated the two branches of a simple fork for only some seeds.
"""

import torch
from torch import Tensor

MAX_EXAMPLES, STARTS, ROUNDS = 2048, 6, 20


def log_densities(points: Tensor, centres: Tensor, scales: Tensor) -> Tensor:
    """[..., points, modes], for [points, size] under diagonal Gaussians of [..., modes, size]."""
    precisions = scales.square().reciprocal()
    peaks = (centres.square() * precisions / 2 + scales.log()).sum(-1)[..., None, :]
    return points @ (centres * precisions).mT - points.square() @ precisions.mT / 2 - peaks


def clusters(points: Tensor, modes: int, least_scale: float) -> tuple[Tensor, Tensor]:
    """The centres and scales of an even mixture of diagonal Gaussians, by EM from several starts.

    Each start cuts the whitened `points` by rank: in their distance from the mean, or along one of
    the axes of least kurtosis, which are the likeliest to be bimodal.
    """
    points = points[:: len(points) // MAX_EXAMPLES + 1]
    squares = points.square()
    kurtosis = squares.square().mean(0) / squares.mean(0).square()
    bimodal = kurtosis.where(squares.mean(0) > 0.1, torch.inf).argsort()[: STARTS - 1]
    ranks = torch.cat([squares.sum(1)[None], points.T[bimodal]]).argsort().argsort()
    shares = torch.eye(modes).to(points)[ranks * modes // len(points)]
    for _ in range(ROUNDS):
        weights = (shares / (shares.sum(1, keepdim=True) + 1e-9)).mT
        centres = weights @ points
        scales = ((weights @ squares - centres.square()).abs() + least_scale**2).sqrt()
        logs = log_densities(points, centres, scales)
        shares = logs.softmax(2)
    best = logs.logsumexp(2).sum(1).argmax()
    return centres[best], scales[best]

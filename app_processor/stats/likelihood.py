"""Maximum likelihood, and the region around it from which profile-likelihood intervals are read.

A profile-likelihood interval of any quantity is that quantity's range over one region of the
parameters. Its surface is traced once, and then serves every return level.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from tickguard.protocol.arrays import Floats

# The negative log-likelihood of each row of parameters; infinite where they are impossible.
Cost: TypeAlias = Callable[[Floats], Floats]

RAYS = (60, 60, 60, 500)  # in each pass; the early ones only learn the region's shape
HALVINGS = 13
REACH = (1e-3, 20.0)  # of a ray, in radii of the region as last seen


def maximize_likelihood(cost: Cost, starts: Sequence[Sequence[float]]) -> Floats:
    from scipy.optimize import minimize

    def bounded(point: Floats, /, *_: Any, **__: Any) -> float:
        return min(float(cost(point[None])[0]), 1e300)

    def descend(start: Floats) -> Floats:
        simplex = np.vstack([start, start + 0.1 * np.eye(len(start))])
        options: Any = {"xatol": 1e-6, "fatol": 1e-8, "maxfev": 2000, "initial_simplex": simplex}
        found = minimize(bounded, start, method="Nelder-Mead", options=options)
        return np.asarray(found.x)

    ends = np.array([descend(np.array(start, float)) for start in starts])
    return np.asarray(ends[cost(ends).argmin()])


def confidence_boundary(cost: Cost, best: Floats, samples: float, confidence: float) -> Floats:
    """Points, one a row, on the edge of the region around `best`, which has three parameters."""
    from scipy.special import chdtri

    ceiling = cost(best[None])[0] + chdtri(1, 1 - confidence) / 2
    centre, axes = best, np.eye(3) * 2 / math.sqrt(samples)
    found = [best[None]]
    for count in RAYS:
        rays = _sphere(count) @ axes
        near, far = (np.full((count, 1), end) for end in REACH)
        points = np.tile(centre, (count, 1))
        for _ in range(HALVINGS):
            middle = np.sqrt(near * far)
            inside = (cost(trial := centre + middle * rays) <= ceiling)[:, None]
            near, far = np.where(inside, middle, near), np.where(inside, far, middle)
            points = np.where(inside, trial, points)
        found.append(points)
        spread, directions = np.linalg.eigh(np.cov(points.T))
        axes = np.sqrt(3 * np.maximum(spread, 1e-24))[:, None] * directions.T
        if cost(mean := points.mean(axis=0, keepdims=True))[0] <= ceiling:
            centre = mean[0]
    return np.concatenate(found)


def _sphere(count: int) -> Floats:
    """Evenly spread directions: a Fibonacci lattice."""
    height = 1 - (2 * np.arange(count) + 1) / count
    angle = np.arange(count) * math.pi * (3 - math.sqrt(5))
    radius = np.sqrt(1 - height**2)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height])

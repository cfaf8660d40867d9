"""A forecast: a mixture of Gaussian tubes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.obstacles import Obstacle

DRAWS = 128  # samples from each mode, to estimate a region's probability


@dataclass(frozen=True, kw_only=True)
class Tubes:
    """Forecasts of a batch of trajectories, in the units of the data. Likeliest mode first."""

    times: Floats
    """Seconds from the observation to each step: [steps]."""
    weights: Floats
    """[batch, modes]; each row adds up to 1."""
    means: Floats
    """[batch, modes, steps, axes]."""
    covariances: Floats
    """[batch, modes, steps, axes, axes]."""
    entropy: Floats
    """[batch], in nats, over all the model's modes, those not kept included."""

    @property
    def widths(self) -> Floats:
        """Standard deviations within a mode, pooled by the weights: [batch, steps, axes]."""
        return np.asarray(np.sqrt(np.einsum("bk,bktaa->bta", self.weights, self.covariances)))

    def is_sound(self) -> bool:
        """Whether all is finite and every covariance positive, as `levels` needs."""
        finite = np.isfinite(self.means).all() and np.isfinite(self.covariances).all()
        return bool(finite and np.linalg.eigvalsh(self.covariances).min() > 0)

    def take(self, rows: Any) -> Self:
        """Part of the batch, by a slice or an array of indices."""
        return replace(
            self,
            weights=self.weights[rows],
            means=self.means[rows],
            covariances=self.covariances[rows],
            entropy=self.entropy[rows],
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Concatenate batches from one forecaster."""
        fields = ("weights", "means", "covariances", "entropy")
        joined = {name: np.concatenate([getattr(part, name) for part in parts]) for name in fields}
        return cls(times=parts[0].times, **joined)

    def levels(self, paths: Floats) -> Floats:
        """For [batch, steps, axes], the probability of the densest region that holds each step.

        It is uniform if the tubes are calibrated: a step is in the 90% region if this is below 0.9.
        """
        noise, levels = _even_draws(self.means.shape[-1]), np.empty(paths.shape[:2])
        for row, (weights, means) in enumerate(zip(self.weights, self.means, strict=True)):
            roots = np.linalg.cholesky(self.covariances[row])
            points = np.concatenate(
                [*(means[..., None] + roots @ noise), paths[row, ..., None]], -1
            )
            distances = np.square(np.linalg.inv(roots) @ (points - means[..., None])).sum(axis=2)
            peaks = weights[:, None] / np.einsum("ktaa->kta", roots).prod(axis=-1)
            densities = (peaks[..., None] * np.exp(-distances / 2)).sum(axis=0)
            levels[row] = (densities[:, :-1] > densities[:, -1:]) @ weights.repeat(DRAWS) / DRAWS
        return levels

    def obstacles(
        self, starts: ArrayLike, radius: float, *, seconds: float, deviations: float = 3.0
    ) -> list[Obstacle]:
        """A live obstacle for each forecast of x, y and z, in m in the base's frame.

        `starts`, [batch, 3], are where the subjects were last seen, and `radius` is their size.
        Each is a capsule along the mean path of the next `seconds`. It grows at the least speed
        that keeps every likely mode inside until then, with so many standard `deviations`.
        """
        places, (batch, _, _, axes) = np.asarray(starts, np.float64), self.means.shape
        if axes != 3 or places.shape != (batch, 3):
            raise InputError(
                f"Tubes.obstacles: it takes forecasts of 3 axes and starts of [{batch}, 3], "
                f"not {axes} axes and {list(places.shape)}"
            )
        if not 0 < seconds <= self.times[-1] + 1e-9:
            raise InputError(
                f"Tubes.obstacles: seconds: should be above 0, and within the forecast's "
                f"{self.times[-1]:g}, not {seconds}"
            )
        if not 0 <= deviations < np.inf:
            raise InputError(f"Tubes.obstacles: deviations: should be 0 or more, not {deviations}")
        if not (self.is_sound() and np.isfinite(self.weights).all()):
            raise InputError("Tubes.obstacles: the forecast is not finite, or has no spread")
        times = np.append(self.times[self.times < seconds - 1e-9], seconds)
        known, offsets = np.append(0.0, self.times), self.means - places[:, None, None]
        paths = interpolate(np.insert(offsets, 0, 0, axis=2), known, times, 2)
        widths = np.sqrt(np.linalg.eigvalsh(self.covariances)[..., -1])
        widths = interpolate(np.insert(widths, 0, 0, axis=2), known, times, 2)
        # A mode that is less likely falls to the same density within fewer deviations, or none.
        with np.errstate(divide="ignore"):
            squares = deviations**2 + 2 * np.log(self.weights / self.weights.max(axis=1)[:, None])
        found = []
        for row, place in enumerate(places):
            likely, way = squares[row] >= 0, self.weights[row] @ paths[row, :, -1]
            axis = Obstacle.capsule([place, place + way], 0, speed=0)
            spreads = np.sqrt(squares[row, likely, None]) * widths[row, likely]
            speed = ((axis.distance(place + paths[row, likely]) + spreads) / times).max()
            found.append(replace(axis, radius=radius, speed=speed, name=f"forecast {row + 1}"))
        return found


def _even_draws(axes: int) -> Floats:
    """Standard normal, [axes, DRAWS], at even quantiles of the radius, so that few are enough."""
    from scipy.special import chdtri

    directions = np.random.default_rng(0).standard_normal((axes, DRAWS))
    squares = chdtri(axes, (np.arange(DRAWS) + 0.5) / DRAWS)
    return np.asarray(directions * np.sqrt(squares / np.square(directions).sum(axis=0)))


@dataclass(frozen=True)
class Outlook:
    """A policy's latest forecast, which the runtime uses for the throttle and the report."""

    tubes: Tubes
    axes: tuple[str, ...]
    """The axes' names, with units."""
    places: Floats
    """The subjects' positions at the time of the forecast: [batch, axes]."""
    speed: float = 1.0
    """The share of its own speed that the policy asks for; 0 is a hold."""


def interpolate(values: Floats, times: Floats, wanted: Floats, axis: int) -> Floats:
    """`values`, whose `axis` runs along `times`, at the `wanted` times. The ends are held."""
    shares = np.array([np.interp(wanted, times, one) for one in np.eye(len(times))])
    return np.moveaxis(np.tensordot(values, shares, (axis, 0)), -1, axis)

"""A trajectory's precision P = LL' + UU', with L block-banded and U of low rank.

L is stored as the equivalent autoregression: step t is `regression[t]` times the steps just
before it, plus `roots[t]` times standard normal noise. So L' = roots⁻¹ (I - regression), and a
solve with L is a sweep along the steps with no division.
"""

from dataclasses import dataclass

import numpy as np

from tickguard.protocol.arrays import Floats

SPAN = 48  # numbers of a trajectory that a sweep takes at once; the fastest of 32 to 96


@dataclass(frozen=True)
class Precision:
    """The inverse covariance of each trajectory of a batch."""

    regression: Floats
    """[batch, steps, axes, bandwidth * axes], oldest step first. Steps before the first are 0."""
    roots: Floats
    """[batch, steps, axes, axes]."""
    low_rank: Floats
    """U: [batch, steps, axes, rank]."""

    def marginals(self) -> Floats:
        """The diagonal blocks of P⁻¹, [batch, steps, axes, axes], in time linear in the steps.

        Both sweeps take a span of steps at a time, since a small product costs mostly its call.
        """
        batch, steps, axes, window = self.regression.shape
        length, rank = max(SPAN // axes, 1), self.low_rank.shape[-1]
        spans = [slice(first, first + length) for first in range(0, steps, length)]
        responses = [_response(self.regression[:, span], self.roots[:, span]) for span in spans]

        # Backward, for L⁻¹U. A span's first rows are what it hands on to the span before it.
        solved, capacitance = list[Floats](), np.eye(rank)
        for span, response in zip(spans[::-1], responses[::-1], strict=True):
            columns = response.swapaxes(1, 2)
            part = columns[..., window:] @ self.low_rank[:, span].reshape(batch, -1, rank)
            if solved:
                part += columns[..., -window:] @ solved[-1][:, :window]
            solved.append(part)
            capacitance = capacitance + _transposed(part[:, window:]) @ part[:, window:]
        inverse = np.linalg.inv(capacitance)

        def blocks(left: Floats, right: Floats) -> Floats:
            """Each step's diagonal block of `left` times the transpose of `right`."""
            shape = batch, -1, axes, left.shape[-1]
            return left[:, window:].reshape(shape) @ right[:, window:].reshape(shape).swapaxes(2, 3)

        # Forward, carrying the window's covariance under LL' alone, and its rows of (LL')⁻¹U.
        marginals = np.empty((batch, steps, axes, axes))
        covariance, carried = np.zeros((window, window)), np.zeros((window, rank))
        for span, response, part in zip(spans, responses, solved[::-1], strict=True):
            part[:, :window] = carried
            spread, weighed = response @ part, response.copy()
            weighed[..., :window] = response[..., :window] @ covariance
            # Woodbury's identity
            marginals[:, span] = blocks(weighed, response) - blocks(spread @ inverse, spread)
            if span.stop < steps:
                covariance = weighed[:, -window:] @ response[:, -window:].swapaxes(1, 2)
                carried = spread[:, -window:]
        return marginals

    def dense(self) -> Floats:
        """P itself, [batch, steps * axes, steps * axes]. For likelihoods, not for control."""
        batch, steps, axes, window = self.regression.shape
        rows = np.zeros((batch, steps, axes, window + steps * axes))
        for step in range(steps):
            own = window + step * axes
            rows[:, step, :, own - window : own] = -self.regression[:, step]
            rows[:, step, :, own : own + axes] = np.eye(axes)
        factor = np.asarray(np.linalg.solve(self.roots, rows[..., window:]), np.float64)
        factor = factor.reshape(batch, steps * axes, -1)
        low_rank = self.low_rank.reshape(batch, steps * axes, -1)
        return np.asarray(_transposed(factor) @ factor + low_rank @ _transposed(low_rank))


def _response(regression: Floats, roots: Floats) -> Floats:
    """The square matrix from [the window before a span, its noise] to [that window, the span]."""
    batch, steps, axes, window = regression.shape
    size = window + steps * axes
    matrix = np.zeros((batch, size, size))
    matrix[:, :window, :window] = np.eye(window)
    noise = matrix[:, window:, window:].reshape(batch, steps, axes, steps, axes)
    np.einsum("btate->btae", noise)[...] = roots  # a view of the diagonal blocks
    for own, weights in zip(range(window, size, axes), regression.swapaxes(0, 1), strict=True):
        np.matmul(weights, matrix[:, own - window : own, :own], matrix[:, own : own + axes, :own])
    return matrix


def _transposed(matrices: Floats) -> Floats:
    """Transposed, and copied: numpy multiplies small contiguous matrices much faster."""
    return np.ascontiguousarray(matrices.swapaxes(-1, -2))

"""A trajectory's precision P = LL' + UU', with L block-banded and U of low rank.

L is stored as the equivalent autoregression: step t is `regression[t]` times the steps just
before it, plus `roots[t]` times standard normal noise. So L' = roots⁻¹ (I - regression), and a
solve with L is a sweep along the steps with no division.
"""

from dataclasses import dataclass

import numpy as np

from tickguard.protocol.arrays import Floats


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
        """The diagonal blocks of P⁻¹, [batch, steps, axes, axes], in time linear in the steps."""
        batch, steps, axes, window = self.regression.shape
        rank = self.low_rank.shape[-1]
        solved = _transposed(self.roots) @ self._sweep_back()  # L⁻¹U
        flat = solved.reshape(batch, -1, rank)
        capacitance = _transposed(flat) @ flat + np.eye(rank)

        # One sweep carries the covariance of the latest steps and their rows of (LL')⁻¹U.
        moves = np.zeros((steps, batch, window, window))
        moves[..., :-axes, axes:] = np.eye(window - axes)
        moves[..., -axes:, :] = self.regression.swapaxes(0, 1)
        carried = np.zeros((steps, batch, window, window + rank))
        fresh = self.roots @ np.concatenate([_transposed(self.roots), solved], axis=-1)
        carried[..., -axes:, window - axes :] = fresh.swapaxes(0, 1)
        for move, back, before, now in zip(
            moves[1:], _transposed(moves[1:]), carried, carried[1:], strict=False
        ):
            moved = move @ before
            moved[..., :window] = moved[..., :window] @ back
            now[...] += moved

        newest = carried[..., -axes:, :].swapaxes(0, 1)
        banded, spread = newest[..., window - axes : window], newest[..., window:]
        weighed = spread.reshape(batch, -1, rank) @ np.linalg.inv(capacitance)  # Woodbury
        return np.asarray(banded - weighed.reshape(spread.shape) @ _transposed(spread))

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

    def _sweep_back(self) -> Floats:
        """(I - regression)' ⁻¹ U."""
        batch, steps, axes, window = self.regression.shape
        rows = np.zeros((batch, window + steps * axes, self.low_rank.shape[-1]))
        rows[:, window:] = self.low_rank.reshape(batch, steps * axes, -1)
        backward = _transposed(self.regression)
        for step in range(steps - 1, 0, -1):
            own = window + step * axes
            rows[:, own - window : own] += backward[:, step] @ rows[:, own : own + axes]
        return rows[:, window:].reshape(self.low_rank.shape)


def _transposed(matrices: Floats) -> Floats:
    """Transposed, and copied: numpy multiplies small contiguous matrices much faster."""
    return np.ascontiguousarray(matrices.swapaxes(-1, -2))
